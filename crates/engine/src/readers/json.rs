//! JSON as sites send it: behind a guard against hijacking, in a JSONP call, or one value a line.

use serde::de::DeserializeSeed;
use serde_json::{Deserializer, Error, Value};
use wield_recipe::json::mend_lone_surrogates;
use wield_recipe::limits;

use super::json_tree::{self, Builder};
use super::{Look, Unreadable, meter};
use crate::{REDACTED, Response};

const GUARDS: [&str; 10] = [
    ")]}',",
    ")]}'",
    "])}while(1);</x>",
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
    leniently(text, |json| Builder::default().deserialize(&mut Deserializer::from_str(json)))
}

pub(super) fn explain(error: &Error, expected: &'static str) -> Unreadable {
    if error.to_string().starts_with("recursion limit") {
        return meter::too_deep(128);
    } else if error.to_string().starts_with(json_tree::TOO_LARGE) {
        return Unreadable::Beyond(format!("{} MB of JSON in memory", limits::JSON_BYTES >> 20));
    }
    Unreadable::NotA { expected, found: format!("text that is not JSON ({error})") }
}

fn values(json: &str, is_lines: bool) -> Result<Value, Error> {
    let mut builder = Builder::default();
    let mut reader = Deserializer::from_str(json);
    let first = builder.deserialize(&mut reader)?;
    match reader.end() {
        Ok(()) if is_lines => Ok(Value::Array(vec![first])),
        Ok(()) => Ok(first),
        Err(trailing) if trailing.line() == 1 => Err(trailing),
        Err(_) => {
            let lines = json.lines().filter(|line| !line.trim().is_empty());
            let mut whole_line = |line| {
                let mut reader = Deserializer::from_str(line);
                builder.deserialize(&mut reader).and_then(|value| reader.end().map(|()| value))
            };
            lines.map(&mut whole_line).collect()
        }
    }
}

fn unwrapped(text: &str) -> &str {
    let text = text.trim_start_matches('\u{feff}').trim();
    let mut text =
        GUARDS.iter().find_map(|guard| text.strip_prefix(guard)).unwrap_or(text).trim_start();
    for (opens, closes) in [("/*", "*/"), ("//", "\n")] {
        let after = text.strip_prefix(opens).and_then(|rest| rest.split_once(closes));
        text = after.map_or(text, |(_, rest)| rest.trim_start());
    }
    argument_of_call(text).unwrap_or(text)
}

/// Frameworks put a test that the callback exists, or a `try`, around a JSONP call.
fn argument_of_call(text: &str) -> Option<&str> {
    let tried = text.strip_prefix("try").and_then(|rest| rest.trim_start().strip_prefix('{'));
    let call = match tried {
        Some(rest) => rest[..rest.rfind("catch")?].trim_end().strip_suffix('}')?.trim(),
        None => text,
    };
    let is_callee = |c: char| c.is_alphanumeric() || "_$.[]'\"&= ".contains(c);
    let argument = call.strip_prefix(|c: char| c.is_alphabetic() || "_$".contains(c))?;
    let argument = argument.trim_start_matches(is_callee).strip_prefix('(')?;
    let argument = argument.trim_end_matches(';').trim_end().strip_suffix(')')?.trim();
    // Not `Error (404)`.
    argument.starts_with(['{', '[']).then_some(argument)
}

/// Tries again with the text mended, which is rare and so costs the usual answer nothing.
fn leniently(json: &str, parse: impl Fn(&str) -> Result<Value, Error>) -> Result<Value, Error> {
    parse(json).or_else(|error| {
        if error.is_data() {
            return Err(error);
        }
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
