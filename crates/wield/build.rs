//! Tells `embedded.rs` where the folders are that the program carries inside it.

use std::env;
use std::path::Path;

fn main() {
    let package = env::var("CARGO_MANIFEST_DIR").expect("Cargo names the package's folder");
    for (variable, name) in [("WIELD_EXTENSION", "extension"), ("WIELD_RECIPES", "recipes")] {
        // The repository has a symlink here, which `cargo package` replaces with a copy. A checkout
        // without symlinks, as is usual on Windows, has a text file in its place.
        let mut folder = Path::new(&package).join(name);
        if !folder.is_dir() {
            folder = Path::new(&package).join("..").join("..").join(name);
        }
        println!("cargo::rustc-env={variable}_DIR={}", folder.display());
        // `include_dir!` does not tell Cargo about files that are added or removed.
        println!("cargo::rerun-if-changed={}", folder.display());
    }
}
