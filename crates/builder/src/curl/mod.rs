//! Reads what a browser's "Copy as cURL" gives: requests, with no answers.
//!
//! No message quotes a value, since any of them may be a secret.

mod bash;
mod cmd;
mod options;
mod request;
#[cfg(test)]
mod tests;
mod words;

use crate::Capture;
use words::Command;

const COPY_AGAIN: &str = "In the browser's network panel, choose Copy as cURL (bash) and save that";

/// Also true of the other formats in that menu, so that [`read`] can name them.
pub(crate) fn looks_like(text: &str) -> bool {
    let text = with_line_feeds(text);
    let mut lines = text.lines().map(without_prompt);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with('#') && !is_fence(line));
    first.is_some_and(|line| line.split_whitespace().next().is_some_and(is_curl))
        || first.and_then(other_format).is_some()
}

/// The error gives the cause and the next step, to follow the file's name.
pub(crate) fn read(text: &str) -> Result<Capture, String> {
    let text = without_fences(&with_line_feeds(text));
    if let Some(format) = other_format(without_prompt(&text)) {
        return Err(format!("is {format}, which Wield does not read. {COPY_AGAIN}."));
    }
    let commands = if is_for_bash(&text) { bash::split(&text) } else { cmd::split(&text) }?;
    let mut capture = Capture::default();
    for Command { line, words } in commands {
        let mut words = words.into_iter().skip_while(|word| is_prompt(word));
        let request = match words.next() {
            None => continue,
            Some(program) if is_curl(&program) => options::parse(words).and_then(request::of),
            Some(_) => Err(format!("is not curl. Remove it. Or: {COPY_AGAIN}")),
        };
        let mut request =
            request.map_err(|why| format!("has a command in line {line} that {why}."))?;
        request.at = capture.requests.len() as f64;
        capture.requests.push(request);
    }
    if capture.requests.is_empty() {
        return Err(format!("holds no curl command. {COPY_AGAIN}."));
    }
    Ok(capture)
}

/// Beside line feeds, a carriage return may be part of a body.
fn with_line_feeds(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    if text.trim_end().contains('\n') { text.to_owned() } else { text.replace('\r', "\n") }
}

fn other_format(start: &str) -> Option<&'static str> {
    let starts = |prefixes: &[&str]| prefixes.iter().any(|prefix| start.starts_with(prefix));
    if starts(&["$session", "Invoke-WebRequest", "Invoke-RestMethod"]) {
        Some("a PowerShell command (Invoke-WebRequest)")
    } else {
        starts(&["fetch(", "await fetch("]).then_some("JavaScript from \"Copy as fetch\"")
    }
}

fn is_curl(program: &str) -> bool {
    let name = program.rsplit(['/', '\\']).next().unwrap_or(program);
    ["curl", "curl.exe"].iter().any(|known| name.eq_ignore_ascii_case(known))
}

fn is_prompt(word: &str) -> bool {
    matches!(word, "$" | "%")
}

fn without_prompt(line: &str) -> &str {
    let line = line.trim();
    line.split_once(' ').filter(|(first, _)| is_prompt(first)).map_or(line, |(_, it)| it.trim())
}

fn is_fence(line: &str) -> bool {
    line.trim_start().starts_with("```")
}

/// Only the outer ones, as a body may hold Markdown. Their lines stay, for the messages.
fn without_fences(text: &str) -> String {
    let mut lines: Vec<&str> = text.lines().collect();
    let filled = |line: &&mut &str| !line.trim().is_empty();
    if let Some(first) = lines.iter_mut().find(filled).filter(|line| is_fence(line)) {
        *first = "";
        if let Some(last) = lines.iter_mut().rfind(filled).filter(|line| is_fence(line)) {
            *last = "";
        }
    }
    lines.join("\n")
}

/// By the first sign that only one shell has. Plain double quotes read the same in both.
fn is_for_bash(text: &str) -> bool {
    let (mut quoted, mut signs) = (false, text.char_indices());
    while let Some((at, sign)) = signs.next() {
        match sign {
            '^' if !quoted || text[at..].starts_with("^\\^\"") => return false,
            '\'' | '\\' if !quoted => return true,
            '#' if !quoted && (at == 0 || text[..at].ends_with('\n')) => {
                signs.find(|(_, sign)| *sign == '\n');
            }
            '\\' => _ = signs.next(),
            '"' => quoted = !quoted,
            _ => {}
        }
    }
    false
}
