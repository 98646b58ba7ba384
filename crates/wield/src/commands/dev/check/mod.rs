//! `wield dev check`: the public reads, each run on its real site with its example params.

mod attempt;
mod progress;
mod row;
mod selection;
mod summary;

use std::collections::BTreeMap;
use std::time::Duration;

use clap::Args;
use futures_util::{StreamExt, stream};
use wield_bridge::Client;
use wield_recipe::Failure;
use wield_recipe::format::Pacing;

use crate::report::Report;
use crate::service::Service;
use attempt::Attempt;
use progress::Progress;
use row::{Outcome, Row};
use selection::{Selection, Subject};

const SITES_AT_ONCE: usize = 4;
const PAUSE: Duration = Duration::from_secs(2);
const STRICT_PAUSE: Duration = Duration::from_secs(10);
/// The extension's hourly budget. Over plain HTTP nothing else would keep to it.
const MOST_STRICT_REQUESTS: usize = 30;
/// One may be a second host that is down. Each can take a minute to time out.
const MOST_UNREACHABLE_IN_A_ROW: usize = 2;

#[derive(Debug, Args)]
pub struct CheckArgs {
    /// Sites, recipes, files or folders [default: all that `wield find` can find]
    #[arg(value_name = "SITE|ID|PATH")]
    wanted: Vec<String>,
    /// Run in your browser, with your logins
    #[arg(long)]
    browser: bool,
}

struct Round {
    service: Service,
    in_browser: bool,
    progress: Progress,
}

pub async fn check(args: &CheckArgs, as_json: bool) -> Result<Report, Failure> {
    let service = Service::open()?;
    let Selection { subjects, unusable, left_out } = Selection::of(&service, &args.wanted)?;
    if args.browser && service.browser.browsers().await.is_empty() {
        return Err(Client::no_browser());
    }
    let progress = Progress::new(subjects.len(), !as_json);
    let mut by_site: BTreeMap<&str, Vec<&Subject>> = BTreeMap::new();
    for subject in &subjects {
        by_site.entry(subject.recipe.id.site()).or_default().push(subject);
    }
    let round = Round { service, in_browser: args.browser, progress };
    let sites = stream::iter(by_site).map(|(site, subjects)| round.check_site(site, subjects));
    let mut rows = sites.buffer_unordered(SITES_AT_ONCE).concat().await;
    rows.extend(unusable);
    rows.sort_by(|one, other| one.recipe.cmp(&other.recipe));
    Ok(summary::report(&rows, left_out))
}

impl Round {
    async fn check_site(&self, site: &str, subjects: Vec<&Subject>) -> Vec<Row> {
        let is_strict = self.service.catalog().pacing_of(site) == Pacing::Strict
            || subjects.iter().any(|it| it.recipe.site.pacing == Pacing::Strict);
        let mut rows: Vec<Row> = Vec::new();
        for (position, subject) in subjects.iter().enumerate() {
            let row = match self.prepare(subject, &rows, is_strict) {
                Err(reason) => Row::skipped(&subject.recipe, reason),
                Ok(attempt) => {
                    if rows.iter().any(|earlier| earlier.was_answered) {
                        tokio::time::sleep(if is_strict { STRICT_PAUSE } else { PAUSE }).await;
                    }
                    match self.in_browser {
                        true => attempt.in_browser(position + 1 == subjects.len()).await,
                        false => attempt.over_plain_http().await,
                    }
                }
            };
            self.progress.note(site, &row);
            rows.push(row);
        }
        rows
    }

    /// Or why it is not run. `earlier` are of the same site.
    fn prepare<'a>(
        &'a self,
        subject: &'a Subject,
        earlier: &[Row],
        is_strict: bool,
    ) -> Result<Attempt<'a>, String> {
        let attempt = Attempt::permitted(&self.service, subject).map_err(|it| it.message)?;
        let tried = earlier.iter().rev().filter(|row| row.result != Outcome::Skipped);
        let unreachable = tried.take_while(|row| row.result == Outcome::Unreachable).count();
        let requests: usize = earlier.iter().map(|row| row.requests).sum();
        let reason = if subject.recipe.requires_login && !self.in_browser {
            "It needs a login. Add --browser."
        } else if earlier.iter().any(|row| row.result.is_push_back()) {
            "The site pushed back, so it was not asked again."
        } else if unreachable >= MOST_UNREACHABLE_IN_A_ROW || self.progress.is_offline() {
            "Earlier requests got no answer, so it was not tried."
        } else if is_strict && requests + subject.recipe.steps.len() > MOST_STRICT_REQUESTS {
            "The site's strict pacing allows no more requests. Check it in an hour."
        } else {
            return Ok(attempt);
        };
        Err(reason.to_owned())
    }
}
