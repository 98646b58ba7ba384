//! Finds values where no parser leads: in headers, scripts and plain text.

use memchr::memmem;
use regex::Regex;
use serde_json::Value;
use wield_engine::documents;

use super::scout::{Scout, Spot};
use crate::look::Look;
use crate::names;
use crate::trace::{Answer, Island, Place};

pub(crate) const EVERYTHING: &str = r"(?s)^\s*(.*\S)";
const MOST_BYTES_OF_CONTEXT: usize = 120;
const MOST_NAMES_OF_CONTEXT: usize = 3;

pub(super) fn headers(headers: &[(String, String)], scout: &mut Scout, answer: &mut Answer) {
    for (name, value) in headers {
        if name == "set-cookie" || !scout.secrets.is_plain(name) {
            continue;
        }
        let place = || Place::Header(name.clone());
        if name == "link" {
            let next = value.split(',').find(|link| link.contains("rel=\"next\""));
            let link = next.and_then(|link| link.split(['<', '>']).nth(1));
            answer.next_link = link.and_then(|link| scout.next_link(link, place()));
        } else if name == "location" {
            answer.fields.extend(scout.single("url", place(), "/", false));
        } else if names::says(name, "total totalpages totalcount") {
            let name = name.trim_start_matches("x-");
            answer.fields.extend(scout.single(name, place(), value, true));
        } else if (value.len() >= 8 || name == "etag") && !name.starts_with("content-") {
            let spot = Spot { name, context: "", look: Look::of_text(value) };
            scout.sight(value, spot, |_| Some((place(), None)));
        }
    }
}

/// For the tokens and long ids that have not been found yet.
pub(super) fn search(body: &str, scout: &mut Scout) {
    for text in scout.wanted.telling_after(scout.position) {
        if scout.has_sighted(text) {
            continue;
        }
        let escaped = Value::from(text).to_string();
        let spellings = [text, escaped.trim_matches('"'), &text.replace('/', "\\/")];
        let starts = spellings.iter().flat_map(|it| memmem::find_iter(body.as_bytes(), it).take(4));
        let found = starts.into_iter().find_map(|start| reader_for(body, start, text, scout));
        if let Some((name, place)) = found {
            let spot = Spot { name: &name, context: "", look: Look::of_text(text) };
            scout.sight(text, spot, |_| Some((place, None)));
        }
    }
}

pub(crate) fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || "_$-".contains(c)
}

/// The name that stands before the value, and a reader that is seen to give it.
fn reader_for(body: &str, start: usize, text: &str, scout: &Scout) -> Option<(String, Place)> {
    if body.trim() == text {
        return Some((String::new(), Place::Pattern(EVERYTHING.to_owned())));
    }
    let before = &body[body.ceil_char_boundary(start.saturating_sub(MOST_BYTES_OF_CONTEXT))..start];
    let (mut from, mut nearest) = (before.len(), None);
    for _ in 0..MOST_NAMES_OF_CONTEXT {
        let up_to_name = before[..from].trim_end_matches(|c| !is_in_name(c));
        let name = &up_to_name[up_to_name.trim_end_matches(is_in_name).len()..];
        // Anything but a name of the programmer's may be a value, and would get into the trace.
        let is_quoted_value = nearest.is_some()
            && before[up_to_name.len()..].starts_with(['"', '\''])
            && !before[up_to_name.len() + 1..].starts_with([':', ']'])
            && !names::says(name, "token csrf xsrf nonce");
        if !scout.secrets.is_plain(name) || is_quoted_value || up_to_name.len() + 12 < from {
            return None;
        }
        from = up_to_name.len() - name.len();
        let nearest = (*nearest.get_or_insert(name)).to_owned();
        let marker = before[from..].strip_suffix('"').map(str::trim_end);
        if let Some(marker) = marker
            .filter(|it| documents::embedded_after(body, it).is_some_and(|found| found == text))
        {
            return Some((
                nearest,
                Place::Embedded { island: Island::After(marker.to_owned()), path: String::new() },
            ));
        }
        let words: Vec<String> = before[from..]
            .split(char::is_whitespace)
            .filter(|it| !it.is_empty())
            .map(regex::escape)
            .collect();
        let space = if before.ends_with(char::is_whitespace) { r"\s*" } else { "" };
        let value = match body.get(start + text.len()..)?.chars().next() {
            Some(quote @ ('"' | '\'')) => format!("([^{quote}]+)"),
            _ => r"([\w.~+/=-]+)".to_owned(),
        };
        let pattern = format!("{}{space}{value}", words.join(r"\s*"));
        if Regex::new(&pattern).ok()?.captures(body).is_some_and(|found| &found[1] == text) {
            return Some((nearest, Place::Pattern(pattern)));
        }
    }
    None
}
