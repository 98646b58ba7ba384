//! A recipe's text: its JSON syntax, and where in it a field stands.

use std::collections::HashSet;
use std::fmt;
use std::ops::Range;

use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use crate::limits;
use crate::problem::{Fault, Findings, Focus, Path, Problem, Segment, quoted};
use crate::text::shorten;

pub(crate) struct Source<'a> {
    text: &'a str,
    /// The same with spaces for comments and trailing commas, so that checking can go on.
    json: String,
}

impl<'a> Source<'a> {
    pub fn unparsed(text: &'a str) -> Self {
        Self { text, json: String::new() }
    }

    /// Gives the value too, unless the text is beyond reading.
    pub fn parse(text: &'a str, findings: &mut Findings) -> (Self, Option<Value>) {
        let mut report = |fault| findings.error(&Path::default(), fault);
        let mut source = Self::unparsed(text);
        if text.len() > limits::RECIPE_BYTES {
            report(too_large());
            return (source, None);
        }
        source.json = without_slips(text, &mut report);
        let value = serde_json::from_str(&source.json)
            .map_err(|error| report(source.explain(&error)))
            .inspect(|_| source.find_repeats(source.json.trim(), &Path::default(), findings));
        (source, value.ok())
    }

    /// In the order of the file.
    pub fn place(&self, findings: Findings) -> Vec<Problem> {
        let placed = findings.list.into_iter().map(|(severity, path, fault)| {
            let span = self.span_of(&path, &fault);
            let before = &self.text[..span.start];
            let line = before.matches('\n').count() + 1;
            let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
            let Fault { rule, cause, fix, .. } = fault;
            let path = shorten(&path.to_string(), 200);
            Problem { severity, rule, path, cause, fix, span, line, column }
        });
        let mut problems: Vec<Problem> = placed.collect();
        problems.sort_by_key(|problem| problem.span.start);
        problems
    }

    /// A field that is missing is shown at the nearest one around it.
    fn span_of(&self, path: &Path, fault: &Fault) -> Range<usize> {
        let (mut name, mut value, mut is_found) = (None, self.json.trim(), true);
        for segment in path.segments() {
            let child = match segment {
                Segment::Index(position) => elements(value).get(*position).map(|v| (None, *v)),
                Segment::Field(wanted) => (members(value).into_iter().rev())
                    .find(|(name, _)| decode(name) == *wanted)
                    .map(|(name, value)| (Some(name), value)),
            };
            is_found = child.is_some();
            let Some(child) = child else { break };
            (name, value) = child;
        }
        let is_nested = value.starts_with(['{', '[']);
        let shown = match name {
            Some(name) if fault.is_in_name || !is_found || is_nested && value.contains('\n') => {
                name
            }
            None if is_nested => &value[..1],
            _ => value,
        };
        let whole = self.range_of(shown);
        let inner = match &fault.focus {
            Focus::Span(span) => return span.clone(),
            _ if !is_found || !shown.starts_with('"') => None,
            Focus::Whole => None,
            Focus::Word(word) => find_word(&decode(shown), word),
            Focus::Offset(at) => Some(*at..at + 1),
        };
        inner.map_or(whole.clone(), |inner| {
            let start = whole.start + escaped_offset(shown, inner.start);
            let end = whole.start + escaped_offset(shown, inner.end);
            start..end.max(self.text.ceil_char_boundary(start + 1))
        })
    }

    fn range_of(&self, part: &str) -> Range<usize> {
        let start = part.as_ptr().addr() - self.json.as_ptr().addr();
        start..start + part.len()
    }

    /// Readers disagree on which of two members counts, so neither may.
    fn find_repeats(&self, value: &str, path: &Path, findings: &mut Findings) {
        let mut seen = HashSet::new();
        for (written, member) in members(value) {
            let name = decode(written);
            let path = path.field(&name);
            if let Some(name) = seen.replace(name) {
                let cause = format!("the field {} is repeated", quoted(&name));
                let fault = Fault::new("repeated_field", cause, "Keep one of them.");
                findings.error(&path, fault.on(Focus::Span(self.range_of(written))));
            }
            self.find_repeats(member, &path, findings);
        }
        for (position, element) in elements(value).into_iter().enumerate() {
            self.find_repeats(element, &path.index(position), findings);
        }
    }

