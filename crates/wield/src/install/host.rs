//! What the bridge, which outlives an upgrade, needs to know of the installation.

use std::cmp::Ordering;

use wield_bridge::host::{Fate, Installation};
use wield_home::Home;
use wield_home::files::Stamp;

use super::record::{Record, Stage};
use super::release::Release;
use crate::embedded;

/// Sets the home up, since this may be a new program's first start. A fault is `doctor`'s to name.
pub fn for_bridge(home: &Home) -> Installation {
    // Read first, so that an upgrade which overtakes this start counts as a change.
    let before = Record::read(home);
    let is_set_up = super::install(home, super::Aim::Ensure).is_ok();
    let this = Release::of_this_program();
    let own = Record::read(home).filter(|it| this.compare(&it.release) == Ordering::Equal);
    // A bridge that could not finish the upgrade would only make way for itself, again and again.
    let can_finish = is_set_up && own.is_some();
    let start = own.or(before);
    let extension_build =
        start.as_ref().map_or_else(embedded::extension_build, |it| it.extension.clone());

    let (home, path, mut seen) = (home.clone(), Record::path(home), None);
    let fate = move || match (seen, Stamp::of(&path)) {
        (Some((last, fate)), stamp) if last == stamp => fate,
        (_, stamp) => {
            let fate = match Record::read(&home) {
                Some(now) => fate_by(start.as_ref(), &now, can_finish),
                // A record that is only deleted or damaged ends no run.
                None if start.is_some() && !home.bridge_launcher().exists() => Fate::Removed,
                None => Fate::Stays,
            };
            seen.insert((stamp, fate)).1
        }
    };
    Installation { version: this.version.to_string(), extension_build, fate: Box::new(fate) }
}

fn fate_by(start: Option<&Record>, now: &Record, can_finish: bool) -> Fate {
    let state = |record: &Record| (record.since, record.stage);
    let has_changed = start.map(state) != Some(state(now));
    match now.stage {
        Stage::Waiting if has_changed || can_finish => Fate::Yields,
        _ if has_changed => Fate::Outdated,
        _ => Fate::Stays,
    }
}
