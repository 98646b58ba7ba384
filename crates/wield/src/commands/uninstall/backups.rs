//! Which of set-up's backups this home may delete.

use std::fs;
use std::path::{Path, PathBuf};

use wield_bridge::browsers::Computer;
use wield_home::Home;

use super::outside::{files_of, is_stuck};
use crate::commands::setup::apps::{APPS, App};
use crate::commands::setup::changes::Change;
use crate::commands::setup::receipt::{Receipt, note};
use crate::commands::setup::selection::Selection;
use crate::commands::setup::server;
use crate::commands::setup::settings::{Settings, backups_of};

#[derive(Default)]
pub struct Backups {
    pub ours: Vec<PathBuf>,
    /// Another home may need them, or the person, to mend a file that was left alone.
    pub protected: Vec<PathBuf>,
}

impl Backups {
    /// Also those that an earlier uninstall kept.
    pub fn find(
        computer: &Computer,
        home: &Home,
        receipt: &Receipt,
        selection: &Selection,
        changes: &[Change],
    ) -> Self {
        let mut found = Self::default();
        for app in APPS.iter().filter(|app| selection.has(app.id)) {
            for file in files_of(app, computer, receipt) {
                let owner = |path: &Path| Owner::of(app, path, computer, home);
                let backups = backups_of(&file).into_iter().map(|it| (owner(&it), it));
                let (present, backups) = (owner(&file), Vec::from_iter(backups));
                let is_sound = present != Owner::Unknown && !is_stuck(changes, app.id);
                let is_shared =
                    present == Owner::Other || backups.iter().any(|(it, _)| *it == Owner::Other);
                for (owner, backup) in backups {
                    let is_ours = is_sound && (owner == Owner::ThisHome || !is_shared);
                    note(if is_ours { &mut found.ours } else { &mut found.protected }, backup);
                }
            }
        }
        // Two apps may have one file.
        found.ours.retain(|backup| !found.protected.contains(backup));
        found
    }

    pub fn contains(&self, backup: &PathBuf) -> bool {
        self.ours.contains(backup) || self.protected.contains(backup)
    }
}

/// As when its app has saved its old settings again.
pub fn equals_its_file(backup: &Path) -> bool {
    fs::read(backup).is_ok_and(|bytes| fs::read(backup.with_extension("")).ok() == Some(bytes))
}

/// Of the entry in a file or a backup.
#[derive(PartialEq)]
enum Owner {
    Nobody,
    ThisHome,
    Other,
    /// The file does not parse.
    Unknown,
}

impl Owner {
    fn of(app: &'static App, file: &Path, computer: &Computer, home: &Home) -> Self {
        match Settings::read(app, file).map(|settings| settings.entry) {
            Ok(None) => Self::Nobody,
            Ok(Some(entry)) if server::is_of_home(&entry, computer, home) => Self::ThisHome,
            Ok(Some(_)) => Self::Other,
            Err(_) => Self::Unknown,
        }
    }
}
