//! Tries each link of the chain, in the order that a run passes through them.

mod apps;
mod browser;
mod files;
mod trial;

use serde::Serialize;
use serde_json::json;
use wield_bridge::browsers::Computer;
use wield_recipe::Failure;

use super::setup::obstacles::{Cause, Obstacle};
use crate::render::terminal;
use crate::report::Report;
use crate::service::Service;
pub use browser::connection;
pub use trial::{Trial, hindrance};

const AGENT: &str = "wield-doctor";

/// What was seen, or what is broken and its fix.
type Finding = Result<String, String>;

#[derive(Serialize)]
struct Check {
    name: &'static str,
    state: State,
    detail: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum State {
    Ok,
    Failed,
    Skipped,
}

#[derive(Default)]
struct Checks(Vec<Check>);

impl Checks {
    /// Says whether it passed.
    fn add(&mut self, name: &'static str, finding: Finding) -> bool {
        let state = if finding.is_ok() { State::Ok } else { State::Failed };
        self.0.push(Check { name, state, detail: finding.unwrap_or_else(|fault| fault) });
        state == State::Ok
    }

    fn skip(&mut self, name: &'static str, reason: &str) {
        self.0.push(Check { name, state: State::Skipped, detail: reason.to_owned() });
    }
}

pub async fn doctor() -> Result<Report, Failure> {
    let mut checks = Checks::default();
    let mut json = json!({"ok": false, "signatures": "enforced"});
    match Service::open() {
        Ok(service) => {
            examine(&service, &mut checks).await;
            json["keys"] = json!(service.home.trust_file()?.0.keys);
        }
        Err(failure) => drop(checks.add("home", Err(failure.message))),
    }
    let failed = checks.0.iter().filter(|check| check.state == State::Failed).count();
    let line = |check: &Check| {
        let mark = match check.state {
            State::Ok => "ok",
            State::Failed => "FAILED",
            State::Skipped => "-",
        };
        format!("{mark:7}{:13}{}\n", check.name, terminal::line(&check.detail))
    };
    let verdict = match failed {
        0 => "Everything works.".to_owned(),
        1 => "1 check failed.".to_owned(),
        _ => format!("{failed} checks failed. Start with the first."),
    };
    let shown = format!("{}\n{verdict}\n", checks.0.iter().map(line).collect::<String>());
    json["ok"] = (failed == 0).into();
    json["checks"] = json!(checks.0);
    Ok(Report::new(json, shown))
}

async fn examine(service: &Service, checks: &mut Checks) {
    let connected = service.browser.browsers().await;
    let computer = Computer::this();
    checks.add("home", files::home(service));
    if let Some(notice) = crate::install::version_notice(&service.home) {
        checks.add("version", Ok(notice));
    }
    checks.add("signatures", files::signatures(service));
    checks.add("recipes", files::recipes(service));
    for finding in files::sources(service) {
        checks.add("source", finding);
    }
    for finding in computer.iter().flat_map(|computer| apps::entries(&service.home, computer)) {
        checks.add("ai app", finding);
    }
    checks.add("mcp server", files::mcp_server(service).await);
    checks.add("bridge", files::bridge(service).await);
    checks.add("extension", files::extension(service));
    let obstacles = computer.as_ref().map(browser::obstacles).unwrap_or_default();
    let has_other_way = !connected.is_empty() || obstacles.iter().any(Vec::is_empty);
    for Obstacle { kind, message, .. } in obstacles.into_iter().flatten() {
        let name = if kind == Cause::Sandbox { "sandbox" } else { "policy" };
        match has_other_way {
            true => checks.skip(name, &message),
            false => drop(checks.add(name, Err(message))),
        }
    }
    checks
        .add("native host", browser::manifests(service, computer.as_ref(), !connected.is_empty()));
    let hindrance = match checks.add("browser", connection(service, &connected)) {
        true => hindrance(service),
        false => Some("needs a connected browser"),
    };
    match hindrance {
        Some(reason) => ["gate", "tab"].into_iter().for_each(|name| checks.skip(name, reason)),
        None => {
            let [gate, tab] = browser::trial_runs(service).await;
            checks.add("gate", gate);
            checks.add("tab", tab);
        }
    }
}
