//! Starting a browser on Linux and macOS.

use std::io::{self, PipeReader, PipeWriter};
use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use command_fds::{CommandFdExt, FdMapping};
use tokio::process::Command;
use tokio::time::timeout;
use wield_home::env;

/// Whether a browser with no window can be asked to quit.
pub const HAS_SIGNALS: bool = true;

/// `command` holds the browser's ends of the pipes.
pub struct TheirEnds;

/// For the commands to the browser, and for its answers.
pub fn debugging_pipes(command: &mut Command) -> io::Result<(PipeWriter, PipeReader, TheirEnds)> {
    let ((their_input, commands), (answers, their_output)) = (io::pipe()?, io::pipe()?);
    let mappings = vec![
        FdMapping { parent_fd: their_input.into(), child_fd: 3 },
        FdMapping { parent_fd: their_output.into(), child_fd: 4 },
    ];
    command.fd_mappings(mappings).map_err(io::Error::other)?;
    Ok((commands, answers, TheirEnds))
}

pub async fn is_google_chrome(program: &Path) -> bool {
    let version =
        Command::new(program).arg("--version").stdin(Stdio::null()).kill_on_drop(true).output();
    let version = timeout(Duration::from_secs(5), version).await.ok().and_then(Result::ok);
    let version =
        String::from_utf8_lossy(&version.map(|v| v.stdout).unwrap_or_default()).into_owned();
    version.contains("Google Chrome") && !version.contains("for Testing")
}

/// Chromium converts paths by the locale, and under "C" it finds no host in ~/jürgen.
pub fn allow_for(home: &Path, command: &mut Command) {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().find_map(env::path);
    let is_utf8 = locale.is_some_and(|name| name.to_string_lossy().to_lowercase().contains("utf"));
    if !home.as_os_str().is_ascii() && !is_utf8 && !cfg!(target_os = "macos") {
        command.env_remove("LC_ALL").env("LC_CTYPE", "C.UTF-8");
    }
}

pub fn has_display() -> bool {
    cfg!(target_os = "macos")
        || ["DISPLAY", "WAYLAND_DISPLAY"].into_iter().any(|v| env::path(v).is_some())
}
