//! Finds a step's token again. Its value differs each time, so only names can tell.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use wield_engine::{REDACTED, documents};

use super::names::{self, Likeness, Name};
use super::profile::{Key, Tag, is_present};
use super::readers::{Field, Place, Source};
use super::table::{self, Answer, Documents};

pub(super) struct Search<'a> {
    pub answers: &'a [Answer<'a>],
    /// From the shape, if there is one.
    pub unread: Option<&'a Vec<Tag>>,
    pub key: &'a Key,
}

pub(super) enum Found {
    Kept,
    Moved(Spot),
    OneOf(Vec<Spot>),
}

/// A place that holds what may be a token.
pub(super) struct Spot {
    pub source: Source,
    pub place: Place,
    name: String,
    value: String,
}

impl std::fmt::Display for Spot {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} in {}", self.place, self.source)
    }
}

impl Search<'_> {
    pub fn run(&self, source: &Source, field: &Field) -> Found {
        let table =
            Documents::of(source, self.answers).table(source, None, std::slice::from_ref(field));
        if table.own[0].is_some_and(|own| table.columns[own].values.iter().any(is_present)) {
            return Found::Kept;
        }
        // A token that was found is redacted, and a narrow pattern does not match the mark.
        let has_mark = |answer: &Answer| documents::decode(answer.response).contains(REDACTED);
        if *source == Source::Regex && self.answers.iter().any(has_mark) {
            return Found::Kept;
        }
        let was_there = |spot: &Spot| {
            self.unread.is_some_and(|all| all.contains(&self.key.tag(&spot.to_string())))
        };
        let mut spots = spots(self.answers);
        spots.retain(|spot| !was_there(spot));
        let old = format!("{} {}", field.place, field.reader);
        let old_names = Name::all(&[field.place.path.clone(), field.reader.clone()], self.key);
        // Any other token would be sent where it was never meant to go.
        let is_named = |spot: &Spot| {
            let new = Name::of(&spot.name, self.key);
            names::guards_forms(&old) && names::guards_forms(&spot.name)
                || names::likeness(&old_names, new.as_slice()) == Likeness::Equal
        };
        spots.sort_by_key(|spot| !is_named(spot));
        let named: Vec<&Spot> = spots.iter().filter(|spot| is_named(spot)).collect();
        if named.first().is_some_and(|first| named.iter().all(|it| it.value == first.value)) {
            return Found::Moved(spots.swap_remove(0));
        }
        spots.truncate(4);
        Found::OneOf(spots)
    }
}

/// The places of the tokens that a verified run did not read. Those that it read are redacted.
pub(super) fn unread(answers: &[Answer], key: &Key) -> Vec<Tag> {
    let others = spots(answers).into_iter().filter(|spot| spot.value != REDACTED);
    others.map(|spot| key.tag(&spot.to_string())).collect()
}

fn spots(answers: &[Answer]) -> Vec<Spot> {
    static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"(\w+)["']?\s*[:=]\s*["']([^"'\s]{8,})["']"#).expect("it is a pattern")
    });
    let Some(answer) = answers.first() else { return Vec::new() };
    let (first, mut spots) = (std::slice::from_ref(answer), Vec::new());
    let sources = table::sources(first);
    for source in sources.iter().chain([&Source::Headers]) {
        for column in Documents::of(source, first).table(source, None, &[]).columns {
            let name = column.names.iter().find(|name| names::is_secret(name));
            let value = column.values.first().and_then(Value::as_str);
            let value = value.filter(|it| it.len() >= 8 && !it.contains(char::is_whitespace));
            if let (Some(name), Some(value)) = (name, value) {
                let (name, value) = (name.clone(), value.to_owned());
                spots.push(Spot { source: source.clone(), place: column.place, name, value });
            }
        }
    }
    if sources.contains(&Source::Html) {
        let text = documents::decode(answer.response);
        // The same field in several forms has no selector of its own among the columns.
        for (place, name, value) in table::named_inputs(&text) {
            if names::is_secret(&name) && spots.iter().all(|it| it.place != place) {
                spots.push(Spot { source: Source::Html, place, name, value });
            }
        }
        for found in ASSIGNED.captures_iter(&text).filter(|it| names::is_secret(&it[1])) {
            let (name, value) = (found[1].to_owned(), found[2].to_owned());
            let is_known = |it: &Spot| it.value == value && it.name.contains(&name);
            if !spots.iter().any(is_known) {
                let place = Place::at(format!(r#"\b{name}["']?\s*[:=]\s*["']([^"']+)"#));
                spots.push(Spot { source: Source::Regex, place, name, value });
            }
        }
    }
    spots
}
