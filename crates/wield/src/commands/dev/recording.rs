//! The files behind `--replay` and `--save-har`.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use wield_hosts::har::{self, Har};
use wield_hosts::replay;
use wield_recipe::{ErrorCode, Failure};
use wield_system::files::{self as system, Facts, Mode};

use super::DevRunArgs;
use super::trial::Trial;
use crate::cli::usage;

const PERSONAL_DATA: &str = "The recording has no cookies, and no secrets that Wield recognised, \
    but its answers may still hold personal data. Read it before you share it.";
const NOTHING_SENT: &str = "No step sent a request, so no recording was saved.";
const OTHER_OUTPUT: &str = "A replay of the recording does not give this output. Most likely the \
    output uses a value that was removed as a secret or a cookie, or one that is new in each run.";

pub fn load(path: &Path) -> Result<Har, Failure> {
    let unusable = |cause: String| usage(format!("Cannot replay {}: {cause}.", path.display()));
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(har::MOST_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| unusable(format!("{error}. Give the path of a HAR file")))?;
    Har::parse(&bytes).map_err(unusable)
}

/// Where a recording may be written.
pub struct Destination {
    named: PathBuf,
    /// With links followed.
    real: PathBuf,
}

impl Destination {
    /// Before the run, so that no request is spent on a recording that cannot be kept.
    pub fn check(args: &DevRunArgs) -> Result<Option<Self>, Failure> {
        let Some(named) = args.save_har.clone() else { return Ok(None) };
        let refuse = |cause: &dyn Display| usage(cannot_save(&named, cause));
        if let Ok(present) = Facts::of(&named) {
            let is_same =
                |other: &PathBuf| Facts::of(other).is_ok_and(|it| it.is_same_file(&present));
            if !named.is_file() {
                return Err(refuse(&"it is a folder or a device"));
            } else if is_same(&args.file) {
                return Err(refuse(&"it is the recipe"));
            } else if args.replay.as_ref().is_some_and(is_same) {
                return Err(refuse(&"it is the recording that is replayed"));
            }
        }
        let real = fs::canonicalize(&named).or_else(|_| std::path::absolute(&named));
        let real = real.map_err(|error| refuse(&error))?;
        tempfile::tempfile_in(folder_of(&real)).map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => refuse(&"its folder does not exist"),
            kind => refuse(&kind),
        })?;
        Ok(Some(Self { named, real }))
    }

    /// Adds its warnings to the trial. `None` if there was nothing to save.
    pub fn save(self, trial: &mut Trial) -> Option<Result<PathBuf, Failure>> {
        let Some(text) = har::save(&trial.played, &trial.target, trial.now) else {
            trial.played.warnings.push(NOTHING_SENT.to_owned());
            return None;
        };
        if let Err(error) = self.write(&text) {
            return Some(Err(Failure::new(
                ErrorCode::SetupFailed,
                cannot_save(&self.named, &error),
            )));
        }
        trial.played.warnings.push(PERSONAL_DATA.to_owned());
        let unread = trial.unread_tokens().map(|name| {
            format!("The token `{name}` was not found, so the recording may hold its value.")
        });
        let unread: Vec<String> = unread.collect();
        trial.played.warnings.extend(unread);
        if !replays_alike(&text, trial) {
            trial.played.warnings.push(OTHER_OUTPUT.to_owned());
        }
        Some(Ok(self.named))
    }

    /// Whole or not at all.
    fn write(&self, text: &str) -> io::Result<()> {
        let mut file = NamedTempFile::new_in(folder_of(&self.real))?;
        system::set_mode(&file, Mode::Private)?;
        file.write_all(text.as_bytes())?;
        file.as_file().sync_data()?;
        system::replace(file, &self.real).map(drop)
    }
}

fn replays_alike(recording: &str, trial: &Trial) -> bool {
    let Ok(outcome) = &trial.played.result else { return true };
    Har::parse(recording.as_bytes()).is_ok_and(|har| {
        let replayed = replay::run(&trial.recipe, &trial.target, trial.params.clone(), &har);
        replayed.result.as_ref() == Ok(outcome)
    })
}

fn folder_of(path: &Path) -> &Path {
    path.parent().unwrap_or(path)
}

fn cannot_save(path: &Path, cause: &dyn Display) -> String {
    format!(
        "Cannot save the recording as {}: {cause}. Give --save-har another file.",
        path.display()
    )
}
