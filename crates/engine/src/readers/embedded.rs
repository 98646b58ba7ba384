//! JSON inside a page or a script.

use serde_json::Value;

use super::{Unreadable, json};

const EXPECTED: &str = "embedded JSON";
/// A marker may also stand in code that only uses the value. Each try can cost a parse.
const MOST_TRIES: usize = 8;
const MOST_BYTES_BETWEEN: usize = 64;

/// The text of an element, which old pages wrap in a comment or a CDATA section.
pub(super) fn whole(text: &str) -> Result<Value, Unreadable> {
    let wrappers = ["<!--", "//", "/*", "<![CDATA[", "*/"];
    let start = wrappers.iter().fold(text.trim_start(), |text, wrapper| {
        text.strip_prefix(wrapper).unwrap_or(text).trim_start()
    });
    json::first_value(start).map_err(|error| json::explain(&error, EXPECTED))
}

/// `None` if the marker is nowhere.
pub(super) fn after(text: &str, marker: &str) -> Result<Option<Value>, Unreadable> {
    let ends_in_name = marker.ends_with(is_in_name);
    let rests = text.match_indices(marker).map(|(at, _)| &text[at + marker.len()..]);
    let mut rests = rests.filter(|rest| !(ends_in_name && rest.starts_with(is_in_name))).peekable();
    if rests.peek().is_none() {
        return Ok(None);
    }
    let mut failure = None;
    for start in rests.filter_map(|rest| json_start(rest, !ends_in_name)).take(MOST_TRIES) {
        match json::first_value(start) {
            Ok(value) => return Ok(Some(value)),
            Err(error) => failure = failure.or(Some(json::explain(&error, EXPECTED))),
        }
    }
    let found = "its marker with no JSON after it".to_owned();
    Err(failure.unwrap_or(Unreadable::NotA { expected: EXPECTED, found }))
}

/// A string or number counts only after a sign, since a name is often followed by a quote.
fn json_start(rest: &str, is_after_sign: bool) -> Option<&str> {
    let closes_name = rest.strip_prefix(['"', '\'']).filter(|rest| rest.starts_with([':', ']']));
    let rest = closes_name.filter(|_| !is_after_sign).unwrap_or(rest);
    let is_between = |byte: &u8| byte.is_ascii_whitespace() || b"=:(]".contains(byte);
    let (between, start) =
        rest.split_at(rest.bytes().take(MOST_BYTES_BETWEEN).take_while(is_between).count());
    let is_scalar = start.starts_with(|c: char| c.is_ascii_digit() || "\"-".contains(c))
        || ["true", "false", "null"].iter().any(|word| start.starts_with(word));
    let has_sign = is_after_sign || !between.trim().is_empty();
    (start.starts_with(['{', '[']) || is_scalar && has_sign && !between.contains("=="))
        .then_some(start)
}

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || "_$".contains(c)
}
