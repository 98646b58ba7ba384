//! What the build script asks of the linker.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

pub fn configure(package: &Path) {
    if let Some(flag) = windows_stack() {
        println!("cargo::rustc-link-arg-bins={flag}");
    }
    // Ordering takes ten seconds a program, and only these two stay running.
    for flag in small_footprint(package) {
        println!("cargo::rustc-link-arg-bin=wield={flag}");
        println!("cargo::rustc-link-arg-bin=wield-mcp={flag}");
    }
}

/// The limits on nesting count on the 8 MB that Linux and macOS give a main thread. Windows gives 1.
fn windows_stack() -> Option<String> {
    const BYTES: u32 = 8 * 1024 * 1024;
    env::var_os("CARGO_CFG_WINDOWS")?;
    let is_msvc = variable("CARGO_CFG_TARGET_ENV") == "msvc";
    Some(format!("{}{BYTES}", if is_msvc { "/STACK:" } else { "-Wl,--stack," }))
}

/// Linux maps 64 KB or more around each function that runs, so resident memory is mostly code that
/// never does. `order.ld` puts the code of a run together, and packed relocations spare each start
/// from reading 2 MB.
fn small_footprint(package: &Path) -> Vec<String> {
    let order = package.join("link").join("order.ld");
    println!("cargo::rerun-if-changed={}", order.display());
    let is_native = variable("HOST") == variable("TARGET");
    if variable("CARGO_CFG_TARGET_OS") != "linux" || variable("OPT_LEVEL") == "0" || !is_native {
        return Vec::new();
    }
    let flags = [format!("-T{}", order.display()), "-Wl,-z,pack-relative-relocs".to_owned()];
    flags.into_iter().filter(|flag| works_here(flag)).collect()
}

/// Some linkers take no script, and a C library may be too old for packed relocations.
fn works_here(flag: &str) -> bool {
    let program = PathBuf::from(variable("OUT_DIR")).join("probe");
    let source = program.with_extension("rs");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={flag}")).arg(&source).arg("-o").arg(&program);
    let succeeds = |command: &mut Command| command.output().is_ok_and(|it| it.status.success());
    std::fs::write(&source, "fn main() {}").is_ok()
        && succeeds(&mut rustc)
        && succeeds(&mut Command::new(&program))
}

fn variable(name: &str) -> String {
    env::var(name).unwrap_or_default()
}
