use std::fs::{self, DirBuilder, File, Metadata, OpenOptions, Permissions};
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use tempfile::NamedTempFile;

use super::{Facts, Mode, not_ours};

/// With the folders above it. Those that are new are private.
pub fn create_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Closes a folder to others. It must be this user's, and no link.
pub fn close_dir(path: &Path) -> io::Result<()> {
    let metadata = fs::symlink_metadata(path)?;
    if !metadata.is_dir() || metadata.uid() != rustix::process::geteuid().as_raw() {
        return Err(not_ours());
    }
    fs::set_permissions(path, Permissions::from_mode(0o700))
}

/// If this creates the file, it is private.
pub fn open_private(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    options.mode(0o600).open(path)
}

pub fn has_mode(path: &Path, mode: Mode) -> bool {
    fs::metadata(path).is_ok_and(|metadata| metadata.mode() & 0o777 == bits(mode))
}

/// Call it while the draft is still empty.
pub fn set_mode(draft: &NamedTempFile, mode: Mode) -> io::Result<()> {
    draft.as_file().set_permissions(Permissions::from_mode(bits(mode)))
}

fn bits(mode: Mode) -> u32 {
    match mode {
        Mode::Private => 0o600,
        Mode::Public => 0o644,
    }
}

/// In one step, also while others read the file that is there.
pub fn replace(draft: NamedTempFile, path: &Path) -> io::Result<File> {
    Ok(draft.persist(path)?)
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    file.read_at(bytes, offset)
}

/// For a file whose writers lock it.
pub fn read_while_locked(path: &Path) -> io::Result<Vec<u8>> {
    fs::read(path)
}

pub fn flush_file(path: &Path) -> io::Result<()> {
    File::open(path)?.sync_data()
}

/// So that a [`replace`] outlasts a power cut.
pub fn flush_names_in(folder: &Path) -> io::Result<()> {
    File::open(folder)?.sync_all()
}

/// `false` if the system has no such thing.
#[cfg(target_os = "linux")]
pub fn flush_disk_of(folder: &Path) -> io::Result<bool> {
    rustix::fs::syncfs(File::open(folder)?)?;
    Ok(true)
}

/// `false` if the system has no such thing.
#[cfg(not(target_os = "linux"))]
pub fn flush_disk_of(folder: &Path) -> io::Result<bool> {
    rustix::fs::sync();
    flush_names_in(folder).map(|()| true)
}

pub(super) fn standard_input() -> io::Result<File> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

pub(super) fn facts(path: &Path) -> io::Result<Facts> {
    fs::metadata(path).map(from_metadata)
}

pub(super) fn facts_of_open(file: &File) -> io::Result<Facts> {
    file.metadata().map(from_metadata)
}

fn from_metadata(file: Metadata) -> Facts {
    // Unlike the modification time, a program cannot set the change time back.
    let changed = i128::from(file.ctime()) * 1_000_000_000 + i128::from(file.ctime_nsec());
    Facts { len: file.len(), disk: file.dev(), number: file.ino(), changed }
}
