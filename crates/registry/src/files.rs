//! The few files that a registry writes outside its database.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;
use wield_system::files::{self as system, Mode};

use crate::{Error, ErrorKind, Result};

pub(crate) fn failed(action: &str, path: &Path, error: &io::Error) -> Error {
    let advice = "Check the path, its owner and permissions, and the free space.";
    ErrorKind::Unavailable.because(format!("Cannot {action} {}: {error}. {advice}", path.display()))
}

pub(crate) fn create_private_dir(path: &Path) -> Result<()> {
    system::create_dir(path).map_err(|error| failed("create", path, &error))
}

/// Creates it, for the owner alone, if it is not there.
pub(crate) fn open_private(path: &Path) -> Result<File> {
    system::open_to_append(path).map_err(|error| failed("open", path, &error))
}

/// For the owner alone. [`keep`] puts it in place.
pub(crate) fn draft_of(path: &Path) -> Result<NamedTempFile> {
    let draft = NamedTempFile::new_in(folder_of(path));
    let private = draft.and_then(|draft| system::set_mode(&draft, Mode::Private).map(|()| draft));
    private.map_err(|error| failed("write", path, &error))
}

/// Whole or not at all, even after a power cut.
pub(crate) fn keep(draft: NamedTempFile, path: &Path) -> Result<()> {
    let replace = || {
        draft.as_file().sync_all()?;
        system::replace(draft, path)?;
        system::flush_names_in(folder_of(path))
    };
    replace().map_err(|error| failed("write", path, &error))
}

pub(crate) fn write_private(path: &Path, contents: &str) -> Result<()> {
    let mut draft = draft_of(path)?;
    draft.write_all(contents.as_bytes()).map_err(|error| failed("write", path, &error))?;
    keep(draft, path)
}

pub(crate) fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
