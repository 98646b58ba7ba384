//! Recipe files as people keep them.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::WalkDir;
use wield_recipe::limits;

/// The `.json` files in a folder and the folders below it, sorted by name.
pub fn under(root: &Path, most_depth: usize) -> impl Iterator<Item = walkdir::Result<PathBuf>> {
    let walk = WalkDir::new(root).max_depth(most_depth).follow_links(true).sort_by_file_name();
    // Hidden files are editors' swap files and macOS's `._` twins.
    let visible = walk.into_iter().filter_entry(|entry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    });
    visible.filter_map(|entry| match entry {
        Ok(entry) if entry.file_type().is_file() && is_json(entry.path()) => {
            Some(Ok(entry.into_path()))
        }
        Ok(_) => None,
        Err(error) => Some(Err(error)),
    })
}

/// No more than [`Recipe::decode`](wield_recipe::Recipe::decode) needs to see.
pub fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(limits::RECIPE_FILE_BYTES as u64).read_to_end(&mut bytes)?;
    Ok(bytes)
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}
