//! The record of the third gate.

use serde::{Deserialize, Serialize};
use wield_recipe::format::Method;
use wield_recipe::{Origin, Recipe};

use crate::error::short_text;
use crate::{ErrorKind, Result};

/// It has no place for a param or for anything that the site answered.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct LiveRun {
    pub sha256: String,
    pub browser: String,
    pub requests: Vec<RanRequest>,
    pub checks: Vec<RanCheck>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RanRequest {
    pub step: String,
    pub method: Method,
    /// None for an instance recipe, where it would be the runner's own address.
    #[serde(default)]
    pub origin: Option<Origin>,
    pub status: u16,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RanCheck {
    pub expression: String,
    pub passed: bool,
}

impl LiveRun {
    pub(super) fn check_against(&mut self, recipe: &Recipe) -> Result<()> {
        let refuse = |cause: &str| {
            let message = format!("{cause}. Record the run with `wield review run`.");
            Err(ErrorKind::BadRequest.because(message))
        };
        if short_text("browser", &self.browser, 200)?.is_empty() {
            return refuse("browser: is empty");
        }
        if self.requests.is_empty() {
            return refuse("requests: the run sent none");
        }
        for RanRequest { step, origin, .. } in &mut self.requests {
            if !recipe.steps.iter().any(|known| known.id == *step) {
                return refuse("requests: one is of no step of the recipe");
            }
            if recipe.site.instance {
                *origin = None;
            } else if !origin.as_ref().is_some_and(|origin| recipe.site.origins.contains(origin)) {
                return refuse("requests: one went to no origin of the recipe");
            }
        }
        if !self.requests.iter().any(|request| request.is_accepted_by(recipe)) {
            return refuse("requests: none has a status that its step accepts");
        }
        let ran = self.checks.iter().map(|check| check.expression.as_str());
        if !ran.eq(recipe.verify.checks.iter().map(|check| check.as_str())) {
            return refuse("checks: are not those of the recipe");
        }
        if !self.checks.iter().all(|check| check.passed) {
            return refuse("checks: one has failed");
        }
        Ok(())
    }
}

impl RanRequest {
    fn is_accepted_by(&self, recipe: &Recipe) -> bool {
        let step = recipe.steps.iter().find(|step| step.id == self.step);
        match step.and_then(|step| step.expect.status.as_ref()) {
            Some(accepted) => accepted.contains(&self.status),
            None => (200..300).contains(&self.status),
        }
    }
}
