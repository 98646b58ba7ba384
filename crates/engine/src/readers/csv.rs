//! CSV as sites export it: with commas, semicolons or tabs, and with rows that stop short.

use std::io::Read;

use csv::{ReaderBuilder, StringRecord};
use indexmap::IndexSet;
use serde_json::{Map, Value};
use wield_recipe::limits;

use super::{Look, Unreadable, meter};
use crate::Response;

const EXPECTED: &str = "CSV";
/// A last row of our own. A quote that is never closed swallows it, which shows.
const END: &str = "\n\0end";
/// A member of an object, as it lies in memory, without its name and text.
const CELL_BYTES: usize = 2 * size_of::<Value>() + 32;

pub(super) fn parse(text: &str, response: &Response) -> Result<Value, Unreadable> {
    let is_said_to_be =
        ["csv", "tab-separated"].iter().any(|it| response.content_type().contains(it));
    match Look::of(text) {
        // One line with no delimiter is more likely a message than a header.
        Look::Text if is_said_to_be || text.trim().contains([',', ';', '\t', '|', '\n']) => {}
        Look::Empty | Look::Markup if is_said_to_be => {}
        look => return Err(look.instead_of(EXPECTED)),
    }
    let (delimiter, text) = split_off_delimiter(text.trim_start_matches(['\r', '\n']));
    let mut reader = ReaderBuilder::new();
    let reader = reader.delimiter(delimiter).has_headers(false).flexible(true);
    let records = reader.from_reader(text.as_bytes().chain(END.as_bytes())).into_records();
    let mut records = records.filter_map(|record| match record {
        Ok(own) if own.as_slice() == &END[1..] => None,
        Ok(record) if !record.as_slice().ends_with(END) => Some(Ok(record)),
        _ => {
            let found = "text with a quote that is never closed".to_owned();
            Some(Err(Unreadable::NotA { expected: EXPECTED, found }))
        }
    });
    let Some(header) = records.next().transpose()? else { return Ok(Value::Array(Vec::new())) };
    let row_bytes = (header.len() + 1) * CELL_BYTES + header.as_slice().len();
    if row_bytes > limits::RESPONSE_BYTES {
        return Err(meter::too_much());
    }
    let (names, mut rows) = (distinct(&header), Vec::new());
    for record in records {
        let record = record?;
        if record.iter().all(|cell| cell.trim().is_empty()) {
            continue;
        }
        if record.iter().skip(names.len()).any(|cell| !cell.is_empty()) {
            let found = format!("text whose row {} has more cells than its header", rows.len() + 1);
            return Err(Unreadable::NotA { expected: EXPECTED, found });
        }
        if (rows.len() + 1) * row_bytes > limits::EXTRACTED_BYTES {
            return Err(meter::too_much());
        }
        let cells =
            names.iter().enumerate().map(|(at, name)| (name.clone(), record.get(at).into()));
        let mut row = Map::with_capacity(names.len());
        cells.for_each(|(name, cell)| drop(row.insert(name, cell)));
        rows.push(Value::Object(row));
    }
    Ok(rows.into())
}

/// By Excel's `sep=;` line, or else by what the header has most of outside quotes.
fn split_off_delimiter(text: &str) -> (u8, &str) {
    if let [b's', b'e', b'p', b'=', named, b'\r' | b'\n', ..] = text.as_bytes() {
        return (*named, &text[6..]);
    }
    let unquoted = text.split('"').step_by(2).flat_map(str::bytes);
    let header = unquoted.take_while(|byte| !matches!(byte, b'\r' | b'\n'));
    let count = |sign: &u8| header.clone().filter(|byte| byte == sign).count();
    // Of equals, the last wins.
    ([b'|', b'\t', b';', b','].into_iter().max_by_key(count).unwrap_or(b','), text)
}

/// A repeated name gets its column's number, so that no column is lost.
fn distinct(header: &StringRecord) -> IndexSet<String> {
    let mut names = IndexSet::new();
    for (at, name) in header.iter().enumerate() {
        let mut name = name.trim().to_owned();
        while names.contains(&name) {
            name = format!("{name}_{}", at + 1);
        }
        names.insert(name);
    }
    names
}
