//! Results for people and spreadsheets. Text from a site stays text in each.

pub mod colour;
pub mod csv;
pub mod logs;
pub mod problems;
pub mod table;
pub mod terminal;

use serde_json::Value;

/// A list laid out in columns.
struct Grid<'a> {
    columns: Vec<&'a str>,
    rows: Vec<Vec<&'a Value>>,
}

impl<'a> Grid<'a> {
    /// Objects get a column for each member that any of them has. Other lists get one, `name`.
    fn new(name: &'a str, list: &'a [Value]) -> Self {
        if !list.iter().all(Value::is_object) {
            return Self {
                columns: vec![name],
                rows: list.iter().map(|item| vec![item]).collect(),
            };
        }
        let mut seen = std::collections::HashSet::new();
        let names = list.iter().filter_map(Value::as_object).flat_map(|members| members.keys());
        let columns: Vec<&str> =
            names.map(String::as_str).filter(|name| seen.insert(*name)).collect();
        let rows =
            list.iter().map(|item| columns.iter().map(|name| &item[name]).collect()).collect();
        Self { columns, rows }
    }
}

/// A string as it is, `null` as nothing, and anything else as JSON.
pub fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// [`plain`], made safe for one line of a terminal.
pub fn text(value: &Value) -> String {
    terminal::line(&plain(value))
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
