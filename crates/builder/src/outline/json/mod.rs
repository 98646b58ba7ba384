//! Outlines JSON: in a body, inside a page, or the rows of a CSV.

mod path;
mod search;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::Scout;
use super::tally::Tally;
use crate::names;
use crate::trace::{Answer, Island, List, Place};
use path::Path;

const MOST_ROWS: usize = 200;
const MOST_COLUMNS: usize = 80;
const MOST_FIELDS: usize = 120;
const MOST_DEPTH: usize = 8;
const MOST_DEPTH_IN_ROW: usize = 3;
const MOST_LISTS: usize = 40;
const LABELS: [&str; 5] = ["name", "title", "label", "login", "text"];

pub(super) enum Source {
    Body,
    Csv,
    Embedded(Island),
}

pub(super) fn outline(json: &Value, source: Source, scout: &mut Scout, answer: &mut Answer) {
    let mut outliner = Outliner { source, scout, answer, size: size(json).max(1) };
    outliner.walk(json, &Path::default(), 0);
    outliner.search(json, &Path::default(), None, 0);
}

struct Outliner<'a, 'b> {
    source: Source,
    scout: &'a mut Scout<'b>,
    answer: &'a mut Answer,
    size: usize,
}

impl Outliner<'_, '_> {
    fn place(&self, path: &Path) -> Place {
        match &self.source {
            Source::Embedded(island) => {
                Place::Embedded { island: island.clone(), path: path.expression.clone() }
            }
            Source::Body | Source::Csv => Place::Path(path.expression.clone()),
        }
    }

    /// An object whose names are ids, or that names many things of one shape.
    fn is_map(&self, members: &Map<String, Value>) -> bool {
        let mut shapes =
            members.values().map(|it| it.as_object().filter(|it| it.len() > 1).map(Map::keys));
        let first: Option<Vec<&String>> = shapes.next().flatten().map(Iterator::collect);
        let Some(first) = first else { return false };
        let is_alike = shapes.all(|keys| keys.is_some_and(|keys| keys.eq(first.iter().copied())));
        is_alike && members.len() > 2
            || !members.keys().any(|name| self.scout.secrets.is_plain(name))
    }

    /// A few words or numbers, unless they are what a search found.
    fn is_one_field(&self, elements: &[Value]) -> bool {
        let is_found =
            |it: &Value| it.as_str().is_some_and(|text| self.scout.wanted.echoes_given(text));
        (1..=MOST_ROWS).contains(&elements.len())
            && elements.iter().all(|it| !it.is_object() && !it.is_array() && !is_found(it))
    }

