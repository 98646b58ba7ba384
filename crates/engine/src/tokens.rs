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
    /// The cookie's name or the storage key, with its holes filled.
    pub key: String,
    /// `key` is only how the name starts.
    pub is_prefix: bool,
    pub path: Option<String>,
}

impl PageToken {
    /// `None` for a step's token.
    pub(crate) fn new(name: &str, token: &Token, holes: &Holes) -> Result<Option<Self>, String> {
        let Some((store, template)) = token.in_page() else { return Ok(None) };
        let mut key = template.fill_text(holes)?;
        // A `*` that fills a hole is data.
        let is_prefix =
            matches!(template.parts().last(), Some(Part::Text(end)) if end.ends_with('*'));
        key.truncate(key.len() - usize::from(is_prefix));
        Ok(Some(Self { name: name.to_owned(), store, key, is_prefix, path: token.path.clone() }))
    }

    /// Finds it among the names and values of its store. Exactly one name must match.
    pub fn read<'a>(&self, entries: impl Iterator<Item = (&'a str, &'a str)>) -> Option<String> {
        let mut matching = entries.filter(|(name, _)| {
            if self.is_prefix { name.starts_with(&self.key) } else { *name == self.key }
        });
        let (name, stored) = matching.next()?;
        if matching.any(|(other, _)| other != name) {
            return None;
        }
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
