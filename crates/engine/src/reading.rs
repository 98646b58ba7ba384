//! Takes from one response what its step extracts, and judges the response.

use serde_json::{Map, Value, json};
use wield_recipe::expression::{Reference, is_truthy};
use wield_recipe::format::Step;
use wield_recipe::{Failure, Recipe, Target};

use crate::readers::{Body, Unreadable};
use crate::scope::Scope;
use crate::{REDACTED, Response, Secrets, failures, login_required, tokens};

pub(crate) struct Reader<'a> {
    pub recipe: &'a Recipe,
    pub target: &'a Target,
    pub step: &'a Step,
    /// With no token in it.
    pub url: &'a str,
    pub response: &'a Response,
    /// The response may have had its tokens redacted before it was kept.
    pub is_recorded: bool,
}

/// Everything in it but `tokens` is free of secrets.
pub(crate) struct Extraction {
    /// What `current` is.
    pub values: Value,
    /// The step's own tokens that it found, by name.
    pub tokens: Vec<(String, Value)>,
    /// About how much memory `values` takes.
    pub bytes: usize,
    response: Value,
    unreadable: Option<Unreadable>,
}

impl Reader<'_> {
    /// Reads all that it can, so that `expect` sees it even when some reader fails.
    pub fn extract(&self, secrets: &mut Secrets) -> Extraction {
        let extract = &self.step.extract;
        let mut values: Map<_, _> =
            extract.names().map(|(_, name)| (name.into(), Value::Null)).collect();
        let mut unreadable = None;
        let mut settle = |read: Result<Value, Unreadable>| {
            read.unwrap_or_else(|why| {
                unreadable.get_or_insert(why);
                Value::Null
            })
        };

        // Tokens come from the answer as it is. All else comes from the answer without them, so
        // that no expression can turn one into something that would not be recognised.
        let raw = Body::new(self.response, self.url);
        let mut tokens = Vec::new();
        for (token, field) in self.recipe.tokens_from(self.step) {
            let kind =
                extract.names().find(|(_, name)| *name == field).map_or("", |(kind, _)| kind);
            let mut value = settle(raw.read(extract, kind, field));
            if value.is_null() && self.was_redacted() {
                value = REDACTED.into();
            }
            if let Some(text) = tokens::text_of(&value) {
                secrets.add(&text);
                tokens.push((token.to_owned(), value.clone()));
                secrets.redact_value(&mut value);
                values[field] = value;
            }
        }
        let redacted = secrets.redact_response(self.response);
        let response = redacted.as_ref().unwrap_or(self.response);
        let mut body = redacted.as_ref().map_or(raw, |response| Body::new(response, self.url));

        let is_plain = |name| self.recipe.tokens_from(self.step).all(|(_, field)| field != name);
        let plain = extract.names().filter(|(_, name)| is_plain(*name));
        let (mut in_json, others): (Vec<_>, Vec<_>) = plain.partition(|(kind, _)| *kind == "json");
        // The widest reader comes last, when nothing else needs what lies inside it.
        let reads = |name: &str| extract.json[name].references();
        in_json.sort_by_key(|(_, name)| reads(name).iter().map(|part| part.names().len()).min());
        let for_rules = self.json_read_by_rules();
        while let Some((kind, name)) = in_json.pop() {
            let later = in_json.iter().flat_map(|(_, later)| reads(later)).map(Reference::names);
            let mut needed = later.chain(for_rules.iter().copied());
            let is_shared = needed.any(|part| reads(name).iter().any(|own| own.overlaps(part)));
            values[name] = settle(if is_shared {
                body.read(extract, kind, name)
            } else {
                body.consume(&extract.json[name])
            });
        }
        for (kind, name) in others {
            values[name] = settle(body.read(extract, kind, name));
        }

        let bytes = body.kept_bytes();
        let mut seen = json!({"status": response.status, "url": self.url});
        seen["headers"] = response.header_object().into();
        seen["json"] = if for_rules.is_empty() { Value::Null } else { body.into_json() };
        Extraction { values: values.into(), tokens, bytes, response: seen, unreadable }
    }

    /// Gives the cursor of the next page, if there is one.
    pub fn judge(
        &self,
        scope: &mut Scope,
        read: &mut Extraction,
    ) -> Result<Option<Value>, Failure> {
        let Extraction { values, response, unreadable, .. } = read;
        scope.with("response", response, |scope| {
            scope.with("current", values, |scope| {
                self.apply_rules(scope.root(), unreadable.as_ref())
            })
        })
    }

    fn was_redacted(&self) -> bool {
        let holds_mark = |text: &[u8]| memchr::memmem::find(text, REDACTED.as_bytes()).is_some();
        let mut headers = self.response.headers.iter().map(|(_, value)| value.as_bytes());
        self.is_recorded && (holds_mark(&self.response.body) || headers.any(holds_mark))
    }

    /// The parts of `response.json` that `expect` and `paginate` read.
    fn json_read_by_rules(&self) -> Vec<&[String]> {
        let references = self.step.response_rules().flat_map(|(_, rule)| rule.references());
        let below = references.map(|reference| reference.names()).filter_map(|names| {
            let leads_there = names.iter().zip(["response", "json"]).all(|(name, own)| name == own);
            leads_there.then(|| names.get(2..).unwrap_or_default())
        });
        below.collect()
    }

    fn apply_rules(
        &self,
        root: &Value,
        unreadable: Option<&Unreadable>,
    ) -> Result<Option<Value>, Failure> {
        let (step, status) = (self.step, self.response.status);
        let expect = &step.expect;
        let is_accepted = match &expect.status {
            Some(accepted) => accepted.contains(&status),
            None => (200..300).contains(&status),
        };
        // A rule that does not fit this response says nothing about the login.
        let says_login =
            expect.login_required.as_ref().is_some_and(|rule| rule.holds(root) == Ok(true));
        if says_login || (status == 401 && !is_accepted) {
            return Err(login_required(&self.recipe.site, self.target));
        }
        if !is_accepted {
            return Err(failures::unexpected_status(step, self.response));
        }
        let passes = expect.check.as_ref().map(|check| (check, check.holds(root)));
        if let Some((_, Ok(false))) = passes {
            let message = expect.message.as_ref().and_then(|message| message.evaluate(root).ok());
            let message = message.filter(|message| !message.is_null());
            // A site's own report explains more than the reader that it tripped.
            if message.is_some() || matches!(unreadable, None | Some(Unreadable::Expression { .. }))
            {
                let text = message.map(|m| m.as_str().map_or_else(|| m.to_string(), str::to_owned));
                return Err(failures::site_error(step, text.as_deref()));
            }
        }
        if let Some(why) = unreadable {
            return Err(failures::unreadable(step, why));
        }
        if let Some((check, Err(error))) = passes {
            return Err(failures::in_step(step, check.as_str(), &error));
        }
        let Some(paginate) = &step.paginate else { return Ok(None) };
        let next = paginate.next.evaluate(root);
        let next = next.map_err(|error| failures::in_step(step, paginate.next.as_str(), &error))?;
        Ok(Some(next).filter(is_truthy))
    }
}
