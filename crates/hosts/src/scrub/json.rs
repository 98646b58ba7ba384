//! Edits JSON one string at a time, so that it stays valid and keeps its layout and its digits.

use std::sync::LazyLock;

use regex::bytes::{Captures, Regex};

use super::places::pattern;
use crate::REDACTED;

const STRING: &str = r#""(?:[^"\\]|\\.)*""#;

static STRINGS: LazyLock<Regex> = LazyLock::new(|| pattern(STRING));
static START: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"^(?:\xef\xbb\xbf)?(?:\)\]\}',?)?\s*[\[{]\s*(?:["\[{\d-]|null|true|false)"#)
});
static STRING_OR_BROKEN_NUMBER: LazyLock<Regex> =
    LazyLock::new(|| pattern(&format!(r"{STRING}|[\d.+-]*(?:\[redacted\][\d.eE+-]*)+")));

pub(super) fn is_json(body: &[u8]) -> bool {
    START.is_match(body)
}

/// `edit` gets the name of the member, if the string is a member's value, and the string.
pub(super) fn edit_strings(
    json: &[u8],
    mut edit: impl FnMut(Option<&str>, &[u8]) -> Option<Vec<u8>>,
) -> Vec<u8> {
    let (mut edited, mut end, mut previous) = (Vec::with_capacity(json.len()), 0, &[][..]);
    for string in STRINGS.find_iter(json) {
        let (between, literal) = (&json[end..string.start()], string.as_bytes());
        edited.extend(between);
        let name = (between.trim_ascii() == b":").then(|| String::from_utf8_lossy(previous));
        let inside = &literal[1..literal.len() - 1];
        // A string in another charset than UTF-8 is edited with its escapes as they are.
        let decoded = serde_json::from_slice::<String>(literal).ok();
        match (edit(name.as_deref(), decoded.as_ref().map_or(inside, String::as_bytes)), decoded) {
            (None, _) => edited.extend(literal),
            (Some(new), None) => edited.extend([b"\"", new.as_slice(), b"\""].concat()),
            (Some(new), Some(_)) => {
                edited.extend(
                    serde_json::Value::from(String::from_utf8_lossy(&new)).to_string().bytes(),
                );
            }
        }
        (end, previous) = (string.end(), inside);
    }
    edited.extend(&json[end..]);
    edited
}

/// A secret of digits may have been echoed as a number, and its stand-in needs quotes there.
pub(super) fn quote_stand_ins(json: &[u8]) -> Vec<u8> {
    let quoted = |found: &Captures| match &found[0] {
        string @ [b'"', ..] => string.to_vec(),
        _ => format!("\"{REDACTED}\"").into_bytes(),
    };
    STRING_OR_BROKEN_NUMBER.replace_all(json, quoted).into_owned()
}
