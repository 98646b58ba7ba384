//! Processes on Unix.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::process::{Pid, Signal};

/// Out of reach of the terminal's Ctrl-C, and away from the pipes of a protocol.
pub fn spawn_detached(command: &mut Command) -> io::Result<()> {
    command.process_group(0).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn()?;
    // Or it would stay in the table of processes for as long as this one lives.
    std::thread::Builder::new().spawn(move || child.wait()).map(drop)
}

/// As a person would. Only for a child that has not been waited for, whose id is still its own.
pub fn ask_to_quit(child: u32) -> io::Result<()> {
    let child = child.try_into().ok().and_then(Pid::from_raw).ok_or(io::ErrorKind::NotFound)?;
    // Chromium takes SIGTERM for the end of the session, and skips most of its saving.
    Ok(rustix::process::kill_process(child, Signal::INT)?)
}

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}
