//! `toml_edit` evens out line endings, regroups dotted keys and takes the comments above a table
//! along with it. So where it can be, a table is added or cut as whole lines of the text.

use std::ops::Range;

use serde_json::{Map, Value};
use toml_edit::{Document, DocumentMut, Item, Table, TableLike};

use super::{Entry, NAME};

pub fn parse(text: &str) -> Result<Value, String> {
    let document = Document::parse(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        format!("it is not valid TOML ({} on line {line})", error.message().trim())
    })?;
    Ok(as_json(document.as_item()))
}

pub fn edit(text: &str, list: &str, entry: Option<&Entry>) -> Option<String> {
    let by_lines = match entry {
        Some(entry) => appended(text, list, entry),
        None => cut(text, list),
    };
    by_lines.filter(|text| parse(text).is_ok()).or_else(|| rewritten(text, list, entry))
}

/// It does not parse if the entry is there already, or the list is an inline table.
fn appended(text: &str, list: &str, entry: &Entry) -> Option<String> {
    let gap = match text {
        "" => "",
        _ if text.ends_with('\n') => "\n",
        _ => "\n\n",
    };
    let table = rewritten("", list, Some(entry))?;
    Some(text.to_owned() + &with_endings_of(text, &(gap.to_owned() + &table)))
}

fn cut(text: &str, list: &str) -> Option<String> {
    let (document, mut spans) = (Document::parse(text).ok()?, Vec::new());
    gather_spans(document.get(list)?.as_table()?.get(NAME)?, &mut spans)?;
    let mut end = 0;
    let is_kept = |line: &&str| {
        let start = end;
        end += line.len();
        !spans.iter().any(|span| span.start < end && start < span.end)
    };
    Some(text.split_inclusive('\n').filter(is_kept).collect())
}

/// Of its header and its values, and those of the tables below it.
fn gather_spans(item: &Item, spans: &mut Vec<Range<usize>>) -> Option<()> {
    let Item::Table(table) = item else {
        return item.as_value()?.span().map(|span| spans.push(span));
    };
    if !table.is_implicit() && !table.is_dotted() {
        spans.push(table.span()?);
    }
    table.iter().try_for_each(|(_, below)| gather_spans(below, spans))
}

fn rewritten(text: &str, list: &str, entry: Option<&Entry>) -> Option<String> {
    let mut document: DocumentMut = text.parse().ok()?;
    let mut headless = Table::new();
    headless.set_implicit(true);
    let servers = document.entry(list).or_insert(headless.into()).as_table_like_mut()?;
    match entry {
        Some(entry) => {
            if !servers.contains_key(NAME) {
                servers.insert(NAME, Table::new().into());
            }
            update(servers.get_mut(NAME)?.as_table_like_mut()?, entry)?;
        }
        None => drop(servers.remove(NAME)),
    }
    Some(with_endings_of(text, &document.to_string()))
}

/// Touches only the members that differ.
fn update(table: &mut dyn TableLike, wanted: &Map<String, Value>) -> Option<()> {
    let names: Vec<String> = table.iter().map(|(name, _)| name.to_owned()).collect();
    for name in names.iter().filter(|name| !wanted.contains_key(*name)) {
        table.remove(name);
    }
    for (name, value) in wanted {
        match (table.get_mut(name), value) {
            (Some(item), Value::Object(wanted)) if item.is_table_like() => {
                update(item.as_table_like_mut()?, wanted)?;
            }
            (Some(item), _) if as_json(item) == *value => {}
            (Some(Item::Value(old)), _) => {
                let comments = old.decor().clone();
                *old = as_toml(value)?;
                *old.decor_mut() = comments;
            }
            _ => drop(table.insert(name, as_toml(value)?.into())),
        }
    }
    Some(())
}

fn with_endings_of(model: &str, text: &str) -> String {
    let is_crlf = model.matches("\r\n").count() * 2 > model.matches('\n').count();
    if is_crlf { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text.to_owned() }
}

fn as_toml(value: &Value) -> Option<toml_edit::Value> {
    match value {
        Value::Null => None,
        Value::Bool(truth) => Some((*truth).into()),
        Value::Number(it) => it.as_i64().map(Into::into).or_else(|| it.as_f64().map(Into::into)),
        Value::String(text) => Some(text.into()),
        Value::Array(items) => items.iter().map(as_toml).collect(),
        Value::Object(members) => {
            members.iter().map(|(name, it)| Some((name, as_toml(it)?))).collect()
        }
    }
}

fn as_json(item: &Item) -> Value {
    if let Some(table) = item.as_table_like() {
        return table.iter().map(|(name, item)| (name.to_owned(), as_json(item))).collect();
    }
    match item {
        Item::ArrayOfTables(tables) => {
            tables.iter().map(|it| as_json(&it.clone().into())).collect()
        }
        Item::Value(toml_edit::Value::Array(items)) => {
            items.iter().map(|it| as_json(&it.clone().into())).collect()
        }
        _ => (item.as_str().map(Value::from))
            .or(item.as_bool().map(Value::from))
            .or(item.as_integer().map(Value::from))
            .or(item.as_float().map(Value::from))
            .unwrap_or_else(|| item.as_datetime().map(ToString::to_string).into()),
    }
}
