//! The lines in which two recipes differ.

use std::time::{Duration, Instant};

use similar::{Algorithm, ChangeTag, DiffOp, capture_diff_slices_deadline, group_diff_ops};
use wield_recipe::Outline;

use super::layout;

/// After this the difference is still right, but marks more than has changed.
const SEARCH_TIME: Duration = Duration::from_secs(1);
const LINES_AROUND: usize = 3;
const MOST_LINES: usize = 5000;

#[derive(Default)]
pub(super) struct Difference {
    pub passages: Vec<Vec<Line>>,
    pub added: usize,
    pub removed: usize,
    /// Lines beyond [`MOST_LINES`].
    pub left_out: usize,
}

pub(super) struct Line {
    pub tag: ChangeTag,
    /// In the new text.
    pub number: Option<usize>,
    pub text: String,
}

impl Difference {
    /// Each is valid JSON.
    pub fn between(old: Option<&str>, new: &str) -> Self {
        let lines = |json| layout::lines(json, &Outline::of(json));
        let (old, new) = (old.map(lines).unwrap_or_default(), lines(new));
        let deadline = Some(Instant::now() + SEARCH_TIME);
        let edits = capture_diff_slices_deadline(Algorithm::Patience, &old, &new, deadline);
        let (mut difference, mut room) = (Self::default(), MOST_LINES);
        for edits in group_diff_ops(edits, LINES_AROUND) {
            let mut passage = Vec::new();
            for change in edits.iter().flat_map(|edit: &DiffOp| edit.iter_changes(&old, &new)) {
                let (tag, number) = (change.tag(), change.new_index().map(|at| at + 1));
                difference.added += usize::from(tag == ChangeTag::Insert);
                difference.removed += usize::from(tag == ChangeTag::Delete);
                if room == 0 {
                    difference.left_out += 1;
                } else {
                    room -= 1;
                    passage.push(Line { tag, number, text: change.value() });
                }
            }
            difference.passages.extend(Some(passage).filter(|lines| !lines.is_empty()));
        }
        difference
    }
}
