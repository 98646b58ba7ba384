use indexmap::IndexMap;
use schemars::{JsonSchema, Schema};
use scraper::selector::{Parser, Simple};
use selectors::parser::{ParseRelative, SelectorList};
use serde_json::json;

use crate::expression::Expression;
use crate::limits;
use crate::pattern::Pattern;
use crate::problem::{Fault, quoted};

/// Each member maps names to readers. What is not found is `null`, or `[]` with `all`.
#[derive(Debug, Default, JsonSchema)]
#[schemars(deny_unknown_fields)]
#[non_exhaustive]
pub struct Extract {
    /// Expressions over the parsed body.
    #[schemars(default)]
    pub json: IndexMap<String, Expression>,
    /// `href` and `src` come back absolute.
    #[schemars(default)]
    pub html: IndexMap<String, MarkupReader>,
    /// Names match without their prefix, and in their own case.
    #[schemars(default)]
    pub xml: IndexMap<String, MarkupReader>,
    /// Expressions over the rows, as objects named by the header.
    #[schemars(default)]
    pub csv: IndexMap<String, Expression>,
    #[schemars(default)]
    pub embedded_json: IndexMap<String, EmbeddedJson>,
    #[schemars(default)]
    pub regex: IndexMap<String, RegexReader>,
    /// The names of response headers.
    #[schemars(default)]
    pub headers: IndexMap<String, String>,
}

/// A CSS selector, which gives the first match's text, or an object that says more.
#[derive(Debug, Default, JsonSchema)]
#[schemars(deny_unknown_fields, transform = or_a_string)]
#[non_exhaustive]
pub struct MarkupReader {
    /// Inside `fields`, leave it out to read the match itself.
    pub select: Option<Selector>,
    /// Reads this attribute in place of the text.
    pub attr: Option<String>,
    /// Keeps whitespace.
    #[schemars(default)]
    pub raw: bool,
    /// Gives every match, as an array.
    #[schemars(default)]
    pub all: bool,
    /// Gives an object, with these readers run inside the match.
    pub fields: Option<IndexMap<String, MarkupReader>>,
}

/// JSON inside a page or script, found by `select` or by `after`.
#[derive(Debug, JsonSchema)]
#[schemars(deny_unknown_fields)]
#[non_exhaustive]
pub struct EmbeddedJson {
    /// The element whose text is JSON.
    pub select: Option<Selector>,
    /// With `select`: the JSON is in this attribute.
    pub attr: Option<String>,
    /// The text that the JSON follows.
    pub after: Option<String>,
    /// An expression over that JSON. Default: all of it.
    pub path: Option<Expression>,
}

/// A pattern, which gives its first group, or an object that says more.
#[derive(Debug, JsonSchema)]
#[schemars(deny_unknown_fields, transform = or_a_string)]
#[non_exhaustive]
pub struct RegexReader {
    #[schemars(with = "String")]
    pub pattern: Pattern,
    /// Gives every match, as an array.
    #[schemars(default)]
    pub all: bool,
}

/// A CSS selector.
#[derive(Debug, JsonSchema)]
#[schemars(with = "String", inline)]
pub struct Selector {
    source: String,
    css: SelectorList<Simple>,
}

/// The keywords about members say nothing of a string, so only the type has to widen.
fn or_a_string(schema: &mut Schema) {
    schema.insert("type".to_owned(), json!(["string", "object"]));
}

/// One of a step's readers.
#[derive(Clone, Copy, Debug)]
pub enum Reader<'a> {
    Json(&'a Expression),
    Html(&'a MarkupReader),
    Xml(&'a MarkupReader),
    Csv(&'a Expression),
    EmbeddedJson(&'a EmbeddedJson),
    Regex(&'a RegexReader),
    Header(&'a str),
}

impl Extract {
    /// Each with its name, in the order in which they land in `steps.ID`.
    pub fn readers(&self) -> impl Iterator<Item = (&str, Reader<'_>)> {
        fn of<'a, T>(
            named: &'a IndexMap<String, T>,
            kind: fn(&'a T) -> Reader<'a>,
        ) -> impl Iterator<Item = (&'a str, Reader<'a>)> {
            named.iter().map(move |(name, reader)| (name.as_str(), kind(reader)))
        }
        of(&self.json, Reader::Json)
            .chain(of(&self.html, Reader::Html))
            .chain(of(&self.xml, Reader::Xml))
            .chain(of(&self.csv, Reader::Csv))
            .chain(of(&self.embedded_json, Reader::EmbeddedJson))
            .chain(of(&self.regex, Reader::Regex))
            .chain(of(&self.headers, |name| Reader::Header(name)))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.readers().map(|(name, _)| name)
    }
}

impl Reader<'_> {
    /// The member of `extract` that holds it.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Json(_) => "json",
            Self::Html(_) => "html",
            Self::Xml(_) => "xml",
            Self::Csv(_) => "csv",
            Self::EmbeddedJson(_) => "embedded_json",
            Self::Regex(_) => "regex",
            Self::Header(_) => "headers",
        }
    }
}

impl Selector {
    pub(crate) fn parse(source: &str) -> Result<Self, Fault> {
        let invalid = |why: &str, fix| {
            Fault::new("invalid_selector", format!("{} {why}", quoted(source)), fix)
        };
        // The parser recurses at each bracket.
        let brackets = source.matches(['(', '[', '{']).count();
        if source.len() > limits::SELECTOR_BYTES || brackets > limits::SELECTOR_BRACKETS {
            return Err(invalid("is too long for a selector", "Use a shorter one, or `fields`."));
        }
        let fix = match source {
            _ if source.starts_with('/') => "Write CSS, as in `item > title`, not XPath.",
            _ if source.starts_with(['>', '+', '~']) => "Start it with `:scope`.",
            _ if source.contains(":contains") => "Take `all`, and filter by text in an expression.",
            _ if source.contains(':') => {
                "Leave out an XML prefix. For a state such as `:checked`, use `[checked]`."
            }
            _ => "Check its brackets, and quote attribute values, as in `a[href='/x']`.",
        };
        let css =
            SelectorList::parse(&Parser, &mut cssparser::Parser::new(source), ParseRelative::No);
        let css = css.map_err(|_| invalid("is not a CSS selector that Wield knows", fix))?;
        Ok(Self { source: source.to_owned(), css })
    }

    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub fn css(&self) -> &SelectorList<Simple> {
        &self.css
    }
}
