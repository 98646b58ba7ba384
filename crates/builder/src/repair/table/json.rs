//! The lists and columns of JSON.

use indexmap::IndexSet;
use serde_json::Value;
use wield_recipe::expression::Expression;

use super::{Column, Found, ListPlace, MOST_COLUMNS, MOST_LISTS, MOST_ROWS};
use crate::repair::paths::join;
use crate::repair::readers::Place;

const DEEPEST: usize = 8;

pub(super) fn evaluate(path: &str, data: &Value) -> Value {
    path.parse::<Expression>().ok().and_then(|it| it.evaluate(data).ok()).unwrap_or_default()
}

pub(super) fn lists(document: &Value) -> Vec<ListPlace> {
    let mut paths = IndexSet::new();
    find_lists(document, "@", 0, &mut paths);
    paths.into_iter().map(|path| ListPlace { names: vec![path.clone()], path }).collect()
}

fn find_lists(value: &Value, path: &str, depth: usize, found: &mut IndexSet<String>) {
    match value {
        _ if depth > DEEPEST || found.len() > MOST_LISTS => {}
        Value::Array(rows) if !rows.is_empty() => {
            found.insert(path.to_owned());
            let inside = format!("{}[]", path.trim_start_matches('@'));
            for row in rows.iter().take(3).filter(|row| row.is_object()) {
                find_lists(row, &inside, depth + 1, found);
            }
        }
        Value::Object(members) if is_map(members) && !path.contains("[]") => {
            found.insert(format!("values({path})"));
        }
        Value::Object(members) => {
            members
                .iter()
                .for_each(|(name, it)| find_lists(it, &join(path, name), depth + 1, found));
        }
        _ => {}
    }
}

/// Its members are rows, named by their ids.
fn is_map<'a>(members: &'a serde_json::Map<String, Value>) -> bool {
    let first_name = |row: &'a Value| row.as_object().map(|row| row.keys().next());
    let is_id = |name: &String| name.matches(char::is_numeric).count() * 3 > name.len() * 2;
    let Some(first @ Some(_)) = members.values().next().map(first_name) else { return false };
    members.values().all(Value::is_object)
        && (members.keys().all(is_id)
            || members.len() > 2
                && members
                    .iter()
                    .all(|(name, row)| name.contains(char::is_numeric) && first_name(row) == first))
}

pub(super) fn columns(documents: &[Value], list: Option<&str>, places: Vec<&Place>) -> Found {
    let listed: Vec<Value>;
    let rows = match list {
        None => documents,
        Some(path) => {
            // Rows inside rows have to be flattened once more.
            let path = if path.contains("[]") { format!("{path}[]") } else { path.to_owned() };
            let lists = documents.iter().map(|it| evaluate(&format!("({path})[:{MOST_ROWS}]"), it));
            let rows = lists.filter_map(|list| list.as_array().cloned()).flatten();
            listed = rows.take(MOST_ROWS).collect();
            &listed
        }
    };
    let reads = |sign| places.iter().any(|place| place.path.contains(sign));
    let mut walk = Walk {
        paths: IndexSet::new(),
        into_lists: list.is_some() || reads("[]") || reads("[*]"),
        into_first: reads("[0]"),
    };
    for row in rows {
        match row {
            Value::Array(cells) if list.is_some() => {
                walk.paths.extend((0..cells.len().min(MOST_COLUMNS)).map(|at| format!("[{at}]")));
            }
            _ => walk.visit(row, "@", 0),
        }
    }
    let own = places.iter().map(|place| {
        let column = column(&place.path, rows)?;
        let is_there =
            walk.paths.contains(&place.path) || column.values.iter().any(|it| !it.is_null());
        is_there.then_some(column)
    });
    (rows.len(), walk.paths.iter().filter_map(|path| column(path, rows)).collect(), own.collect())
}

pub(super) fn of_headers<'a>(answers: &[Value], places: impl Iterator<Item = &'a Place>) -> Found {
    let header = |name: &str| {
        let found = column(&join("", &name.to_ascii_lowercase()), answers)?;
        Some(Column { place: Place::at(name), ..found })
    };
    let names = answers.first().and_then(Value::as_object).into_iter().flat_map(|it| it.keys());
    let own = places.map(|it| header(&it.path).filter(|it| it.values.iter().any(Value::is_string)));
    (answers.len(), names.filter_map(|name| header(name)).collect(), own.collect())
}

fn column(path: &str, rows: &[Value]) -> Option<Column> {
    let expression: Expression = path.parse().ok()?;
    Some(Column {
        place: Place::at(path),
        identity: path.replace("[*]", "[]"),
        names: vec![path.to_owned()],
        label: None,
        is_positional: path.starts_with('[') && path.ends_with(']'),
        values: rows.iter().map(|row| expression.evaluate(row).unwrap_or_default()).collect(),
    })
}

struct Walk {
    paths: IndexSet<String>,
    into_lists: bool,
    into_first: bool,
}

impl Walk {
    fn visit(&mut self, value: &Value, path: &str, depth: usize) {
        if depth > DEEPEST || self.paths.len() > MOST_COLUMNS {
            return;
        }
        if !path.ends_with("[]") && (path != "@" || !value.is_object()) {
            self.paths.insert(path.to_owned());
        }
        match value {
            Value::Object(members) if !is_map(members) => {
                members.iter().for_each(|(name, it)| self.visit(it, &join(path, name), depth + 1));
            }
            Value::Array(elements) if !path.contains("[]") => {
                let path = path.trim_start_matches('@');
                if let (true, Some(first)) = (self.into_first, elements.first()) {
                    self.visit(first, &format!("{path}[0]"), depth + 1);
                }
                for element in elements.iter().take(if self.into_lists { 3 } else { 0 }) {
                    self.visit(element, &format!("{path}[]"), depth + 1);
                }
            }
            _ => {}
        }
    }
}
