//! For folders of thousands of signed files, which nobody reads until [`flush`] has returned.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use wield_recipe::Failure;
use wield_system::files as system;
use wield_trust::Signed;

use crate::{files, signature_path};

/// A crash may leave the files cut off, which their signature then shows.
pub fn write_signed(path: &Path, signed: &Signed) -> Result<(), Failure> {
    write(path, signed.body.as_bytes())?;
    write(&signature_path(path), format!("{}\n", signed.signature).as_bytes())
}

/// A crash may leave it cut off.
pub fn write(path: &Path, contents: &[u8]) -> Result<(), Failure> {
    // It may be a link to a file that is in force.
    fs::remove_file(path).ok();
    let file = system::open_private(OpenOptions::new().write(true).create_new(true), path);
    file.and_then(|mut file| file.write_all(contents))
        .map_err(|error| files::failed("write", path, &error))
}

/// Removes the file `name` in `folder`, and the folders between the two which that leaves empty.
pub fn remove_with_empty_folders(folder: &Path, name: &Path) -> Result<(), Failure> {
    let path = folder.join(name);
    if path.is_file() {
        files::remove(&path)?;
    }
    for between in
        path.ancestors().skip(1).take_while(|above| *above != folder && above.starts_with(folder))
    {
        fs::remove_dir(between).ok();
    }
    Ok(())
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

/// Waits until what was `written`, each with its `.sig`, is on the disk of `folder`.
pub fn flush(folder: &Path, written: &[&Path]) -> Result<(), Failure> {
    let all = written.iter().flat_map(|path| [path.to_path_buf(), signature_path(path)]);
    flush_files(folder, &all.collect::<Vec<_>>())
}

pub fn flush_files(folder: &Path, written: &[PathBuf]) -> Result<(), Failure> {
    // Flushing the whole disk is one wait, but it waits for other programs' files too.
    const MOST_ONE_BY_ONE: usize = 64;
    let flush = || {
        if written.len() > MOST_ONE_BY_ONE && system::flush_disk_of(folder)? {
            return Ok(());
        }
        written.iter().try_for_each(|path| system::flush_file(path))
    };
    flush().map_err(|error| files::failed("write", folder, &error))
}
