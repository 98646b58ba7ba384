//! `FILE.wield-backup`, then `FILE.wield-backup-2` and so on. None is ever overwritten.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use tempfile::NamedTempFile;

use super::file::Saved;

const ENDING: &str = "wield-backup";

/// The newest last. One that `file` has been made a link to is no backup any more.
pub fn of(file: &Path) -> Vec<PathBuf> {
    let real_file = file.canonicalize().ok();
    let is_backup = |path: &PathBuf| {
        let ending = path.extension().and_then(|it| it.to_str()?.strip_prefix(ENDING));
        let is_number = |it: &str| it.strip_prefix('-').is_some_and(|it| it.parse::<u32>().is_ok());
        path.with_extension("") == file
            && ending.is_some_and(|it| it.is_empty() || is_number(it))
            && path.is_file()
            && path.canonicalize().ok() != real_file
    };
    let beside = file.parent().and_then(|folder| fs::read_dir(folder).ok()).into_iter().flatten();
    let mut backups: Vec<PathBuf> =
        beside.flatten().map(|it| it.path()).filter(is_backup).collect();
    // A number that has become free is used again, so the names do not tell.
    backups.sort_by_cached_key(|it| (it.metadata().and_then(|it| it.modified()).ok(), it.clone()));
    backups
}

/// It is the owner's alone, since such settings hold tokens.
pub fn make(file: &Path, saved: &Saved) -> Result<PathBuf, String> {
    let bytes = saved.bytes();
    if let Some(same) = of(file).into_iter().find(|it| fs::read(it).is_ok_and(|it| it == bytes)) {
        let opened = fs::File::options().write(true).open(&same);
        opened.and_then(|it| it.set_modified(SystemTime::now())).ok();
        return Ok(same);
    }
    let write = || -> io::Result<PathBuf> {
        let mut new = NamedTempFile::new_in(file.parent().unwrap_or(file))?;
        new.write_all(&bytes)?;
        new.as_file().sync_data()?;
        let endings =
            [ENDING.to_owned()].into_iter().chain((2..u32::MAX).map(|n| format!("{ENDING}-{n}")));
        let mut paths = endings.map(|ending| file.with_added_extension(ending));
        let path = paths.find(|it| it.symlink_metadata().is_err()).unwrap_or_default();
        new.persist_noclobber(&path)?;
        Ok(path)
    };
    write().map_err(|error| format!("it cannot be backed up ({error})"))
}
