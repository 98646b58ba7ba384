//! JSON laid out in one way, however it was written. Order and numbers stay as they are, and a
//! string loses only the escapes that it does not need, which could otherwise disguise it.

use serde_json::Value;
use wield_recipe::Outline;

/// Deeper levels stand no further in, or a small file could make a huge page.
const MOST_LEVELS: usize = 16;
/// A list of plain values up to this size stays on one line.
const SHORT_LIST_BYTES: usize = 80;

/// `outline` is that of a value in `json`.
pub(super) fn lines(json: &str, outline: &Outline) -> Vec<String> {
    let mut layout = Layout { json, lines: Vec::new() };
    layout.add(outline, 0, "");
    layout.lines
}

struct Layout<'a> {
    json: &'a str,
    lines: Vec<String>,
}

impl Layout<'_> {
    fn add(&mut self, outline: &Outline, level: usize, comma: &str) {
        let (json, indent) = (self.json, "  ".repeat(level.min(MOST_LEVELS)));
        let Outline { name, span, children, .. } = outline;
        // The outermost value stands without the name that it may have in `json`.
        let name = name.as_ref().filter(|_| level > 0);
        let name = name.map(|(name, _)| format!("{}: ", Value::from(&**name))).unwrap_or_default();
        if let Some(value) = plain(json, outline).or_else(|| short_list(json, outline)) {
            return self.lines.push(format!("{indent}{name}{value}{comma}"));
        }
        self.lines.push(format!("{indent}{name}{}", &json[span.start..=span.start]));
        for (at, child) in children.iter().enumerate() {
            self.add(child, level + 1, if at + 1 < children.len() { "," } else { "" });
        }
        self.lines.push(format!("{indent}{}{comma}", &json[span.end - 1..span.end]));
    }
}

/// `None` if it holds other values.
fn plain(json: &str, outline: &Outline) -> Option<String> {
    let written = &json[outline.span.clone()];
    outline.children.is_empty().then(|| match written.as_bytes()[0] {
        b'[' => "[]".into(),
        b'{' => "{}".into(),
        b'"' => serde_json::from_str::<Value>(written).map_or(written.into(), |it| it.to_string()),
        _ => written.into(),
    })
}

fn short_list(json: &str, outline: &Outline) -> Option<String> {
    let elements = outline.children.iter().map(|it| plain(json, it).filter(|_| it.name.is_none()));
    let list = elements.collect::<Option<Vec<_>>>()?.join(", ");
    (list.len() <= SHORT_LIST_BYTES).then(|| format!("[{list}]"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn laid_out(json: &str) -> String {
        lines(json, &Outline::of(json)).join("\n")
    }

    #[test]
    fn numbers_and_order_stay_and_needless_escapes_go() {
        assert_eq!(
            laid_out(r#"{"z":[123456789012345678901234567890,1.0E2,-0],"\u0061":"\u0065\/\n"}"#),
            "{\n  \"z\": [123456789012345678901234567890, 1.0E2, -0],\n  \"a\": \"e/\\n\"\n}"
        );
    }

    fn any_json() -> impl Strategy<Value = Value> {
        const TEXT: &str = "[\"\\\\,:{}\\[\\] \nä🍅a]{0,20}";
        let leaf = prop_oneof![
            TEXT.prop_map(Value::from),
            any::<Option<f64>>().prop_map(Value::from),
            any::<bool>().prop_map(Value::from),
        ];
        leaf.prop_recursive(4, 30, 5, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..5).prop_map(Value::from),
                prop::collection::vec((TEXT, inner), 0..5).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn a_value_stays_itself_and_has_one_layout(value in any_json()) {
            let text = laid_out(&value.to_string());
            prop_assert_eq!(&serde_json::from_str::<Value>(&text).unwrap(), &value);
            prop_assert_eq!(laid_out(&format!(" {value:#}\r\n")), text);
        }
    }
}
