//! Runs a recipe in the real engine on answers that are there already.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};
use wield_engine::{Exchange, Progress, Run, verify};
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure, Recipe, Target};

pub(super) struct Replay<'a> {
    pub target: &'a Target,
    pub params: &'a Value,
    pub exchanges: &'a [Exchange],
    pub now: Timestamp,
}

pub(super) enum Proof {
    /// The schema and the checks, or all that comes before the first write.
    Passed,
    /// It makes a request that the run did not.
    NeedsAnswers,
    /// The site no longer takes a request.
    Refused(String),
    Failed(Failure),
}

impl Replay<'_> {
    /// If the recipe `was_run`, the answers are its own, even where a request holds the time.
    pub fn prove(&self, recipe: Recipe, was_run: bool) -> Proof {
        let mut last = None;
        self.play(&Arc::new(recipe), was_run, &mut last).unwrap_or_else(|failure| match last {
            Some((step, status @ (400 | 404 | 405 | 410 | 415 | 422)))
                if matches!(failure.code, ErrorCode::UnexpectedStatus | ErrorCode::SiteError) =>
            {
                Proof::Refused(format!("The site answers step `{step}` with status {status}."))
            }
            _ => Proof::Failed(failure),
        })
    }

    fn play(
        &self,
        recipe: &Arc<Recipe>,
        was_run: bool,
        last: &mut Option<(String, u16)>,
    ) -> Result<Proof, Failure> {
        let mut run =
            Run::replay(Arc::clone(recipe), self.target.clone(), self.params.clone(), self.now)?;
        let mut unused: Vec<&Exchange> = self.exchanges.iter().collect();
        let output = loop {
            let requests = match run.poll()? {
                Progress::Done(outcome) => break outcome.output,
                Progress::Ask(_) => return Ok(Proof::Passed),
                Progress::Send(requests) if requests.is_empty() => return Ok(Proof::NeedsAnswers),
                Progress::Send(requests) => requests,
            };
            for request in requests {
                let of_step = |it: &&Exchange| it.step == request.step;
                let is_same = |it: &&Exchange| {
                    of_step(it)
                        && it.request.url == request.shown.url
                        && it.request.body == request.shown.body
                };
                let found = unused
                    .iter()
                    .position(is_same)
                    .or(unused.iter().position(of_step).filter(|_| was_run));
                if let Some(response) = found.and_then(|at| unused.remove(at).response.as_ref()) {
                    *last = Some((request.step, response.status));
                    run.handle(request.id, response)?;
                }
            }
        };
        let checks = verify::checks(recipe, self.target, self.params, &output, self.now);
        let Some(failed) = checks.iter().find(|check| !check.passed) else {
            return Ok(Proof::Passed);
        };
        let (check, params) =
            (shorten(&failed.expression, 120), shorten(&self.params.to_string(), 200));
        Err(Failure::new(
            ErrorCode::SiteChanged,
            format!("The check `{check}` fails for {params}."),
        ))
    }
}

/// A recipe of the steps before the first write. As it is a read, no host lets it write.
pub(super) fn reads_of(recipe: &Recipe, text: &str) -> Option<String> {
    let Some(first_write) = recipe.steps.iter().position(|step| step.write) else {
        return Some(text.to_owned());
    };
    let reads = &recipe.steps[..first_write];
    let mut file: Value = serde_json::from_str(text).ok().filter(|_| first_write > 0)?;
    file["steps"].as_array_mut()?.truncate(first_write);
    // Tokens that only the write needs stay where they can, so that they are still redacted.
    for (name, token) in &recipe.tokens {
        let stays = match token.in_page() {
            Some((_, key)) => {
                key.holes().next().is_none()
                    || reads.iter().any(|it| recipe.tokens_of(it).contains_key(name.as_str()))
            }
            None => reads.iter().any(|step| token.step.as_ref() == Some(&step.id)),
        };
        if !stays {
            file["tokens"].as_object_mut()?.shift_remove(name);
        }
    }
    file["effect"] = "read".into();
    file["output"] = json!({"schema": {"type": "object"}, "value": "`{}`"});
    file["verify"]["checks"] = json!([]);
    Some(file.to_string())
}
