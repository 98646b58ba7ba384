//! A name for a Unix socket that is short enough, however deep the home lies.

use std::fs::{File, Permissions};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// A socket's address holds 104 bytes on macOS and 108 on Linux.
const LONGEST_ADDRESS: usize = 100;

/// `path` holds for as long as this lives.
pub(super) struct Address {
    pub path: PathBuf,
    _open_folder: Option<File>,
    _link_folder: Option<TempDir>,
}

impl Address {
    pub fn of(path: &Path) -> io::Result<Self> {
        let is_too_long = path.as_os_str().len() > LONGEST_ADDRESS;
        let Some(folder) = path.parent().filter(|_| is_too_long) else {
            return Ok(Self { path: path.to_owned(), _open_folder: None, _link_folder: None });
        };
        let mut address =
            if cfg!(target_os = "linux") { Self::by_proc(folder) } else { Self::by_link(folder) }?;
        address.path.extend(path.file_name());
        Ok(address)
    }

    fn by_proc(folder: &Path) -> io::Result<Self> {
        let folder = File::open(folder)?;
        let path = Path::new("/proc/self/fd").join(folder.as_raw_fd().to_string());
        Ok(Self { path, _open_folder: Some(folder), _link_folder: None })
    }

    /// The link lies in a new private folder, where nobody can swap it. `TMPDIR` may be long too.
    fn by_link(folder: &Path) -> io::Result<Self> {
        let private = Permissions::from_mode(0o700);
        let holder =
            tempfile::Builder::new().prefix("wield-").permissions(private).tempdir_in("/tmp")?;
        let path = holder.path().join("run");
        symlink(folder, &path)?;
        Ok(Self { path, _open_folder: None, _link_folder: Some(holder) })
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::net::{UnixListener, UnixStream};

    use super::*;

    #[test]
    fn a_link_reaches_a_socket_in_a_deep_folder_and_leaves_nothing_behind() {
        let root = tempfile::tempdir().unwrap();
        let folder = root.path().join("Application Support ".repeat(6));
        std::fs::create_dir(&folder).unwrap();
        assert!(UnixListener::bind(folder.join("a.sock")).is_err());
        let _listener =
            UnixListener::bind(Address::by_link(&folder).unwrap().path.join("a.sock")).unwrap();

        let address = Address::by_link(&folder).unwrap();
        UnixStream::connect(address.path.join("a.sock")).unwrap();
        let holder = address.path.parent().unwrap().to_owned();
        assert_eq!(holder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
        drop(address);
        assert!(!holder.exists() && folder.join("a.sock").exists());
    }
}
