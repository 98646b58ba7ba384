//! Takes the values of tokens out of whatever a site sends, however it has escaped them.
//!
//! `extension/in-tab-redaction.js` does the same for the page's tokens, and a property
//! test keeps the two equal.

mod escapes;

use std::borrow::Cow;
use std::ops::Range;

use memchr::memmem;
use serde_json::Value;
use wield_recipe::request::HttpRequest;

use crate::Response;
use escapes::{move_to_escaped, unescape};

pub const REDACTED: &str = "[redacted]";

/// A shorter value is no secret, and would be found in everything.
const SHORTEST: usize = 4;
/// A URL in a URL in JSON has three layers of escapes, and a value may seem to have its own.
const LAYERS: usize = 5;

#[derive(Default)]
pub struct Secrets {
    spellings: Vec<Vec<u8>>,
}

impl Secrets {
    pub fn add(&mut self, value: &str) {
        // A cookie may have quotes that the site drops.
        let value =
            value.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(value);
        if value.len() < SHORTEST || REDACTED.contains(value) {
            return;
        }
        // Decoding a layer of the text also decodes what only looks like an escape in the value.
        let decoded = std::iter::successors(Some(value.as_bytes().to_vec()), |text| unescape(text));
        let in_forms = [value.replace(' ', "+"), value.replace('+', " ")].map(String::into_bytes);
        let in_latin1: Option<Vec<u8>> = value.chars().map(|c| u8::try_from(c).ok()).collect();
        for spelling in decoded.take(LAYERS + 1).chain(in_forms).chain(in_latin1) {
            if spelling.len() >= SHORTEST && !self.spellings.contains(&spelling) {
                self.spellings.push(spelling);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.spellings.is_empty()
    }

    pub fn redact_bytes<'a>(&self, text: &'a [u8]) -> Cow<'a, [u8]> {
        let found = if self.is_empty() { Vec::new() } else { self.find(text, LAYERS) };
        if found.is_empty() {
            return Cow::Borrowed(text);
        }
        let (mut redacted, mut done) = (Vec::with_capacity(text.len()), 0);
        for place in found {
            redacted.extend(&text[done..place.start]);
            if text[place.clone()].contains(&0) {
                let in_utf16 = REDACTED.bytes().flat_map(|byte| [0, byte]);
                redacted.extend(in_utf16.skip(usize::from(text[place.start] != 0)));
            } else {
                redacted.extend(REDACTED.as_bytes());
            }
            done = place.end;
        }
        redacted.extend(&text[done..]);
        Cow::Owned(redacted)
    }

    pub fn redact_text(&self, text: &str) -> String {
        String::from_utf8_lossy(&self.redact_bytes(text.as_bytes())).into_owned()
    }

    pub(crate) fn redact_request(&self, request: &mut HttpRequest) {
        if self.is_empty() {
            return;
        }
        let headers = request.headers.iter_mut().flat_map(|(name, value)| [name, value]);
        for text in headers.chain([&mut request.url]).chain(&mut request.body) {
            *text = self.redact_text(text);
        }
    }

    /// `None` if it holds no secret.
    pub(crate) fn redact_response(&self, response: &Response) -> Option<Response> {
        if self.is_empty() {
            return None;
        }
        let headers = response.headers.iter();
        let headers: Vec<_> = headers
            .map(|(name, value)| (self.redact_text(name), self.redact_text(value)))
            .collect();
        let body = self.redact_bytes(&response.body);
        (matches!(body, Cow::Owned(_)) || headers != response.headers).then(|| Response {
            headers,
            body: body.into_owned(),
            ..*response
        })
    }

    /// In strings, names and numbers.
    pub(crate) fn redact_value(&self, value: &mut Value) {
        let holds = |text: &str| matches!(self.redact_bytes(text.as_bytes()), Cow::Owned(_));
        match value {
            _ if self.is_empty() => {}
            Value::String(text) if holds(text) => *text = self.redact_text(text),
            Value::Number(number) if holds(&number.to_string()) => *value = REDACTED.into(),
            Value::Array(elements) => elements.iter_mut().for_each(|one| self.redact_value(one)),
            Value::Object(members) => {
                if members.keys().any(|name| holds(name)) {
                    let all = std::mem::take(members).into_iter();
                    members.extend(all.map(|(name, member)| (self.redact_text(&name), member)));
                }
                members.values_mut().for_each(|member| self.redact_value(member));
            }
            _ => {}
        }
    }

    /// In order, and without overlaps.
    fn find(&self, text: &[u8], layers: usize) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        if let Some(decoded) = (layers > 0).then(|| unescape(text)).flatten() {
            found = self.find(&decoded, layers - 1);
            move_to_escaped(&mut found, text);
        }
        for spelling in &self.spellings {
            found.extend(memmem::find_iter(text, spelling).map(|at| at..at + spelling.len()));
        }
        merged(found)
    }
}

/// The same places in order, with those that overlap joined.
pub fn merged(mut places: Vec<Range<usize>>) -> Vec<Range<usize>> {
    places.sort_by_key(|place| place.start);
    places.dedup_by(|later, earlier| {
        let overlaps = later.start < earlier.end;
        if overlaps {
            earlier.end = earlier.end.max(later.end);
        }
        overlaps
    });
    places
}
