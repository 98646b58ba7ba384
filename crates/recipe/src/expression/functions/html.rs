//! `strip_html`, in one pass over the text.
//!
//! It takes only the entities from html5ever, whose tokenizer compares each attribute of a tag
//! with all the earlier ones, and whose tree builder is as slow on deep nesting.

use html5ever::data::{C1_REPLACEMENTS, NAMED_ENTITIES};

use super::call::{Call, Computed};

const BYTE_COST: usize = 7;

pub(super) fn strip_html(call: &mut Call, html: &str) -> Computed {
    call.budget().spend_each(html.len(), BYTE_COST)?;
    let mut words = Words::default();
    let mut rest = html.chars();
    while let Some(character) = rest.next() {
        let after = match character {
            '<' => markup(rest.as_str(), &mut words),
            '&' => entity(rest.as_str(), &mut words),
            _ => None,
        };
        match after {
            Some(after) => rest = after.chars(),
            None => words.push(character),
        }
    }
    Ok(words.text.into())
}

/// Text with its whitespace collapsed and trimmed.
#[derive(Default)]
struct Words {
    text: String,
    in_gap: bool,
}

impl Words {
    fn push(&mut self, character: char) {
        if character.is_whitespace() {
            self.in_gap = !self.text.is_empty();
            return;
        }
        if std::mem::take(&mut self.in_gap) {
            self.text.push(' ');
        }
        self.text.push(character);
    }
}

/// Skips what a `<` opens, and gives the rest. `None` if it opens nothing, as in `a < b`.
fn markup<'h>(html: &'h str, words: &mut Words) -> Option<&'h str> {
    let past = |end| html.split_once(end).map_or("", |(_, rest)| rest);
    let tag = html.strip_prefix('/').unwrap_or(html);
    if !tag.starts_with(|c: char| c.is_ascii_alphabetic()) {
        let end = if html.starts_with("!--") { "-->" } else { ">" };
        return html.starts_with(['!', '?', '/']).then(|| past(end));
    }
    let (name, attributes) = tag.split_at(tag.find(ends_name).unwrap_or(tag.len()));
    let (name, rest) = (name.to_ascii_lowercase(), past_attributes(attributes));
    if separates_words(&name) {
        words.push(' ');
    }
    let opens_code = !html.starts_with('/') && matches!(name.as_str(), "script" | "style");
    Some(if opens_code { at_end_tag(rest, &name) } else { rest })
}

fn ends_name(character: char) -> bool {
    character.is_ascii_whitespace() || matches!(character, '/' | '>')
}

fn past_attributes(mut html: &str) -> &str {
    while let Some(at) = html.find(['>', '=']) {
        if html[at..].starts_with('>') {
            return &html[at + 1..];
        }
        let value = html[at + 1..].trim_ascii_start();
        html = match value.chars().next() {
            Some(quote @ ('"' | '\'')) => value[1..].split_once(quote).map_or("", |(_, rest)| rest),
            _ => value.trim_start_matches(|c: char| c != '>' && !c.is_ascii_whitespace()),
        };
    }
    ""
}

fn at_end_tag<'h>(html: &'h str, name: &str) -> &'h str {
    let closes = |tag: &&str| {
        tag[2..].split_at_checked(name.len()).is_some_and(|(found, rest)| {
            found.eq_ignore_ascii_case(name) && rest.starts_with(ends_name)
        })
    };
    html.match_indices("</").map(|(at, _)| &html[at..]).find(closes).unwrap_or("")
}

#[rustfmt::skip]
fn separates_words(name: &str) -> bool {
    matches!(
        name,
        "address" | "article" | "aside" | "blockquote" | "body" | "br" | "button" | "caption"
            | "center" | "dd" | "details" | "dialog" | "div" | "dl" | "dt" | "fieldset"
            | "figcaption" | "figure" | "footer" | "form" | "h1" | "h2" | "h3" | "h4" | "h5" | "h6"
            | "header" | "hgroup" | "hr" | "legend" | "li" | "main" | "menu" | "nav" | "ol"
            | "option" | "p" | "pre" | "section" | "select" | "summary" | "table" | "td"
            | "textarea" | "th" | "title" | "tr" | "ul"
    )
}

/// Decodes what follows a `&`, and gives the rest. `None` if it is no entity.
fn entity<'h>(html: &'h str, words: &mut Words) -> Option<&'h str> {
    if let Some(number) = html.strip_prefix('#') {
        return numeric_entity(number, words);
    }
    // The longest name wins. The table also holds each name's beginnings, as zeros.
    let (length, &(first, second)) = (1..=html.len())
        .map_while(|length| Some((length, NAMED_ENTITIES.get(html.get(..length)?)?)))
        .filter(|(_, codes)| codes.0 != 0)
        .last()?;
    let codes = [first, second].into_iter().filter(|code| *code != 0);
    codes.filter_map(char::from_u32).for_each(|character| words.push(character));
    Some(&html[length..])
}

fn numeric_entity<'h>(html: &'h str, words: &mut Words) -> Option<&'h str> {
    let (radix, html) = html.strip_prefix(['x', 'X']).map_or((10, html), |hex| (16, hex));
    let (digits, rest) =
        html.split_at(html.find(|c: char| !c.is_digit(radix)).unwrap_or(html.len()));
    if digits.is_empty() {
        return None;
    }
    let character = match u32::from_str_radix(digits, radix) {
        Ok(0) | Err(_) => None,
        // Browsers read these as Windows-1252.
        Ok(code @ 0x80..=0x9f) => C1_REPLACEMENTS[code as usize - 0x80].or(char::from_u32(code)),
        Ok(code) => char::from_u32(code),
    };
    words.push(character.unwrap_or(char::REPLACEMENT_CHARACTER));
    Some(rest.strip_prefix(';').unwrap_or(rest))
}
