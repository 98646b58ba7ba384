//! A recipe's text: its JSON syntax, and where in it a field stands.

use std::collections::HashSet;
use std::ops::Range;

use serde_json::Value;

use crate::limits;
use crate::outline::{Outline, decode, string_length};
use crate::problem::{Fault, Findings, Focus, Path, Problem, Segment, quoted};
use crate::text::shorten;

pub(crate) struct Source<'a> {
    text: &'a str,
    outline: Outline,
}

impl<'a> Source<'a> {
    pub fn unparsed(text: &'a str) -> Self {
        Self { text, outline: Outline::default() }
    }

    /// Gives the value too, unless the text is beyond reading.
    pub fn parse(text: &'a str, findings: &mut Findings) -> (Self, Option<Value>) {
        let mut report = |fault| findings.error(&Path::default(), fault);
        let mut source = Self::unparsed(text);
        if text.len() > limits::RECIPE_BYTES {
            report(too_large());
            return (source, None);
        }
        let json = without_slips(text, &mut report);
        let value = serde_json::from_str(&json).map_err(|error| report(explain(&json, &error)));
        if value.is_ok() {
            source.outline = Outline::of(&json);
            find_repeats(&source.outline, &Path::default(), findings);
        }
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
        let (mut found, mut is_found) = (&self.outline, true);
        for segment in path.segments() {
            let child = match segment {
                Segment::Index(position) => found.children.get(*position),
                Segment::Field(wanted) => (found.children.iter())
                    .rfind(|child| child.name.as_ref().is_some_and(|(name, _)| name == wanted)),
            };
            is_found = child.is_some();
            let Some(child) = child else { break };
            found = child;
        }
        let value = &self.text[found.span.clone()];
        let is_nested = value.starts_with(['{', '[']);
        let is_name_clearer = fault.is_in_name || !is_found || is_nested && value.contains('\n');
        let whole = match &found.name {
            Some((_, name)) if is_name_clearer => name.clone(),
            None if is_nested => found.span.start..found.span.start + 1,
            _ => found.span.clone(),
        };
        let shown = &self.text[whole.clone()];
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
}

/// Readers disagree on which of two members counts, so neither may.
fn find_repeats(outline: &Outline, path: &Path, findings: &mut Findings) {
    let mut seen = HashSet::new();
    for (position, child) in outline.children.iter().enumerate() {
        let path =
            || child.name.as_ref().map_or(path.index(position), |(name, _)| path.field(name));
        if let Some((name, span)) = child.name.as_ref().filter(|(name, _)| !seen.insert(name)) {
            let cause = format!("the field {} is repeated", quoted(name));
            let fault = Fault::new("repeated_field", cause, "Keep one of them.");
            findings.error(&path(), fault.on(Focus::Span(span.clone())));
        }
        if !child.children.is_empty() {
            find_repeats(child, &path(), findings);
        }
    }
}

fn explain(json: &str, error: &serde_json::Error) -> Fault {
    let lines = json.split_inclusive('\n').take(error.line().saturating_sub(1));
    let at = lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1);
    let at = json.floor_char_boundary(at.min(json.trim_end().len()));
    let said = error.to_string();
    let said = said.split(" at line ").next().unwrap_or_default();
    let (cause, fix) = match json[at..].chars().next() {
        _ if json.trim().is_empty() => {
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
    let span = at..json.ceil_char_boundary(at + 1);
    Fault::new("syntax", cause, fix).on(Focus::Span(span))
}

pub(crate) fn too_large() -> Fault {
    let cause = format!("a recipe has at most {} KB", limits::RECIPE_BYTES >> 10);
    Fault::new("limit", cause, "Split the task, or shorten its schemas.").on(Focus::Span(0..0))
}

/// Reports comments and trailing commas, and overwrites them, so that checking can go on and no
/// offset moves.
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
