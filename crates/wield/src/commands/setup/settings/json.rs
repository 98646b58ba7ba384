use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Map, Value, json};
use wield_recipe::json::mend_lone_surrogates;

use super::{Entry, NAME};

/// No app takes what is laxer than this.
const COMMENTS_AND_COMMAS: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A file with nothing but comments is an empty object.
pub fn parse(text: &str) -> Result<Value, String> {
    let root = CstRootNode::parse(&mended(text), &COMMENTS_AND_COMMAS);
    match root.map_err(|error| format!("it is not valid JSON ({error})"))?.value() {
        Some(value) => value.to_serde_value().ok_or_else(|| "it is not valid JSON".to_owned()),
        None => Ok(json!({})),
    }
}

/// Whether it needs comments or trailing commas to parse.
pub fn is_lax(text: &str) -> bool {
    let plain =
        ParseOptions { allow_comments: false, allow_trailing_commas: false, ..COMMENTS_AND_COMMAS };
    CstRootNode::parse(&mended(text), &plain).is_err()
}

pub fn edit(text: &str, list: &str, entry: Option<&Entry>) -> Option<String> {
    const STAND_IN: &str = r"\ufffd";
    let before = mended(text);
    let after = edit_tree(&before, list, entry)?;
    let escapes = before.match_indices(STAND_IN).map(|(at, _)| &text[at..at + STAND_IN.len()]);
    let (escapes, pieces) =
        (Vec::from_iter(escapes.chain([""])), Vec::from_iter(after.split(STAND_IN)));
    let restored = pieces.iter().zip(&escapes).flat_map(|(piece, escape)| [*piece, *escape]);
    (pieces.len() == escapes.len()).then(|| restored.collect())
}

/// Of the same length. A history may hold half an emoji, which the parser refuses.
fn mended(text: &str) -> String {
    let mut bytes = text.as_bytes().to_vec();
    mend_lone_surrogates(&mut bytes);
    String::from_utf8(bytes).expect("only escapes were changed")
}

fn edit_tree(text: &str, list: &str, entry: Option<&Entry>) -> Option<String> {
    // The library drops blank lines beside a brace, and keeps comments.
    const BLANK: &str = "//\u{1}";
    let mark = |line| [if is_blank(line) { BLANK } else { "" }, line];
    let marked: String = text.split_inclusive('\n').flat_map(mark).collect();
    let root = CstRootNode::parse(&marked, &COMMENTS_AND_COMMAS).ok()?;
    let servers = root.object_value_or_create()?.object_value_or_set(list);
    match (entry, servers.object_value(NAME)) {
        (Some(entry), Some(present)) => update(&present, entry),
        (Some(entry), None) => drop(servers.append(NAME, input(&entry.clone().into()))),
        (None, _) => servers.get(NAME)?.remove(),
    }
    Some(root.to_string().replace(BLANK, ""))
}

fn is_blank(line: &str) -> bool {
    line.ends_with('\n') && line.trim().is_empty()
}

/// Touches only the members that differ.
fn update(object: &CstObject, wanted: &Map<String, Value>) {
    for member in object.properties() {
        if member.decoded_name().is_some_and(|name| !wanted.contains_key(&name)) {
            member.remove();
        }
    }
    for (name, value) in wanted {
        let Some(member) = object.get(name) else {
            object.append(name, input(value));
            continue;
        };
        match (member.object_value(), value) {
            (Some(inner), Value::Object(wanted)) => update(&inner, wanted),
            _ if member.value().and_then(|it| it.to_serde_value()).as_ref() == Some(value) => {}
            _ => member.set_value(input(value)),
        }
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(truth) => CstInputValue::Bool(*truth),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(name, it)| (name.clone(), input(it))).collect(),
        ),
    }
}
