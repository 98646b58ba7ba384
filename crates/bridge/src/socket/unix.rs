use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{FileTypeExt, PermissionsExt};
use std::path::{Path, PathBuf};

use rustix::process::{Pid, test_kill_process};
use tokio::net::UnixStream;
use tokio::net::unix::{OwnedReadHalf, OwnedWriteHalf};

use super::address::Address;
use super::of_another_user;

pub(super) const EXTENSION: &str = "sock";

pub(super) type Listener = tokio::net::UnixListener;
pub(crate) type Accepted = UnixStream;
pub(crate) type Reader = OwnedReadHalf;

pub(super) fn listen(folder: &Path, name: &str) -> io::Result<(Listener, PathBuf)> {
    let entry = folder.join(name).with_extension(EXTENSION);
    // Clients remove a socket that refuses them, so it gets its name only once it listens.
    let unready = entry.with_extension("new");
    let listener = Listener::bind(&Address::of(&unready)?.path)?;
    fs::set_permissions(&unready, Permissions::from_mode(0o600))?;
    fs::rename(&unready, &entry).map(|()| (listener, entry))
}

pub(super) async fn accept(listener: &Listener) -> io::Result<Accepted> {
    check_owner(listener.accept().await?.0)
}

pub(crate) fn split(stream: Accepted) -> (OwnedReadHalf, OwnedWriteHalf) {
    stream.into_split()
}

pub(crate) async fn connect(entry: &Path) -> io::Result<(Reader, OwnedWriteHalf)> {
    let address = Address::of(entry)?;
    let stream = UnixStream::connect(&address.path).await.inspect_err(|error| {
        // Left by a bridge that was killed. A file of the person's refuses too.
        let is_socket = || fs::metadata(entry).is_ok_and(|found| found.file_type().is_socket());
        if error.kind() == io::ErrorKind::ConnectionRefused && is_socket() && !may_be_busy(entry) {
            fs::remove_file(entry).ok();
        }
    });
    check_owner(stream?).map(UnixStream::into_split)
}

/// Unlike Linux, macOS also refuses a client when a living socket's queue is full.
fn may_be_busy(entry: &Path) -> bool {
    let bridge = || Pid::from_raw(entry.file_stem()?.to_str()?.rsplit('-').next()?.parse().ok()?);
    !cfg!(target_os = "linux") && bridge().is_some_and(|pid| test_kill_process(pid).is_ok())
}

fn check_owner(stream: UnixStream) -> io::Result<UnixStream> {
    if stream.peer_cred()?.uid() == rustix::process::geteuid().as_raw() {
        return Ok(stream);
    }
    Err(of_another_user())
}
