//! What equal values show: which of today's rows were there before, and which column has a field.

use std::collections::{HashMap, HashSet};

use super::profile::{Kind, Profile, Tag};
use super::shape::Seen;

/// The rows that both days have.
pub(super) struct SharedRows(Vec<Pair>);

struct Pair {
    old: usize,
    new: usize,
    /// The weights of the values that show it.
    support: HashMap<Tag, f32>,
}

/// The weight of a value that two rows do not share by chance.
const TELLING: f32 = 2.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Agreement {
    Differs,
    Unknown,
    /// But such values could be equal by chance.
    Agrees,
    Proven,
}

impl SharedRows {
    pub fn of(seen: &Seen, today: &[Profile]) -> Self {
        let mut holders: HashMap<Tag, HashSet<usize>> = HashMap::new();
        for (row, tag) in today.iter().flat_map(|column| column.tags.iter().enumerate()) {
            tag.iter().for_each(|tag| _ = holders.entry(*tag).or_default().insert(row));
        }
        // The values that tell an old row from the others.
        let mut marks: HashMap<usize, HashMap<Tag, f32>> = HashMap::new();
        for field in seen.fields.values().filter(|field| field.kind != Kind::Boolean) {
            let times = |tag: &Tag| field.tags.iter().flatten().filter(|it| *it == tag).count();
            let own: Vec<_> =
                field.tags.iter().map(|tag| tag.filter(|it| times(it) == 1)).collect();
            let is_telling = own.iter().flatten().count() * 2 > field.present;
            for (old, tag) in own.into_iter().enumerate().filter(|_| is_telling) {
                marks.entry(old).or_default().extend(tag.map(|tag| (tag, weight(field))));
            }
        }
        let sum = |weights: &HashMap<Tag, f32>| weights.values().sum::<f32>();
        let mut likely = Vec::new();
        for (old, marks) in marks {
            for new in 0..today.first().map_or(0, |column| column.rows) {
                let mut support = marks.clone();
                support.retain(|tag, _| holders.get(tag).is_some_and(|rows| rows.contains(&new)));
                if sum(&support) >= 1.0 && sum(&support) * 2.0 > sum(&marks) {
                    likely.push(Pair { old, new, support });
                }
            }
        }
        likely.sort_by_key(|it| (-(sum(&it.support) * 10.0).round() as i64, it.old, it.new));
        let mut pairs: Vec<Pair> = Vec::new();
        for pair in likely {
            if pairs.iter().all(|other| other.old != pair.old && other.new != pair.new) {
                pairs.push(pair);
            }
        }
        Self(pairs)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    /// Whether today's rows are all old ones, in their old order.
    pub fn is_as_before(&self, rows: usize) -> bool {
        self.0.len() == rows && self.0.iter().all(|pair| pair.old == pair.new)
    }

    /// Whether the field had a value in any of them.
    pub fn had(&self, field: &Profile) -> bool {
        self.0.iter().any(|pair| field.tags.get(pair.old).is_some_and(Option::is_some))
    }

    pub fn compare(&self, field: &Profile, column: &Profile) -> Agreement {
        let (mut compared, mut had, mut times) = (0, false, HashMap::<Tag, usize>::new());
        for Pair { old, new, support } in &self.0 {
            let (before, now) = (field.tags.get(*old).copied().flatten(), column.tags[*new]);
            // A short value cannot both pair two rows and prove a column.
            if weight(field) < TELLING && support.keys().all(|tag| Some(*tag) == before) {
                continue;
            }
            had |= before.is_some();
            compared += usize::from(before.is_some() || now.is_some());
            before
                .filter(|_| before == now)
                .iter()
                .for_each(|it| *times.entry(*it).or_default() += 1);
        }
        let equal: usize = times.values().sum();
        // A pattern of few values, such as true and false, counts once it is long enough.
        let commonest = times.values().copied().max().unwrap_or(0);
        let is_pattern = equal == compared && equal >= 8 && equal - commonest >= 3;
        let is_telling = weight(field) >= TELLING || field.rows == 1 && weight(field) >= 1.0;
        let is_enough = times.len() > 1 && times.len() as f32 * weight(field) >= 1.5;
        match () {
            () if !had => Agreement::Unknown,
            () if equal * 2 < compared => Agreement::Differs,
            () if equal * 5 < compared * 4 => Agreement::Unknown,
            () if is_telling || is_enough || is_pattern => Agreement::Proven,
            () => Agreement::Agrees,
        }
    }
}

/// How much it says that one of the field's values is met again.
fn weight(field: &Profile) -> f32 {
    match field.length {
        _ if field.kind == Kind::Boolean => 0.0,
        _ if matches!(field.kind, Kind::Instant | Kind::Seconds | Kind::Milliseconds) => TELLING,
        ..2.0 => 0.3,
        ..7.0 => 0.5,
        ..16.0 => 1.0,
        _ => TELLING,
    }
}
