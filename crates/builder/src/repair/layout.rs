//! Changes a JSON text to a new value, and leaves all that is the same as it was written.

use serde_json::Value;
use wield_recipe::Outline;

const WIDEST: usize = 100;

/// `text` is valid JSON.
pub(super) fn rewritten(text: &str, new: &Value) -> String {
    let outline = Outline::of(text);
    [&text[..outline.span.start], &patched(text, &outline, new), &text[outline.span.end..]].concat()
}

fn patched(text: &str, outline: &Outline, new: &Value) -> String {
    let written = &text[outline.span.clone()];
    if serde_json::from_str::<Value>(written).is_ok_and(|old| old == *new) {
        return written.to_owned();
    }
    let line = text[..outline.span.start].rsplit('\n').next().unwrap_or_default();
    let indent = &line[..line.len() - line.trim_start().len()];
    let start =
        |child: &Outline| child.name.as_ref().map_or(child.span.start, |(_, name)| name.start);
    let (Some(first), Some(last)) = (outline.children.first(), outline.children.last()) else {
        return fresh(new, indent);
    };
    let (opening, closing) =
        (&text[outline.span.start..start(first)], &text[last.span.end..outline.span.end]);
    let inner = opening.rsplit_once('\n').map(|(_, inner)| inner);
    let usual = if inner.is_some() { format!(",{}", &opening[1..]) } else { ", ".to_owned() };
    let inner = inner.unwrap_or(indent);
    let child =
        |old: &Outline, new| [&text[start(old)..old.span.start], &patched(text, old, new)].concat();
    let children: Vec<String> = match new {
        Value::Object(members) if written.starts_with('{') && !members.is_empty() => {
            let member = |(name, value): (&String, _)| match outline
                .children
                .iter()
                .find(|it| it.name.as_ref().is_some_and(|it| it.0 == *name))
            {
                Some(old) => child(old, value),
                None => format!("{}: {}", Value::from(name.as_str()), fresh(value, inner)),
            };
            members.iter().map(member).collect()
        }
        Value::Array(elements) if written.starts_with('[') && !elements.is_empty() => {
            let element = |(at, value)| {
                outline
                    .children
                    .get(at)
                    .map_or_else(|| fresh(value, inner), |old| child(old, value))
            };
            elements.iter().enumerate().map(element).collect()
        }
        _ => return fresh(new, indent),
    };
    let gaps = outline.children.windows(2).map(|pair| &text[pair[0].span.end..start(&pair[1])]);
    let gaps = [opening].into_iter().chain(gaps).chain(std::iter::repeat(usual.as_str()));
    gaps.zip(&children).flat_map(|(gap, child)| [gap, child]).chain([closing]).collect()
}

/// On one line where that is short.
fn fresh(value: &Value, indent: &str) -> String {
    let deeper = format!("{indent}  ");
    let member = |(name, value): (&String, _)| {
        format!("{}: {}", Value::from(name.as_str()), fresh(value, &deeper))
    };
    let (open, parts, close): (_, Vec<String>, _) = match value {
        Value::Object(members) if !members.is_empty() => {
            ("{ ", members.iter().map(member).collect(), " }")
        }
        Value::Array(elements) => {
            ("[", elements.iter().map(|it| fresh(it, &deeper)).collect(), "]")
        }
        _ => return value.to_string(),
    };
    let flat = [open, &parts.join(", "), close].concat();
    if indent.len() + flat.len() <= WIDEST && !flat.contains('\n') {
        return flat;
    }
    format!(
        "{}\n{deeper}{}\n{indent}{}",
        open.trim(),
        parts.join(&format!(",\n{deeper}")),
        close.trim()
    )
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    #[test]
    fn only_what_differs_is_written_anew() {
        let text = "{\n\t\"a\" : [1,  2],\n\n\t\"b\": { \"c\": \"\\u0078\", \"d\": 1 }\n}\n";
        let new = json!({"a": [1, 3], "b": {"c": "x"}, "e": {"f": true}});
        let wanted = "{\n\t\"a\" : [1,  3],\n\n\t\"b\": { \"c\": \"\\u0078\" },\n\t\"e\": { \"f\": true }\n}\n";
        assert_eq!(rewritten(text, &new), wanted);
    }

    fn any_json() -> impl Strategy<Value = Value> {
        "[a\"ä\n]{0,2}".prop_map(Value::from).prop_recursive(3, 16, 3, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
                prop::collection::vec(("[ab\"]", inner), 0..3).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn the_text_means_the_new_value(old in any_json(), new in any_json()) {
            for text in [old.to_string(), format!("{old:#}\r\n")] {
                prop_assert_eq!(&serde_json::from_str::<Value>(&rewritten(&text, &new)).unwrap(), &new);
            }
        }
    }
}
