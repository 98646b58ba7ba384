//! Knows a capture's secrets, and finds them in a text.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, MatchKind};
use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use regex::{Captures, Regex};
use serde_json::Value;
use wield_engine::Store;
use wield_hosts::secret_names;

use crate::capture::{Capture, StoredValue};
use crate::look::{self, Look};
use crate::placeholder::{self, As};
use crate::{Examples, SideFile, names};

/// A shorter one would be found everywhere.
const LEAST_BYTES: usize = 6;
/// Pages keep whole caches in their storage.
const MOST_VALUES_PER_KEY: usize = 200;
const MOST_NAMED_VALUES: usize = 5000;

/// `"token":"…"`, `token=…` and `<token>…`.
static NAMED_VALUE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"([A-Za-z_][A-Za-z0-9_-]*)(?:\\?"?\s*:\s*\\?"|: |=["']?|%3D|>)([^"'&<;\\\s]+)"#)
        .expect("valid")
});

/// A JSON Web Token, a URL's password, and a card's number.
static KNOWN_FORM: LazyLock<Regex> = LazyLock::new(|| {
    let forms = r"(eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)|://[\w.%-]+:([\w.%!~*+-]+)@|^([3-5](?:\d[ -]?){14,15})$";
    Regex::new(&format!("(?-u){forms}")).expect("valid")
});

pub(crate) struct Secrets<'a> {
    /// A secret wherever it stands.
    known: Option<AhoCorasick>,
    /// The page keeps them, so they may be secrets.
    suspects: HashMap<String, Store>,
    passwords: Vec<&'a str>,
    /// Whether each name is plain. Every row of a list has the same ones.
    judged: RefCell<HashMap<String, bool>>,
    /// The values of `Authorization`.
    pub bearers: Vec<&'a str>,
    pub kept_by_page: Vec<Kept<'a>>,
    /// What the person typed or named, however random it looks.
    pub given: Vec<&'a str>,
}

pub(crate) struct Kept<'a> {
    pub origin: &'a str,
    pub store: Store,
    pub key: &'a str,
    pub path: Option<String>,
    pub value: String,
    pub is_certain: bool,
}

impl<'a> Secrets<'a> {
    pub fn of(capture: &'a Capture, examples: &'a Examples) -> Self {
        let passwords: Vec<&str> = capture.passwords.iter().map(String::as_str).collect();
        let typed = capture.inputs.iter().filter(|input| !names::is_secret(&input.name));
        let given = examples.values().chain(typed.map(|input| &input.value));
        let mut secrets = Self {
            known: None,
            judged: RefCell::default(),
            suspects: HashMap::new(),
            passwords: passwords.into_iter().filter(|password| password.len() > 3).collect(),
            bearers: Vec::new(),
            kept_by_page: Vec::new(),
            given: given.map(|text| text.trim()).filter(|text| !text.is_empty()).collect(),
        };
        let mut known: HashSet<String> = secrets.passwords.iter().map(|it| (*it).into()).collect();
        for stored in &capture.stored {
            secrets.note_stored(stored, &mut known);
        }
        let headers = capture.requests.iter().flat_map(|request| &request.request_headers);
        let headers: HashSet<&(String, String)> = headers.filter(|it| it.0 != "cookie").collect();
        let bearers =
            headers.iter().filter(|it| it.0 == "authorization").map(|it| without_scheme(&it.1).1);
        secrets.bearers =
            bearers.filter(|token| token.len() >= LEAST_BYTES).take(MOST_VALUES_PER_KEY).collect();
        let credentials = headers.iter().filter(|it| secret_names::is_credential_header(&it.0));
        let credentials = credentials.map(|(_, value)| without_scheme(value).1);
        known.extend(
            credentials
                .filter(|value| value.len() >= 12 || is_more_than_a_word(value))
                .map(str::to_owned),
        );

        known.retain(|secret| secret.len() >= LEAST_BYTES);
        let spellings = known.iter().flat_map(|secret| {
            let escaped = utf8_percent_encode(secret, NON_ALPHANUMERIC).to_string();
            [secret.clone(), escaped, BASE64_STANDARD_NO_PAD.encode(secret)]
        });
        let finder = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(spellings);
        Self { known: finder.ok(), ..secrets }
    }

