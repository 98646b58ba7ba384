//! Follows a secret back to the cookie, storage key or answer that had it.

use super::Flow;
use crate::draft::effect::Effect;
use crate::trace::{Atom, Place, Sighting, Stored};

pub(in crate::draft) enum Token<'a> {
    Page(&'a Stored),
    Answer(usize, &'a Sighting),
}

impl<'a> Flow<'a> {
    /// The page's storage costs no request, so it comes first where it is sure to be readable.
    pub fn token(&self, at: usize, name: &str, atom: &Atom) -> Option<Token<'a>> {
        let request = &self.trace.requests[at];
        let stored = |is_certain: bool| {
            let mut all = self.trace.stored.iter().filter(|it| it.origin == request.page.as_str());
            all.find(|it| it.tag == atom.tag && it.is_certain == is_certain).map(Token::Page)
        };
        let in_answer = || {
            let seen = self
                .seen_before(at, &atom.tag)
                .filter(|(_, it)| it.row.is_none() && it.in_link.is_none());
            let usable = seen.map(|(answer, it)| (self.starts[answer], it));
            // A write that is no part of the task may have been a login.
            let usable = usable.filter(|(start, _)| {
                let is_harmless = self.effects[*start] == Effect::Read
                    || self.trace.requests[*start].body.is_none()
                    || !self.examples[*start].is_empty();
                is_harmless && !self.trace.requests[*start].carries(&atom.tag)
            });
            let rank = |(start, seen): &(usize, &Sighting)| {
                let is_needed = self.sources[at].iter().any(|source| source.request == *start);
                let needs_more =
                    !self.examples[*start].iter().all(|it| self.examples[at].contains(it));
                (
                    self.effects[*start] == Effect::Read,
                    is_needed,
                    !needs_more,
                    *start,
                    seen.kin.get(name).copied(),
                    !matches!(seen.place, Place::Pattern(_)),
                )
            };
            let best = usable.collect::<Vec<_>>().into_iter().rev().max_by_key(rank);
            best.map(|(start, seen)| Token::Answer(start, seen))
        };
        stored(true).or_else(in_answer).or_else(|| stored(false))
    }
}
