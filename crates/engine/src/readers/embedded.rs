//! JSON inside a page or a script.

use serde_json::Value;

use super::{Unreadable, json};

const EXPECTED: &str = "embedded JSON";
/// A marker may also stand in code that only uses the value. Each try can cost a parse.
const MOST_TRIES: usize = 8;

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
    let is_between = |c: char| c.is_whitespace() || "=:(".contains(c);
    let starts = text.match_indices(marker).map(|(at, _)| &text[at + marker.len()..]);
    let mut starts = starts.map(|rest| rest.trim_start_matches(is_between)).peekable();
    let first = starts.peek().copied();
    let may_be_json = |rest: &&str| {
        rest.starts_with(|c: char| c.is_ascii_digit() || "{[\"-".contains(c))
            || ["true", "false", "null"].iter().any(|word| rest.starts_with(word))
    };
    let mut failure = None;
    for rest in starts.filter(may_be_json).take(MOST_TRIES).chain(first) {
        match json::first_value(rest) {
            Ok(value) => return Ok(Some(value)),
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    failure.map_or(Ok(None), |error| Err(json::explain(&error, EXPECTED)))
}