    fn note_stored(&mut self, stored: &'a StoredValue, known: &mut HashSet<String>) {
        let text = match stored.store {
            Store::Cookie => percent_decode_str(&stored.value).decode_utf8_lossy(),
            _ => stored.value.as_str().into(),
        };
        let mut values = Vec::new();
        match serde_json::from_str(&text) {
            Ok(json @ (Value::Object(_) | Value::Array(_) | Value::String(_))) => {
                strings_in(&json, Some(Vec::new()), &stored.key, &mut values);
            }
            _ => values.push((Some(Vec::new()), stored.key.clone(), text.into_owned())),
        }
        for (path, name, value) in values {
            let is_whole_and_random =
                || look::opaque_runs(&value).iter().any(|it| it.len() * 2 > value.len());
            let is_place = Look::of_text(&value).is_link() || value.contains(char::is_whitespace);
            let is_given = self.given.iter().any(|given| *given == value);
            let is_credential = stored.is_hidden && value.len() >= 12
                || !names::is_id(&name) && is_whole_and_random();
            let is_session = value.len() >= 8
                && !is_place
                && !is_given
                && names::may_be_secret(&name)
                && !names::ends_in(&name, "key");
            if is_named_secret(&name, &value)
                || is_session
                || is_credential && !is_place && !is_given
            {
                known.insert(value.clone());
            } else if value.len() >= 8 && !is_place {
                self.suspects.insert(value.clone(), stored.store);
            }
            if let (Some(path), false) = (path, stored.is_hidden) {
                self.kept_by_page.push(Kept {
                    origin: &stored.origin,
                    store: stored.store,
                    key: &stored.key,
                    path: Some(path.join(".")).filter(|path| !path.is_empty()),
                    value,
                    is_certain: !stored.may_be_hidden,
                });
            }
        }
    }

    pub fn is_in(&self, text: &str) -> bool {
        self.known.as_ref().is_some_and(|known| known.is_match(text))
    }

    pub fn has_password(&self, text: &str) -> bool {
        let holds = |password: &&str| password.len() >= LEAST_BYTES && text.contains(password);
        self.passwords.contains(&text) || self.passwords.iter().any(holds)
    }

    /// Where the page keeps it, if it does.
    pub fn suspect(&self, text: &str) -> Option<Store> {
        self.suspects
            .get(text)
            .copied()
            .filter(|_| !self.given.iter().any(|given| text.contains(given)))
    }

    /// Whether a name may stand in a trace as it is.
    pub fn is_plain(&self, name: &str) -> bool {
        if let Some(is_plain) = self.judged.borrow().get(name) {
            return *is_plain;
        }
        let is_plain = names::is_plain(name) && !self.is_in(name) && !self.has_password(name);
        self.judged.borrow_mut().insert(name.to_owned(), is_plain);
        is_plain
    }

    /// The parts of `text` that the side file must not hold, in order and apart.
    pub fn find(&self, text: &str, spares_random: bool) -> Vec<(Range<usize>, Look)> {
        let known = self.known.iter().flat_map(|known| known.find_iter(text)).map(|it| it.range());
        // One value may hold more names, so the search goes on from its start.
        let next = |last: &Captures| NAMED_VALUE.captures_at(text, last.get(2)?.start());
        let pairs = std::iter::successors(NAMED_VALUE.captures(text), next).take(MOST_NAMED_VALUES);
        let pairs = pairs.filter(|it| is_named_secret(&it[1], &it[2]));
        let forms = KNOWN_FORM
            .captures_iter(text)
            .filter(|it| it.get(3).is_none_or(|card| passes_luhn(card.as_str())));
        let secret = known
            .chain(pairs.chain(forms).filter_map(|it| Some(it.iter().flatten().last()?.range())));
        let mut found: Vec<_> = secret.map(|range| (range, Look::Secret)).collect();
        let is_given = |run: &str| {
            self.given
                .iter()
                .any(|given| given.contains(run) || given.len() > 7 && run.contains(given))
        };
        let says_so = || names::says(text, "secret token password");
        let random = if spares_random && !says_so() { Vec::new() } else { look::opaque_runs(text) };
        let random = random.into_iter().filter(|run| !is_given(&text[run.clone()]));
        found.extend(random.map(|run| (run, Look::Opaque)));
        found.sort_by_key(|(range, look)| (range.start, *look != Look::Secret));
        found.dedup_by(|(next, next_look), (range, look)| {
            let overlaps = next.start < range.end;
            if overlaps {
                range.end = range.end.max(next.end);
                *look = if *next_look == Look::Secret { Look::Secret } else { look.clone() };
            }
            overlaps
        });
        found
    }

