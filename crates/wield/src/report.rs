//! What a command has to say, for programs and for people.

use std::io::Write;
use std::process::ExitCode;

use serde_json::{Value, json};
use wield_recipe::{ErrorCode, Failure};

use crate::progress;
use crate::render::terminal;

/// Data goes to standard output, and everything about it to standard error.
#[derive(Debug, Default)]
pub struct Report {
    json: Value,
    text: String,
    preamble: String,
    remarks: Vec<String>,
    exit: u8,
}

impl Report {
    /// `text` is printed as it is, so whatever it quotes must have been made safe.
    pub fn new(json: Value, text: String) -> Self {
        let exit = u8::from(json["ok"] == false);
        Self { json, text, exit, ..Self::default() }
    }

    /// For a command that has said everything as it went.
    pub fn silent() -> Self {
        Self::default()
    }

    pub fn with_warnings(mut self, warnings: impl IntoIterator<Item = String>) -> Self {
        self.remarks.extend(warnings.into_iter().map(|warning| format!("warning: {warning}")));
        self
    }

    /// One more member of the JSON.
    pub fn with_member(mut self, name: &str, value: Value) -> Self {
        self.json[name] = value;
        self
    }

    /// For a failure that has something to show. `text` is as in [`Report::new`].
    pub fn with_text(self, text: String) -> Self {
        Self { text, ..self }
    }

    /// `text` goes to standard error as it is, and counts only without `--json`.
    pub fn with_preamble(self, text: String) -> Self {
        Self { preamble: text, ..self }
    }

    pub fn finish(self, as_json: bool) -> ExitCode {
        if !as_json {
            write!(std::io::stderr(), "{}", self.preamble).ok();
        }
        let written = match &self.json {
            Value::Null => Ok(()),
            json if as_json => writeln!(std::io::stdout(), "{}", terminal::json(json)),
            _ => write!(std::io::stdout(), "{}", self.text),
        };
        let mut remarks = if as_json { Vec::new() } else { self.remarks };
        // A reader such as `head` that has seen enough is no failure. A full disk is.
        let lost = written.err().filter(|error| error.kind() != std::io::ErrorKind::BrokenPipe);
        remarks.extend(lost.iter().map(|error| format!("error: cannot write the output: {error}")));
        for remark in remarks {
            writeln!(std::io::stderr(), "{}", terminal::line(&remark)).ok();
        }
        ExitCode::from(self.exit.max(lost.is_some().into()))
    }
}

impl From<Failure> for Report {
    fn from(failure: Failure) -> Self {
        Self {
            json: failure_json(&failure),
            remarks: vec![format!("error[{}]: {}", failure.code, failure.message)],
            exit: if failure.code == ErrorCode::InvalidUsage { 2 } else { 1 },
            ..Self::default()
        }
    }
}

pub fn failure_json(failure: &Failure) -> Value {
    json!({"ok": false, "error": failure})
}

/// For a command that reports as it goes.
pub fn say(text: &str) {
    progress::aside(|| writeln!(std::io::stdout(), "{text}").ok());
}

/// As [`say`], on standard error.
pub fn tell(text: &str) {
    progress::aside(|| writeln!(std::io::stderr(), "{text}").ok());
}
