//! What speaks against a place that would otherwise pass, and so leads to a question.

use super::candidates::{Candidate, Comparison};
use super::profile::{ENOUGH, Kind, Profile};

/// Shorter values are often met twice by chance.
const RARE_LENGTH: f32 = 5.0;

impl Comparison<'_> {
    /// The field's place is still there, but may hold something else.
    pub fn is_suspect(&self, at: usize) -> bool {
        let Some((old, now)) = self.both_days(at) else { return false };
        let digits = if old.present.min(now.present) < ENOUGH { 3.0 } else { 2.0 };
        let has_other_unit = (old.kind, now.kind) == (Kind::Number, Kind::Number)
            && (old.length - now.length).abs() >= digits;
        let is_new_value = old.present > 0 && old.kind != Kind::Boolean && old.tags != now.tags;
        has_other_unit || !self.is_list && is_new_value && self.has_gone_elsewhere(at, old, now)
    }

    /// A single value has traded places with another field's, or stands in a new place.
    fn has_gone_elsewhere(&self, at: usize, old: &Profile, now: &Profile) -> bool {
        let mut fields = (0..self.fields.len()).filter_map(|other| self.both_days(other));
        let holds_it = |it: &Candidate| {
            self.today[it.column].tags == old.tags && !self.table.own.contains(&Some(it.column))
        };
        fields.any(|(its_old, its_now)| old.tags == its_now.tags && now.tags == its_old.tags)
            || old.length >= RARE_LENGTH && self.candidates(at, old).iter().any(holds_it)
    }

    fn both_days(&self, at: usize) -> Option<(&Profile, &Profile)> {
        Some((self.old(at)?, &self.today[self.table.own[at]?]))
    }

    /// What a page strikes out keeps its name and value, and no longer holds.
    pub fn is_struck_out(&self, candidate: &Candidate) -> bool {
        let mut tags = candidate.place.path.split(' ').filter_map(|it| it.split(['.', ':']).next());
        self.source.is_markup() && tags.any(|tag| ["del", "s", "strike"].contains(&tag))
    }
}
