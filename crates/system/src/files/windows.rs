use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read};
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::AsHandle;
use std::path::Path;
use std::time::Duration;

use tempfile::NamedTempFile;
use windows_permissions::constants::{SeObjectType, SecurityInformation};
use windows_permissions::{LocalBox, SecurityDescriptor, wrappers};

use super::{Facts, Mode, not_ours};
use crate::account;

const FILE_READ_ATTRIBUTES: u32 = 0x80;
const READ_CONTROL: u32 = 0x2_0000;
const WRITE_DAC: u32 = 0x4_0000;
/// Without it, a folder cannot be opened.
const FILE_FLAG_BACKUP_SEMANTICS: u32 = 0x200_0000;
const ERROR_INVALID_FUNCTION: i32 = 1;
const ERROR_ACCESS_DENIED: i32 = 5;
const ERROR_SHARING_VIOLATION: i32 = 32;
const ERROR_NOT_SUPPORTED: i32 = 50;
/// They own what an elevated process creates.
const ADMINISTRATORS: &str = "S-1-5-32-544";

/// With the folders above it. Those that are new are private.
pub fn create_dir(path: &Path) -> io::Result<()> {
    if path.as_os_str().is_empty() || path.is_dir() {
        return Ok(());
    }
    path.parent().map_or(Ok(()), create_dir)?;
    match fs::create_dir(path) {
        Ok(()) => make_private(path),
        Err(_) if path.is_dir() => Ok(()),
        Err(error) => Err(error),
    }
}

/// Closes a folder to others. It must be this user's, and no link.
pub fn close_dir(path: &Path) -> io::Result<()> {
    let (owner, user) = (account::owner_of(&open_for(READ_CONTROL, path)?)?, account::current()?);
    let is_ours = owner.is_none_or(|owner| owner == user || owner == ADMINISTRATORS);
    if !is_ours || !fs::symlink_metadata(path)?.is_dir() {
        return Err(not_ours());
    }
    make_private(path)
}

/// If this creates the file, it is private.
pub fn open_private(options: &mut OpenOptions, path: &Path) -> io::Result<File> {
    let is_new = !path.exists();
    let file = options.open(path)?;
    if is_new {
        make_private(path)?;
    }
    Ok(file)
}

/// Only [`set_mode`] looks at who may open a file.
pub fn has_mode(path: &Path, _: Mode) -> bool {
    path.is_file()
}

/// Call it while the draft is still empty.
pub fn set_mode(draft: &NamedTempFile, mode: Mode) -> io::Result<()> {
    match mode {
        Mode::Private => make_private(draft.path()),
        // It is as open as its folder.
        Mode::Public => Ok(()),
    }
}

/// Open to those whom the user's own folder is open to: the user, the system, administrators.
fn make_private(path: &Path) -> io::Result<()> {
    let user = account::current()?;
    let handed_down = if path.is_dir() { "OICI" } else { "" };
    let entries = [&user, "SY", "BA"].map(|who| format!("(A;{handed_down};FA;;;{who})")).concat();
    let descriptor: LocalBox<SecurityDescriptor> = format!("D:P{entries}").parse()?;
    let set = wrappers::SetSecurityInfo(
        &mut open_for(READ_CONTROL | WRITE_DAC, path)?,
        SeObjectType::SE_FILE_OBJECT,
        SecurityInformation::Dacl | SecurityInformation::ProtectedDacl,
        None,
        None,
        descriptor.dacl(),
        None,
    );
    set.or_else(|error| match error.raw_os_error() {
        // The disk keeps no permissions.
        Some(ERROR_INVALID_FUNCTION | ERROR_NOT_SUPPORTED) => Ok(()),
        _ => Err(error),
    })
}

fn open_for(rights: u32, path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.access_mode(rights | FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    options.open(path)
}

/// In one step, also while others read the file that is there. `persist` would fail then.
pub fn replace(draft: NamedTempFile, path: &Path) -> io::Result<File> {
    let (file, name) = draft.keep()?;
    // A virus scanner or the browser may hold either file for a moment. About a second in all.
    let mut pauses = (0..10).map(|round| Duration::from_millis(1 << round));
    while let Err(error) = fs::rename(&name, path) {
        match (error.raw_os_error(), pauses.next()) {
            (Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION), Some(pause)) => {
                std::thread::sleep(pause);
            }
            _ => {
                fs::remove_file(&name).ok();
                return Err(error);
            }
        }
    }
    Ok(file)
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<usize> {
    file.seek_read(bytes, offset)
}

/// For a file whose writers lock it. Here a lock makes a plain read fail, so this waits for it.
pub fn read_while_locked(path: &Path) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.lock_shared()?;
    file.read_to_end(&mut bytes).map(|_| bytes)
}

pub fn flush_file(path: &Path) -> io::Result<()> {
    OpenOptions::new().write(true).open(path)?.sync_data()
}

/// So that a [`replace`] outlasts a power cut, on the disks that can flush a folder.
pub fn flush_names_in(folder: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    options.write(true).custom_flags(FILE_FLAG_BACKUP_SEMANTICS);
    match options.open(folder).and_then(|folder| folder.sync_all()) {
        Err(error) if error.kind() == ErrorKind::StorageFull => Err(error),
        _ => Ok(()),
    }
}

/// `false` if the system has no such thing. Windows has it for administrators only.
pub fn flush_disk_of(_: &Path) -> io::Result<bool> {
    Ok(false)
}

pub(super) fn standard_input() -> io::Result<File> {
    Ok(io::stdin().as_handle().try_clone_to_owned()?.into())
}

pub(super) fn facts(path: &Path) -> io::Result<Facts> {
    facts_of_open(&open_for(0, path)?)
}

pub(super) fn facts_of_open(file: &File) -> io::Result<Facts> {
    let file = winapi_util::file::information(file)?;
    Ok(Facts {
        len: file.file_size(),
        disk: file.volume_serial_number(),
        number: file.file_index(),
        changed: file.last_write_time().unwrap_or_default().into(),
    })
}
