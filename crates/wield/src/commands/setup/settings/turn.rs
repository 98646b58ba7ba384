//! Takes turns with an app that is running and saves its settings.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::App;
use super::file::SAVED_MEANWHILE;

const MOST_TRIES: usize = 5;
/// Claude Code itself takes an older lock for one that a crash left.
const STALE_AFTER: Duration = Duration::from_secs(10);

/// `change` reads `file` and writes it. It starts over if the app has saved in between.
pub fn between_saves<T>(
    app: &App,
    file: &Path,
    change: impl Fn() -> Result<T, String>,
) -> Result<T, String> {
    let _lock = app.locks_its_file.then(|| Lock::take(file)).transpose()?;
    let is_overtaken =
        |outcome: &Result<T, String>| matches!(outcome, Err(it) if it == SAVED_MEANWHILE);
    let mut tries = std::iter::repeat_with(change).take(MOST_TRIES);
    tries.find(|it| !is_overtaken(it)).unwrap_or_else(|| Err(SAVED_MEANWHILE.to_owned()))
}

/// The folder `FILE.lock`, if Wield has made it.
struct Lock(Option<PathBuf>);

impl Lock {
    fn take(file: &Path) -> Result<Self, String> {
        let (folder, started) = (file.with_added_extension("lock"), Instant::now());
        let age = || fs::metadata(&folder).ok()?.modified().ok()?.elapsed().ok();
        while started.elapsed() < 2 * STALE_AFTER {
            match fs::create_dir(&folder) {
                Ok(()) => return Ok(Self(Some(folder))),
                Err(error) if error.kind() != ErrorKind::AlreadyExists => return Ok(Self(None)),
                Err(_) if age().is_some_and(|age| age > STALE_AFTER) => return Ok(Self(None)),
                Err(_) => std::thread::sleep(Duration::from_millis(10)),
            }
        }
        Err(SAVED_MEANWHILE.to_owned())
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.0.iter().for_each(|folder| drop(fs::remove_dir(folder)));
    }
}
