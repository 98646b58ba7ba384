//! JSON as sites send it: behind a guard against hijacking, in a JSONP call, or one value a line.

use serde::Deserialize;
use serde_json::{Deserializer, Error, Value};
use wield_recipe::json::mend_lone_surrogates;

use super::{Look, Unreadable, meter};
use crate::{REDACTED, Response};

const GUARDS: [&str; 9] = [
    ")]}',",
    ")]}'",
    "while(1);",
    "while (1);",
    "while(true);",
    "for(;;);",
    "for (;;);",
    "{}&&",
    "{} &&",
];

pub(super) fn parse(text: &str, response: &Response) -> Result<Value, Unreadable> {
    let content_type = response.content_type();
    let is_lines = ["ndjson", "jsonl", "json-lines"].iter().any(|name| content_type.contains(name));
    let json = unwrapped(text);
    if json.is_empty() && (is_lines || response.status == 204) {
        return Ok(if is_lines { Value::Array(Vec::new()) } else { Value::Null });
    }
    leniently(json, |json| values(json, is_lines)).map_err(|error| match Look::of(text) {
        Look::Json | Look::Text => explain(&error, "JSON"),
        look => look.instead_of("JSON"),
    })
}

/// The value that `text` starts with, whatever follows it.
pub(super) fn first_value(text: &str) -> Result<Value, Error> {
    leniently(text, |json| Value::deserialize(&mut Deserializer::from_str(json)))
}

pub(super) fn explain(error: &Error, expected: &'static str) -> Unreadable {
    if error.to_string().starts_with("recursion limit") {
        return meter::too_deep(128);
    }
    Unreadable::NotA { expected, found: format!("text that is not JSON ({error})") }
}

fn values(json: &str, is_lines: bool) -> Result<Value, Error> {
    let mut stream = Deserializer::from_str(json).into_iter::<Value>();
    let mut values = Vec::new();
    while let Some(value) = stream.next() {
        values.push(value?);
        let rest = json[stream.byte_offset()..].trim_start_matches([' ', '\t', '\r']);
        if !rest.is_empty() && !rest.starts_with('\n') {
            // Two values on one line. This words the error.
            return serde_json::from_str(json);
        }
    }
    match values.len() {
        0 => serde_json::from_str(json),
        1 if !is_lines => Ok(values.remove(0)),
        _ => Ok(values.into()),
    }
}

fn unwrapped(text: &str) -> &str {
    let mut text = text.trim_start_matches('\u{feff}').trim();
    if let Some(guarded) = GUARDS.iter().find_map(|guard| text.strip_prefix(guard)) {
        text = guarded.trim_start();
    }
    // Frameworks put a comment, and a test that the callback exists, before a JSONP call.
    if let Some((_, after)) = text.strip_prefix("/*").and_then(|rest| rest.split_once("*/")) {
        text = after.trim_start();
    }
    let call = match text.strip_prefix("typeof ").and_then(|rest| rest.split_once("&&")) {
        Some((_, call)) => call,
        None => text,
    };
    let is_in_name = |c: char| c.is_alphanumeric() || "_$. &".contains(c);
    let argument = call.trim_start_matches(is_in_name).strip_prefix('(');
    let argument =
        argument.and_then(|rest| rest.trim_end_matches(';').trim_end().strip_suffix(')'));
    argument.map_or(text, str::trim)
}

/// Tries again with the text mended, which is rare and so costs the usual answer nothing.
fn leniently(json: &str, parse: impl Fn(&str) -> Result<Value, Error>) -> Result<Value, Error> {
    parse(json).or_else(|error| {
        let mut mended = quote_redacted_numbers(json).into_bytes();
        mend_lone_surrogates(&mut mended);
        match str::from_utf8(&mended) {
            Ok(mended) if mended != json => parse(mended),
            _ => Err(error),
        }
    })
}

/// A token that is a number leaves a bare `[redacted]` where the site echoed it.
fn quote_redacted_numbers(json: &str) -> String {
    let is_in_number = |c: char| c.is_ascii_digit() || "+-.eE".contains(c);
    let mut pieces = json.split(REDACTED);
    let mut piece = pieces.next().unwrap_or_default();
    let (mut mended, mut is_in_string, mut is_escaped) = (String::new(), false, false);
    for next in pieces {
        for byte in piece.bytes() {
            is_in_string ^= byte == b'"' && !is_escaped;
            is_escaped = byte == b'\\' && !is_escaped;
        }
        if is_in_string {
            mended.extend([piece, REDACTED]);
            piece = next;
        } else {
            mended.extend([piece.trim_end_matches(is_in_number), "\"", REDACTED, "\""]);
            piece = next.trim_start_matches(is_in_number);
        }
    }
    mended + piece
}
