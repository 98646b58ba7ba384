//! Makes a result small enough for an agent, by leaving out whole items from the ends of lists.

use std::collections::HashSet;
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use wield_recipe::text::shorten;

/// With less room than this for each member, an object is treated as a list of its members.
const LEAST_SHARE: usize = 1024;

/// One place where a result was cut.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Omission {
    /// Such as `output.items`.
    pub path: String,
    pub unit: Unit,
    pub kept: usize,
    pub left_out: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Unit {
    Items,
    Members,
    /// Only a text that is too large by itself is cut.
    Characters,
}

impl fmt::Display for Unit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// Cuts `output` until its JSON has about `most_bytes` at most.
pub fn to_fit(output: &mut Value, most_bytes: usize) -> Vec<Omission> {
    let mut omissions = Vec::new();
    fit(output, most_bytes, "output", &mut omissions);
    omissions
}

fn fit(value: &mut Value, room: usize, path: &str, omissions: &mut Vec<Omission>) {
    if size(value, room).is_some() {
        return;
    }
    let mut report = |unit, kept, count: usize| {
        let omission = Omission { path: shorten(path, 200), unit, kept, left_out: count - kept };
        omissions.extend((kept < count).then_some(omission));
    };
    match value {
        Value::String(text) => {
            let letters = text.chars().map(|letter| size(&letter, room).map(|quoted| quoted - 2));
            let kept = fitting(letters, room.saturating_sub(2), 0);
            report(Unit::Characters, kept, text.chars().count());
            *text = text.chars().take(kept).collect();
        }
        Value::Array(items) => {
            // If not even the first fits, part of it is more use than nothing.
            let kept =
                fitting(items.iter().map(|item| size(item, room)), room.saturating_sub(1), 1);
            report(Unit::Items, kept.max(1).min(items.len()), items.len());
            items.truncate(kept.max(1));
            if let [only] = items.as_mut_slice() {
                fit(only, room.saturating_sub(2), &format!("{path}[0]"), omissions);
            }
        }
        Value::Object(members) => {
            if frame(members) + least_room(members) > room {
                let count = members.len();
                keep_those_that_fit(members, room);
                report(Unit::Members, members.len(), count);
            }
            share(members, room.saturating_sub(frame(members)), path, omissions);
        }
        _ => {}
    }
}

/// The first members, but tiny ones such as a total before all others.
fn keep_those_that_fit(members: &mut Map<String, Value>, room: usize) {
    const TINY: usize = 64;
    let mut sizes: Vec<_> = members.iter().map(|member| size(&member, room)).enumerate().collect();
    sizes.sort_by_key(|(_, size)| size.is_none_or(|size| size > TINY));
    let count = fitting(sizes.iter().map(|(_, size)| *size), room.saturating_sub(1), 0);
    let first_is_named = members.keys().next().is_some_and(|name| size(name, room / 2).is_some());
    let count = count.max(first_is_named.into());
    let kept: HashSet<usize> = sizes[..count].iter().map(|(place, _)| *place).collect();
    let mut places = 0..;
    members.retain(|_, _| places.next().is_some_and(|place| kept.contains(&place)));
}

/// All of an object's JSON but its values.
fn frame(members: &Map<String, Value>) -> usize {
    members.keys().filter_map(|name| Some(size(name, usize::MAX)? + 2)).sum::<usize>() + 1
}

fn least_room(members: &Map<String, Value>) -> usize {
    members.values().map(|member| size(member, LEAST_SHARE).unwrap_or(LEAST_SHARE)).sum()
}

/// Small members stay whole, and the large ones get equal parts of what is left.
fn share(
    members: &mut Map<String, Value>,
    mut room: usize,
    path: &str,
    omissions: &mut Vec<Omission>,
) {
    let mut members: Vec<_> = members.iter_mut().collect();
    members.sort_by_cached_key(|(_, member)| size(member, room).unwrap_or(usize::MAX));
    let count = members.len();
    for (done, (name, member)) in members.into_iter().enumerate() {
        fit(member, room / (count - done), &format!("{path}.{name}"), omissions);
        room = room.saturating_sub(size(member, usize::MAX).unwrap_or_default());
    }
}

/// How many of the first sizes fit into `room`, with `gap` bytes after each.
fn fitting(sizes: impl Iterator<Item = Option<usize>>, room: usize, gap: usize) -> usize {
    sizes.scan(room, |room, size| room.checked_sub(size? + gap).map(|left| *room = left)).count()
}

/// The length of its JSON. `None`, and without reading on, if that is more than `most`.
fn size(value: &impl Serialize, most: usize) -> Option<usize> {
    struct Room(usize);
    impl io::Write for Room {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 = self.0.checked_sub(bytes.len()).ok_or(io::ErrorKind::StorageFull)?;
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut room = Room(most);
    serde_json::to_writer(&mut room, value).ok().map(|()| most - room.0)
}
