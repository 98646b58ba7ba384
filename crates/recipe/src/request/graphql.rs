//! Tells GraphQL from other text, and a mutation from a query.

use serde_json::Value;
use url::{Url, form_urlencoded};

use super::HttpRequest;

/// Whether the request carries a mutation, wherever servers look for a document.
pub fn sends_mutation(request: &HttpRequest) -> bool {
    let in_fields = |encoded: &str| {
        let mut fields = form_urlencoded::parse(encoded.as_bytes());
        fields.any(|(name, value)| name == "query" && is_mutation(&value))
    };
    let in_json = |text: &str| match serde_json::from_str(text) {
        Ok(Value::Array(batch)) => batch.iter().any(holds_mutation),
        Ok(single) => holds_mutation(&single),
        Err(_) => false,
    };
    let in_body = |body: &str| {
        let mut parts = body.split("\r\n--wield-boundary-");
        let mut parts = parts.by_ref().filter_map(|part| part.split_once("\"\r\n\r\n"));
        in_json(body)
            || in_fields(body)
            || is_mutation(body)
            || parts.any(|(head, text)| {
                head.ends_with("name=\"query") && is_mutation(text)
                    || head.ends_with("name=\"operations") && in_json(text)
            })
    };
    Url::parse(&request.url).is_ok_and(|url| url.query().is_some_and(in_fields))
        || request.body.as_deref().is_some_and(in_body)
}

fn holds_mutation(operation: &Value) -> bool {
    operation["query"].as_str().is_some_and(is_mutation)
}

/// Whether it starts as a document does. JSON, PromQL and plain words do not.
pub fn is_document(text: &str) -> bool {
    let words: Vec<&str> = words(text).collect();
    let is_name = |word: &str| word.starts_with(|c: char| c.is_alphanumeric() || c == '_');
    let is_in_query =
        |word: &&str| is_name(word) || word.starts_with('"') || "{}()[]:$@.-+".contains(word);
    match words[..] {
        ["{", field, .., "}"] => (is_name(field) || field == ".") && words.iter().all(is_in_query),
        ["query" | "mutation" | "subscription", ..] => starts_operation(&words),
        ["fragment", _, "on", ..] => words.contains(&"{"),
        _ => false,
    }
}

/// Whether the keyword that `words` starts with is followed as an operation's is.
fn starts_operation(words: &[&str]) -> bool {
    let goes_on = |rest: &[&str]| match rest {
        ["{" | "@", _, ..] => true,
        ["(", first, ..] => first.starts_with(['$', '"']),
        _ => false,
    };
    [1, 2].iter().any(|skipped| words.get(*skipped..).is_some_and(goes_on))
}

pub fn is_mutation(text: &str) -> bool {
    if !text.contains("mutation") {
        return false;
    }
    let (mut words, mut depth, mut starts_definition) = (words(text), 0_usize, true);
    while let Some(word) = words.next() {
        if starts_definition && word == "mutation" {
            let start: Vec<&str> = [word].into_iter().chain(words.clone().take(3)).collect();
            if starts_operation(&start) {
                return true;
            }
        }
        match word {
            "{" | "(" => depth += 1,
            "}" | ")" => depth = depth.saturating_sub(1),
            _ => {}
        }
        // A definition may have a description before it.
        starts_definition =
            depth == 0 && (word == "}" || starts_definition && word.starts_with('"'));
    }
    false
}

/// Names, strings and single signs, without comments, commas and blanks.
pub fn words(mut rest: &str) -> impl Iterator<Item = &str> + Clone {
    let is_letter = |c: char| c.is_alphanumeric() || c == '_';
    let next = move || {
        rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',' || c == '\u{feff}');
        let length = match rest.chars().next()? {
            '#' => rest.find(['\r', '\n']),
            '"' if rest.starts_with("\"\"\"") => string_end(rest, "\"\"\"", "\\\"\"\""),
            '"' => string_end(rest, "\"", "\\"),
            c if is_letter(c) => rest.find(|c| !is_letter(c)),
            c => Some(c.len_utf8()),
        };
        let word;
        (word, rest) = rest.split_at(length.unwrap_or(rest.len()));
        Some(word)
    };
    std::iter::from_fn(next).filter(|word| !word.starts_with('#'))
}

fn string_end(text: &str, quote: &str, escape: &str) -> Option<usize> {
    let mut at = quote.len();
    loop {
        match text.as_bytes().get(at..)? {
            rest if rest.starts_with(escape.as_bytes()) => at += escape.len().max(2),
            rest if rest.starts_with(quote.as_bytes()) => return Some(at + quote.len()),
            _ => at += 1,
        }
    }
}
