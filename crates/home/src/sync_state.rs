use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use wield_recipe::Failure;
use wield_system::files::Facts;

use crate::{Home, files};

const FORMAT: u32 = 1;

/// How a source's syncs have gone. Nothing in it is trusted, and losing it costs one whole sync.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct SyncState {
    /// When the last one began.
    pub attempted: Option<Timestamp>,
    /// When the cache was last known to be current.
    pub synced: Option<Timestamp>,
    /// In a row.
    pub failures: u32,
    pub error: Option<String>,
    pub validators: Validators,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Validators {
    pub public_index: Option<Validator>,
    pub organisation_index: Option<Validator>,
}

/// By this a host can say that a document is as it was.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Validator {
    Etag(String),
    LastModified(String),
}

/// While this lives, no other process syncs the source.
#[derive(Debug)]
pub struct SyncLock {
    _file: File,
    path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct StateFile {
    format: u32,
    #[serde(flatten)]
    state: SyncState,
}

impl Home {
    pub fn sync_state(&self, source: &str) -> SyncState {
        let file = files::read_json::<StateFile>(&self.sync_state_file(source), FORMAT, "");
        file.ok().flatten().map(|file| file.state).unwrap_or_default()
    }

    pub fn save_sync_state(
        &self,
        source: &str,
        state: &SyncState,
        _: &SyncLock,
    ) -> Result<(), Failure> {
        let file = StateFile { format: FORMAT, state: state.clone() };
        files::write_json(&self.sync_state_file(source), &file)
    }

    pub fn sync_state_file(&self, source: &str) -> PathBuf {
        self.source_cache(source).join("sync.json")
    }

    /// `None` while another process holds it.
    pub fn try_sync_lock(&self, source: &str) -> Result<Option<SyncLock>, Failure> {
        // No source's name starts with a dot.
        let path = self.source_cache(&format!(".{source}.lock"));
        files::create_dir(path.parent().unwrap_or(&self.root))?;
        let file = try_lock(&path).map_err(|error| files::failed("lock", &path, &error))?;
        Ok(file.map(|file| SyncLock { _file: file, path }))
    }
}

/// Its last holder deletes the file, so the one that was opened may have lost its name.
fn try_lock(path: &Path) -> io::Result<Option<File>> {
    loop {
        let file = files::open_to_append(path)?;
        match file.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error),
            Ok(()) if Facts::if_still_at(&file, path)?.is_some() => return Ok(Some(file)),
            Ok(()) => {}
        }
    }
}

impl Drop for SyncLock {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}
