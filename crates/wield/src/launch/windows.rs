//! Starting a browser on Windows.

use std::io::{self, PipeReader, PipeWriter};
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::path::Path;

use interprocess::os::windows::unnamed_pipe::CreationOptions;
use tokio::process::Command;
use wield_home::env;

/// Whether a browser with no window can be asked to quit.
pub const HAS_SIGNALS: bool = false;

/// The browser inherits them, so they must be open when it starts.
pub struct TheirEnds {
    _ends: [OwnedHandle; 2],
}

/// For the commands to the browser, and for its answers.
pub fn debugging_pipes(command: &mut Command) -> io::Result<(PipeWriter, PipeReader, TheirEnds)> {
    let ((their_input, commands), (answers, their_output)) = (inherited_pipe()?, inherited_pipe()?);
    let (input, output) = (their_input.as_raw_handle().addr(), their_output.as_raw_handle().addr());
    command.arg(format!("--remote-debugging-io-pipes={input},{output}"));
    // A copy is not inherited. With our end in its own hands, the browser would never see it close.
    let (commands, answers) = (commands.try_clone()?, answers.try_clone()?);
    Ok((commands.into(), answers.into(), TheirEnds { _ends: [their_input, their_output] }))
}

fn inherited_pipe() -> io::Result<(OwnedHandle, OwnedHandle)> {
    let (writer, reader) = CreationOptions::new().inheritable(true).create()?;
    Ok((reader.into(), writer.into()))
}

/// By its folder, since `--version` would open a window.
pub async fn is_google_chrome(program: &Path) -> bool {
    let program = program.to_string_lossy().to_lowercase().replace('/', "\\");
    program.contains(r"\google\chrome") && !program.contains("for testing")
}

/// The registry may name another home's host, which the browser passes this on to.
pub fn allow_for(home: &Path, command: &mut Command) {
    command.env(env::BROWSER_HOME, home);
    // From an administrator's terminal it would start itself anew, and this process would end.
    command.arg("--do-not-de-elevate");
}

pub fn has_display() -> bool {
    true
}
