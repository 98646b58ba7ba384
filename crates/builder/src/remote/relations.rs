//! What a grammar cannot say: how the parts of a trace bear on each other.

use super::shape::Fault;
use super::texts;
use crate::trace::{Part, Piece, Request, Slot, Trace};
use crate::{names, placeholder};

/// Drafting compares each value of a request with each other one.
const MOST_PIECES: usize = 2000;

pub(super) fn check(trace: &Trace) -> Result<(), Fault> {
    for (at, example) in trace.examples.iter().enumerate() {
        if trace.examples[..at].iter().any(|earlier| earlier.name == example.name) {
            let (place, cause) = (format!("trace.examples[{at}]"), "repeats a name".to_owned());
            return Err(Fault::Unfit { place, cause });
        }
    }
    for (at, request) in trace.requests.iter().enumerate() {
        let place = format!("trace.requests[{at}]");
        let pieces: usize = request.leaves().iter().map(|it| it.node.pieces().len().max(1)).sum();
        if pieces > MOST_PIECES {
            return Err(Fault::TooMany { place, most: MOST_PIECES });
        } else if let Some(cause) = fault_in(request, at, trace) {
            return Err(Fault::Unfit { place, cause: cause.to_owned() });
        }
    }
    Ok(())
}

fn fault_in(request: &Request, at: usize, trace: &Trace) -> Option<&'static str> {
    let mut rows = request.answer.sightings.iter().filter_map(|seen| seen.row.as_ref());
    if request.leads_to.is_some_and(|to| to <= at || to >= trace.requests.len()) {
        Some("leads to no later request")
    } else if rows.any(|row| row.index >= row.of) {
        Some("has a sighting in a row beyond its list")
    } else {
        let in_slot = |slot: &Slot| {
            slot.node.pieces().iter().find_map(|piece| fault_in_piece(piece, slot, trace))
        };
        request.leaves().iter().find_map(in_slot)
    }
}

fn fault_in_piece(piece: &Piece, slot: &Slot, trace: &Trace) -> Option<&'static str> {
    let atom = match piece {
        Piece::Atom(atom) => atom,
        Piece::Example(used) => {
            return trace.example(&used.example).is_none().then_some("uses an unknown example");
        }
    };
    let word = atom.word.as_deref()?;
    let may_page = || names::is_paging(slot.name) || placeholder::is_in(slot.name);
    if atom.look.is_withheld() {
        Some("spells out a secret")
    } else if texts::is_page_figure(word) && (slot.part == Part::Path || !may_page()) {
        Some("spells out a number that is no page's")
    } else {
        None
    }
}
