//! File operations that keep Wield's promises: owner-only, whole or not at all, clear errors.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use wield_recipe::{ErrorCode, Failure, RecipeId, json, text};
pub(crate) use wield_system::files::open_to_append;
use wield_system::files::{self as system, Facts, Mode};
pub use wield_system::names;

use crate::env;

pub fn failed(action: &str, path: &Path, error: &io::Error) -> Failure {
    let message = format!(
        "Cannot {action} {}: {error}. Check the folder's owner, permissions and free space, or \
         set {} to another folder.",
        path.display(),
        env::HOME
    );
    Failure::new(ErrorCode::SetupFailed, message)
}

/// `SITE/NAME/VERSION.json`.
pub fn of_recipe(id: &RecipeId, version: u32) -> PathBuf {
    names::to_path(id.as_str()).join(format!("{version}.json"))
}

pub fn create_dir(path: &Path) -> Result<(), Failure> {
    system::create_dir(path).map_err(|error| failed("create", path, &error))
}

/// Creates a folder that must be this user's alone, and closes it to others if it was open.
pub fn create_private_dir(path: &Path) -> Result<(), Failure> {
    create_dir(path)?;
    system::close_dir(path).map_err(|error| failed("use", path, &error))
}

/// Leaves a file alone that holds `contents` already.
pub fn write(path: &Path, contents: &[u8]) -> Result<(), Failure> {
    if system::has_mode(path, Mode::Private)
        && fs::read(path).is_ok_and(|present| present == contents)
    {
        return Ok(());
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    create_dir(folder)?;
    let replace = || {
        let mut file = tempfile::NamedTempFile::new_in(folder)?;
        system::set_mode(&file, Mode::Private)?;
        file.write_all(contents)?;
        file.as_file().sync_data()?;
        system::replace(file, path).map(drop)
    };
    replace().map_err(|error| failed("write", path, &error))
}

pub fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Failure> {
    let text = serde_json::to_string_pretty(value).map_err(|e| failed("write", path, &e.into()))?;
    write(path, format!("{text}\n").as_bytes())
}

/// A file or a folder, which need not be there.
pub fn remove(path: &Path) -> Result<(), Failure> {
    let removed = if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    match removed {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(failed("delete", path, &error))
        }
        _ => Ok(()),
    }
}

/// Reads a file whose `format` member must be `format`. `None` if there is no such file.
pub fn read_json<T: DeserializeOwned>(
    path: &Path,
    format: u32,
    advice: &str,
) -> Result<Option<T>, Failure> {
    let bytes = match fs::read(path) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(error) => return Err(failed("read", path, &error)),
    };
    let unreadable = |cause: String, advice: &str| {
        let message = format!("Cannot read {}: {cause}. {advice}", path.display());
        Failure::new(ErrorCode::SetupFailed, message)
    };
    let text = text::decode_file(&bytes).map_err(|cause| unreadable(cause, advice))?;
    #[derive(serde::Deserialize)]
    struct Header {
        format: u64,
    }
    if let Ok(Header { format: found }) = serde_json::from_str(&text)
        && found > u64::from(format)
    {
        return Err(unreadable(format!("it has the newer format {found}"), "Upgrade Wield."));
    }
    json::parse_strictly(&text).map(Some).map_err(|cause| unreadable(cause, advice))
}

/// Tells whether a file may have changed, without reading it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stamp(Option<Facts>);

impl Stamp {
    pub fn of(path: &Path) -> Self {
        Self(Facts::of(path).ok())
    }
}
