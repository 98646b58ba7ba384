//! Searches JSON for the values that later requests carry.

use serde_json::Value;

use super::path::Path;
use super::{MOST_DEPTH, Outliner};
use crate::look::Look;
use crate::names;
use crate::outline::scout::{Scout, Spot};
use crate::side::spelling;
use crate::trace::{LinkPart, Place, Row, Tag};

const MOST_ROWS_SEARCHED: usize = 5000;
/// Of an array that is no list of rows.
const MOST_BY_POSITION: usize = 4;
const MOST_LABELS: usize = 12;

/// The row that a search is inside.
#[derive(Clone, Copy)]
pub(super) struct InRow<'a> {
    list: &'a Path<'a>,
    value: &'a Value,
    index: usize,
    of: usize,
}

impl Outliner<'_, '_> {
    /// Inside a row, `path` starts at the row.
    pub(super) fn search(&mut self, value: &Value, path: &Path, row: Option<InRow>, depth: usize) {
        if depth > 2 * MOST_DEPTH {
            return;
        }
        self.sight(value, path, row);
        let (rows, path): (Vec<&Value>, _) = match value {
            Value::Object(members) if !self.is_map(members) => {
                let is_sent_whole = members.keys().all(|name| self.scout.wanted.has_name(name));
                for (name, member) in self.plain(members) {
                    let is_leaf = !member.is_array() && !member.is_object();
                    if !is_leaf
                        || member.as_str().is_none_or(|it| it.contains('/') || self.scout.wants(it))
                    {
                        self.search(
                            member,
                            &Path { is_sent_whole, ..path.member(name) },
                            row,
                            depth + 1,
                        );
                    }
                }
                return;
            }
            Value::Object(members) if row.is_none() => (members.values().collect(), path.values()),
            Value::Array(elements) => (elements.iter().collect(), path.clone()),
            _ => return,
        };
        for (index, value) in rows.iter().take(MOST_ROWS_SEARCHED).enumerate() {
            if row.is_some() || !value.is_object() {
                if index < MOST_BY_POSITION {
                    self.search(value, &path.then(&format!("[{index}]")), row, depth + 1);
                }
            } else {
                let start = Path { expression: String::new(), ..path.clone() };
                self.search(
                    value,
                    &start,
                    Some(InRow { list: &path, value, index, of: rows.len() }),
                    depth + 1,
                );
            }
        }
    }

    fn sight(&mut self, value: &Value, path: &Path, row: Option<InRow>) {
        let name = path.names.last().copied().unwrap_or_default();
        let is_container = value.is_array() || value.is_object();
        // The ids that a search found go on under any name.
        let are_ids = row.is_none()
            && value.as_array().is_some_and(|all| {
                all.len() <= MOST_ROWS_SEARCHED
                    && all.iter().all(|it| it.is_u64() || it.is_string())
            });
        if is_container && !are_ids && !self.scout.wanted.may_want(name, value) {
            return;
        }
        let text = Some(spelling(value)).filter(|it| !are_ids || self.scout.wants(it));
        let text = text.unwrap_or_else(|| spelling(&in_order(value)));
        let place =
            if row.is_some() { Place::Path(path.expression.clone()) } else { self.place(path) };
        let list = row.map(|row| self.place(row.list));
        let locate = |scout: &Scout| {
            let row = row.zip(list.clone()).map(|(row, list)| Row {
                list,
                index: row.index,
                of: row.of,
                labels: labels(row.value, scout),
            });
            Some((place.clone(), row))
        };
        if self.scout.wants(&text) {
            let context = format!("{} {}", path.names.join(" "), self.scout.url.path());
            let seen = self.scout.sight(
                &text,
                Spot { name, context: &context, look: Look::of(value) },
                locate,
            );
            seen.into_iter().for_each(|seen| seen.is_sent_whole = path.is_sent_whole);
        } else if row.is_none() && names::says(name, "redirect location url") && text.contains('/')
        {
            self.scout.sight_link(&text, |part, _| *part == LinkPart::Segment(1), locate);
        }
    }
}

/// A page may sort the ids that it asks for.
fn in_order(ids: &Value) -> Value {
    let mut ids = ids.as_array().cloned().unwrap_or_default();
    ids.sort_by(|a, b| (a.as_u64(), a.as_str()).cmp(&(b.as_u64(), b.as_str())));
    ids.into()
}

fn labels(row: &Value, scout: &Scout) -> Vec<(Place, Tag)> {
    fn members<'v>(value: &'v Value, path: &Path<'v>, scout: &Scout) -> Vec<(Path<'v>, &'v Value)> {
        let members =
            value.as_object().into_iter().flatten().filter(|it| scout.secrets.is_plain(it.0));
        members.map(|(name, member)| (path.member(name), member)).collect()
    }
    let mut cells = members(row, &Path::default(), scout);
    cells.extend(cells.clone().iter().flat_map(|(path, cell)| members(cell, path, scout)));
    let texts = cells.into_iter().filter(|(_, cell)| cell.is_string() || cell.is_number());
    let labels = texts.filter_map(|(path, cell)| {
        Some((Place::Path(path.expression), scout.label(&spelling(cell))?))
    });
    labels.take(MOST_LABELS).collect()
}
