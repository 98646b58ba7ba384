//! Tells `embedded.rs` where the folders are that the program carries inside it, and the linker
//! how large a stack it needs.

use std::env;
use std::path::Path;

fn main() {
    enlarge_windows_stack();
    let package = env::var("CARGO_MANIFEST_DIR").expect("Cargo names the package's folder");
    for name in ["extension", "recipes", "skills"] {
        // The repository has a symlink here, which `cargo package` replaces with a copy. A checkout
        // without symlinks, as is usual on Windows, has a text file in its place.
        let mut folder = Path::new(&package).join(name);
        if !folder.is_dir() {
            folder = Path::new(&package).join("..").join("..").join(name);
        }
        println!("cargo::rustc-env=WIELD_{}_DIR={}", name.to_uppercase(), folder.display());
        // `include_dir!` does not tell Cargo about files that are added or removed.
        println!("cargo::rerun-if-changed={}", folder.display());
    }
}

/// The limits on nesting count on the 8 MB that Linux and macOS give a main thread. Windows gives 1.
fn enlarge_windows_stack() {
    const BYTES: u32 = 8 * 1024 * 1024;
    if env::var_os("CARGO_CFG_WINDOWS").is_some() {
        let is_msvc = env::var("CARGO_CFG_TARGET_ENV").is_ok_and(|name| name == "msvc");
        let flag = if is_msvc { "/STACK:" } else { "-Wl,--stack," };
        println!("cargo::rustc-link-arg-bins={flag}{BYTES}");
    }
}
