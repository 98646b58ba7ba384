//! Where this program lies, and whether it will stay there.

use std::env::consts::EXE_SUFFIX;
use std::path::{Path, PathBuf};

use wield_bridge::browsers::Computer;
use wield_home::Home;
use wield_recipe::{ErrorCode, Failure};

/// This program, under its main name if that lies beside it. Once its folder is gone, the home's.
pub fn program() -> Result<PathBuf, Failure> {
    let running = running()?;
    let found = [running.with_file_name(main_name()), running].into_iter().find(|it| it.is_file());
    found.map_or_else(|| Ok(Home::locate()?.program()), Ok)
}

/// Where to read this very program. Only Linux still can after it was replaced or deleted.
pub(super) fn own_file() -> Result<PathBuf, Failure> {
    let running = running()?;
    Ok(if cfg!(target_os = "linux") && !running.exists() {
        "/proc/self/exe".into()
    } else {
        running
    })
}

/// The path for an AI app's settings: one that an upgrade replaces, or else the home's own copy,
/// which [`super::ensure`] keeps. It writes nothing.
pub fn lasting_program(home: &Home) -> Result<PathBuf, Failure> {
    let program = program()?;
    let kept = || home.program();
    Ok(if is_from_cargo(&program) { program } else { on_path(&program).unwrap_or_else(kept) })
}

fn running() -> Result<PathBuf, Failure> {
    std::env::current_exe().map_err(|error| {
        Failure::new(ErrorCode::SetupFailed, format!("Wield cannot find its own program: {error}."))
    })
}

fn main_name() -> String {
    format!("wield{EXE_SUFFIX}")
}

/// `cargo install` lists what it installed beside its `bin` folder.
fn is_from_cargo(program: &Path) -> bool {
    let bin = program.parent().filter(|folder| folder.ends_with("bin"));
    bin.is_some_and(|bin| bin.with_file_name(".crates.toml").is_file())
}

/// Whether the command `wield` starts this program, directly or through npm's launcher.
pub fn is_on_path() -> bool {
    let Ok(program) = program() else { return false };
    let is_launcher = |command: PathBuf| {
        // npx puts a folder of its cache there, for one call.
        !is_npms(&command)
            && (command.with_extension("cmd").is_file()
                || command.canonicalize().is_ok_and(|it| is_npms(&it)))
    };
    on_path(&program).is_some() || is_npms(&program) && commands().any(is_launcher)
}

/// As `PATH` spells it, since a package manager's link outlives the version that it points to.
/// What npm holds goes with its cache, or with the next version of Node.js.
fn on_path(program: &Path) -> Option<PathBuf> {
    let real = program.canonicalize().ok().filter(|real| !is_npms(real))?;
    commands().find(|path| path.canonicalize().is_ok_and(|it| it == real))
}

/// Each command `wield` on the `PATH`.
fn commands() -> impl Iterator<Item = PathBuf> {
    let found = Computer::this().into_iter().flat_map(|computer| computer.commands("wield"));
    found.filter(|path| path.is_absolute())
}

fn is_npms(path: &Path) -> bool {
    path.iter().any(|part| part == "node_modules")
}
