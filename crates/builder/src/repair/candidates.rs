//! Holds today's table against what was seen, and weighs each column as a field's new place.

use serde_json::Value;

use super::conversions::Conversion;
use super::evidence::{Agreement, SharedRows};
use super::names::{self, Likeness, Name};
use super::profile::{Kind, Lens, Profile};
use super::readers::{Field, Group, Place, Source};
use super::shape::{Neighbour, Seen};
use super::table::{Column, Table};

/// What all comparisons of one run have in common.
pub(super) struct Setting<'a> {
    pub lens: Lens<'a>,
    /// The recipe's `output.value`.
    pub output: &'a str,
    /// The recipe does not pass as it is.
    pub is_broken: bool,
}

pub(super) struct Comparison<'a> {
    setting: &'a Setting<'a>,
    pub seen: &'a Seen,
    pub fields: &'a [Field],
    subjects: &'a [String],
    pub source: Source,
    pub is_list: bool,
    pub table: Table,
    /// One for each column.
    pub today: Vec<Profile>,
    pub shared: SharedRows,
    /// With no shape and a broken recipe, any field that finds nothing is worth a question.
    pub asks_blindly: bool,
    /// For each column, the neighbour that it is.
    holders: Vec<Option<usize>>,
}

#[derive(Clone, Debug)]
pub(super) struct Candidate {
    pub column: usize,
    pub place: Place,
    pub conversion: Option<Conversion>,
    pub agreement: Agreement,
    pub likeness: Likeness,
    pub is_admitted: bool,
    pub resembles: bool,
    /// A neighbour that is missing has as good a claim to the name.
    pub is_contested: bool,
}

impl Candidate {
    pub fn rank(&self) -> impl Ord + use<> {
        (self.agreement == Agreement::Proven, self.likeness, self.resembles, self.agreement)
    }

    /// As a reader spells it.
    pub fn converted(&self) -> Place {
        let path = self.conversion.map(|conversion| conversion.around(&self.place.path));
        path.map_or_else(|| self.place.clone(), Place::at)
    }
}

impl<'a> Comparison<'a> {
    pub fn new(
        setting: &'a Setting,
        seen: &'a Seen,
        group: &'a Group,
        source: Source,
        table: Table,
    ) -> Self {
        let (fields, subjects, is_list) = (&group.fields, &group.subjects, group.list.is_some());
        let today: Vec<Profile> = table.columns.iter().map(|it| setting.lens.profile(it)).collect();
        let shared = SharedRows::of(seen, &today);
        let holders = today.iter().map(|column| holder(seen, column, &today)).collect();
        let asks_blindly = seen.is_assumed && setting.is_broken;
        Self {
            setting,
            seen,
            fields,
            subjects,
            source,
            is_list,
            table,
            today,
            shared,
            asks_blindly,
            holders,
        }
    }

