//! Processes on Windows.

use std::io;
use std::os::windows::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;

use windows_spawn::{CreationFlags, SpawnOptions, Stdio};

const CREATE_NO_WINDOW: u32 = 0x800_0000;

/// Out of reach of the terminal's Ctrl-C, and away from the pipes of a protocol. The standard
/// library would hand it a copy of this process's output, whose reader would then wait for both.
pub fn spawn_detached(command: &mut Command) -> io::Result<()> {
    let mut detached = windows_spawn::Command::new(command.get_program());
    detached.args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => detached.env(name, value),
            None => detached.env_remove(name),
        };
    }
    detached.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let flags = CreationFlags::DETACHED_PROCESS | CreationFlags::NEW_PROCESS_GROUP;
    detached.spawn_with(SpawnOptions::new().creation_flags(flags)).map(drop)
}

/// As a person would. Only for a child that has not been waited for, whose id is still its own.
pub fn ask_to_quit(child: u32) -> io::Result<()> {
    let windows = std::env::var_os("SystemRoot").map_or(r"C:\Windows".into(), PathBuf::from);
    // Without `/F`, it only closes the process's windows.
    let mut close = Command::new(windows.join(r"System32\taskkill.exe"));
    close.args(["/PID", &child.to_string()]).creation_flags(CREATE_NO_WINDOW).output().map(drop)
}

pub fn is_root() -> bool {
    false
}
