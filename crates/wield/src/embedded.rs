//! What the program carries inside it.

use std::path::Path;
use std::sync::LazyLock;

use include_dir::{Dir, File, include_dir};

static EXTENSION: Dir = include_dir!("$WIELD_EXTENSION_DIR");
static RECIPES: Dir = include_dir!("$WIELD_RECIPES_DIR");

/// The module through which the running extension knows which build it is.
pub const BUILD_MODULE: &str = "build.js";

const MANIFEST: &str = "manifest.json";

/// With this program's version in place of the stand-in. A browser takes only numbers there.
static VERSIONED_MANIFEST: LazyLock<String> = LazyLock::new(|| {
    let text = EXTENSION.get_file(MANIFEST).and_then(File::contents_utf8).unwrap_or_default();
    let numbers = env!("CARGO_PKG_VERSION").split(['-', '+']).next().unwrap_or_default();
    text.replacen("0.0.0.1", numbers, 1)
});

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
    files.filter(move |file| is_shipped(file.path())).map(|file| match file.path() {
        path if path == Path::new(MANIFEST) => (path, VERSIONED_MANIFEST.as_bytes()),
        path => (path, file.contents()),
    })
}

/// Changes with any of the extension's files.
pub fn extension_build() -> String {
    let hashes: String = extension_files().map(|(_, bytes)| wield_trust::sha256(bytes)).collect();
    wield_trust::sha256(hashes)[..12].to_owned()
}