    fn explain(&self, error: &serde_json::Error) -> Fault {
        let lines = self.json.split_inclusive('\n').take(error.line().saturating_sub(1));
        let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
        let at = self.text.floor_char_boundary(at.min(self.json.trim_end().len()));
        let said = error.to_string();
        let said = said.split(" at line ").next().unwrap_or_default();
        let (cause, fix) = match self.text[at..].chars().next() {
            _ if self.json.trim().is_empty() => {
                ("the file is empty", "`wield new SITE/NAME` writes a starting file.")
            }
            _ if error.is_eof() => ("the file ends too soon", "Close each `{`, `[` and `\"`."),
            _ if said.contains("recursion") => {
                ("the file nests more than 128 levels deep", "Flatten it.")
            }
            Some('\'' | '‘' | '’' | '“' | '”' | '„') => {
                ("JSON needs straight double quotes", "Write \" here.")
            }
            _ if said.contains("invalid escape") => {
                (said, r"Inside a JSON string, write a backslash as \\.")
            }
            _ if said.contains("control character") => {
                ("a string holds a line break or tab", r#"Close it with ", or write \n or \t."#)
            }
            _ => (said, "Look for a missing comma, quote or bracket here or just before."),
        };
        let span = at..self.text.ceil_char_boundary(at + 1);
        Fault::new("syntax", cause, fix).on(Focus::Span(span))
    }
}

pub(crate) fn too_large() -> Fault {
    let cause = format!("a recipe has at most {} KB", limits::RECIPE_BYTES >> 10);
    Fault::new("limit", cause, "Split the task, or shorten its schemas.").on(Focus::Span(0..0))
}

/// Reports comments and trailing commas, and overwrites them so that no offset moves.
fn without_slips(text: &str, report: &mut impl FnMut(Fault)) -> String {
    let mut json = text.as_bytes().to_vec();
    let mut blank = |span: Range<usize>, cause, fix| {
        json[span.clone()].iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
        report(Fault::new("syntax", cause, fix).on(Focus::Span(span)));
    };
    let (mut at, mut last_comma) = (0, None);
    while let Some(rest) = text.get(at..).filter(|rest| !rest.is_empty()) {
        let comment = match rest.as_bytes() {
            [b'/', b'/', ..] | [b'#', ..] => rest.find(['\r', '\n']).or(Some(rest.len())),
            [b'/', b'*', ..] => rest[2..].find("*/").map(|end| end + 4).or(Some(rest.len())),
            _ => None,
        };
        if let Some(length) = comment {
            let fix = "Remove it, or move it to `provenance.notes`.";
            blank(at..at + length, "JSON has no comments", fix);
            at += length;
            continue;
        }
        match (rest.as_bytes()[0], last_comma) {
            (b' ' | b'\t' | b'\r' | b'\n', _) => {}
            (b',', _) => last_comma = Some(at),
            (b'}' | b']', Some(comma)) => {
                blank(comma..comma + 1, "JSON has no trailing comma", "Remove it.");
                last_comma = None;
            }
            _ => last_comma = None,
        }
        at += if rest.starts_with('"') { string_length(rest) } else { rest.ceil_char_boundary(1) };
    }
    String::from_utf8(json).expect("only whole characters were overwritten")
}

/// With both quotes. A string that is not closed ends the scan, as all that follows is unclear.
fn string_length(text: &str) -> usize {
    let mut bytes = text.bytes().enumerate().skip(1);
    while let Some((at, byte)) = bytes.next() {
        match byte {
            b'"' => return at + 1,
            b'\\' => drop(bytes.next()),
            b'\n' => break,
            _ => {}
        }
    }
    text.len()
}

/// Where the byte `wanted` of a string's value stands in its JSON spelling.
fn escaped_offset(written: &str, wanted: usize) -> usize {
    let (mut at, mut decoded) = (1, 0);
    while decoded < wanted && at < written.len() - 1 {
        let length = match &written.as_bytes()[at..] {
            [b'\\', b'u', b'd' | b'D', b'8' | b'9' | b'a' | b'b' | b'A' | b'B', ..] => 12,
            [b'\\', b'u', ..] => 6,
            [b'\\', ..] => 2,
            _ => written[at..].ceil_char_boundary(1),
        };
        let piece = &written[at..at + length];
        decoded +=
            if piece.starts_with('\\') { decode(&format!("\"{piece}\"")).len() } else { length };
        at += length;
    }
    at
}

fn find_word(text: &str, word: &str) -> Option<Range<usize>> {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let mut places = text.match_indices(word).map(|(at, _)| at..at + word.len());
    places
        .find(|at| !text[..at.start].ends_with(is_letter) && !text[at.end..].starts_with(is_letter))
}

fn decode(string: &str) -> String {
    serde_json::from_str(string).unwrap_or_default()
}

fn elements(array: &str) -> Vec<&str> {
    let parsed = array.starts_with('[').then(|| serde_json::from_str::<Vec<&RawValue>>(array).ok());
    parsed.into_iter().flatten().flatten().map(RawValue::get).collect()
}

/// Names and values as they are written, repeats included.
fn members(object: &str) -> Vec<(&str, &str)> {
    struct Written;
    impl<'de> Visitor<'de> for Written {
        type Value = Vec<(&'de str, &'de str)>;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut members = Vec::new();
            while let Some((name, value)) = map.next_entry::<&RawValue, &RawValue>()? {
                members.push((name.get(), value.get()));
            }
            Ok(members)
        }
    }
    if !object.starts_with('{') {
        return Vec::new();
    }
    serde_json::Deserializer::from_str(object).deserialize_map(Written).unwrap_or_default()
}
