//! Files for their owner alone, which several processes share.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

use std::fs::{File, OpenOptions};
use std::io;
use std::path::Path;

pub use os::{
    close_dir, create_dir, flush_disk_of, flush_file, flush_names_in, has_mode, open_private,
    read_at, read_while_locked, replace, set_mode,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    Private,
    /// A web server can read it.
    Public,
}

/// Which file it is, and in what state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Facts {
    pub len: u64,
    disk: u64,
    number: u64,
    changed: i128,
}

impl Facts {
    pub fn of(path: &Path) -> io::Result<Self> {
        os::facts(path)
    }

    pub fn of_standard_input() -> io::Result<Self> {
        os::facts_of_open(&os::standard_input()?)
    }

    /// `None` if `file` was moved or deleted since it was opened as `path`.
    pub fn if_still_at(file: &File, path: &Path) -> io::Result<Option<Self>> {
        let opened = os::facts_of_open(file)?;
        Ok(Self::of(path).is_ok_and(|named| named.number == opened.number).then_some(opened))
    }

    pub fn is_same_file(&self, other: &Self) -> bool {
        (self.disk, self.number) == (other.disk, other.number)
    }
}

/// Creates it if it is not there. It can be read too, without which Windows would not lock it.
pub fn open_to_append(path: &Path) -> io::Result<File> {
    open_private(OpenOptions::new().create(true).read(true).append(true), path)
}

fn not_ours() -> io::Error {
    io::Error::other("it is a link, or belongs to another user")
}
