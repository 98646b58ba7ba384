//! Commands for a starting browser that no flag can give.

use std::ffi::OsString;
use std::io::{self, PipeWriter, Write};
use std::path::Path;

use serde_json::{Value, json};
use tokio::process::Command;

use super::os;

/// The browser quits when this is dropped.
pub struct DebuggingPipe {
    commands: PipeWriter,
    sent: u32,
    pages: Vec<OsString>,
    _their_ends: os::TheirEnds,
}

impl DebuggingPipe {
    /// Takes the URLs out of `flags`, to open them later: a page that is loading while the
    /// extension arrives may stall for good.
    pub fn attach(command: &mut Command, flags: &mut Vec<OsString>) -> io::Result<Self> {
        let (commands, mut answers, _their_ends) = os::debugging_pipes(command)?;
        command.arg("--remote-debugging-pipe");
        std::thread::spawn(move || io::copy(&mut answers, &mut io::sink()));
        let pages =
            flags.extract_if(.., |flag| flag.as_encoded_bytes().starts_with(b"http")).collect();
        Ok(Self { commands, sent: 0, pages, _their_ends })
    }

    pub fn load_extension(&mut self, command: &mut Command, folder: &Path) -> io::Result<()> {
        command.arg("--enable-unsafe-extension-debugging");
        self.send("Extensions.loadUnpacked", &json!({"path": folder.to_string_lossy()}))
    }

    pub fn open_pages(&mut self) {
        for url in std::mem::take(&mut self.pages) {
            // It fails only if the browser has ended, which the caller sees anyway.
            self.send("Target.createTarget", &json!({"url": url.to_string_lossy()})).ok();
        }
    }

    pub fn close_browser(&mut self) -> io::Result<()> {
        self.send("Browser.close", &json!({}))
    }

    fn send(&mut self, method: &str, params: &Value) -> io::Result<()> {
        self.sent += 1;
        let message = json!({"id": self.sent, "method": method, "params": params});
        self.commands.write_all(format!("{message}\0").as_bytes())
    }
}
