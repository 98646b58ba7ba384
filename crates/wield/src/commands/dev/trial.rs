//! One run of a recipe file, with all that is reported of it.

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use wield_engine::verify::Check;
use wield_hosts::Played;
use wield_recipe::format::Method;
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure, Recipe, Target};

/// No step of a recipe can have this id.
const START_PAGE: &str = "(start page)";
const TRUNCATED: &str = "The site has more pages than the recipe reads.";

pub struct Trial {
    pub recipe: Arc<Recipe>,
    pub target: Target,
    pub params: Value,
    pub now: Timestamp,
    pub host: Host,
    pub played: Played,
    pub checks: Vec<Check>,
    /// What became of `--save-har`.
    pub saved: Option<Result<PathBuf, Failure>>,
}

#[derive(Clone, Copy)]
pub enum Host {
    Plain,
    Replay,
    Browser,
}

#[derive(Serialize)]
pub struct Request<'a> {
    pub step: &'a str,
    pub method: Method,
    pub url: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<&'a str>,
    pub status: Option<u16>,
    pub time_ms: Option<u128>,
    pub extracted: Option<&'a Value>,
    /// How the last answer of a failed run starts.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<&'a str>,
}

impl Trial {
    pub fn requests(&self) -> Vec<Request<'_>> {
        let start_page = self.played.start_page.iter().map(|load| Request {
            step: START_PAGE,
            method: Method::Get,
            url: &load.url,
            body: None,
            status: load.answer.map(|(status, _)| status),
            time_ms: load.answer.map(|(_, took)| took.as_millis()),
            extracted: None,
            answer: None,
        });
        let shows_answer = self.played.result.is_err() && self.unread_tokens().next().is_none();
        let of_steps = self.played.exchanges.iter().map(|exchange| Request {
            step: &exchange.step,
            method: exchange.request.method,
            url: &exchange.request.url,
            body: exchange.request.body.as_deref(),
            status: exchange.response.as_ref().map(|response| response.status),
            time_ms: exchange.response.as_ref().map(|response| response.took.as_millis()),
            extracted: exchange.extracted.as_ref(),
            answer: exchange.excerpt.as_deref().filter(|text| shows_answer && !text.is_empty()),
        });
        start_page.chain(of_steps).collect()
    }

    /// Those that no step found, and that so could not be redacted.
    pub fn unread_tokens(&self) -> impl Iterator<Item = &str> {
        self.recipe.steps.iter().flat_map(|step| {
            let own = self.played.exchanges.iter().filter(|exchange| exchange.step == step.id);
            let extracted = own.filter_map(|exchange| exchange.extracted.as_ref());
            let is_unread =
                move |field: &str| extracted.clone().all(|values| values[field].is_null());
            self.recipe
                .tokens_from(step)
                .filter(move |(_, field)| is_unread(field))
                .map(|(name, _)| name)
        })
    }

    /// The first of: the run's failure, a failed check, a recording that could not be written.
    pub fn failure(&self) -> Option<Failure> {
        self.own_failure().or_else(|| self.saved.clone()?.err())
    }

    pub fn warnings(&self) -> Vec<String> {
        let mut warnings = self.played.warnings.clone();
        warnings.extend(self.is_truncated().then(|| TRUNCATED.to_owned()));
        if let (Some(_), Some(Err(unsaved))) = (self.own_failure(), &self.saved) {
            warnings.push(unsaved.message.clone());
        }
        warnings
    }

    pub fn to_json(&self) -> Value {
        let failure = self.failure();
        let (id, version) = (&self.recipe.id, self.recipe.version);
        let mut json = json!({"ok": failure.is_none(), "recipe": id, "version": version});
        match (failure, &self.played.result) {
            (None, Ok(outcome)) => json["output"] = outcome.output.clone(),
            (failure, _) => json["error"] = json!(failure),
        }
        if self.is_truncated() {
            json["truncated"] = true.into();
        }
        json["unsigned"] = true.into();
        json["params"] = self.params.clone();
        json["requests"] = json!(self.requests());
        json["checks"] = self.checks.iter().map(check_json).collect();
        if let Some(Ok(path)) = &self.saved {
            json["saved_har"] = path.to_string_lossy().into();
        }
        let warnings = self.warnings();
        if !warnings.is_empty() {
            json["warnings"] = warnings.into();
        }
        json
    }

    fn own_failure(&self) -> Option<Failure> {
        if let Err(failure) = &self.played.result {
            return Some(failure.clone());
        }
        let mut failed = self.checks.iter().filter(|check| !check.passed);
        let first = shorten(&failed.next()?.expression, 120);
        let message = format!(
            "{} of {} checks failed, first `{first}`. If the values that it saw are right, mend \
             the check; if not, the steps or the output.",
            failed.count() + 1,
            self.checks.len()
        );
        Some(Failure::new(ErrorCode::SiteChanged, message))
    }

    fn is_truncated(&self) -> bool {
        self.played.result.as_ref().is_ok_and(|outcome| outcome.truncated)
    }
}

fn check_json(check: &Check) -> Value {
    let mut json = json!({"expression": check.expression, "passed": check.passed});
    if let Some(error) = &check.error {
        json["error"] = error.as_str().into();
    }
    if !check.passed {
        json["saw"] = check.saw.iter().cloned().collect();
    }
    json
}
