//! The unpacked extension's folder.

use std::fs;
use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};
use wield_home::{Home, bulk, files};
use wield_recipe::Failure;

use crate::embedded;

const LIST_FORMAT: u32 = 1;

/// `files.json`: what Wield has written there. `WIELD_HOME` may name a folder that holds other things.
#[derive(Serialize, Deserialize)]
struct List {
    format: u32,
    files: Vec<PathBuf>,
}

/// Whether the folder was written with this build. A file that was changed since does not count.
pub fn has_build(home: &Home, build: &str) -> bool {
    holds(&build_path(home), build_module(build).as_bytes())
}

/// Makes the folder this program's extension, and gives its build.
pub fn write(home: &Home) -> Result<String, Failure> {
    let folder = home.extension_dir();
    let shipped = embedded::extension_files().map(|(name, bytes)| (folder.join(name), bytes));
    list_anew(home)?;
    let mut written = Vec::new();
    for (path, bytes) in shipped.filter(|(path, bytes)| !holds(path, bytes)) {
        files::create_dir(path.parent().unwrap_or(&folder))?;
        bulk::write(&path, bytes)?;
        written.push(path);
    }
    bulk::flush_files(&folder, &written)?;
    // Last, since it marks the folder as complete.
    let build = embedded::extension_build();
    files::write(&build_path(home), build_module(&build).as_bytes())?;
    Ok(build)
}

/// Removes the files that the release before had, and this one has not.
fn list_anew(home: &Home) -> Result<(), Failure> {
    let files: Vec<PathBuf> = embedded::extension_files().map(|(name, _)| name.into()).collect();
    for name in listed(home).iter().filter(|name| !files.contains(name)) {
        bulk::remove_with_empty_folders(&home.extension_dir(), name)?;
    }
    files::write_json(&list_path(home), &List { format: LIST_FORMAT, files })
}

fn listed(home: &Home) -> Vec<PathBuf> {
    let list = files::read_json::<List>(&list_path(home), LIST_FORMAT, "").ok().flatten();
    let is_inside = |name: &PathBuf| name.components().all(|it| matches!(it, Component::Normal(_)));
    list.into_iter().flat_map(|list| list.files).filter(is_inside).collect()
}

/// All that any release has written there, but for `trust.json`. Some may be missing.
pub fn paths(home: &Home) -> Vec<PathBuf> {
    let own = embedded::extension_files().map(|(name, _)| name.to_owned());
    let files = own.chain(listed(home)).map(|name| home.extension_dir().join(name));
    files.chain([build_path(home), list_path(home)]).collect()
}

/// The files that are not as this program would write them.
pub fn changed_files(home: &Home) -> Vec<&'static Path> {
    let (folder, shipped) = (home.extension_dir(), embedded::extension_files());
    shipped.filter(|(name, bytes)| !holds(&folder.join(name), bytes)).map(|it| it.0).collect()
}

fn holds(path: &Path, bytes: &[u8]) -> bool {
    fs::read(path).is_ok_and(|found| found == bytes)
}

fn list_path(home: &Home) -> PathBuf {
    home.extension_dir().join("files.json")
}

fn build_path(home: &Home) -> PathBuf {
    home.extension_dir().join(embedded::BUILD_MODULE)
}

fn build_module(build: &str) -> String {
    format!("export const BUILD = \"{build}\";\n")
}
