//! What is wrong with a recipe file: where, why, and what to do about it.

mod findings;
mod path;

use std::fmt;
use std::ops::Range;

use serde::Serialize;

pub(crate) use findings::Findings;
pub(crate) use path::{Path, Segment};

use crate::text::{near, shorten};

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Problem {
    pub severity: Severity,
    /// The kind of problem, such as `unknown_field`.
    pub rule: &'static str,
    /// The field, as in `steps[0].request`. Empty for the file as a whole.
    pub path: String,
    pub cause: String,
    pub fix: String,
    /// In bytes of the file's text.
    pub span: Range<usize>,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Default, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Worth a reviewer's look, and nothing to mend.
    Note,
    Warning,
    /// The recipe does not run.
    #[default]
    Error,
}

impl Problem {
    /// An error of a file that has no text to point into.
    pub fn of_file(rule: &'static str, cause: &str, fix: &str) -> Self {
        let (path, cause, fix) = (String::new(), cause.to_owned(), fix.to_owned());
        Self { severity: Severity::Error, rule, path, cause, fix, span: 0..0, line: 1, column: 1 }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, path, cause, fix, .. } = self;
        let separator = if path.is_empty() { "" } else { ", " };
        write!(f, "line {line}{separator}{path}: {cause}. {fix}")
    }
}

/// A problem that does not know its field yet.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub rule: &'static str,
    /// Starts in lower case and has no full stop.
    pub cause: String,
    /// One or more sentences.
    pub fix: String,
    /// It is about the member's name, and not its value.
    pub is_in_name: bool,
    pub focus: Focus,
}

/// The part of a value to point at.
#[derive(Clone, Debug)]
pub(crate) enum Focus {
    Whole,
    /// Where this first stands as a whole word in a string.
    Word(String),
    /// A byte of a string.
    Offset(usize),
    /// Bytes of the file.
    Span(Range<usize>),
}

impl Fault {
    pub fn new(rule: &'static str, cause: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { rule, cause: cause.into(), fix: fix.into(), is_in_name: false, focus: Focus::Whole }
    }

    /// For a name that is none of `known`. The fix offers the nearest, or else lists them.
    pub fn unknown<'a>(
        rule: &'static str,
        cause: String,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
        otherwise: &str,
    ) -> Self {
        const MOST_COMPARED: usize = 100;
        const MOST_LISTED: usize = 20;
        let known: Vec<&str> = known.into_iter().take(MOST_COMPARED).collect();
        let fix = match near(&shorten(name, 60), known.iter().copied()).first() {
            Some(nearest) => format!("Did you mean {}?", quoted(nearest)),
            None if (1..=MOST_LISTED).contains(&known.len()) => {
                let listed: Vec<String> = known.into_iter().map(quoted).collect();
                format!("{otherwise} Known here: {}.", listed.join(", "))
            }
            None => otherwise.to_owned(),
        };
        Self::new(rule, cause, fix).on_word(name)
    }

    pub fn on_word(self, word: &str) -> Self {
        self.on(Focus::Word(word.to_owned()))
    }

    pub fn on(self, focus: Focus) -> Self {
        Self { focus, ..self }
    }

    pub fn in_name(self, is_in_name: bool) -> Self {
        Self { is_in_name, ..self }
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}. {}", self.cause, self.fix.trim_end_matches('.'))
    }
}

/// A name from the file, for a message.
pub(crate) fn quoted(name: &str) -> String {
    format!("`{}`", shorten(name, 60))
}
