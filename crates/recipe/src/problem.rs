//! What is wrong with a recipe file: where, why, and what to do about it.

use std::fmt;
use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use crate::text::{near, shorten};

/// More than anyone works through; a hostile file could otherwise yield megabytes of complaints.
const MOST_PROBLEMS: usize = 200;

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

/// The way from the top of the file to one value. Paths share their start, so they are cheap.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Path(Option<Arc<(Path, Segment)>>);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Segment {
    Field(String),
    Index(usize),
}

impl Path {
    /// From names with dots between them.
    pub fn of(dotted: &str) -> Self {
        Self::default().fields(dotted)
    }

    pub fn step(position: usize) -> Self {
        Self::of("steps").index(position)
    }

    pub fn fields(&self, dotted: &str) -> Self {
        dotted.split('.').fold(self.clone(), |path, name| path.field(name))
    }

    pub fn field(&self, name: &str) -> Self {
        Self(Some(Arc::new((self.clone(), Segment::Field(name.to_owned())))))
    }

    pub fn index(&self, position: usize) -> Self {
        Self(Some(Arc::new((self.clone(), Segment::Index(position)))))
    }

    pub fn segments(&self) -> Vec<&Segment> {
        let links = self.outward().filter_map(|path| path.0.as_deref());
        let mut segments: Vec<_> = links.map(|(_, segment)| segment).collect();
        segments.reverse();
        segments
    }

    pub fn starts_with(&self, start: &Self) -> bool {
        let longer_by = self.outward().count().checked_sub(start.outward().count());
        longer_by.and_then(|steps| self.outward().nth(steps)) == Some(start)
    }

    /// Itself, its parent, and so on.
    fn outward(&self) -> impl Iterator<Item = &Self> {
        std::iter::successors(Some(self), |path| Some(&path.0.as_deref()?.0))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (place, segment) in self.segments().into_iter().enumerate() {
            match segment {
                Segment::Index(position) => write!(f, "[{position}]")?,
                Segment::Field(name) if place == 0 => f.write_str(&shorten(name, 60))?,
                Segment::Field(name) => write!(f, ".{}", shorten(name, 60))?,
            }
        }
        Ok(())
    }
}

/// All that was found in one file so far.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub list: Vec<(Severity, Path, Fault)>,
    /// Values that could not be read. A stand-in took their place, of which nothing more is said.
    unread: Vec<Path>,
    /// How many have been compiled.
    pub patterns: usize,
    /// What is milder than this is not kept.
    least: Severity,
    errors: usize,
    others: usize,
}

impl Findings {
    pub fn new(least: Severity) -> Self {
        Self { least, ..Self::default() }
    }

    pub fn error(&mut self, path: &Path, fault: Fault) {
        self.add(Severity::Error, path, fault);
    }

    pub fn warn(&mut self, path: &Path, fault: Fault) {
        self.add(Severity::Warning, path, fault);
    }

    pub fn add(&mut self, severity: Severity, path: &Path, mut fault: Fault) {
        let is_moot = || self.unread.iter().any(|unread| path.starts_with(unread));
        // Errors and the rest are counted apart, so that warnings never crowd out an error.
        let count = match severity {
            Severity::Error => &mut self.errors,
            _ => &mut self.others,
        };
        if severity < self.least || *count > MOST_PROBLEMS || is_moot() {
            return;
        }
        *count += 1;
        if *count > MOST_PROBLEMS {
            let cause = format!("this is problem {count} of its severity, and no more are shown");
            fault = Fault::new("too_many_problems", cause, "Mend the others, and lint again.");
        }
        self.list.push((severity, path.clone(), fault));
    }

    pub fn unreadable(&mut self, path: &Path, fault: Fault) {
        self.error(path, fault);
        self.pass_over(path);
    }

    /// Says nothing more of `path` and all below it.
    pub fn pass_over(&mut self, path: &Path) {
        if !self.is_full() && self.unread.len() < 4 * MOST_PROBLEMS {
            self.unread.push(path.clone());
        }
    }

    /// Whether the value at `path` was read whole, so that other fields can be judged by it.
    pub fn is_read(&self, path: &Path) -> bool {
        !self.unread.iter().any(|unread| unread.starts_with(path) || path.starts_with(unread))
    }

    pub fn is_full(&self) -> bool {
        self.errors > MOST_PROBLEMS
    }

    pub fn wants_warnings(&self) -> bool {
        self.least <= Severity::Warning && self.others <= MOST_PROBLEMS
    }

    pub fn has_errors(&self) -> bool {
        self.errors > 0
    }
}
