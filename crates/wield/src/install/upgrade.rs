//! Lets any start of a newer program upgrade the home, and says where that stands.

use std::cmp::Ordering;
use std::time::Duration;

use serde_json::{Value, json};
use wield_home::Home;

use super::record::{Record, Stage};
use super::release::Release;

/// Time for an AI app to get its list of tools first.
const HEAD_START: Duration = Duration::from_millis(250);

/// For any command, also one that needs no home: it makes none. Whatever needs one reports a fault.
pub fn catch_up() {
    if let Some(home) = outdated_home() {
        super::ensure(&home).ok();
    }
}

/// [`catch_up`], without holding `serving` up.
pub async fn catch_up_beside<T>(serving: impl Future<Output = T>) -> T {
    let mut serving = std::pin::pin!(serving);
    let upgrade = async {
        if outdated_home().is_some() {
            tokio::task::spawn_blocking(catch_up).await.ok();
        }
    };
    match tokio::time::timeout(HEAD_START, &mut serving).await {
        Ok(outcome) => {
            upgrade.await;
            outcome
        }
        Err(_) => tokio::join!(serving, upgrade).0,
    }
}

fn outdated_home() -> Option<Home> {
    let home = Home::locate().ok()?;
    let record = Record::read(&home)?;
    match Release::of_this_program().compare(&record.release) {
        Ordering::Greater => Some(home),
        Ordering::Equal if record.stage != Stage::Whole => Some(home),
        _ => None,
    }
}

pub fn version() -> String {
    Release::of_this_program().version.to_string()
}

/// For `status`: what the home holds, with [`version_notice`].
pub fn describe(home: &Home) -> Value {
    let Some(Record { release, .. }) = Record::read(home) else { return Value::Null };
    let mut json = json!({"version": release.version, "build": release.build});
    if let Some(notice) = version_notice(home) {
        json["notice"] = notice.into();
    }
    json
}

/// Why the extension and the catalog are not this program's. `None` if they are.
pub fn version_notice(home: &Home) -> Option<String> {
    let (this, Record { release, stage, .. }) = (Release::of_this_program(), Record::read(home)?);
    let (version, kept) = (&release.version, home.program());
    match this.compare(&release) {
        Ordering::Less if this.version == *version => Some(format!(
            "A later build of Wield {version} has set this home up, and this one leaves its \
             extension, catalog and native host as they are. To go back to this build, the person \
             runs its `wield setup`."
        )),
        Ordering::Less => Some(format!(
            "This is Wield {}. The newer {version} has set this home up, and its extension, catalog \
             and native host stay as they are. The person upgrades this program and restarts the \
             AI app, or uses {}. To go back instead, they run `wield setup --downgrade`.",
            this.version,
            kept.display(),
        )),
        _ if stage == Stage::Whole => None,
        _ => Some(format!(
            "The extension and the catalog are upgraded to {version} as soon as no run is under way."
        )),
    }
}
