//! What leads to this home from browsers and AI apps. Another home's entries stay.

use std::fs;
use std::path::{Path, PathBuf};

use wield_bridge::browsers::{Computer, KNOWN, Leads};
use wield_home::Home;
use wield_recipe::Failure;

use crate::commands::setup::apps::{APPS, App};
use crate::commands::setup::changes::{Action, Change, Place};
use crate::commands::setup::receipt::{Receipt, note};
use crate::commands::setup::selection::Selection;
use crate::commands::setup::server;
use crate::commands::setup::settings::{Settings, between_saves};

/// In the usual places, installed or not, and in those of the receipt.
pub fn find(
    computer: &Computer,
    home: &Home,
    receipt: &Receipt,
    selection: &Selection,
) -> Vec<Change> {
    // Some browsers share one, which stays while one of them does.
    let staying = KNOWN.iter().filter(|kind| !selection.has(kind.id));
    let mut seen: Vec<_> = staying.flat_map(|kind| noted(&receipt.browsers, kind.id)).collect();
    let mut changes = Vec::new();
    let mut leaving: Vec<_> = KNOWN.iter().filter(|kind| selection.has(kind.id)).collect();
    // A shared one goes under the name of a browser that it was set up for.
    leaving.sort_by_key(|kind| noted(&receipt.browsers, kind.id).is_empty());
    for kind in leaving {
        for signpost in
            kind.signposts(computer).into_iter().chain(noted(&receipt.browsers, kind.id))
        {
            let is_ours =
                matches!(signpost.leads(computer, home), Leads::Here | Leads::HereOutdated);
            if is_ours && !seen.contains(&signpost) {
                seen.push(signpost.clone());
                changes.push(Change::new(
                    kind.id,
                    kind.name,
                    Place::Browser(signpost),
                    Action::Remove,
                ));
            }
        }
    }
    for app in APPS.iter().filter(|app| selection.has(app.id)) {
        let written = noted(&receipt.apps, app.id);
        for file in files_of(app, computer, receipt) {
            let mut change =
                Change::new(app.id, app.name, Place::App(app, file.clone()), Action::Remove);
            match with_our_entry(app, &file, computer, home) {
                Ok(Some(settings)) => {
                    settings.check(None).unwrap_or_else(|it| change.leave_alone(it))
                }
                Err(cause) if written.contains(&file) => change.leave_alone(cause),
                Ok(None) | Err(_) => continue,
            }
            changes.push(change);
        }
    }
    changes
}

pub fn take_back(changes: &mut [Change], computer: &Computer, home: &Home, receipt: &Receipt) {
    for change in changes.iter_mut().filter(|change| change.is_due()) {
        let done = match &change.place {
            Place::Browser(signpost) => {
                signpost.remove(computer).map_err(|failure| failure.message)
            }
            // Read again, since the app may have saved it while the question was open.
            Place::App(app, file) => between_saves(app, file, || {
                let is_ours = |entry: &_| server::is_of_home(entry, computer, home);
                let settings = with_our_entry(app, file, computer, home)?;
                settings.map_or(Ok(()), |settings| settings.take_out(receipt, is_ours))
            }),
        };
        done.unwrap_or_else(|cause| change.leave_alone(cause));
    }
}

/// So that they no longer hold a key that browsers share, and `doctor` does not miss them.
pub fn forget(home: &Home, selection: &Selection, changes: &[Change]) -> Result<(), Failure> {
    let stays = |id: &str| !selection.has(id) || is_stuck(changes, id);
    Receipt::change(home, |receipt| {
        receipt.browsers.retain(|(id, _)| stays(id));
        receipt.apps.retain(|(id, _)| stays(id));
        receipt.created.retain(|file| receipt.apps.iter().any(|(_, staying)| staying == file));
    })
}

pub fn remove_empty_folders(receipt: &Receipt) {
    let mut folders: Vec<&PathBuf> = receipt.folders.iter().collect();
    folders.sort();
    for folder in folders.into_iter().rev() {
        fs::remove_dir(folder).ok();
    }
}

pub fn is_stuck(changes: &[Change], id: &str) -> bool {
    changes.iter().any(|change| change.id == id && change.complaint().is_some())
}

pub fn files_of(app: &App, computer: &Computer, receipt: &Receipt) -> Vec<PathBuf> {
    let mut files = noted(&receipt.apps, app.id);
    note(&mut files, app.file(computer));
    files
}

fn noted<T: Clone>(places: &[(String, T)], id: &str) -> Vec<T> {
    places.iter().filter(|(of, _)| of == id).map(|(_, place)| place.clone()).collect()
}

fn with_our_entry(
    app: &'static App,
    file: &Path,
    computer: &Computer,
    home: &Home,
) -> Result<Option<Settings>, String> {
    let settings = Settings::read(app, file)?;
    let is_ours = settings.entry.as_ref().is_some_and(|it| server::is_of_home(it, computer, home));
    Ok(is_ours.then_some(settings))
}

#[cfg(test)]
mod tests {
    use wield_bridge::browsers::{Os, Signpost};

    use super::*;

    #[test]
    fn a_manifest_that_two_browsers_share_goes_with_the_last_of_them() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(&folder.path().join("home")).unwrap();
        let computer = Computer::bare(Os::Linux, folder.path().into(), folder.path().into());
        let shared = Signpost::File(folder.path().join("shared.json"));
        shared.write(&computer, &home).unwrap();
        let both = ["brave", "vivaldi"].map(|id| (id.to_owned(), shared.clone()));
        Receipt::change(&home, |receipt| receipt.browsers = both.to_vec()).unwrap();
        let uninstall = |id| {
            let selection = Selection::only(id);
            let changes = find(&computer, &home, &Receipt::read(&home).unwrap(), &selection);
            forget(&home, &selection, &changes).unwrap();
            changes.iter().map(|change| change.id).collect::<Vec<_>>()
        };
        assert_eq!(uninstall("brave"), [""; 0]);
        assert_eq!(uninstall("vivaldi"), ["vivaldi"]);
    }
}
