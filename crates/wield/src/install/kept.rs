//! The home's own copy of the program, which outlives npx's cache and a bundle's folder. It has two
//! names in `bin`: one for AI apps, and the native host's.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use wield_home::{Home, files};
use wield_recipe::Failure;

use super::place;

/// The extension of a file in `bin` that is on its way in or out.
const PASSING: &str = "passing";

pub fn is_whole(home: &Home, bytes: u64) -> bool {
    [home.program(), home.bridge_launcher()].iter().all(|path| {
        fs::symlink_metadata(path).is_ok_and(|file| file.len() == bytes && may_run(&file))
    })
}

/// Puts this program there, and gives its size.
pub fn put(home: &Home) -> Result<u64, Failure> {
    let (program, source) = (home.program(), place::own_file()?);
    let folder = program.parent().unwrap_or(home.root());
    files::create_dir(folder)?;
    let put_both = || {
        replace(&program, &source, is_safe_to_link(&source.metadata()?, &folder.metadata()?))?;
        replace(&home.bridge_launcher(), &program, true)?;
        program.metadata()
    };
    let kept = put_both();
    sweep(folder);
    kept.map(|file| file.len()).map_err(|error| files::failed("write", &program, &error))
}

fn replace(path: &Path, source: &Path, links: bool) -> io::Result<()> {
    let new = passing_name(path, "new");
    if !links || fs::hard_link(source, &new).is_err() {
        copy(source, &new)?;
    }
    fs::rename(&new, path).or_else(|_| {
        // Windows lets a running program be renamed, but not replaced.
        fs::rename(path, passing_name(path, "old"))?;
        fs::rename(&new, path)
    })
}

fn passing_name(path: &Path, role: &str) -> PathBuf {
    let now = jiff::Timestamp::now().as_millisecond();
    path.with_extension(format!("{role}-{now:x}.{PASSING}"))
}

/// What still runs on Windows stays until the next time.
fn sweep(folder: &Path) {
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        if path.extension().is_some_and(|extension| extension == PASSING) {
            files::remove(&path).ok();
        }
    }
}

fn copy(source: &Path, path: &Path) -> io::Result<()> {
    let (mut source, mut options) = (File::open(source)?, File::options());
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o700);
    let mut copy = options.write(true).create_new(true).open(path)?;
    io::copy(&mut source, &mut copy)?;
    copy.sync_data()
}

/// Whoever writes into a file changes it under every name, and `cp` does that. One that has several
/// names already, as in Cargo's target folder or pnpm's store, is replaced and never written into.
#[cfg(unix)]
fn is_safe_to_link(file: &Metadata, own_folder: &Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    file.nlink() > 1 && file.uid() == own_folder.uid() && file.mode() & 0o122 == 0o100
}

/// A running program's other names could not be deleted.
#[cfg(not(unix))]
fn is_safe_to_link(_: &Metadata, _: &Metadata) -> bool {
    false
}

#[cfg(unix)]
fn may_run(file: &Metadata) -> bool {
    file.is_file() && std::os::unix::fs::MetadataExt::mode(file) & 0o100 != 0
}

#[cfg(not(unix))]
fn may_run(file: &Metadata) -> bool {
    file.is_file()
}
