//! The readers of `extract`. A body is parsed once for each kind that needs it.

mod csv;
pub mod documents;
mod embedded;
mod html;
mod json;
mod json_tree;
mod markup;
mod meter;
mod select;
mod xml;

use std::borrow::Cow;
use std::cell::OnceCell;

use scraper::Html;
use serde_json::Value;
use url::Url;
use wield_recipe::expression::{EvaluationError, Expression};
use wield_recipe::format::{EmbeddedJson, Reader, RegexReader};

use crate::{Response, charset};
use markup::Markup;
use meter::Meter;

#[derive(Clone, Debug)]
pub(crate) enum Unreadable {
    /// `found` says what the body is instead, and quotes none of it.
    NotA {
        expected: &'static str,
        found: String,
    },
    /// A limit, as in "512 levels of nesting".
    Beyond(String),
    Expression {
        source: String,
        error: EvaluationError,
    },
}

/// Room for a count of 100 on the largest answer.
const MOST_SEARCH_STEPS: usize = 600_000_000;

type Parsed<T> = OnceCell<Result<T, Unreadable>>;

pub(crate) struct Body<'a> {
    response: &'a Response,
    url: &'a str,
    meter: Meter,
    text: OnceCell<Cow<'a, str>>,
    json: Parsed<Value>,
    csv: Parsed<Value>,
    /// With the URL that its links are relative to.
    html: Parsed<(Html, Option<Url>)>,
    xml: Parsed<Html>,
}

impl<'a> Body<'a> {
    pub fn new(response: &'a Response, url: &'a str) -> Self {
        let (text, json, csv, html, xml) = Default::default();
        Self { response, url, meter: Meter::start(), text, json, csv, html, xml }
    }

    pub fn read(&self, reader: Reader) -> Result<Value, Unreadable> {
        self.meter.check_time()?;
        let value = match reader {
            Reader::Json(expression) => evaluate(expression, self.json()?)?,
            Reader::Csv(expression) => evaluate(expression, self.csv()?)?,
            Reader::EmbeddedJson(reader) => self.embedded_json(reader)?,
            Reader::Header(name) => self.response.header(name).into(),
            // These count what they keep as they go.
            Reader::Html(reader) => return self.html()?.read(reader),
            Reader::Xml(reader) => return self.xml()?.read(reader),
            Reader::Regex(reader) => return self.regex(reader),
        };
        self.meter.keep(&value).map(|()| value)
    }

    /// As [`Body::read`], but may use up what the reader reads of the parsed JSON.
    pub fn consume(&mut self, reader: &Expression) -> Result<Value, Unreadable> {
        self.meter.check_time()?;
        self.json()?;
        let Some(Ok(json)) = self.json.get_mut() else { return Ok(Value::Null) };
        let (value, bytes) = reader.consume(json).map_err(|error| failed(reader, error))?;
        self.meter.keep_bytes(bytes).map(|()| value)
    }

    /// About how much memory all that was read takes.
    pub fn kept_bytes(&self) -> usize {
        self.meter.kept()
    }

    /// `null` if the body is not JSON.
    pub fn into_json(mut self) -> Value {
        self.json().ok();
        self.json.take().and_then(Result::ok).unwrap_or_default()
    }

    fn text(&self) -> &str {
        self.text.get_or_init(|| charset::decode(self.response))
    }

    fn json(&self) -> Result<&Value, Unreadable> {
        parsed(&self.json, || json::parse(self.text(), self.response))
    }

    fn csv(&self) -> Result<&Value, Unreadable> {
        parsed(&self.csv, || csv::parse(self.text(), self.response))
    }

    fn html(&self) -> Result<Markup<'_>, Unreadable> {
        let (document, base) = parsed(&self.html, || {
            let document = html::parse(self.text(), self.response, &self.meter)?;
            let base = html::base_url(&document, self.url);
            Ok((document, base))
        })?;
        Ok(Markup { document, base: base.as_ref(), is_html: true, meter: &self.meter })
    }

    fn xml(&self) -> Result<Markup<'_>, Unreadable> {
        let document = parsed(&self.xml, || xml::parse(self.text(), self.response, &self.meter))?;
        Ok(Markup { document, base: None, is_html: false, meter: &self.meter })
    }

    fn embedded_json(&self, reader: &EmbeddedJson) -> Result<Value, Unreadable> {
        let found = match (&reader.select, &reader.after) {
            (Some(select), _) => {
                let text = self.html()?.raw_text(select, reader.attr.as_deref())?;
                text.as_deref().map(embedded::whole).transpose()?
            }
            (None, marker) => embedded::after(self.text(), marker.as_deref().unwrap_or_default())?,
        };
        match (found, &reader.path) {
            (Some(json), Some(path)) => evaluate(path, &json),
            (found, _) => Ok(found.unwrap_or_default()),
        }
    }

    fn regex(&self, reader: &RegexReader) -> Result<Value, Unreadable> {
        // One search cannot be stopped, so its worst case must be bearable.
        if reader.pattern.breadth().saturating_mul(self.text().len()) > MOST_SEARCH_STEPS {
            return Err(Unreadable::Beyond("work for a pattern with such long counts".to_owned()));
        }
        let mut found = reader.pattern.all(self.text()).map(|piece| {
            self.meter.check_time()?;
            let value = Value::from(piece);
            self.meter.keep(&value).map(|()| value)
        });
        if reader.all { found.collect() } else { found.next().unwrap_or(Ok(Value::Null)) }
    }
}

fn parsed<T>(
    cell: &Parsed<T>,
    parse: impl FnOnce() -> Result<T, Unreadable>,
) -> Result<&T, Unreadable> {
    cell.get_or_init(parse).as_ref().map_err(Clone::clone)
}

fn evaluate(expression: &Expression, data: &Value) -> Result<Value, Unreadable> {
    expression.evaluate(data).map_err(|error| failed(expression, error))
}

fn failed(expression: &Expression, error: EvaluationError) -> Unreadable {
    Unreadable::Expression { source: expression.as_str().to_owned(), error }
}

/// What a body plainly is, by how it starts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Look {
    Empty,
    Json,
    WebPage,
    /// XML, or a piece of a page.
    Markup,
    Binary,
    Text,
}

impl Look {
    fn of(text: &str) -> Self {
        let start = text.trim_start();
        let start = start[..start.floor_char_boundary(256)].to_ascii_lowercase();
        let mut signs = start.bytes().filter(|byte| !byte.is_ascii_whitespace());
        match (signs.next(), signs.next()) {
            (None, _) => Self::Empty,
            _ if start.starts_with("<!doctype html") || start.starts_with("<html") => Self::WebPage,
            (Some(b'<'), _) => Self::Markup,
            (Some(b'{'), Some(b'"' | b'}'))
            | (Some(b'['), Some(b'{' | b'[' | b'"' | b']' | b'0'..=b'9')) => Self::Json,
            _ if start.contains('\0') || start.starts_with("%pdf-") => Self::Binary,
            _ => Self::Text,
        }
    }

    fn instead_of(self, expected: &'static str) -> Unreadable {
        let found = match self {
            Self::Empty => "an empty body",
            Self::Json => "JSON",
            Self::WebPage => "a web page",
            Self::Markup => "a web page or XML",
            Self::Binary => "a binary file",
            Self::Text => "plain text",
        };
        Unreadable::NotA { expected, found: found.to_owned() }
    }
}
