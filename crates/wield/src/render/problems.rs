//! A recipe's problems as a compiler shows them.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde_json::{Value, json};
use wield_recipe::text::shorten;
use wield_recipe::{Problem, Severity};

use super::terminal;

/// A minified recipe is one line.
const MOST_AROUND: usize = 100;
/// No escaped text holds it.
const PLACE: &str = "\u{2028}";

pub fn json(file: &str, text: &str, problem: &Problem) -> Value {
    let Problem { severity, rule, path, cause, fix, line, column, .. } = problem;
    json!({
        "file": file, "line": line, "column": column, "severity": severity, "rule": rule,
        "path": path, "message": cause, "fix": fix, "source": excerpt(text, problem).concat(),
    })
}

pub fn show(file: &str, text: &str, problem: &Problem, is_coloured: bool) -> String {
    let level = match problem.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let [before, marked, after] = excerpt(text, problem).map(|part| terminal::line(&part));
    let place: Range<usize> = before.len()..before.len() + marked.len();
    let label = terminal::line(&problem.path);
    let mark = AnnotationKind::Primary.span(place).label(Some(label).filter(|it| !it.is_empty()));
    let snippet = Snippet::source([before, marked, after].concat()).line_start(problem.line);
    let group = (level.primary_title(terminal::line(&problem.cause)).id(problem.rule))
        .element(snippet.path(PLACE).annotation(mark))
        .element(Level::HELP.message(terminal::line(&problem.fix)));
    let renderer = if is_coloured { Renderer::styled() } else { Renderer::plain() };
    let shown = renderer.term_width(4 * MOST_AROUND).render(&[group]);
    // The renderer counts columns in the excerpt, and the file's own are wanted.
    let (head, rest) = shown.split_once(PLACE).unwrap_or((&shown, ""));
    let rest = rest.trim_start_matches(|c: char| c == ':' || c.is_ascii_digit());
    format!("{head}{}:{}:{}{rest}\n\n", terminal::line(file), problem.line, problem.column)
}

/// The problem's line: what stands before it, itself, and what stands after it.
fn excerpt(text: &str, problem: &Problem) -> [String; 3] {
    let (before, rest) = text.split_at_checked(problem.span.start).unwrap_or((text, ""));
    let before = before.rsplit('\n').next().unwrap_or_default();
    let rest = rest.split(['\r', '\n']).next().unwrap_or_default();
    let (marked, after) = rest.split_at(rest.floor_char_boundary(problem.span.len()));
    let before = match before.char_indices().nth_back(MOST_AROUND) {
        Some((start, _)) => format!("…{}", &before[start..]),
        None => before.to_owned(),
    };
    [before, shorten(marked, MOST_AROUND), shorten(after, MOST_AROUND)]
}
