//! How long this bridge serves: until a newer Wield is installed and no call is under way.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use wield_home::{Home, InUse};
use wield_recipe::Failure;

use crate::handover;

/// How long a new call waits for the next bridge. Without that wait, calls that overlap could put
/// an upgrade off for ever. Without its end, one open Allow window would hold up every agent.
const MAKES_WAY_FOR: Duration = Duration::from_secs(2);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(10);

/// What the program knows of the home that it serves.
pub struct Installation {
    pub version: String,
    /// The one in the extension's folder. An extension of another build loads itself afresh.
    pub extension_build: String,
    /// It is asked before each call, so it has to be cheap.
    pub fate: Box<dyn FnMut() -> Fate + Send>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Stays,
    /// An upgrade waits until no call is under way.
    Yields,
    /// The extension's files and the catalog have been replaced.
    Outdated,
    /// Wield was uninstalled, or its home emptied.
    Removed,
}

pub(super) struct Tenure {
    home: Home,
    profile: String,
    ask: Mutex<Box<dyn FnMut() -> Fate + Send>>,
    fate: watch::Sender<Fate>,
    /// It is shared while a call is open.
    in_use: InUse,
    calls: Mutex<Calls>,
    /// Each agent is to get the answers that are ready, and no more.
    pub closing: CancellationToken,
}

/// While this lives, no upgrade changes the extension or the catalog.
pub(super) struct Admission {
    tenure: Arc<Tenure>,
    number: u64,
}

/// They are numbered as they come.
#[derive(Default)]
struct Calls {
    next: u64,
    open: BTreeSet<u64>,
    /// Those below it have outlasted a whole wait, as an open window does.
    long_below: u64,
}

impl Calls {
    fn is_waiting_in_vain(&self) -> bool {
        self.open.first().is_some_and(|oldest| *oldest < self.long_below)
    }
}

impl Tenure {
    pub fn new(
        home: Home,
        profile: String,
        ask: Box<dyn FnMut() -> Fate + Send>,
    ) -> Result<Self, Failure> {
        Ok(Self {
            in_use: home.in_use()?,
            home,
            profile,
            ask: Mutex::new(ask),
            fate: watch::Sender::new(Fate::Stays),
            calls: Mutex::default(),
            closing: CancellationToken::new(),
        })
    }

    pub fn look(&self) -> Fate {
        let fate = lock(&self.ask)();
        if fate != *self.fate.borrow() {
            // At once, so that whoever roused this bridge finds the note.
            if fate == Fate::Outdated {
                handover::announce(&self.home, &self.profile);
            }
            self.fate.send_replace(fate);
        }
        fate
    }

    /// Never completes for a call that is the next bridge's. Its agent then starts it over there.
    pub async fn admit(self: &Arc<Self>) -> Admission {
        let mut has_made_way = false;
        loop {
            let admission = self.enter().await;
            let number = admission.number;
            match self.look() {
                Fate::Stays => return admission,
                Fate::Yields if has_made_way || lock(&self.calls).is_waiting_in_vain() => {
                    return admission;
                }
                _ => drop(admission),
            }
            sleep(MAKES_WAY_FOR).await;
            lock(&self.calls).long_below = number;
            has_made_way = true;
        }
    }

    async fn enter(self: &Arc<Self>) -> Admission {
        loop {
            {
                let mut calls = lock(&self.calls);
                if !calls.open.is_empty() || self.in_use.share() {
                    let number = calls.next;
                    calls.next += 1;
                    calls.open.insert(number);
                    return Admission { tenure: Arc::clone(self), number };
                }
            }
            sleep(LOOK_AGAIN_AFTER).await;
        }
    }

    /// Completes when this bridge is to leave. The lock keeps calls out until it has.
    pub async fn over(&self) -> Option<InUse> {
        let mut fate = self.fate.subscribe();
        fate.wait_for(|fate| *fate != Fate::Stays).await.ok();
        let idle = async {
            let in_use = self.home.in_use().ok()?;
            tokio::task::spawn_blocking(|| in_use.exclude()).await.ok()
        };
        let no_run = tokio::select! {
            biased;
            _ = fate.wait_for(|fate| matches!(fate, Fate::Outdated | Fate::Removed)) => None,
            no_run = idle => no_run,
        };
        if self.look() != Fate::Removed {
            handover::announce(&self.home, &self.profile);
        }
        no_run
    }
}

impl Drop for Admission {
    fn drop(&mut self) {
        let mut calls = lock(&self.tenure.calls);
        calls.open.remove(&self.number);
        if calls.open.is_empty() {
            self.tenure.in_use.release();
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use futures_util::FutureExt;

    use super::*;

    #[tokio::test]
    async fn calls_make_way_for_an_upgrade_until_one_has_waited_in_vain() {
        let folder = tempfile::tempdir().unwrap();
        let mut fates = std::iter::once(Fate::Stays);
        let ask = Box::new(move || fates.next().unwrap_or(Fate::Yields));
        let home = Home::at(folder.path()).unwrap();
        let tenure = Arc::new(Tenure::new(home, "profile".into(), ask).unwrap());
        let is_admitted_at_once = || tenure.admit().now_or_never().is_some();

        let open_window = tenure.admit().await;
        assert!(!is_admitted_at_once());
        drop(tenure.admit().await);
        assert!(is_admitted_at_once());
        drop(open_window);
        assert!(!is_admitted_at_once());
    }
}
