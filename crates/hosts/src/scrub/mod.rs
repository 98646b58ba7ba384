//! Takes the secrets that no recipe declared out of a run's exchanges, as far as names tell.
//!
//! The first pass replaces each value that stands where a secret would, and remembers it. The
//! second replaces those values, and the run's cookies, wherever else the site echoed them.

mod json;
pub mod names;
mod places;

use std::borrow::Cow;
use std::collections::BTreeSet;

use percent_encoding::percent_decode_str;
use wield_engine::{Exchange, Secrets};

use crate::tab_view::Headers;
use crate::{Credentials, REDACTED};

/// Bounds the second pass, for an answer that lists thousands of tokens.
const MOST_REMEMBERED: usize = 500;
/// JSON in a string in JSON, and once more.
const MOST_NESTING: usize = 3;

pub(crate) fn scrub(exchanges: &mut [Exchange], credentials: &Credentials) {
    let mut known = Credentials(credentials.0.clone());
    let mut found = Found::default();
    for exchange in exchanges.iter_mut() {
        drop_credential_headers(exchange, &mut known);
        edit_texts(exchange, |text| found.replace_in(text, MOST_NESTING));
    }
    let mut secrets = Secrets::default();
    let values: BTreeSet<&String> = known.0.iter().chain(&found.0).collect();
    values.into_iter().filter(|value| is_distinctive(value)).for_each(|value| secrets.add(value));
    for exchange in exchanges {
        edit_texts(exchange, |text| match secrets.redact_bytes(text) {
            Cow::Owned(redacted) if json::is_json(text) => json::quote_stand_ins(&redacted),
            redacted => redacted.into_owned(),
        });
    }
}

/// The secret values in one header, each also as it may be echoed.
pub(crate) fn credentials_in(name: &str, value: &str) -> Vec<String> {
    let value_of = |pair: &str| pair.split_once('=').map_or(pair, |(_, value)| value).to_owned();
    let values = match name.to_ascii_lowercase().as_str() {
        "cookie" => value.split(';').map(value_of).collect(),
        "set-cookie" => value.split(';').take(1).map(value_of).collect(),
        // What follows a scheme such as `Bearer`.
        name if names::is_credential_header(name) => {
            value.rsplit(' ').take(1).map(str::to_owned).collect()
        }
        _ => Vec::new(),
    };
    let values = values.iter().map(|value| value.trim().trim_matches('"'));
    values
        .flat_map(|value| [value.into(), percent_decode_str(value).decode_utf8_lossy().into()])
        .collect()
}

/// Replacing `en`, `true` or `Password` everywhere would wreck the answers and hide nothing.
fn is_distinctive(value: &str) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let shortest = match (has(u8::is_ascii_digit), has(u8::is_ascii_alphabetic)) {
        (true, true) => 6,
        (false, true) => 9,
        (_, false) => 8,
    };
    value.len() >= shortest && !value.contains(REDACTED)
}

fn drop_credential_headers(exchange: &mut Exchange, known: &mut Credentials) {
    known.note(&exchange.request.headers);
    exchange.request.headers.retain(|(name, _)| !names::is_credential_header(name));
    if let Some(response) = &mut exchange.response {
        known.note(&response.headers);
        // One that reads `[redacted]` is a token of the recipe, which a replay must find.
        response
            .headers
            .retain(|(name, value)| value == REDACTED || !names::is_credential_header(name));
    }
}

/// Every text of an exchange in which a secret may stand.
fn edit_texts(exchange: &mut Exchange, mut edit: impl FnMut(&[u8]) -> Vec<u8>) {
    if let Some(response) = &mut exchange.response {
        response.body = edit(&response.body);
    }
    let mut edit_string = |text: &mut String| {
        // A cookie may hold the site's own host name, and a replay needs the origin.
        let kept = origin_length(text);
        let rest = edit(&text.as_bytes()[kept..]);
        text.replace_range(kept.., &String::from_utf8_lossy(&rest));
    };
    fn values(headers: &mut Headers) -> impl Iterator<Item = &mut String> {
        headers.iter_mut().map(|(_, value)| value)
    }
    let request = &mut exchange.request;
    edit_string(&mut request.url);
    values(&mut request.headers).chain(&mut request.body).for_each(&mut edit_string);
    exchange.response.iter_mut().flat_map(|it| values(&mut it.headers)).for_each(edit_string);
}

/// How much of `text` is a URL's scheme, host and port.
fn origin_length(text: &str) -> usize {
    let Some(rest) = text.strip_prefix("https://").or(text.strip_prefix("http://")) else {
        return 0;
    };
    let is_host = |c: char| c.is_ascii_alphanumeric() || "._-[]:".contains(c);
    text.len() - rest.trim_start_matches(is_host).len()
}

/// The values that the first pass has replaced.
#[derive(Default)]
struct Found(BTreeSet<String>);

impl Found {
    fn replace_in(&mut self, text: &[u8], nesting: usize) -> Vec<u8> {
        if nesting > 0 && json::is_json(text) {
            return json::edit_strings(text, |name, value| {
                self.replace_string(name, value, nesting)
            });
        }
        let (mut replaced, mut end) = (Vec::with_capacity(text.len()), 0);
        for secret in places::secrets_in(text) {
            replaced.extend(&text[end..secret.start]);
            replaced.extend(REDACTED.bytes());
            end = secret.end;
            self.remember(&text[secret]);
        }
        replaced.extend(&text[end..]);
        replaced
    }

    fn replace_string(
        &mut self,
        name: Option<&str>,
        value: &[u8],
        nesting: usize,
    ) -> Option<Vec<u8>> {
        if name.is_some_and(names::is_secret) && !value.is_empty() {
            self.remember(value);
            return Some(REDACTED.into());
        }
        // Most strings have none of what the patterns need.
        let has_structure = value.iter().any(|byte| b"=:<".contains(byte));
        let may_be_jwt = || value.windows(3).any(|three| three == b"eyJ");
        if !has_structure && (!may_be_jwt() || name.is_some_and(names::is_cursor)) {
            return None;
        }
        Some(self.replace_in(value, nesting - 1)).filter(|replaced| replaced != value)
    }

    fn remember(&mut self, value: &[u8]) {
        let value = String::from_utf8_lossy(value);
        // With spaces it is more likely a label, such as "Forgot your password?".
        if self.0.len() < MOST_REMEMBERED && !value.contains(' ') {
            self.0.insert(percent_decode_str(&value).decode_utf8_lossy().into_owned());
            self.0.insert(value.into_owned());
        }
    }
}
