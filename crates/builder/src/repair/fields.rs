//! Decides for each field whether it still stands where it did, and else which column it is now.
//!
//! It settles on a column only if equal values prove it, or its name says the same, or no name
//! says anything and only one column looks like it. Whatever else fits is left to the person.

use serde_json::Value;

use super::candidates::{Candidate, Comparison};
use super::evidence::Agreement;
use super::names::{self, Likeness};
use super::profile::{ENOUGH, Kind, Profile};

const MOST_OPTIONS: usize = 4;

#[derive(Clone, Debug)]
pub(super) enum Finding {
    Kept,
    Moved(Candidate),
    Open(Vec<Candidate>),
    Gone,
    /// It has no value today, and need not have one.
    Unseen,
}

impl Comparison<'_> {
    /// One for each field.
    pub fn findings(&self) -> Vec<Finding> {
        let positions = 0..self.fields.len();
        // Once one column has moved, no other can be trusted for its position alone.
        let has_moved = |at| {
            self.old(at).is_some_and(|old| {
                old.is_positional && self.table.own[at].is_some() && !self.is_intact(at, old, false)
            })
        };
        let is_shuffled =
            self.is_list && (self.has_new_layout() || positions.clone().any(has_moved));
        let mut findings: Vec<Finding> = (positions.clone())
            .map(|at| match self.old(at) {
                Some(old) if !self.is_intact(at, old, is_shuffled) => {
                    Finding::Open(self.candidates(at, old))
                }
                _ => Finding::Kept,
            })
            .collect();
        // What one field has settled on is no longer open to the others.
        loop {
            let open = positions.clone().filter_map(|at| Some((at, self.left(at, &findings)?)));
            let sure: Vec<_> = open
                .filter_map(|(at, left)| Some((at, self.sure(at, &left, &findings)?)))
                .filter(|(_, it)| !self.is_struck_out(it))
                .collect();
            let is_disputed = |(at, one): &&(usize, Candidate)| {
                sure.iter().any(|(other, it)| {
                    it.column == one.column
                        && !self.read_the_same(*at, *other)
                        && it.rank() >= one.rank()
                })
            };
            let undisputed: Vec<_> = sure.iter().filter(|it| !is_disputed(it)).cloned().collect();
            if undisputed.is_empty() {
                break;
            }
            undisputed.into_iter().for_each(|(at, one)| findings[at] = Finding::Moved(one));
        }
        let settled = |at: usize| match (self.left(at, &findings), &findings[at]) {
            (Some(left), _) => self.unsettled(at, left),
            (_, Finding::Moved(to)) if self.is_unchanged(at, to) => Finding::Kept,
            (_, finding) => finding.clone(),
        };
        positions.map(settled).collect()
    }

    pub fn is_unchanged(&self, at: usize, to: &Candidate) -> bool {
        self.table.own[at] == Some(to.column) && to.conversion.is_none()
    }

    fn is_intact(&self, at: usize, old: &Profile, is_shuffled: bool) -> bool {
        let Some(own) = self.table.own[at] else { return false };
        let now = &self.today[own];
        let others = || (0..self.today.len()).filter(move |column| *column != own);
        let has_its_name =
            |at: usize| names::likeness(&old.names, &self.today[at].names) == Likeness::Equal;
        if now.present == 0 {
            return old.present == 0;
        } else if !self.takes(at, old, now) {
            return false;
        } else if old.present == 0 {
            return true;
        }
        let goes_by_position = old.is_positional && old.label.is_none();
        if goes_by_position && !has_its_name(own) && others().any(has_its_name) {
            return false;
        }
        match self.agreement(old, own) {
            Agreement::Proven => return true,
            Agreement::Agrees
                if self.is_list
                    && others().all(|it| self.agreement(old, it) < Agreement::Agrees) =>
            {
                return true;
            }
            Agreement::Differs | Agreement::Unknown
                if others().any(|it| self.agreement(old, it) == Agreement::Proven) =>
            {
                return false;
            }
            _ => {}
        }
        if self.is_suspect(at) {
            return false;
        } else if old.is_positional && old.label.is_some() {
            return old.label == now.label;
        } else if old.is_positional && is_shuffled {
            return false;
        }
        // Under a name, only a column that another field has left counts as a sign of a swap.
        let was_left = |column| {
            let mut readers =
                (0..self.fields.len()).filter(|it| self.table.own[*it] == Some(column));
            readers.any(|it| {
                self.old(it)
                    .is_some_and(|old| !old.resembles(&self.today[column]) && old.resembles(now))
            })
        };
        old.resembles(now)
            || old.present < ENOUGH && !old.is_positional
            || !others()
                .any(|it| old.resembles(&self.today[it]) && (old.is_positional || was_left(it)))
    }

    /// Whether other values in the same rows may be the data's doing: counts, prices and times
    /// change, unless the site has stood still.
    fn may_vary(&self, old: &Profile) -> bool {
        let is_measured =
            old.kind.is_number() || matches!(old.kind, Kind::Digits | Kind::Day | Kind::Instant);
        let is_amount = old.kind == Kind::Text && old.frames.len() == 1;
        !self.is_list || (is_measured || is_amount) && !self.shared.is_as_before(self.table.rows)
    }

    fn has_new_layout(&self) -> bool {
        let before =
            self.seen.fields.values().chain(self.seen.neighbours.iter().map(|it| &it.profile));
        let is_fixed = |it: &&Profile| it.is_cell;
        let (before, today): (Vec<_>, Vec<_>) = (before.collect(), self.today.iter().collect());
        let lacks = |all: &[&Profile], one: &Profile| all.iter().all(|it| it.place != one.place);
        before.iter().copied().filter(is_fixed).any(|it| lacks(&today, it))
            || today.iter().copied().filter(is_fixed).any(|it| lacks(&before, it))
    }

    fn read_the_same(&self, one: usize, other: usize) -> bool {
        self.fields[one].place == self.fields[other].place
    }

    /// Of a field that is still open: its candidates that no other field has.
    fn left(&self, at: usize, findings: &[Finding]) -> Option<Vec<Candidate>> {
        let Finding::Open(candidates) = &findings[at] else { return None };
        let is_taken = |column| {
            findings.iter().enumerate().any(|(other, finding)| match finding {
                _ if self.read_the_same(at, other) => false,
                Finding::Kept => self.table.own[other] == Some(column) && self.old(other).is_some(),
                Finding::Moved(to) => to.column == column,
                _ => false,
            })
        };
        Some(candidates.iter().filter(|it| !is_taken(it.column)).cloned().collect())
    }

    fn sure(&self, at: usize, left: &[Candidate], findings: &[Finding]) -> Option<Candidate> {
        let old = self.old(at)?;
        let only = |test: &dyn Fn(&Candidate) -> bool| {
            let mut passing = left.iter().filter(|it| test(it));
            passing.next().filter(|_| passing.next().is_none()).cloned()
        };
        let is_named = |it: &Candidate| it.likeness >= Likeness::Synonym;
        let is_proven = |it: &Candidate| it.agreement == Agreement::Proven;
        if left.iter().any(is_proven) {
            let has_same_attr = |it: &Candidate| it.place.attr == self.fields[at].place.attr;
            let found = only(&is_proven)
                .or_else(|| only(&|it| is_proven(it) && it.likeness == Likeness::Equal))
                .or_else(|| only(&|it| is_proven(it) && is_named(it)))
                .or_else(|| only(&|it| is_proven(it) && has_same_attr(it)))?;
            // The old values may live on as `previous_price`, or be those of a twin.
            let is_swap = old.is_positional || self.table.own.contains(&Some(found.column));
            let is_doubtful =
                left.iter().any(is_named) && !is_swap || self.has_lost_twin(at, &found, left);
            return (is_named(&found) || !is_doubtful).then_some(found);
        }
        let is_fit = |it: &Candidate| {
            it.is_admitted && !it.is_contested && !it.conversion.is_some_and(|it| it.is_a_guess())
        };
        let may_vary = |it: &Candidate| it.agreement != Agreement::Differs || self.may_vary(old);
        if let Some(equal) = only(&|it| it.likeness == Likeness::Equal) {
            // Where the name stayed and the values went elsewhere, it is for the person to say.
            return Some(equal)
                .filter(|it| is_fit(it) && (it.resembles || !self.is_unchanged(at, it)))
                .filter(|it| !self.is_unchanged(at, it) || !self.is_suspect(at));
        } else if self.seen.is_assumed || old.present == 0 {
            return None;
        } else if left.iter().any(is_named) {
            return only(&|it| is_named(it) && it.is_admitted)
                .filter(|it| is_fit(it) && may_vary(it));
        }
        let agrees = |it: &Candidate| it.agreement == Agreement::Agrees;
        if let Some(found) = only(&agrees).filter(|it| it.likeness == Likeness::Mute && is_fit(it))
        {
            return (!self.has_lost_twin(at, &found, left)).then_some(found);
        }
        let found = only(&|it| it.resembles).filter(|it| is_fit(it) && may_vary(it))?;
        let is_wanted_by = |other: usize| {
            matches!(findings[other], Finding::Open(_))
                && !self.read_the_same(at, other)
                && self
                    .old(other)
                    .is_some_and(|it| it.present > 0 && it.resembles(&self.today[found.column]))
        };
        let has_rival = (0..self.fields.len()).any(is_wanted_by)
            || self.lost_neighbours().any(|it| it.profile.resembles(&self.today[found.column]));
        // One value has no look to speak of.
        let is_sure = self.is_list && old.is_always_there() && !has_rival;
        (found.likeness == Likeness::Mute && is_sure).then_some(found)
    }

    /// A neighbour with the field's values is missing too, and no second column makes up for it.
    fn has_lost_twin(&self, at: usize, found: &Candidate, left: &[Candidate]) -> bool {
        let has_second =
            left.iter().any(|it| it.agreement == Agreement::Proven && it.column != found.column);
        !has_second && self.lost_neighbours().any(|it| it.twin_of.contains(&self.fields[at].key))
    }

    fn unsettled(&self, at: usize, mut left: Vec<Candidate>) -> Finding {
        let Some(old) = self.old(at) else { return Finding::Kept };
        let own = self.table.own[at].map(|own| &self.today[own]).filter(|now| now.present > 0);
        let is_blind = old.present == 0;
        left.retain(|it| match it.agreement {
            _ if it.likeness >= Likeness::Related => {
                !is_blind || self.seen.is_assumed || it.likeness > Likeness::Related
            }
            _ if it.conversion.is_some_and(|it| it.is_a_guess()) => {
                it.agreement >= Agreement::Agrees
            }
            Agreement::Differs => self.may_vary(old) && it.resembles,
            Agreement::Unknown if is_blind => self.asks_blindly && it.resembles,
            Agreement::Unknown => it.resembles || it.is_admitted && old.is_always_there(),
            Agreement::Agrees | Agreement::Proven => true,
        });
        if left.iter().any(|it| it.agreement >= Agreement::Agrees) {
            left.retain(|it| {
                it.agreement != Agreement::Differs || it.likeness >= Likeness::Related
            });
        }
        left.sort_by_key(|it| std::cmp::Reverse(it.rank()));
        left.truncate(MOST_OPTIONS);
        // With few values, another look of the same type is most likely just other data.
        let is_drift = own.is_some_and(|now| {
            now.kind.is_text() == old.kind.is_text() && old.present.min(now.present) < ENOUGH
        });
        match left.as_slice() {
            [only] if self.is_unchanged(at, only) && !old.is_positional && !self.is_suspect(at) => {
                Finding::Kept
            }
            [] if is_drift && !old.is_positional => Finding::Kept,
            [] if self.is_owed(at) => Finding::Gone,
            [] => Finding::Unseen,
            _ if self.seen.is_assumed && !self.asks_blindly && own.is_none() => Finding::Unseen,
            _ => Finding::Open(left),
        }
    }

    /// Whether it cannot be the data that leaves the field without a place.
    pub fn is_owed(&self, at: usize) -> bool {
        self.table.own[at].is_some_and(|own| self.today[own].present > 0)
            || self
                .old(at)
                .is_some_and(|old| self.is_list && self.shared.had(old) || old.is_always_there())
    }

    /// The first few, for a question.
    pub fn samples(&self, candidate: &Candidate) -> Vec<Value> {
        let values = self.values(candidate.column, candidate.conversion).unwrap_or_default();
        values.into_iter().filter(super::profile::is_present).take(3).collect()
    }
}