    pub fn old(&self, at: usize) -> Option<&'a Profile> {
        self.seen.fields.get(&self.fields[at].key)
    }

    pub fn agreement(&self, old: &Profile, column: usize) -> Agreement {
        self.shared.compare(old, &self.today[column])
    }

    /// Those that were there, and that no column of today's is known to be.
    pub fn lost_neighbours(&self) -> impl Iterator<Item = &Neighbour> {
        let all = self.seen.neighbours.iter().enumerate();
        all.filter(|(at, _)| !self.holders.contains(&Some(*at))).map(|(_, neighbour)| neighbour)
    }

    pub fn takes(&self, at: usize, old: &Profile, new: &Profile) -> bool {
        let is_link = |it: &Profile| matches!(it.kind, Kind::Url | Kind::Path);
        let resolved = format!("absolute_url({},", self.fields[at].name());
        old.takes(new) || is_link(old) && is_link(new) && self.setting.output.contains(&resolved)
    }

    pub fn values(&self, column: usize, conversion: Option<Conversion>) -> Option<Vec<Value>> {
        let values = &self.table.columns[column].values;
        conversion.map_or_else(|| Some(values.clone()), |conversion| conversion.apply(values))
    }

    pub fn candidates(&self, at: usize, old: &Profile) -> Vec<Candidate> {
        (0..self.today.len()).filter_map(|column| self.candidate(at, old, column)).collect()
    }

    fn candidate(&self, at: usize, old: &Profile, column: usize) -> Option<Candidate> {
        let (field, found, mut new) =
            (&self.fields[at], &self.table.columns[column], &self.today[column]);
        let likeness = self.likeness(at, old, column);
        let is_nested = matches!(new.kind, Kind::Object | Kind::ListOfObjects);
        if self.source.is_markup() && found.place.all != (field.place.all || old.kind == Kind::List)
            || (new.present == 0 || is_nested && old.kind == Kind::Unknown)
                && likeness < Likeness::Synonym
            || new.present == 0 && self.table.own[at] == Some(column)
        {
            return None;
        }
        let (mut conversion, mut agreement, converted) =
            (None, self.agreement(old, column), &mut None);
        if new.present > 0 && !self.takes(at, old, new) {
            conversion =
                Some(Conversion::between(old, new).filter(|_| self.source.has_expressions())?);
            let values = self.values(column, conversion)?;
            let column = Column::with_values(found, values);
            new = converted.insert(self.setting.lens.profile(&column));
            agreement = self.shared.compare(old, new);
        }
        if let Some(neighbour) = self.holders[column].map(|at| &self.seen.neighbours[at])
            && (agreement != Agreement::Proven || neighbour.twin_of.contains(&field.key))
        {
            return None;
        }
        let rival = self.lost_neighbours().filter(|it| it.profile.takes(&self.today[column]));
        let rival = rival.map(|it| names::likeness(&it.profile.names, &new.names)).max();
        let rival = rival.filter(|rival| *rival >= Likeness::Synonym);
        if rival > Some(likeness) && agreement != Agreement::Proven {
            return None;
        }
        let is_blind = old.present == 0;
        Some(Candidate {
            column,
            place: found.place.clone(),
            conversion,
            agreement,
            likeness,
            is_admitted: is_blind || old.admits(new) || new.present == 0 && !old.is_always_there(),
            resembles: is_blind || old.resembles(new),
            is_contested: rival >= Some(likeness),
        })
    }

    fn likeness(&self, at: usize, old: &Profile, column: usize) -> Likeness {
        let new = &self.today[column];
        if old.label.is_some() && old.label == new.label || self.moved_with_siblings(at, column) {
            return Likeness::Equal;
        }
        // The recipe's own name for it is a hint too, but a looser one.
        let (name, key) = (self.fields[at].name(), self.setting.lens.key);
        let own_name = Name::of(name, key);
        let prefixed: Vec<String> = self.subjects.iter().map(|it| format!("{it} {name}")).collect();
        let is_prefixed =
            names::likeness(&Name::all(&prefixed, key), &new.names) == Likeness::Equal;
        let by_own_name = match names::likeness(own_name.as_slice(), &new.names) {
            Likeness::Equal => Likeness::Synonym,
            _ if is_prefixed && own_name.is_some() => Likeness::Synonym,
            Likeness::Synonym if !self.source.is_markup() && !old.names.is_empty() => {
                Likeness::Related
            }
            other => other,
        };
        let is_own = self.table.own[at] == Some(column) && !old.is_positional;
        if is_own {
            Likeness::Equal
        } else {
            names::likeness(&old.names, &new.names).max(by_own_name)
        }
    }

    /// Whether all that was read of the field's object is in this column's, under the same names.
    fn moved_with_siblings(&self, at: usize, column: usize) -> bool {
        fn parts(place: &Place) -> (&str, &str) {
            place.path.rsplit_once('.').unwrap_or(("", &place.path))
        }
        let (from, name) = parts(&self.fields[at].place);
        let (to, new_name) = parts(&self.table.columns[column].place);
        if !self.source.has_expressions() || name != new_name || from == to {
            return false;
        }
        let siblings = (0..self.fields.len()).filter(|it| parts(&self.fields[*it].place).0 == from);
        let siblings: Vec<usize> = siblings.collect();
        let has_moved = |sibling: &usize| {
            let wanted = (to, parts(&self.fields[*sibling].place).1);
            self.table.own[*sibling].is_none()
                && self.table.columns.iter().any(|it| parts(&it.place) == wanted)
        };
        siblings.len() > 2 && siblings.iter().all(has_moved)
    }
}

/// The neighbour that this column plainly is: by its heading, its place, or else its name.
fn holder(seen: &Seen, column: &Profile, today: &[Profile]) -> Option<usize> {
    let is_at = |old: &Profile, new: &Profile| match old.is_positional || new.is_positional {
        true if old.label.is_some() => old.label == new.label && old.kind == new.kind,
        true => old.place == new.place && old.resembles(new) && !looks_like_a_field(seen, new),
        false => old.place == new.place,
    };
    let has_its_name =
        |old: &Profile| names::likeness(&old.names, &column.names) == Likeness::Equal;
    let neighbours = || seen.neighbours.iter().map(|neighbour| &neighbour.profile);
    let shares_label = column.label.is_some() && seen.fields.values().any(|it| is_at(it, column));
    neighbours()
        .position(|old| is_at(old, column) && !(shares_label && column.is_positional))
        .or_else(|| {
            let has_moved_here =
                |old| has_its_name(old) && today.iter().all(|new| !is_at(old, new));
            neighbours()
                .position(has_moved_here)
                .filter(|_| !seen.fields.values().any(has_its_name))
        })
}

fn looks_like_a_field(seen: &Seen, column: &Profile) -> bool {
    seen.fields.values().any(|field| field.is_positional && field.resembles(column))
}
