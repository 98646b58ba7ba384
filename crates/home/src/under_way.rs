//! Notes of the requests that have no line in the log yet, so that a killed bridge loses none.
//!
//! Each bridge has a file, and holds its lock. Whoever finds one unlocked moves what is still open
//! in it to the log.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Seek, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use wield_recipe::Failure;
use wield_system::files::{self as system, Facts};

use crate::log::{Entry, Log, LogKind, LoggedRequest};
use crate::{Home, files};

/// Above this, the file starts afresh as soon as nothing in it is open.
const TIDY_AT_BYTES: usize = 64 * 1024;

pub struct UnderWay {
    home: Home,
    file: Option<File>,
    open: HashSet<String>,
    bytes: usize,
}

/// Without an entry, it closes the note that has its key.
#[derive(Serialize, Deserialize)]
struct Line {
    key: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    entry: Option<Entry>,
}

impl UnderWay {
    pub fn new(home: Home) -> Self {
        Self { home, file: None, open: HashSet::new(), bytes: 0 }
    }

    /// Call it before the request can leave.
    pub fn note(&mut self, key: String, request: LoggedRequest) -> Result<(), Failure> {
        let written = self.write(key.clone(), Some(Entry::of_now(request)));
        self.open.insert(key);
        written.map_err(|error| files::failed("write", &self.home.under_way_dir(), &error))
    }

    /// The request has its line in the log, or was never sent.
    pub fn close(&mut self, key: &str) {
        // At worst, a request is in the log twice.
        let Some(key) = self.open.take(key) else { return };
        let is_due = self.open.is_empty() && self.bytes > TIDY_AT_BYTES;
        if is_due && self.file.as_mut().is_some_and(|file| empty(file).is_ok()) {
            self.bytes = 0;
        } else {
            self.write(key, None).ok();
        }
    }

    /// Moves every open note to the log.
    pub fn give_up(&mut self) {
        self.open.clear();
        self.file = None;
        self.home.log_abandoned_requests();
    }

    fn write(&mut self, key: String, entry: Option<Entry>) -> io::Result<()> {
        let mut line = serde_json::to_vec(&Line { key, entry })?;
        line.push(b'\n');
        self.bytes += line.len();
        match &mut self.file {
            Some(file) => file.write_all(&line),
            None => self.file.insert(create_locked(&self.home.under_way_dir())?).write_all(&line),
        }
    }
}

impl Home {
    /// Adds to the log what bridges that have ended left open. What fails is left for next time.
    pub fn log_abandoned_requests(&self) {
        let log = self.log(LogKind::Site);
        for file in fs::read_dir(self.under_way_dir()).into_iter().flatten().flatten() {
            if file.path().extension().is_some_and(|extension| extension == "jsonl") {
                adopt(&file.path(), &log).ok();
            }
        }
    }

    fn under_way_dir(&self) -> PathBuf {
        self.root.join("logs/under-way")
    }
}

/// Windows cannot do this to a file that is open for appending.
fn empty(file: &mut File) -> io::Result<()> {
    file.set_len(0).and_then(|()| file.rewind())
}

/// It gets the name that others look for only once it is locked.
fn create_locked(folder: &Path) -> io::Result<File> {
    files::create_dir(folder).map_err(io::Error::other)?;
    let file = tempfile::Builder::new().prefix("bridge-").tempfile_in(folder)?;
    file.as_file().lock()?;
    let name = file.path().with_extension("jsonl");
    system::replace(file, &name)
}

fn adopt(path: &Path, log: &Log) -> io::Result<()> {
    let file = File::open(path)?;
    if file.try_lock().is_err() || Facts::if_still_at(&file, path)?.is_none() {
        return Ok(());
    }
    let mut open: Vec<(String, Entry)> = Vec::new();
    for line in BufReader::new(&file).split(b'\n') {
        // A note that was cut off is of a request that never left.
        let Ok(Line { key, entry }) = serde_json::from_slice(&line?) else { continue };
        open.retain(|(other, _)| *other != key);
        open.extend(entry.map(|entry| (key, entry)));
    }
    open.iter().try_for_each(|(_, entry)| log.append_entry(entry))?;
    fs::remove_file(path)
}