    /// A name as a trace has it. `None` if it holds a secret.
    pub fn name(&self, name: &str, side: &mut SideFile) -> Option<String> {
        match self.is_plain(name) {
            true => Some(name.to_owned()),
            false if self.has_password(name) || self.is_in(name) || has_random_word(name) => None,
            false => Some(placeholder::write(As::Text, &side.keep(name))),
        }
    }

    /// A cookie's name or a storage key. What varies at its end becomes `*`.
    pub fn store_key(&self, key: &str, side: &mut SideFile) -> Option<String> {
        match (self.name(key, side), self.find(key, false).first()) {
            (name @ Some(_), _) | (name, None) => name,
            (None, Some((secret, _))) => {
                let ends = key.match_indices(['-', '_', '.', ':']).map(|(at, _)| at + 1);
                let mut starts = ends.chain([secret.start]).map(|end| &key[..end]);
                let start = starts.rfind(|start| self.is_plain(start) && start.len() > 3)?;
                let first_word = start.trim_end_matches(|c: char| !c.is_alphabetic());
                Some(format!("{first_word}*"))
            }
        }
    }
}

/// Each string with its name, and with its path where a token can name that.
fn strings_in(
    json: &Value,
    path: Option<Vec<String>>,
    name: &str,
    into: &mut Vec<(Option<Vec<String>>, String, String)>,
) {
    match json {
        _ if into.len() >= MOST_VALUES_PER_KEY && !names::is_secret(name) => {}
        Value::String(text) => match serde_json::from_str(text) {
            Ok(inner @ Value::Object(_)) => strings_in(&inner, None, name, into),
            _ => into.push((path, name.to_owned(), text.clone())),
        },
        Value::Array(elements) => elements.iter().for_each(|it| strings_in(it, None, name, into)),
        Value::Object(members) => {
            for (name, member) in members {
                let path = path.clone().filter(|_| names::is_plain(name) && !name.contains('.'));
                strings_in(
                    member,
                    path.map(|path| [path, vec![name.clone()]].concat()),
                    name,
                    into,
                );
            }
        }
        _ => {}
    }
}

pub(crate) fn is_named_secret(name: &str, value: &str) -> bool {
    // Many a `key` or `ticket` names a thing.
    let is_long = !value.contains([' ', '/'])
        && match names::ends_in(name, "key ticket") {
            true => value.len() >= 12 && is_more_than_a_word(value),
            false => value.len() >= 8 && names::known_words(value).is_none(),
        };
    value.len() > 3
        && !names::is_in("true false null none undefined", value)
        && names::is_secret(name)
        || is_long && names::may_be_secret(name)
}

/// A name may say that its value is a token, or end in a short id, and be none itself.
fn has_random_word(name: &str) -> bool {
    let is_header_or_key =
        name.split(['-', '_']).all(|word| word.len() <= 8) && names::says(name, "csrf xsrf");
    !is_header_or_key && !look::opaque_runs(name).is_empty()
}

fn passes_luhn(number: &str) -> bool {
    let digits = number.chars().rev().filter_map(|digit| digit.to_digit(10)).enumerate();
    digits
        .map(|(at, digit)| if at % 2 == 1 { digit * 2 / 10 + digit * 2 % 10 } else { digit })
        .sum::<u32>()
        % 10
        == 0
}

fn is_more_than_a_word(value: &str) -> bool {
    value.len() >= 20
        || value.contains(|c: char| c.is_ascii_digit())
        || !look::opaque_runs(value).is_empty()
}

/// `Bearer ` and the rest.
pub(super) fn without_scheme(value: &str) -> (&str, &str) {
    let scheme = value.split_once(' ').map(|(scheme, _)| scheme);
    let scheme = scheme.filter(|it| it.len() <= 12 && it.chars().all(|c| c.is_ascii_alphabetic()));
    value.split_at(scheme.map_or(0, |scheme| scheme.len() + 1))
}
