//! Where each value and name stands in a JSON text. `serde_json` keeps neither places nor repeats.

use std::ops::Range;

#[derive(Debug, Default)]
pub struct Outline {
    pub span: Range<usize>,
    /// Of a member: its name, and where that is written.
    pub name: Option<(String, Range<usize>)>,
    /// Elements or members, repeats included.
    pub children: Vec<Outline>,
}

impl Outline {
    /// Of text that `serde_json` has accepted, which also bounds its depth.
    pub fn of(json: &str) -> Self {
        Self::read(json, &mut 0)
    }

    fn read(json: &str, at: &mut usize) -> Self {
        let skip_to_next = |at: &mut usize| {
            let rest = json[*at..].trim_start_matches([' ', '\t', '\r', '\n', ',', ':']);
            *at = json.len() - rest.len();
            rest
        };
        let (rest, mut children) = (skip_to_next(at), Vec::new());
        let start = *at;
        if rest.starts_with(['{', '[']) {
            *at += 1;
            while !skip_to_next(at).starts_with(['}', ']']) {
                let name = rest.starts_with('{').then(|| Self::read(json, at).span);
                let name = name.map(|span| (decode(&json[span.clone()]), span));
                children.push(Self { name, ..Self::read(json, at) });
            }
            *at += 1;
        } else if rest.starts_with('"') {
            *at += string_length(rest);
        } else {
            *at +=
                rest.find(|c: char| c.is_whitespace() || ",]}".contains(c)).unwrap_or(rest.len());
        }
        Self { span: start..*at, name: None, children }
    }
}

/// With both quotes. A string that is not closed on its line takes all the rest.
pub(crate) fn string_length(text: &str) -> usize {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => return at + 1,
            b'\\' => drop(bytes.next()),
            b'\n' => break,
            _ => {}
        }
    }
    text.len()
}

pub(crate) fn decode(string: &str) -> String {
    serde_json::from_str(string).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::Value;

    use super::*;

    fn rebuilt(outline: &Outline, json: &str) -> Value {
        let children = outline.children.iter();
        let member = |child: &Outline| (child.name.clone().unwrap().0, rebuilt(child, json));
        let value = match json.as_bytes()[outline.span.start] {
            b'[' => children.map(|child| rebuilt(child, json)).collect(),
            b'{' => children.map(member).collect(),
            _ => serde_json::from_str(&json[outline.span.clone()]).unwrap(),
        };
        assert_eq!(serde_json::from_str::<Value>(&json[outline.span.clone()]).unwrap(), value);
        value
    }

    fn any_json() -> impl Strategy<Value = Value> {
        const TEXT: &str = "[\"\\\\,:{}\\[\\] \nä🍅a]{0,4}";
        let leaf = prop_oneof![
            TEXT.prop_map(Value::from),
            any::<Option<f64>>().prop_map(Value::from),
            any::<bool>().prop_map(Value::from),
        ];
        leaf.prop_recursive(3, 20, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((TEXT, inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn each_span_holds_its_value(value in any_json()) {
            for json in [value.to_string(), format!(" {value:#}\r\n")] {
                prop_assert_eq!(&rebuilt(&Outline::of(&json), &json), &value);
            }
        }
    }
}
