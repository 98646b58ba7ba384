//! Stands for a constant in a trace's names and in a draft, until the device fills it in.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::trace::Tag;

/// How the constant is to be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum As {
    /// Text in a template.
    Text,
    /// Text in a URL's path.
    Segment,
    /// A string in an expression.
    Quoted,
    /// JSON, in place of the string that it is all of.
    Json,
    /// Text as it is.
    Plain,
    /// A lower-case noun in a name, in the singular and in the plural.
    Word,
    Words,
    /// A site's id.
    Slug,
}

const WAYS: [(As, &str); 8] = [
    (As::Text, "text"),
    (As::Segment, "segment"),
    (As::Quoted, "quoted"),
    (As::Json, "json"),
    (As::Plain, "plain"),
    (As::Word, "word"),
    (As::Words, "words"),
    (As::Slug, "slug"),
];

static PLACEHOLDER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("⟦([a-z]+):([0-9a-f]+)⟧").expect("valid"));

pub(crate) fn write(way: As, tag: &Tag) -> String {
    let name = WAYS.iter().find(|(one, _)| *one == way).map_or("", |(_, name)| name);
    format!("⟦{name}:{tag}⟧")
}

pub(crate) fn is_in(text: &str) -> bool {
    text.contains('⟦')
}

/// The placeholder that is all of `text`.
pub(crate) fn whole(text: &str) -> Option<(As, Tag)> {
    PLACEHOLDER.captures(text).filter(|found| found[0].len() == text.len()).map(|it| read(&it))
}

pub(crate) fn replace(text: &str, mut fill: impl FnMut(As, Tag) -> String) -> String {
    let filled = PLACEHOLDER.replace_all(text, |found: &Captures| {
        let (way, tag) = read(found);
        fill(way, tag)
    });
    filled.into_owned()
}

fn read(found: &Captures) -> (As, Tag) {
    let way = WAYS.iter().find(|(_, name)| *name == &found[1]).map_or(As::Text, |(way, _)| *way);
    (way, Tag(found[2].to_owned()))
}
