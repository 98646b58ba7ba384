//! Bounds the work on a trace from outside, whose parts may be laid out so that each loop of
//! drafting multiplies the next. The few functions that those loops come down to count their steps.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

thread_local! {
    static LEFT: Cell<Option<usize>> = const { Cell::new(None) };
}

struct Spent;

/// `None` if `work` takes more steps. It is left by unwinding, so it must change nothing that lasts.
pub(crate) fn within<T>(steps: usize, work: impl FnOnce() -> T) -> Option<T> {
    LEFT.set(Some(steps));
    let outcome = catch_unwind(AssertUnwindSafe(work));
    LEFT.set(None);
    match outcome {
        Ok(done) => Some(done),
        Err(cause) if cause.is::<Spent>() => None,
        Err(panic) => resume_unwind(panic),
    }
}

/// Does nothing outside [`within`]. A step is about the comparison of two short texts.
pub(crate) fn spend(steps: usize) {
    match LEFT.get().map(|left| left.checked_sub(steps)) {
        Some(None) => resume_unwind(Box::new(Spent)),
        Some(left) => LEFT.set(left),
        None => {}
    }
}
