//! CSV as sites export it: with commas, semicolons or tabs, under a title, with rows that stop short.

use std::io::Read;

use csv::{ReaderBuilder, StringRecord};
use indexmap::IndexSet;
use serde_json::{Map, Value};
use wield_recipe::limits;

use super::{Look, Unreadable, meter};
use crate::Response;

const EXPECTED: &str = "CSV";
/// Of those that a line has equally often, the last wins.
const DELIMITERS: [u8; 4] = *b"|\t;,";
/// A last row of our own. A quote that is never closed swallows it, which shows.
const END: &str = "\n\0end";
/// A member of an object, as it lies in memory, without its name and text.
const CELL_BYTES: usize = 2 * size_of::<Value>() + 32;
const MOST_TITLE_ROWS: usize = 8;

pub(super) fn parse(text: &str, response: &Response) -> Result<Value, Unreadable> {
    let is_said_to_be =
        ["csv", "tab-separated"].iter().any(|it| response.content_type().contains(it));
    match Look::of(text) {
        // One line with no delimiter is more likely a message than a header.
        Look::Text if is_said_to_be || text.trim().contains([',', ';', '\t', '|', '\n']) => {}
        Look::Empty | Look::Markup if is_said_to_be => {}
        look => return Err(look.instead_of(EXPECTED)),
    }
    let mut records = records(text);
    let mut first = records.by_ref().take(MOST_TITLE_ROWS + 1).collect::<Result<Vec<_>, _>>()?;
    // Lone cells above a row of three or more are a title, and no header.
    let several = first.iter().position(|record| filled(record) > 1);
    first.drain(..several.filter(|at| filled(&first[*at]) > 2).unwrap_or(0));
    let mut records = first.into_iter().map(Ok).chain(records);
    let Some(header) = records.next().transpose()? else { return Ok(Value::Array(Vec::new())) };
    rows(&header, records).map(Value::Array)
}

/// Without the blank ones.
fn records(text: &str) -> impl Iterator<Item = Result<StringRecord, Unreadable>> {
    let (delimiter, text) = split_off_delimiter(text.trim_start_matches(['\r', '\n']));
    let mut builder = ReaderBuilder::new();
    let builder = builder.delimiter(delimiter).has_headers(false).flexible(true);
    let records = builder.from_reader(text.as_bytes().chain(END.as_bytes())).into_records();
    records.filter_map(|record| match record {
        Ok(record) if record.as_slice() == &END[1..] || filled(&record) == 0 => None,
        Ok(record) if !record.as_slice().ends_with(END) => Some(Ok(record)),
        _ => Some(Err(not_csv("text with a quote that is never closed".to_owned()))),
    })
}

fn rows(
    header: &StringRecord,
    records: impl Iterator<Item = Result<StringRecord, Unreadable>>,
) -> Result<Vec<Value>, Unreadable> {
    let row_bytes = (header.len() + 1) * CELL_BYTES + header.as_slice().len();
    if row_bytes > limits::RESPONSE_BYTES {
        return Err(meter::too_much());
    }
    let is_spaced = header.len() > 1 && header.iter().skip(1).all(|name| name.starts_with(' '));
    let (names, mut rows) = (distinct(header), Vec::new());
    for record in records {
        let record = record?;
        if record.iter().skip(names.len()).any(|cell| !cell.is_empty()) {
            let number = rows.len() + 1;
            return Err(not_csv(format!("text whose row {number} has more cells than its header")));
        }
        if (rows.len() + 1) * row_bytes > limits::EXTRACTED_BYTES {
            return Err(meter::too_much());
        }
        let mut row = Map::with_capacity(names.len());
        for (at, name) in names.iter().enumerate() {
            let cell = record.get(at).map(|cell| if is_spaced { cell.trim_start() } else { cell });
            // A delimiter at the end of each line makes no column.
            if !(name.is_empty() && cell.is_none_or(str::is_empty)) {
                row.insert(name.clone(), cell.into());
            }
        }
        rows.push(Value::Object(row));
    }
    Ok(rows)
}

fn filled(record: &StringRecord) -> usize {
    record.iter().filter(|cell| !cell.trim().is_empty()).count()
}

fn not_csv(found: String) -> Unreadable {
    Unreadable::NotA { expected: EXPECTED, found }
}

/// By Excel's `sep=;` line, or else by what the first line with any has most of outside quotes.
fn split_off_delimiter(text: &str) -> (u8, &str) {
    if let [b's', b'e', b'p', b'=', named, b'\r' | b'\n', ..] = text.as_bytes() {
        return (*named, &text[6..]);
    }
    let is_delimiter = |byte: u8| DELIMITERS.contains(&byte);
    let is_line_end = |byte: &u8| matches!(byte, b'\r' | b'\n');
    let unquoted = text.split('"').step_by(2).flat_map(str::bytes);
    let is_on_first_line = unquoted.clone().take_while(|byte| !is_line_end(byte)).any(is_delimiter);
    let line =
        unquoted.skip_while(|byte| !is_delimiter(*byte)).take_while(|byte| !is_line_end(byte));
    let count = |sign: &u8| line.clone().filter(|byte| byte == sign).count();
    // Further down, one sign is more likely inside the cell of a single column than under a title.
    let most = DELIMITERS.into_iter().max_by_key(count);
    (most.filter(|sign| is_on_first_line || count(sign) > 1).unwrap_or(b','), text)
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
