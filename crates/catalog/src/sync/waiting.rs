//! The ways to begin a sync, which differ in how long they wait for one that is under way.

use std::time::{Duration, Instant};

use jiff::Timestamp;
use wield_home::SyncLock;
use wield_recipe::Failure;

use super::{Schedule, Synced, Syncer};
use crate::remote;

const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(100);

impl Syncer {
    /// `on_wait` gets the source's name when a wait without a limit begins.
    #[must_use]
    pub fn on_wait(self, on_wait: fn(&str)) -> Self {
        Self { on_wait, ..self }
    }

    /// Waits for a sync that is under way, and mends a damaged cache.
    pub fn sync(&self, name: &str) -> Result<Synced, Failure> {
        remote::named(&self.home.sources()?, name)?;
        self.sync_locked(name, true, &self.wait_for_lock(name)?)
    }

    /// `None` if another is still under way after `patience`.
    pub fn sync_soon(&self, name: &str, patience: Duration) -> Result<Option<Synced>, Failure> {
        remote::named(&self.home.sources()?, name)?;
        let lock = self.lock_within(name, patience)?;
        lock.map(|lock| self.sync_locked(name, true, &lock)).transpose()
    }

    /// `None` if it is not due, or under way elsewhere.
    pub fn sync_if_due(&self, name: &str, schedule: Schedule) -> Result<Option<Synced>, Failure> {
        remote::named(&self.home.sources()?, name)?;
        let Some(lock) = self.home.try_sync_lock(name)? else { return Ok(None) };
        let is_due = schedule.wait(&self.home.sync_state(name), Timestamp::now()).is_zero();
        is_due.then(|| self.sync_locked(name, false, &lock)).transpose()
    }

    pub(super) fn wait_for_lock(&self, name: &str) -> Result<SyncLock, Failure> {
        if let Some(lock) = self.home.try_sync_lock(name)? {
            return Ok(lock);
        }
        (self.on_wait)(name);
        loop {
            if let Some(lock) = self.lock_within(name, Duration::MAX)? {
                return Ok(lock);
            }
        }
    }

    fn lock_within(&self, name: &str, patience: Duration) -> Result<Option<SyncLock>, Failure> {
        let start = Instant::now();
        loop {
            match self.home.try_sync_lock(name)? {
                None if start.elapsed() < patience => std::thread::sleep(LOOK_AGAIN_AFTER),
                lock => return Ok(lock),
            }
        }
    }
}
