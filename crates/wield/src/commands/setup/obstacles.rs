//! Why a browser that is installed could never connect.

use serde::Serialize;
use serde_json::Value;
use wield_bridge::browsers::{Block, Browser, Computer, Kind, Sandbox};

use crate::embedded;

#[derive(Serialize)]
pub struct Obstacle {
    /// Its id.
    pub browser: &'static str,
    pub kind: Cause,
    /// It names no command, so that it also serves a person with no terminal.
    pub message: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    Sandbox,
    Policy,
}

pub fn of(browser: &Browser, computer: &Computer) -> Vec<Obstacle> {
    let Kind { id, name, scheme, .. } = browser.kind;
    let in_sandbox = |sandbox: Sandbox| {
        let message = format!(
            "{name} from {sandbox} cannot be used, because its sandbox starts no native host. \
             Install a browser from its maker's .deb or .rpm package."
        );
        vec![Obstacle { browser: id, kind: Cause::Sandbox, message }]
    };
    let by_policy = |Block { policy, place, effect }| {
        let message = format!(
            "In {name}, the company policy {policy} {effect}. It is set in {place}, and \
             {scheme}://policy shows it. Ask your administrator to change it."
        );
        Obstacle { browser: id, kind: Cause::Policy, message }
    };
    browser.sandbox.map(in_sandbox).unwrap_or_else(|| {
        let manifest = extension_manifest();
        let permissions = manifest["permissions"].as_array().into_iter().flatten();
        let permissions: Vec<&str> = permissions.filter_map(Value::as_str).collect();
        browser.kind.blocks(computer, &permissions).into_iter().map(by_policy).collect()
    })
}

fn extension_manifest() -> Value {
    let found = embedded::extension_files().find(|(name, _)| name.as_os_str() == "manifest.json");
    found.and_then(|(_, bytes)| serde_json::from_slice(bytes).ok()).unwrap_or_default()
}
