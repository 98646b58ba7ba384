use std::cell::Cell;
use std::time::Instant;

use serde_json::Value;
use wield_recipe::expression::{EvaluationError, weight};
use wield_recipe::limits;

use super::Unreadable;

/// Bounds what the readers of one response spend and keep.
pub(super) struct Meter {
    started: Instant,
    kept: Cell<usize>,
    steps: Cell<usize>,
}

impl Meter {
    pub fn start() -> Self {
        Self { started: Instant::now(), kept: Cell::new(0), steps: Cell::new(0) }
    }

    /// One node looked at. Once it fails, it always does.
    pub fn step(&self) -> Result<(), Unreadable> {
        const BETWEEN_LOOKS_AT_THE_CLOCK: usize = 256;
        let steps = self.steps.get() + 1;
        if steps > limits::SELECTOR_STEPS {
            return Err(Unreadable::Beyond(format!(
                "{} steps for its selectors",
                limits::SELECTOR_STEPS
            )));
        }
        if steps.is_multiple_of(BETWEEN_LOOKS_AT_THE_CLOCK) {
            self.check_time()?;
        }
        self.steps.set(steps);
        Ok(())
    }

    /// For the work that counts no steps, such as the HTML parser's.
    pub fn check_time(&self) -> Result<(), Unreadable> {
        if self.started.elapsed() > limits::READING_TIME {
            let seconds = limits::READING_TIME.as_secs();
            return Err(Unreadable::Beyond(format!("{seconds} seconds for reading one answer")));
        }
        Ok(())
    }

    pub fn keep(&self, value: &Value) -> Result<(), Unreadable> {
        match weight(value) {
            Err(EvaluationError::TooDeep) => Err(too_deep(limits::NESTING)),
            size => self.keep_bytes(size.unwrap_or(usize::MAX)),
        }
    }

    pub fn keep_bytes(&self, size: usize) -> Result<(), Unreadable> {
        self.kept.set(self.kept.get().saturating_add(size));
        if self.kept.get() > limits::EXTRACTED_BYTES { Err(too_much()) } else { Ok(()) }
    }

    pub fn kept(&self) -> usize {
        self.kept.get()
    }
}

pub(super) fn too_deep(levels: usize) -> Unreadable {
    Unreadable::Beyond(format!("{levels} levels of nesting"))
}

pub(super) fn too_much() -> Unreadable {
    Unreadable::Beyond(format!("{} MB of values in memory", limits::EXTRACTED_BYTES >> 20))
}

pub(super) fn too_many_nodes() -> Unreadable {
    Unreadable::Beyond(format!("{} elements, attributes and texts", limits::MARKUP_NODES))
}
