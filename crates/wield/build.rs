//! Tells `embedded.rs` where the folders are that the program carries inside it. It also gives the
//! build an id, so that no start has to hash them, and a time.

mod link;

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{env, fs};

fn main() {
    let package = env::var("CARGO_MANIFEST_DIR").expect("Cargo names the package's folder");
    link::configure(Path::new(&package));
    let mut inputs = sources(Path::new(&package));
    for name in ["extension", "recipes", "skills"] {
        // The repository has a symlink here, which `cargo package` replaces with a copy. A checkout
        // without symlinks, as is usual on Windows, has a text file in its place.
        let mut folder = Path::new(&package).join(name);
        if !folder.is_dir() {
            folder = Path::new(&package).join("..").join("..").join(name);
        }
        println!("cargo::rustc-env=WIELD_{}_DIR={}", name.to_uppercase(), folder.display());
        inputs.push(folder);
    }
    let mut hasher = DefaultHasher::new();
    for input in &inputs {
        // Besides, `include_dir!` does not tell Cargo about files that are added or removed.
        println!("cargo::rerun-if-changed={}", input.display());
        hash(input, &mut hasher);
    }
    println!("cargo::rustc-env=WIELD_BUILD={:012x}", hasher.finish() >> 16);
    println!("cargo::rustc-env=WIELD_BUILT={:010}", seconds_since_1970());
}

fn seconds_since_1970() -> u64 {
    let reproducible = env::var("SOURCE_DATE_EPOCH").ok().and_then(|seconds| seconds.parse().ok());
    reproducible.unwrap_or_else(|| UNIX_EPOCH.elapsed().unwrap_or_default().as_secs())
}

/// In a checkout, those of every crate, since they change while the version number stays.
fn sources(package: &Path) -> Vec<PathBuf> {
    let Some(crates) = package.parent().filter(|folder| folder.ends_with("crates")) else {
        return vec![package.join("src")];
    };
    let folders = entries(crates).into_iter().map(|one| one.join("src"));
    folders.chain([crates.with_file_name("Cargo.lock")]).filter(|path| path.exists()).collect()
}

fn hash(path: &Path, hasher: &mut DefaultHasher) {
    path.file_name().hash(hasher);
    match fs::read(path) {
        Ok(bytes) => bytes.hash(hasher),
        Err(_) => entries(path).iter().for_each(|inside| hash(inside, hasher)),
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let found = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = found.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}
