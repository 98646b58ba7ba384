//! Takes from one response what its step extracts.

use serde_json::{Map, Value, json};
use wield_recipe::Recipe;
use wield_recipe::expression::{Expression, Reference};
use wield_recipe::format::{Reader, Step};

use crate::readers::{Body, Unreadable};
use crate::{REDACTED, Response, Secrets, tokens};

/// Everything in it but `tokens` is free of secrets.
#[derive(Default)]
pub(crate) struct Reading {
    /// What expressions see as `current`.
    pub values: Value,
    /// What they see as `response`.
    pub response: Value,
    /// The step's own tokens that it found, by name.
    pub tokens: Vec<(String, Value)>,
    /// About how much memory `values` takes.
    pub bytes: usize,
    /// Of the first reader that failed. The others are still run, so that `expect` sees them.
    pub unreadable: Option<Unreadable>,
}

pub(crate) struct Answer<'a> {
    pub recipe: &'a Recipe,
    pub step: &'a Step,
    /// With no token in it.
    pub url: &'a str,
    pub response: &'a Response,
    /// The response may have had its tokens redacted before it was kept.
    pub is_recorded: bool,
}

impl Answer<'_> {
    /// Tokens come from the answer as it is. All else comes from the answer without them, so that
    /// no expression can turn one into something that would not be recognised.
    pub fn read(&self, secrets: &mut Secrets) -> Reading {
        let names = self.step.extract.names().map(|name| (name.to_owned(), Value::Null));
        let mut reading = Reading { values: Map::from_iter(names).into(), ..Reading::default() };
        let raw = Body::new(self.response, self.url);
        self.read_tokens(&raw, secrets, &mut reading);

        let redacted = secrets.redact_response(self.response);
        let response = redacted.as_ref().unwrap_or(self.response);
        let mut body = redacted.as_ref().map_or(raw, |response| Body::new(response, self.url));
        let for_rules = self.json_read_by_rules();
        let mut in_json = Vec::new();
        let is_plain = |name: &str| self.recipe.tokens_from(self.step).all(|(_, it)| it != name);
        for (name, reader) in self.step.extract.readers().filter(|(name, _)| is_plain(name)) {
            match reader {
                Reader::Json(expression) => in_json.push((name, expression)),
                _ => reading.values[name] = reading.settle(body.read(reader)),
            }
        }
        read_json(&mut body, in_json, &for_rules, &mut reading);

        reading.bytes = body.kept_bytes();
        reading.response = json!({"status": response.status, "url": self.url});
        reading.response["headers"] = response.header_object().into();
        reading.response["json"] =
            if for_rules.is_empty() { Value::Null } else { body.into_json() };
        reading
    }

    fn read_tokens(&self, raw: &Body, secrets: &mut Secrets, reading: &mut Reading) {
        for (token, field) in self.recipe.tokens_from(self.step) {
            let reader = self.step.extract.readers().find(|(name, _)| *name == field);
            let mut value = reading.settle(reader.map_or(Ok(Value::Null), |(_, it)| raw.read(it)));
            if value.is_null() && self.was_redacted() {
                value = REDACTED.into();
            }
            if let Some(text) = tokens::text_of(&value) {
                secrets.add(&text);
                reading.tokens.push((token.to_owned(), value.clone()));
                secrets.redact_value(&mut value);
                reading.values[field] = value;
            }
        }
    }

    fn was_redacted(&self) -> bool {
        let holds_mark = |text: &[u8]| memchr::memmem::find(text, REDACTED.as_bytes()).is_some();
        let mut headers = self.response.headers.iter().map(|(_, value)| value.as_bytes());
        self.is_recorded && (holds_mark(&self.response.body) || headers.any(holds_mark))
    }

    /// The parts of `response.json` that `expect` and `paginate` read.
    fn json_read_by_rules(&self) -> Vec<&[String]> {
        let json = ["response", "json"].map(String::from);
        let references = self.step.response_rules().flat_map(|(_, rule)| rule.references());
        let inside = references.filter(|reference| reference.overlaps(&json));
        inside.map(|reference| reference.names().get(2..).unwrap_or_default()).collect()
    }
}

/// A reader uses up its part of the JSON, unless a later reader or a rule needs that too.
fn read_json(
    body: &mut Body,
    mut readers: Vec<(&str, &Expression)>,
    for_rules: &[&[String]],
    reading: &mut Reading,
) {
    // The widest comes last, when nothing else needs what lies inside it.
    readers.sort_by_key(|(_, one)| one.references().iter().map(|part| part.names().len()).min());
    while let Some((name, reader)) = readers.pop() {
        let later = readers.iter().flat_map(|(_, later)| later.references()).map(Reference::names);
        let mut needed = later.chain(for_rules.iter().copied());
        let is_shared = needed.any(|part| reader.references().iter().any(|own| own.overlaps(part)));
        let read = if is_shared { body.read(Reader::Json(reader)) } else { body.consume(reader) };
        reading.values[name] = reading.settle(read);
    }
}

impl Reading {
    fn settle(&mut self, read: Result<Value, Unreadable>) -> Value {
        read.unwrap_or_else(|why| {
            self.unreadable.get_or_insert(why);
            Value::Null
        })
    }
}
