//! Tells an upgrade whether a run is under way in any browser profile.
//!
//! A bridge shares the lock of the file `in-use` while it has a call. An upgrade holds it alone.

use std::fs::{File, TryLockError};
use std::path::PathBuf;

use wield_recipe::Failure;

use crate::{Home, files};

/// Dropping it lets go of the lock.
#[derive(Debug)]
pub struct InUse(File);

impl Home {
    pub fn in_use_path(&self) -> PathBuf {
        self.root.join("in-use")
    }

    pub fn in_use(&self) -> Result<InUse, Failure> {
        let path = self.in_use_path();
        files::open_to_append(&path).map(InUse).map_err(|e| files::failed("lock", &path, &e))
    }
}

impl InUse {
    /// False during an upgrade.
    pub fn share(&self) -> bool {
        is_granted(self.0.try_lock_shared())
    }

    pub fn release(&self) {
        self.0.unlock().ok();
    }

    /// Keeps runs from starting. `None` if one is under way.
    pub fn exclude_now(self) -> Option<Self> {
        is_granted(self.0.try_lock()).then_some(self)
    }

    /// Blocks until no run is under way, and keeps them from starting.
    pub fn exclude(self) -> Self {
        self.0.lock().ok();
        self
    }
}

/// A disk that knows no locks must not stop every run.
fn is_granted(attempt: Result<(), TryLockError>) -> bool {
    !matches!(attempt, Err(TryLockError::WouldBlock))
}
