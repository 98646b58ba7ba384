//! Health checks: `wield registry check`, and the flags that it shares with `serve`.

use std::time::Duration;

use clap::Args;
use serde_json::json;
use wield_hosts::plain::{Guard, Network};
use wield_recipe::{ErrorCode, Failure, RecipeId};
use wield_registry::{Checked, Checker, Outcome, Registry};

use super::serve::duration;
use crate::render::terminal;
use crate::report::Report;
use crate::signals::stop_requested;

#[derive(Debug, Args)]
pub struct CheckArgs {
    /// Only this recipe
    id: Option<RecipeId>,
    #[command(flatten)]
    checker: CheckerArgs,
}

#[derive(Debug, Args)]
pub struct CheckerArgs {
    /// How long after a failed check the one is due that can mark the version degraded
    #[arg(long, value_name = "TIME", value_parser = duration, default_value = "10m")]
    check_retry: Duration,
    /// Let checks reach this address or range, though it is not public. Repeatable
    #[arg(long, value_name = "ADDRESS|CIDR")]
    check_allow: Vec<Network>,
}

/// `None` is off.
#[derive(Clone, Copy, Debug)]
pub struct Every(pub Option<Duration>);

pub async fn check(registry: &Registry, args: CheckArgs) -> Result<Report, Failure> {
    let checker = args.checker.checker(registry);
    let (stop, mut is_stopped) = (stop_requested(), false);
    let stop = async {
        stop.await;
        is_stopped = true;
    };
    let checked = checker.check_now(args.id.as_ref(), stop).await?;
    let shown: String = checked.iter().map(line).collect();
    let has_failed = |it: &&Checked| matches!(it.outcome, Outcome::Failed | Outcome::Degraded);
    let failure = match checked.iter().filter(has_failed).count() {
        _ if is_stopped => Failure::new(ErrorCode::Cancelled, "The checks were stopped."),
        0 => {
            let none = "No public recipe can be checked: each writes, needs a login or is for an \
                instance.\n";
            let shown = if checked.is_empty() { none.to_owned() } else { shown };
            let report = Report::new(json!({"ok": true, "checks": checked}), shown);
            return Ok(report.with_warnings(proxy_warning()));
        }
        count => Failure::new(
            ErrorCode::SiteChanged,
            format!("{count} of {} failed. `wield repair ID` mends a recipe.", checked.len()),
        ),
    };
    let report = Report::from(failure).with_member("checks", json!(checked));
    Ok(report.with_preamble(shown).with_warnings(proxy_warning()))
}

fn line(Checked { id, version, outcome, message, .. }: &Checked) -> String {
    let line = format!("{:<8}  {id}/{version}  {message}", outcome.to_string());
    terminal::line(line.trim_end()) + "\n"
}

impl CheckerArgs {
    pub fn checker(&self, registry: &Registry) -> Checker {
        let guard = Guard::allowing(&self.check_allow);
        Checker { registry: registry.clone(), guard, retry: self.check_retry }
    }
}

pub fn proxy_warning() -> Option<String> {
    Guard::passes_over_a_proxy().then(|| {
        "Health checks do not use the proxy that the environment names, since it would hide which \
         address they reach. Without a direct way out, each gives `unknown`."
            .to_owned()
    })
}

pub fn every(text: &str) -> Result<Every, String> {
    let time = (text != "off").then(|| duration(text)).transpose();
    time.map(Every).map_err(|advice| advice + ", or off")
}