    fn plain<'v>(&self, members: &'v Map<String, Value>) -> Vec<(&'v str, &'v Value)> {
        let members =
            members.iter().take(4 * MOST_COLUMNS).filter(|it| self.scout.secrets.is_plain(it.0));
        // Under such a name, even the names may be secrets.
        let is_vault = |(name, value): &(&String, &Value)| {
            names::ends_in(name, "tokens secrets passwords keys")
                && value.as_object().is_some_and(|it| it.values().any(Value::is_object))
        };
        members.filter(|it| !is_vault(it)).map(|(name, value)| (name.as_str(), value)).collect()
    }

    fn walk(&mut self, value: &Value, path: &Path, depth: usize) {
        match value {
            _ if depth > MOST_DEPTH => {}
            Value::Object(members) if self.is_map(members) => {
                self.list(members.values().collect(), &path.values(), depth);
            }
            Value::Object(members) => {
                for (name, member) in self.plain(members) {
                    self.walk(member, &path.member(name), depth + 1);
                }
            }
            // A batch, or a tuple: its elements are no rows.
            Value::Array(elements) if is_tuple(elements) => {
                for (index, element) in elements.iter().enumerate() {
                    self.walk(element, &path.then(&format!("[{index}]")), depth + 1);
                }
            }
            Value::Array(elements) if depth == 0 || !self.is_one_field(elements) => {
                self.list(elements.iter().collect(), path, depth)
            }
            _ if self.answer.fields.len() >= MOST_FIELDS => {}
            _ => {
                let (mut tally, name) = (Tally::new(false), path.name(2));
                tally.add(value, self.scout);
                self.answer.fields.extend(tally.finish(&name, self.place(path), 1));
                let link = value.as_str().filter(|_| names::says(&name, "next"));
                let link = link.filter(|link| link.contains(['?', '/']));
                if let Some(next) =
                    link.and_then(|link| self.scout.next_link(link, self.place(path)))
                {
                    self.answer.next_link = Some(next);
                }
            }
        }
    }

    fn list(&mut self, rows: Vec<&Value>, path: &Path, depth: usize) {
        if self.answer.lists.len() >= MOST_LISTS || depth > MOST_DEPTH {
            return;
        }
        let sample = &rows[..rows.len().min(MOST_ROWS)];
        let (mut columns, mut inner) = (IndexMap::new(), IndexMap::new());
        for row in sample {
            self.cells(row, &Path::default(), &mut columns, &mut inner);
        }
        let columns = columns.into_values().filter_map(|(path, tally): (Path, Tally)| {
            tally.finish(&path.name(2), Place::Path(path.expression), sample.len())
        });
        let own_size =
            sample.iter().map(|row| size(row)).sum::<usize>() * rows.len() / sample.len().max(1);
        self.answer.lists.push(List {
            name: path.name(1),
            place: self.place(path),
            rows: rows.len(),
            share: (own_size * 100 / self.size).min(100) as u8,
            is_aside: false,
            witness: None,
            columns: columns.collect(),
        });
        for (inside, rows) in inner.into_values() {
            let expression = format!("{}[].{}", path.expression, inside.expression);
            self.list(rows, &Path { expression, ..inside }, depth + 2);
        }
    }

    fn cells<'v>(
        &self,
        value: &'v Value,
        path: &Path<'v>,
        columns: &mut IndexMap<String, (Path<'v>, Tally)>,
        inner: &mut IndexMap<String, (Path<'v>, Vec<&'v Value>)>,
    ) {
        let mut add = |path: Path<'v>, value: &Value| {
            if columns.len() < MOST_COLUMNS || columns.contains_key(&path.expression) {
                let tally = || Tally::new(matches!(self.source, Source::Csv));
                let column =
                    columns.entry(path.expression.clone()).or_insert_with(|| (path, tally()));
                column.1.add(value, self.scout);
            }
        };
        match value {
            Value::Object(_) if path.names.len() >= MOST_DEPTH_IN_ROW => {}
            Value::Object(members) => {
                for (name, member) in self.plain(members) {
                    self.cells(member, &path.member(name), columns, inner);
                }
            }
            // A row of a table without a header.
            Value::Array(cells) if path.expression.is_empty() => {
                let cells =
                    cells.iter().enumerate().filter(|it| !it.1.is_array() && !it.1.is_object());
                cells.for_each(|(index, cell)| add(path.then(&format!("[{index}]")), cell));
            }
            Value::Array(elements) if elements.first().is_some_and(Value::is_object) => {
                if let Some(label) = LABELS.iter().find(|it| elements[0][**it].is_string()) {
                    let labels = elements.iter().take(20).map(|it| it[*label].clone()).collect();
                    add(path.then(&format!("[].{label}")), &labels);
                }
                let rows = inner
                    .entry(path.expression.clone())
                    .or_insert_with(|| (path.clone(), Vec::new()));
                rows.1.extend(elements);
            }
            Value::Array(elements) if elements.is_empty() || elements.len() > 50 => {}
            _ => add(path.clone(), value),
        }
    }
}

fn is_tuple(elements: &[Value]) -> bool {
    let is_envelope = |it: &Value| {
        ["data", "result"].iter().any(|name| it[name].is_object() || it[name].is_array())
    };
    let kinds_differ = elements.iter().any(|it| it.is_array() != elements[0].is_array());
    (1..=6).contains(&elements.len())
        && (kinds_differ
            || elements
                .iter()
                .all(|it| is_envelope(it) && it.as_object().is_some_and(|it| it.len() <= 3)))
}

/// About how many bytes of content it has.
fn size(value: &Value) -> usize {
    match value {
        Value::String(text) => text.len() + 4,
        Value::Array(elements) => elements.iter().map(size).sum(),
        Value::Object(members) => members.values().map(size).sum(),
        _ => 4,
    }
}
