//! For folders of thousands of signed files, which nobody reads until [`flush`] has returned.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use wield_recipe::Failure;
use wield_system::files as system;
use wield_trust::Signed;

use crate::{files, signature_path};

/// A crash may leave the files cut off, which their signature then shows.
pub fn write_signed(path: &Path, signed: &Signed) -> Result<(), Failure> {
    let write = |path: &Path, text: &str| {
        // It may be a link to a file that is in force.
        fs::remove_file(path).ok();
        let file = system::open_private(OpenOptions::new().write(true).create_new(true), path);
        file.and_then(|mut file| file.write_all(text.as_bytes()))
            .map_err(|error| files::failed("write", path, &error))
    };
    write(path, &signed.body)?;
    write(&signature_path(path), &format!("{}\n", signed.signature))
}

/// Gives a file and its `.sig` a second name, or copies them where the disk has no hard links.
pub fn link_signed(from: &Path, to: &Path) -> Result<(), Failure> {
    files::create_dir(to.parent().unwrap_or(to))?;
    let link = |from: &Path, to: &Path| {
        let linked = fs::hard_link(from, to).or_else(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => Err(error),
            _ => fs::copy(from, to).map(drop),
        });
        linked.map_err(|error| files::failed("write", to, &error))
    };
    link(from, to)?;
    link(&signature_path(from), &signature_path(to))
}

/// Waits until what was `written` is on the disk of `folder`.
pub fn flush(folder: &Path, written: &[&Path]) -> Result<(), Failure> {
    // Flushing the whole disk is one wait, but it waits for other programs' files too.
    const MOST_ONE_BY_ONE: usize = 32;
    let flush = || {
        if written.len() > MOST_ONE_BY_ONE && system::flush_disk_of(folder)? {
            return Ok(());
        }
        let mut all = written.iter().flat_map(|path| [path.to_path_buf(), signature_path(path)]);
        all.try_for_each(|path| system::flush_file(&path))
    };
    flush().map_err(|error| files::failed("write", folder, &error))
}
