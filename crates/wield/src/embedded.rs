//! What the program carries inside it.

use std::path::Path;

use include_dir::{Dir, include_dir};

static EXTENSION: Dir = include_dir!("$WIELD_EXTENSION_DIR");
static RECIPES: Dir = include_dir!("$WIELD_RECIPES_DIR");

/// The module through which the running extension knows which build it is.
pub const BUILD_MODULE: &str = "build.js";

pub fn recipes() -> Vec<&'static str> {
    let files = RECIPES.dirs().flat_map(Dir::files);
    let recipes = files.filter(|file| file.path().extension().is_some_and(|end| end == "json"));
    recipes.filter_map(|file| file.contents_utf8()).collect()
}

/// The extension's files, but for [`BUILD_MODULE`].
pub fn extension_files() -> impl Iterator<Item = (&'static Path, &'static [u8])> {
    let is_shipped = |path: &Path| {
        path != Path::new(BUILD_MODULE) && path.extension().is_some_and(|end| end != "ts")
    };
    let files = EXTENSION.files().chain(EXTENSION.dirs().flat_map(Dir::files));
    files.map(|file| (file.path(), file.contents())).filter(move |file| is_shipped(file.0))
}

/// Changes with any of the extension's files.
pub fn extension_build() -> String {
    let hashes: String = extension_files().map(|(_, bytes)| wield_trust::sha256(bytes)).collect();
    wield_trust::sha256(hashes)[..12].to_owned()
}
