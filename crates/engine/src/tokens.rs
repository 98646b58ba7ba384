use percent_encoding::percent_decode_str;
use serde_json::Value;
use wield_recipe::format::{Store, Token};
use wield_recipe::template::{Holes, Part, scalar_text};

/// A token that the page keeps, for a host that stands in for the page.
///
/// In the browser it never gets this far: `extension/in-tab-tokens.js` reads it the same way.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PageToken {
    /// As the recipe's `tokens` names it.
    pub name: String,
    pub store: Store,
    /// The cookie's name or the storage key. Any text may stand between two pieces.
    pieces: Vec<String>,
    /// A hole of the name is still open, so what matches may be the token or not.
    is_guess: bool,
    path: Option<String>,
}

impl PageToken {
    /// `None` for a step's token.
    pub(crate) fn new(name: &str, token: &Token, holes: &Holes) -> Option<Self> {
        let (store, template) = token.in_page()?;
        let (mut pieces, mut piece, mut is_guess) = (Vec::new(), String::new(), false);
        for part in template.parts() {
            let (text, is_open) = match part {
                // A `*` that fills a hole is data.
                Part::Text(text) => (text.trim_end_matches('*').to_owned(), text.ends_with('*')),
                Part::Hole(hole) => {
                    let text =
                        holes.get(hole.as_str()).and_then(|value| scalar_text(value, "").ok());
                    is_guess |= text.is_none();
                    (text.clone().unwrap_or_default(), text.is_none())
                }
            };
            piece += &text;
            pieces.extend(is_open.then(|| std::mem::take(&mut piece)));
        }
        pieces.push(piece);
        Some(Self { name: name.to_owned(), store, pieces, is_guess, path: token.path.clone() })
    }

    /// Finds it among the names and values of its store. Exactly one name must match.
    pub fn read<'a>(&self, entries: impl Iterator<Item = (&'a str, &'a str)>) -> Option<String> {
        let mut matching = entries.filter(|(name, _)| self.is_named(name));
        let (name, stored) = matching.next()?;
        if matching.any(|(other, _)| other != name) {
            return None;
        }
        self.value_in(stored)
    }

    /// Its value, if it is this entry or may be.
    pub(crate) fn secret_in(&self, name: &str, stored: &str) -> Option<String> {
        // Settings such as `dark` lie beside tokens, and are in every answer.
        let may_be_token = |value: &String| {
            value.len() >= 16 || value.len() >= 8 && value.contains(|c: char| c.is_ascii_digit())
        };
        let value = self.is_named(name).then(|| self.value_in(stored))?;
        value.filter(|value| !self.is_guess || may_be_token(value))
    }

    fn is_named(&self, name: &str) -> bool {
        let [first, between @ .., last] = self.pieces.as_slice() else {
            return self.pieces == [name];
        };
        let rest =
            name.strip_prefix(first.as_str()).and_then(|rest| rest.strip_suffix(last.as_str()));
        between.iter().fold(rest, |rest, piece| Some(rest?.split_once(piece.as_str())?.1)).is_some()
    }

    fn value_in(&self, stored: &str) -> Option<String> {
        let is_cookie = self.store == Store::Cookie;
        let decoded = percent_decode_str(stored).decode_utf8().ok().filter(|_| is_cookie);
        let stored = decoded.as_deref().unwrap_or(stored);
        let value = match (&self.path, serde_json::from_str::<Value>(stored)) {
            (Some(path), json) => path.split('.').try_fold(json.ok()?, member)?,
            (None, Ok(json @ (Value::String(_) | Value::Null))) if !is_cookie => json,
            (None, _) => stored.into(),
        };
        text_of(&value)
    }
}

fn member(mut value: Value, name: &str) -> Option<Value> {
    match name.parse::<usize>() {
        Ok(position) if value.is_array() => value.get_mut(position).map(Value::take),
        _ => value.get_mut(name).map(Value::take),
    }
}

/// A token is a number, or a string that is not empty.
pub(crate) fn text_of(value: &Value) -> Option<String> {
    let text = scalar_text(value, "").ok().filter(|_| !value.is_boolean());
    text.filter(|text| !text.is_empty())
}
