//! Judges one response, and takes from it what its step extracts.

use serde_json::{Map, Value, json};
use wield_recipe::expression::{EvaluationError, Expression};
use wield_recipe::format::{Site, Step};
use wield_recipe::{Failure, Target};

use crate::scope::Scope;
use crate::{Response, failures, login_required};

pub(crate) struct Reader<'a> {
    pub site: &'a Site,
    pub target: &'a Target,
    pub step: &'a Step,
    pub url: &'a str,
    pub response: &'a Response,
}

pub(crate) struct Reading {
    pub extracted: Value,
    /// The cursor of the next page, if there is one.
    pub next: Option<Value>,
}

impl Reader<'_> {
    pub fn read(&self, scope: &mut Scope) -> Result<Reading, Failure> {
        let expect = &self.step.expect;
        let needs_json = !self.step.extract.json.is_empty()
            || expect.login_required.is_some()
            || expect.check.is_some()
            || self.step.paginate.is_some();
        let body = if needs_json { self.response.json() } else { Ok(Value::Null) };
        let (mut extracted, unreadable) = self.extract(&body);
        let mut response = json!({"status": self.response.status, "url": self.url});
        response["headers"] = self.response.header_object().into();
        response["json"] = body.unwrap_or_default();
        let next = scope.with("response", &mut response, |scope| {
            scope.with("current", &mut extracted, |scope| self.judge(scope.root(), unreadable))
        })?;
        Ok(Reading { extracted, next })
    }

    /// Reads all that it can, so that `expect` sees it even when some reader fails.
    fn extract(&self, body: &Result<Value, String>) -> (Value, Option<Failure>) {
        let (mut extracted, mut failure) = (Map::new(), None);
        for (name, reader) in &self.step.extract.json {
            let value = match body {
                _ if failure.is_some() => Ok(Value::Null),
                Ok(body) => self.evaluate(reader, body),
                Err(found) => Err(failures::site_changed(&format!(
                    "step `{}` expects JSON, and got {found}",
                    self.step.id
                ))),
            };
            let value = value.map_err(|error| failure = Some(error)).unwrap_or_default();
            extracted.insert(name.clone(), value);
        }
        for (name, header) in &self.step.extract.headers {
            extracted.insert(name.clone(), self.response.header(header).into());
        }
        (extracted.into(), failure)
    }

    fn judge(&self, root: &Value, unreadable: Option<Failure>) -> Result<Option<Value>, Failure> {
        let (expect, status) = (&self.step.expect, self.response.status);
        let is_accepted = match &expect.status {
            Some(accepted) => accepted.contains(&status),
            None => (200..300).contains(&status),
        };
        // A rule that does not fit this response says nothing about the login.
        let says_login =
            expect.login_required.as_ref().is_some_and(|rule| rule.holds(root) == Ok(true));
        if says_login || (status == 401 && !is_accepted) {
            return Err(login_required(self.site, self.target));
        }
        if !is_accepted {
            return Err(failures::unexpected_status(self.step, self.response));
        }
        let passes = expect.check.as_ref().map(|check| (check, check.holds(root)));
        let site_message = || expect.message.as_ref()?.evaluate(root).ok().filter(|m| !m.is_null());
        // A site's own report explains more than the reader that it tripped.
        if matches!(passes, Some((_, Ok(false))))
            && (unreadable.is_none() || !root["response"]["json"].is_null())
        {
            let text =
                site_message().map(|m| m.as_str().map_or_else(|| m.to_string(), str::to_owned));
            return Err(failures::site_error(self.step, text.as_deref()));
        }
        if let Some(failure) = unreadable {
            return Err(failure);
        }
        if let Some((check, Err(error))) = passes {
            return Err(self.failed(check, &error));
        }
        let Some(paginate) = &self.step.paginate else { return Ok(None) };
        Ok(Some(self.evaluate(&paginate.next, root)?).filter(wield_recipe::expression::is_truthy))
    }

    fn evaluate(&self, expression: &Expression, data: &Value) -> Result<Value, Failure> {
        expression.evaluate(data).map_err(|error| self.failed(expression, &error))
    }

    fn failed(&self, expression: &Expression, error: &EvaluationError) -> Failure {
        failures::evaluation(expression, error, |cause| {
            failures::site_changed(&format!("in step `{}`, {cause}", self.step.id))
        })
    }
}
