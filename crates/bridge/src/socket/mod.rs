//! The entries in the home's `run` folder, one for each bridge. On Unix an entry is the socket. On
//! Windows it is an empty file that names a pipe.

#[cfg(unix)]
mod address;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

use std::fs;
use std::io;
use std::path::PathBuf;

use wield_home::{Home, files};
use wield_recipe::Failure;

pub(crate) use os::{Accepted, Reader, connect, split};

/// Removes its entry when dropped.
pub(crate) struct Listener {
    inner: os::Listener,
    entry: PathBuf,
}

impl Listener {
    pub fn bind(home: &Home) -> Result<Self, Failure> {
        let folder = home.socket_dir();
        files::create_private_dir(&folder)?;
        let started = jiff::Timestamp::now().as_millisecond();
        let (inner, entry) = os::listen(&folder, &format!("{started:x}-{}", std::process::id()))
            .map_err(|error| files::failed("listen in", &folder, &error))?;
        Ok(Self { inner, entry })
    }

    pub async fn accept(&self) -> io::Result<Accepted> {
        os::accept(&self.inner).await
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        fs::remove_file(&self.entry).ok();
    }
}

/// The bridge that started last comes first.
pub(crate) fn list(home: &Home) -> Vec<PathBuf> {
    let entries = fs::read_dir(home.socket_dir()).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == os::EXTENSION));
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

fn of_another_user() -> io::Error {
    io::Error::new(io::ErrorKind::PermissionDenied, "the other end belongs to another user")
}
