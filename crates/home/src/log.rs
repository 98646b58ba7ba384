//! The two logs of what left the computer, one JSON object a line.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wield_recipe::{Failure, limits, text};
use wield_system::files::{self as system, Facts};

use crate::{Home, files};

/// With [`OLDER_FILES`], about 100,000 requests in 20 MB.
const ROTATE_AT_BYTES: u64 = 4 * 1024 * 1024;
const OLDER_FILES: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogKind {
    Site,
    Registry,
}

/// One request. It has no field that could hold a header or a body.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Entry {
    pub format: u32,
    pub time: jiff::Timestamp,
    #[serde(flatten)]
    pub request: LoggedRequest,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoggedRequest {
    pub recipe: Option<String>,
    pub agent: String,
    pub method: String,
    pub url: String,
    /// `None` if no answer came.
    pub status: Option<u16>,
    /// Of the answer's body, in bytes, where known.
    pub size: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Tail {
    /// Oldest first.
    pub entries: Vec<Entry>,
    /// Those that were passed over on the way.
    pub damaged_lines: usize,
}

#[derive(Clone, Debug)]
pub struct Log {
    path: PathBuf,
}

impl Entry {
    pub(crate) fn of_now(mut request: LoggedRequest) -> Self {
        // A site's redirects could otherwise push the other entries out.
        request.url = text::shorten(&request.url, limits::REQUEST_LINE_BYTES);
        let now = jiff::Timestamp::now();
        let time = jiff::Timestamp::from_millisecond(now.as_millisecond()).unwrap_or(now);
        Self { format: 1, time, request }
    }
}

impl Home {
    pub fn log(&self, kind: LogKind) -> Log {
        let name = match kind {
            LogKind::Site => "logs/site.jsonl",
            LogKind::Registry => "logs/registry.jsonl",
        };
        Log { path: self.root.join(name) }
    }
}

impl Log {
    pub fn path(&self) -> &std::path::Path {
        &self.path
    }

    /// Whether an entry could be appended now.
    pub fn check_writable(&self) -> Result<(), Failure> {
        self.open().map(drop).map_err(|error| files::failed("write", &self.path, &error))
    }

    pub fn append(&self, request: LoggedRequest) -> Result<(), Failure> {
        let written = self.append_entry(&Entry::of_now(request));
        written.map_err(|error| files::failed("write", &self.path, &error))
    }

    pub(crate) fn append_entry(&self, entry: &Entry) -> io::Result<()> {
        let mut line = serde_json::to_vec(entry)?;
        line.push(b'\n');
        loop {
            // Each browser profile has a bridge of its own, and they share this file.
            let mut file = self.open()?;
            file.lock()?;
            let Some(opened) = Facts::if_still_at(&file, &self.path)? else { continue };
            if opened.len >= ROTATE_AT_BYTES {
                self.rotate()?;
                continue;
            }
            // A line that a crash cut off must not swallow this one.
            let mut last = [b'\n'];
            system::read_at(&file, &mut last, opened.len.saturating_sub(1))?;
            if last != [b'\n'] {
                line.insert(0, b'\n');
            }
            return file.write_all(&line);
        }
    }

    fn open(&self) -> io::Result<File> {
        files::open_to_append(&self.path).or_else(|_| {
            let folder = self.path.parent().unwrap_or(&self.path);
            files::create_dir(folder).ok();
            files::open_to_append(&self.path)
        })
    }

    fn rotate(&self) -> io::Result<()> {
        for age in (0..OLDER_FILES).rev().filter(|age| self.generation(*age).exists()) {
            fs::rename(self.generation(age), self.generation(age + 1))?;
        }
        Ok(())
    }

    /// `site.jsonl`, then `site.1.jsonl` and so on.
    fn generation(&self, age: usize) -> PathBuf {
        if age == 0 { self.path.clone() } else { self.path.with_extension(format!("{age}.jsonl")) }
    }

    /// The last `count` entries. A damaged line hides no other.
    pub fn tail(&self, count: usize) -> Result<Tail, Failure> {
        let mut tail = Tail::default();
        for path in (0..=OLDER_FILES).map(|age| self.generation(age)) {
            let bytes = match system::read_while_locked(&path) {
                Ok(bytes) => bytes,
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                Err(error) => return Err(files::failed("read", &path, &error)),
            };
            let text = text::decode_file(&bytes)
                .unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into());
            for line in text.rsplit(['\n', '\r']).filter(|line| !line.trim().is_empty()) {
                if tail.entries.len() == count {
                    break;
                }
                match serde_json::from_str(line) {
                    Ok(entry) => tail.entries.push(entry),
                    Err(_) => tail.damaged_lines += 1,
                }
            }
            if tail.entries.len() == count {
                break;
            }
        }
        tail.entries.reverse();
        Ok(tail)
    }
}
