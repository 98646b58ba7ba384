//! The moment of an upgrade in which a profile has no bridge. The one that leaves puts a note in
//! `handover/`, so that agents wait for the next instead of reporting that there is no browser.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{sleep, timeout};
use wield_home::{Home, files};

use crate::connection::Connection;
use crate::socket;

/// It takes about a second.
const MOST_TIME: Duration = Duration::from_secs(15);
/// After that, a missing browser has more likely been closed.
const WORTH_MENTIONING: Duration = Duration::from_secs(60 * 60);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(25);
const GREETING_TIME: Duration = Duration::from_secs(1);

pub(crate) const FAILED: &str = "Wield's extension has not come back after an upgrade. On the \
    browser's extensions page, the person switches on \"Developer mode\" and then Wield, or else \
    restarts the browser. `wield doctor` shows what is missing.";

/// Has each bridge look at what is installed. It does that whenever someone connects, so this
/// works between any two versions. One that is missed looks at its next call.
pub fn rouse(home: &Home) {
    let sockets = socket::list(home);
    if sockets.is_empty() {
        return;
    }
    let greet = |path| async move { timeout(GREETING_TIME, Connection::open(path)).await };
    let greet_all = || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        runtime.map(|runtime| drop(runtime.block_on(join_all(sockets.iter().map(|it| greet(it))))))
    };
    // The caller's thread may be in the middle of a runtime of its own.
    std::thread::scope(|scope| drop(scope.spawn(greet_all)));
}

pub(crate) fn announce(home: &Home, profile: &str) {
    files::create_dir(&folder(home)).ok();
    fs::write(note(home, profile), std::process::id().to_string()).ok();
}

pub(crate) fn finish(home: &Home, profile: &str) {
    fs::remove_file(note(home, profile)).ok();
    // It stays if another profile is not back yet.
    fs::remove_dir(folder(home)).ok();
}

pub(crate) fn is_under_way(home: &Home) -> bool {
    ages(home).any(|age| age < MOST_TIME)
}

pub(crate) fn has_failed(home: &Home) -> bool {
    ages(home).any(|age| (MOST_TIME..WORTH_MENTIONING).contains(&age))
}

/// Until every profile is back, since a run must not go to another for want of its own.
pub(crate) async fn wait(home: &Home) {
    while is_under_way(home) {
        sleep(LOOK_AGAIN_AFTER).await;
    }
}

pub fn notes(home: &Home) -> Vec<PathBuf> {
    let found = fs::read_dir(folder(home)).into_iter().flatten().flatten();
    let is_note = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "note");
    found.map(|entry| entry.path()).filter(is_note).collect()
}

fn ages(home: &Home) -> impl Iterator<Item = Duration> {
    notes(home).into_iter().filter_map(|note| note.metadata().ok()?.modified().ok()?.elapsed().ok())
}

fn folder(home: &Home) -> PathBuf {
    home.root().join("handover")
}

/// The id comes from the extension, so it is not taken for a file's name as it is.
fn note(home: &Home, profile: &str) -> PathBuf {
    folder(home).join(&wield_trust::sha256(profile)[..12]).with_extension("note")
}
