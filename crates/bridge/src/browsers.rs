//! Finds Chromium-family browsers, and tells them where the bridge is.

mod computer;
mod known;
mod policy;
mod policy_stores;
mod registry;
mod sandbox;
mod signpost;
#[cfg(test)]
mod tests;

use std::path::PathBuf;

pub use computer::{Computer, Os};
pub use known::{KNOWN, Kind};
pub use policy::Block;
pub use registry::{Hive, Registry};
pub use sandbox::Sandbox;
pub use signpost::{Leads, Signpost, has_manifest, manifest_path, write_manifest};

/// The name that the extension connects to.
pub const HOST_NAME: &str = "run.wield.bridge";
/// It follows from the `key` in the extension's manifest.
pub const EXTENSION_ID: &str = "nodmmgldcelbokodbocpafelcpiahebf";

#[derive(Debug)]
#[non_exhaustive]
pub struct Browser {
    pub kind: &'static Kind,
    /// `None` if only its settings were found.
    pub program: Option<PathBuf>,
    /// What keeps it from starting the bridge.
    pub sandbox: Option<Sandbox>,
}

/// Each browser that is installed, or whose settings exist. Those in a sandbox come last.
pub fn find() -> Vec<Browser> {
    Computer::this().map(|computer| find_on(&computer)).unwrap_or_default()
}

pub fn find_on(computer: &Computer) -> Vec<Browser> {
    let mut found: Vec<Browser> = KNOWN.iter().flat_map(|kind| installs(kind, computer)).collect();
    found.sort_by_key(|browser| browser.sandbox.is_some());
    found
}

/// At most one for each way of installing it.
fn installs(kind: &'static Kind, computer: &Computer) -> Vec<Browser> {
    let programs =
        kind.programs(computer).into_iter().map(|program| (Sandbox::of(&program), Some(program)));
    let packages = Sandbox::holding(kind, computer).map(|sandbox| (Some(sandbox), None));
    let mut found: Vec<Browser> = Vec::new();
    for (sandbox, program) in programs.chain(packages) {
        if found.iter().all(|other| other.sandbox != sandbox) {
            found.push(Browser { kind, program, sandbox });
        }
    }
    // Beside a Snap or a Flatpak, settings are what an earlier install left.
    if found.is_empty() && kind.has_settings(computer) {
        found.push(Browser { kind, program: None, sandbox: None });
    }
    found
}
