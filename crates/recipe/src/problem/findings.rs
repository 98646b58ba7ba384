use super::{Fault, Path, Severity};

/// More than anyone works through; a hostile file could otherwise yield megabytes of complaints.
const MOST_PROBLEMS: usize = 200;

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
