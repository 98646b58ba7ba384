//! `wield source`: the registries that recipes come from.

mod add;
mod root;
pub mod summary;

use std::time::Duration;

use clap::Subcommand;
use serde_json::{Value, json};
use wield_catalog::sync::{Moved, Schedule, Synced, Syncer};
use wield_catalog::{Clash, remote};
use wield_home::{Home, Source};
use wield_recipe::{ErrorCode, Failure, RecipeId};

use super::AGENT;
use crate::embedded;
use crate::progress::Progress;
use crate::render::{terminal, text};
use crate::report::{Report, tell};
use crate::service::{Service, sources};

const NONE_YET: &str = "There is no source. Add one with: wield source add URL\n";
/// Enough for a background sync that finds little, and not for one that fills a cache.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Debug, Subcommand)]
pub enum SourceCommand {
    /// Trust a registry's root key, and fetch its recipes
    #[command(after_help = "Example: wield source add https://recipes.example.org --api-key")]
    Add(add::AddArgs),
    /// List the sources, and the ids under which they have different recipes
    #[command(after_help = "Example: wield source list")]
    List,
    /// Forget a source, with its recipes, its policy and its API key
    #[command(after_help = "Example: wield source remove acme")]
    Remove {
        /// As `wield source list` shows it
        name: String,
    },
    /// Fetch what is new now, and mend a damaged cache
    #[command(after_help = "Example: wield source sync acme")]
    Sync {
        /// [default: every source]
        name: Option<String>,
        /// As a background sync: only if it is due
        #[arg(long, hide = true, requires = "name")]
        if_due: bool,
    },
    /// Let a source's recipes run in place of others with the same id
    #[command(after_help = "Example: wield source prefer acme gitea/search-issues")]
    Prefer {
        /// A source, or built-in
        name: String,
        /// [default: all that it lists now]
        #[arg(value_name = "ID")]
        ids: Vec<RecipeId>,
    },
}

pub fn source(command: SourceCommand) -> Result<Report, Failure> {
    match command {
        SourceCommand::Add(args) => add::add(&Service::open()?, args),
        SourceCommand::List => list(&Service::open()?),
        SourceCommand::Remove { name } => remove(&Service::open()?, &name),
        SourceCommand::Sync { name: Some(name), if_due: true } => sync_if_due(&name),
        SourceCommand::Sync { name, .. } => sync(&Service::open()?, name),
        SourceCommand::Prefer { name, ids } => prefer(&Service::open()?, &name, &ids),
    }
}

fn syncer(home: &Home, agent: &str) -> Syncer {
    Syncer::new(home, &embedded::recipes(), agent).on_wait(|name| {
        tell(&format!("Waiting for a sync of {name} that is under way."));
    })
}

/// After a change at the registry, which stands whether or not this works. Gives the warning.
pub(super) fn catch_up(home: &Home, Source { name, .. }: &Source) -> Option<String> {
    let cause = match syncer(home, AGENT).sync_soon(name, PATIENCE) {
        Ok(Some(synced)) => synced.shut_out?.message,
        Ok(None) => "Another sync is under way.".to_owned(),
        Err(failure) => failure.message,
    };
    Some(format!("This computer may lack the change until `wield source sync {name}`. {cause}"))
}

/// For a source that has just been synced.
fn staleness(source: &Value) -> Option<String> {
    (source["expired"] == true).then(|| {
        format!(
            "What {} serves expired at {}, so its writes stay refused. Ask its operator to export \
             it again or to rotate its keys, or check this computer's clock.",
            text(&source["name"]),
            text(&source["expires"])
        )
    })
}

fn list(service: &Service) -> Result<Report, Failure> {
    let catalog = service.catalog();
    catalog.check_sources()?;
    let all: Vec<Value> =
        catalog.sources().iter().map(|one| sources::describe(&service.home, one)).collect();
    let clashes = catalog.clashes();
    let mut shown: String = all.iter().map(summary::block).collect();
    shown += &summary::clashes(&clashes, usize::MAX);
    let shown = if all.is_empty() { NONE_YET.to_owned() } else { shown };
    Ok(Report::new(json!({"ok": true, "sources": all, "clashes": clashes}), shown))
}

