//! Another program's file, written back as it was saved: encoding, mode, owner and links.

use std::fs::{self, Metadata, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use tempfile::NamedTempFile;
use wield_recipe::text;

/// Claude Code keeps its history in the same file, and the syntax tree takes many times its size.
const MOST_BYTES: u64 = 16 * 1024 * 1024;

pub const SAVED_MEANWHILE: &str = "its app keeps saving it; quit that first";

pub struct Saved {
    pub text: String,
    pub encoding: Encoding,
}

#[derive(Clone, Copy, Default)]
pub struct Encoding {
    /// As `encoding_rs` names it. UTF-8 if empty.
    name: &'static str,
    has_mark: bool,
}

impl Saved {
    /// `None` if there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, String> {
        let unreadable = |error: io::Error| format!("it cannot be read ({error})");
        match fs::metadata(path) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(unreadable(error)),
            Err(_) if path.is_symlink() => return Err("it is a link to nothing".to_owned()),
            Err(_) => return Ok(None),
            Ok(found) if !found.is_file() => return Err("it is not a file".to_owned()),
            Ok(found) if found.len() > MOST_BYTES => return Err("it is over 16 MB".to_owned()),
            Ok(_) => {}
        }
        let bytes = fs::read(path).map_err(unreadable)?;
        let (text, name, _) = text::decode_lossy(&bytes);
        let mut saved = Self { text, encoding: Encoding { name, has_mark: false } };
        for has_mark in [false, true] {
            saved.encoding.has_mark = has_mark;
            if saved.bytes() == bytes {
                return Ok(Some(saved));
            }
        }
        Err(format!("it is not valid {name}"))
    }

    pub fn bytes(&self) -> Vec<u8> {
        let text = if self.encoding.has_mark { "\u{feff}" } else { "" }.to_owned() + &self.text;
        match self.encoding.name {
            "UTF-16LE" => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "UTF-16BE" => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            _ => text.into_bytes(),
        }
    }

    /// Only over what was read as `old`.
    pub fn write(&self, path: &Path, old: Option<&Self>) -> Result<(), String> {
        check_writable(path)?;
        match replace(path, &self.bytes(), old.map(Self::bytes)) {
            Ok(true) => Ok(()),
            Ok(false) => Err(SAVED_MEANWHILE.to_owned()),
            Err(error) => Err(format!("it cannot be written ({error})")),
        }
    }
}

/// A new file could take a read-only one's place, but its owner has said no.
pub fn check_writable(path: &Path) -> Result<(), String> {
    match fs::metadata(path) {
        Ok(found) if found.permissions().readonly() => Err("it is read-only".to_owned()),
        _ => Ok(()),
    }
}

pub fn delete(path: &Path) -> Result<(), String> {
    fs::remove_file(path).map_err(|error| format!("it cannot be deleted ({error})"))
}

/// In one step, so that a running app never reads half of it, unless a new file could not stand in.
/// False if the file no longer holds `expected`.
fn replace(path: &Path, bytes: &[u8], expected: Option<Vec<u8>>) -> io::Result<bool> {
    let path = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let folder = path.parent().unwrap_or(&path);
    fs::create_dir_all(folder)?;
    let mut new = NamedTempFile::new_in(folder)?;
    // First in any case, since a full disk must show before the old file is touched.
    new.write_all(bytes)?;
    new.as_file().sync_data()?;
    if fs::read(&path).ok() != expected {
        return Ok(false);
    }
    if let Ok(old) = fs::metadata(&path) {
        if !can_stand_in(&new.as_file().metadata()?, &old) {
            drop(new);
            OpenOptions::new().write(true).truncate(true).open(&path)?.write_all(bytes)?;
            return Ok(true);
        }
        new.as_file().set_permissions(old.permissions())?;
    }
    new.persist(&path).map(|_| true).map_err(|error| error.error)
}

#[cfg(unix)]
fn can_stand_in(new: &Metadata, old: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    old.nlink() == 1 && (old.dev(), old.uid(), old.gid()) == (new.dev(), new.uid(), new.gid())
}

#[cfg(not(unix))]
fn can_stand_in(_: &Metadata, _: &Metadata) -> bool {
    true
}
