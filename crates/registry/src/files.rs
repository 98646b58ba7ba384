//! The few files that a registry writes outside its database.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;

use tempfile::NamedTempFile;

use crate::{Error, ErrorKind, Result};

pub(crate) fn failed(action: &str, path: &Path, error: &io::Error) -> Error {
    let advice = "Check the path, its owner and permissions, and the free space.";
    ErrorKind::Unavailable.because(format!("Cannot {action} {}: {error}. {advice}", path.display()))
}

pub(crate) fn create_private_dir(path: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
    created.map_err(|error| failed("create", path, &error))
}

/// Creates it, for the owner alone, if it is not there.
pub(crate) fn open_private(path: &Path) -> Result<File> {
    let opened = OpenOptions::new().create(true).append(true).mode(0o600).open(path);
    opened.map_err(|error| failed("open", path, &error))
}

/// For the owner alone. [`keep`] puts it in place.
pub(crate) fn draft_of(path: &Path) -> Result<NamedTempFile> {
    NamedTempFile::new_in(folder_of(path)).map_err(|error| failed("write", path, &error))
}

/// Whole or not at all, even after a power cut.
pub(crate) fn keep(draft: NamedTempFile, path: &Path) -> Result<()> {
    let replace = || {
        draft.as_file().sync_all()?;
        draft.persist(path)?;
        File::open(folder_of(path))?.sync_all()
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