/// It sets nothing up, so that it changes no file of a home that has nothing new.
fn sync_if_due(name: &str) -> Result<Report, Failure> {
    let Some(schedule) = Schedule::from_env() else { return Ok(Report::silent()) };
    let synced = syncer(&Home::locate()?, "a background sync").sync_if_due(name, schedule)?;
    if synced.is_some_and(|synced| synced.changed) {
        Service::open()?.catalog().prepare_search();
    }
    Ok(Report::silent())
}

/// One source's failure does not hold up the others.
fn sync(service: &Service, name: Option<String>) -> Result<Report, Failure> {
    let (syncer, all) = (syncer(&service.home, AGENT), service.home.sources()?);
    let names: Vec<&str> = match &name {
        Some(name) => vec![&remote::named(&all, name)?.name],
        None => all.iter().map(|source| source.name.as_str()).collect(),
    };
    let (mut described, mut shown, mut failures) = (Vec::new(), String::new(), Vec::new());
    for name in &names {
        let _progress = Progress::start(&format!("Syncing {name}"));
        let outcome = syncer.sync(name);
        let source = with_outcome(service, name, outcome.as_ref().unwrap_or(&Synced::default()));
        match outcome {
            Ok(synced) => {
                shown += &(summary::outcome(name, &synced) + &summary::block(&source));
                let partial = |it| format!("Of {name} only the public part was synced. {it}");
                let message = synced.shut_out.map(partial).or_else(|| staleness(&source));
                failures.extend(message.map(|it| Failure::new(ErrorCode::RegistryError, it)));
            }
            Err(mut failure) => {
                failure.message =
                    format!("{name} was not synced, and its cache is as it was. {failure}");
                failures.push(failure);
            }
        }
        described.push(source);
    }
    let clashes = clashes_of(service, &names);
    shown += &summary::clashes(&clashes, summary::FEW);
    let report = match failures.into_iter().reduce(joined) {
        Some(failure) => Report::from(failure).with_preamble(shown),
        None if names.is_empty() => Report::new(json!({"ok": true}), NONE_YET.to_owned()),
        None => Report::new(json!({"ok": true}), shown),
    };
    Ok(report.with_member("sources", described.into()).with_member("clashes", json!(clashes)))
}

fn joined(first: Failure, next: Failure) -> Failure {
    Failure { message: format!("{first} {next}"), ..first }
}

fn with_outcome(service: &Service, name: &str, synced: &Synced) -> Value {
    let mut catalog = service.catalog();
    if synced.changed {
        catalog.prepare_search();
    }
    let cached = catalog.sources().iter().find(|cached| cached.source.name == name);
    let mut json = cached.map_or(json!({"name": name}), |it| sources::describe(&service.home, it));
    for (name, value) in json!(synced).as_object().into_iter().flatten() {
        json[name] = value.clone();
    }
    json
}

fn clashes_of(service: &Service, names: &[&str]) -> Vec<Clash> {
    let mut clashes = service.catalog().clashes();
    clashes.retain(|clash| names.iter().any(|name| clash.involves(name)));
    clashes
}

fn remove(service: &Service, name: &str) -> Result<Report, Failure> {
    let (source, moved) = syncer(&service.home, AGENT).remove(name)?;
    let said = terminal::escape(&format!("Removed the source {name} at {}.\n", source.url));
    let json = json!({"ok": true, "removed": {"name": name, "url": source.url}, "moved": moved});
    Ok(Report::new(json, said + &summary::moved(&moved)))
}

fn prefer(service: &Service, name: &str, ids: &[RecipeId]) -> Result<Report, Failure> {
    let moved = syncer(&service.home, AGENT).prefer(name, ids)?;
    let shown = match moved.as_slice() {
        [] => format!(
            "{name} holds {} already.\n",
            if ids.is_empty() { "all its ids" } else { "that" }
        ),
        moved => summary::moved(moved),
    };
    let catalog = service.catalog();
    let is_meant =
        |id: &RecipeId| ids.contains(id) || moved.iter().any(|Moved { id: it, .. }| it == id);
    let own = catalog.signed().iter().filter(|entry| entry.own && is_meant(&entry.id));
    let warnings: Vec<String> = own
        .map(|it| format!("Your own {0} still goes first. To delete it: wield forget {0}", it.id))
        .collect();
    let json = json!({"ok": true, "moved": moved, "warnings": warnings});
    Ok(Report::new(json, shown).with_warnings(warnings))
}
