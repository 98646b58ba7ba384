//! The sockets in the home's `run` folder, one for each bridge.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use tokio::net::{UnixListener, UnixStream};
use wield_home::{Home, files};
use wield_recipe::Failure;

/// A socket's address holds 104 bytes on macOS and 108 on Linux.
const LONGEST_ADDRESS: usize = 100;

/// Removes its file when dropped.
pub(crate) struct Listener {
    inner: UnixListener,
    path: PathBuf,
}

impl Listener {
    pub fn bind(home: &Home) -> Result<Self, Failure> {
        let folder = home.socket_dir();
        files::create_private_dir(&folder)?;
        let started = jiff::Timestamp::now().as_millisecond();
        let path = folder.join(format!("{started:x}-{}.sock", std::process::id()));
        // Clients remove a socket that refuses them, so it gets its name only once it listens.
        let unready = path.with_extension("new");
        let bind = || {
            let inner = UnixListener::bind(&Address::of(&unready)?.path)?;
            fs::set_permissions(&unready, Permissions::from_mode(0o600))?;
            fs::rename(&unready, &path).map(|()| inner)
        };
        let inner = bind().map_err(|error| files::failed("listen on", &path, &error))?;
        Ok(Self { inner, path })
    }

    pub async fn accept(&self) -> io::Result<UnixStream> {
        check_owner(self.inner.accept().await?.0)
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        fs::remove_file(&self.path).ok();
    }
}

/// The bridge that started last comes first.
pub(crate) fn list(home: &Home) -> Vec<PathBuf> {
    let entries = fs::read_dir(home.socket_dir()).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "sock"));
    paths.sort_by(|a, b| b.cmp(a));
    paths
}

pub(crate) async fn connect(path: &Path) -> io::Result<UnixStream> {
    let address = Address::of(path)?;
    let stream = UnixStream::connect(&address.path).await.inspect_err(|error| {
        // Left by a bridge that was killed.
        if error.kind() == io::ErrorKind::ConnectionRefused {
            fs::remove_file(path).ok();
        }
    });
    check_owner(stream?)
}

fn check_owner(stream: UnixStream) -> io::Result<UnixStream> {
    if stream.peer_cred()?.uid() == rustix::process::geteuid().as_raw() {
        return Ok(stream);
    }
    Err(io::Error::new(io::ErrorKind::PermissionDenied, "the other end belongs to another user"))
}

/// A name for a socket that is short enough, however deep the home lies.
struct Address {
    path: PathBuf,
    _folder: Option<File>,
}

impl Address {
    fn of(path: &Path) -> io::Result<Self> {
        let is_too_long = path.as_os_str().len() > LONGEST_ADDRESS;
        match (path.parent(), path.file_name()) {
            (Some(folder), Some(name)) if is_too_long && cfg!(target_os = "linux") => {
                let folder = File::open(folder)?;
                let path =
                    Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string()).join(name);
                Ok(Self { path, _folder: Some(folder) })
            }
            _ => Ok(Self { path: path.to_owned(), _folder: None }),
        }
    }
}
