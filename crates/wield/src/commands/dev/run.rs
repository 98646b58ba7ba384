use std::sync::Arc;

use jiff::Timestamp;
use serde_json::Value;
use wield_bridge::Trace;
use wield_engine::verify;
use wield_hosts::{plain, replay};
use wield_recipe::{Failure, Recipe};

use super::recording::{self, Destination};
use super::trial::{Host, Trial};
use super::{DevRunArgs, browser, place, show};
use crate::commands::lint;
use crate::commands::run::{parse_params, split_assignments};
use crate::progress;
use crate::report::{self, Report};

pub async fn run(args: &DevRunArgs, as_json: bool) -> Result<Report, Failure> {
    match lint::load(&args.file) {
        Ok((recipe, text)) => Ok(report(&trial(args, recipe, text).await?, as_json)),
        Err(problems) => Ok(*problems),
    }
}

/// `text` is what `recipe` was read from.
pub async fn trial(args: &DevRunArgs, recipe: Recipe, text: String) -> Result<Trial, Failure> {
    let recipe = Arc::new(recipe);
    let destination = Destination::check(args)?;
    let har = args.replay.as_deref().map(recording::load).transpose()?;
    let now = har.as_ref().map_or_else(Timestamp::now, replay::now);
    let params = params(args, &recipe, now)?;
    let target = place::target(args, &recipe, &params, har.as_ref())?;

    let (host, played) = match &har {
        Some(har) => (Host::Replay, replay::run(&recipe, &target, params.clone(), har)),
        None if args.browser => {
            let trace = if destination.is_some() { Trace::Bodies } else { Trace::Steps };
            (Host::Browser, browser::run(&recipe, text, &target, &params, trace).await?)
        }
        None => {
            let run = || plain::run(&recipe, &target, params.clone(), now);
            (Host::Plain, progress::during("Waiting for the site", run))
        }
    };
    let checks = match &played.result {
        Ok(outcome) => verify::checks(&recipe, &target, &params, &outcome.output, now),
        Err(_) => Vec::new(),
    };
    let mut trial = Trial { recipe, target, params, now, host, played, checks, saved: None };
    trial.saved = destination.and_then(|destination| destination.save(&mut trial));
    Ok(trial)
}

fn params(args: &DevRunArgs, recipe: &Recipe, now: Timestamp) -> Result<Value, Failure> {
    let mut params = match &args.params {
        Some(json) => parse_params(json)?.into(),
        None => verify::example_params(recipe, now)?,
    };
    for (name, text) in split_assignments(&args.assignments)? {
        params[name] = recipe.param_from_text(name, text);
    }
    recipe.check_params(params)
}

fn report(trial: &Trial, as_json: bool) -> Report {
    if as_json {
        return Report::new(trial.to_json(), String::new());
    }
    let shown = show::trial(trial);
    let report = match trial.failure() {
        Some(failure) => {
            report::say(shown.trim_end());
            Report::from(failure)
        }
        None => Report::new(trial.to_json(), shown),
    };
    report.with_warnings(trial.warnings())
}
