//! The checks of the browser's side.

use wield_bridge::BrowserStatus;
use wield_bridge::browsers::{self, Computer, Leads};
use wield_recipe::ErrorCode;

use super::{AGENT, Finding, Trial};
use crate::commands::setup::obstacles::{self, Obstacle};
use crate::service::Service;

/// For each browser that is installed.
pub fn obstacles(computer: &Computer) -> Vec<Vec<Obstacle>> {
    browsers::find_on(computer).iter().map(|one| obstacles::of(one, computer)).collect()
}

pub fn manifests(service: &Service, computer: Option<&Computer>, is_connected: bool) -> Finding {
    let (home, mut told) = (&service.home, Vec::new());
    if let Some(computer) = computer {
        for browser in browsers::find_on(computer).iter().filter(|one| one.sandbox.is_none()) {
            let signposts = browser.kind.signposts(computer);
            if signposts.iter().all(|signpost| signpost.leads(computer, home) == Leads::Here) {
                told.push(browser.kind.name);
            }
        }
    }
    told.extend(browsers::has_manifest(&home.browser_profile(), home).then_some("`wield browser`"));
    match told.as_slice() {
        [] if is_connected => Ok("found by the connected browser".to_owned()),
        [] => Err("No browser knows where this Wield is. Run `wield setup`.".to_owned()),
        names => Ok(format!("known to {}", names.join(", "))),
    }
}

pub fn connection(service: &Service, connected: &[BrowserStatus]) -> Finding {
    let folder = service.home.extension_dir().display().to_string();
    if connected.is_empty() {
        return Err(format!(
            "None is connected. Open your browser, and on its extensions page switch on \
             \"Developer mode\", click \"Load unpacked\" and choose {folder}. Or run `wield browser`."
        ));
    }
    for BrowserStatus { name, problem, keys, sources, .. } in connected {
        let refused = sources.iter().find_map(|source| source.problem.as_ref());
        if let Some(problem) = problem.as_ref().or(refused) {
            return Err(format!("{name}: {problem}"));
        }
        if !keys.iter().any(|key| key.id == service.key.id()) {
            return Err(format!(
                "{name} has the extension of another Wield home. Remove it there, and load {folder}."
            ));
        }
    }
    let names: Vec<&str> = connected.iter().map(|browser| browser.name.as_str()).collect();
    Ok(format!("{} connected; the extension trusts this install's key", names.join(" and ")))
}

/// Offers the extension a changed recipe, and then runs the true one in a tab, against the demo's
/// shop on loopback.
pub async fn trial_runs(service: &Service) -> [Finding; 2] {
    let trial = match Trial::open(service, AGENT).await {
        Ok(trial) => trial,
        Err(failure) => return [Err(failure.message.clone()), Err(failure.message)],
    };
    let gate = match trial.run_changed().await {
        Err(failure) if failure.code == ErrorCode::RecipeUnsigned => {
            Ok("the extension refused a recipe that was changed after signing".to_owned())
        }
        Err(failure) => Err(failure.message),
        Ok(_) => {
            Err("The extension ran a changed recipe. Remove it, and run `wield setup`.".into())
        }
    };
    let tab = trial
        .run()
        .await
        .map(|_| "ran a recipe in a tab, against a test page on this computer".to_owned());
    [gate, tab.map_err(|failure| failure.message)]
}
