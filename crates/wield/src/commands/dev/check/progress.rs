//! A line for each recipe as it ends, and whether any site answers at all.

use std::cell::RefCell;
use std::collections::HashSet;

use super::row::{Outcome, Row};
use crate::progress;
use crate::report::tell;

/// So many sites out of reach, and none that answers, is no chance.
const SITES_THAT_SHOW_NO_NETWORK: usize = 8;

pub struct Progress {
    total: usize,
    is_shown: bool,
    line: progress::Progress,
    state: RefCell<State>,
}

#[derive(Default)]
struct State {
    done: usize,
    has_network: bool,
    unreachable_sites: HashSet<String>,
    /// Lines wait for a first answer, so that a missing network is said only once.
    held: String,
}

impl Progress {
    pub fn new(total: usize, is_shown: bool) -> Self {
        if is_shown {
            let plural = if total == 1 { "" } else { "s" };
            tell(&format!("Checking {total} recipe{plural}."));
        }
        let line = progress::Progress::start(&format!("0 of {total} checked"));
        Self { total, is_shown, line, state: RefCell::default() }
    }

    pub fn note(&self, site: &str, row: &Row) {
        let (state, total) = (&mut *self.state.borrow_mut(), self.total);
        state.done += 1;
        state.has_network |= row.was_answered;
        if row.result == Outcome::Unreachable {
            state.unreachable_sites.insert(site.to_owned());
        }
        let (done, width) = (state.done, total.to_string().len());
        state.held +=
            &format!("[{done:width$}/{total}] {:12}  {}\n", row.result.words(), row.recipe);
        self.line.set(&format!("{done} of {total} checked"));
        if self.is_shown && state.has_network {
            tell(std::mem::take(&mut state.held).trim_end());
        }
    }

    pub fn is_offline(&self) -> bool {
        let state = self.state.borrow();
        !state.has_network && state.unreachable_sites.len() >= SITES_THAT_SHOW_NO_NETWORK
    }
}
