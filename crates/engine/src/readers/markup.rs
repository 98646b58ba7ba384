//! Runs the readers `html` and `xml` on a parsed document.

use ego_tree::iter::Edge;
use scraper::{ElementRef, Html, Node};
use serde_json::{Map, Value};
use url::Url;
use wield_recipe::format::{MarkupReader, Selector};

use super::meter::Meter;
use super::{Unreadable, select};

/// Their text is not on the page.
const HIDDEN: [&str; 4] = ["noscript", "script", "style", "template"];
/// They part the words on their two sides, as the page shows them.
#[rustfmt::skip]
fn is_block(name: &str) -> bool {
    matches!(
        name,
        "address" | "article" | "aside" | "blockquote" | "br" | "dd" | "details" | "div" | "dl"
            | "dt" | "fieldset" | "figcaption" | "figure" | "footer" | "form" | "h1" | "h2" | "h3"
            | "h4" | "h5" | "h6" | "header" | "hr" | "li" | "main" | "nav" | "ol" | "option" | "p"
            | "pre" | "section" | "summary" | "table" | "td" | "th" | "tr" | "ul"
    )
}

pub(super) struct Markup<'a> {
    pub document: &'a Html,
    /// What `href` and `src` are relative to.
    pub base: Option<&'a Url>,
    pub is_html: bool,
    pub meter: &'a Meter,
}

type Matches<'a> = Box<dyn Iterator<Item = Result<ElementRef<'a>, Unreadable>> + 'a>;

impl<'a> Markup<'a> {
    pub fn read(&self, reader: &'a MarkupReader) -> Result<Value, Unreadable> {
        self.read_in(None, reader)
    }

    /// Of the first match, as it is written.
    pub fn raw_text(
        &self,
        selector: &'a Selector,
        attr: Option<&str>,
    ) -> Result<Option<String>, Unreadable> {
        let found = self.matches(None, selector).next().transpose()?;
        Ok(found.and_then(|element| match attr {
            Some(name) => self.attribute(element, name).map(str::to_owned),
            None => Some(self.text(element, true)),
        }))
    }

    fn read_in(
        &self,
        scope: Option<ElementRef<'a>>,
        reader: &'a MarkupReader,
    ) -> Result<Value, Unreadable> {
        self.meter.check_time()?;
        let matches: Matches = match &reader.select {
            Some(selector) => self.matches(scope, selector),
            None => Box::new(scope.into_iter().map(Ok)),
        };
        let mut values = matches.map(|element| self.value(element?, reader));
        if reader.all { values.collect() } else { values.next().unwrap_or(Ok(Value::Null)) }
    }

    fn value(
        &self,
        element: ElementRef<'a>,
        reader: &'a MarkupReader,
    ) -> Result<Value, Unreadable> {
        self.meter.check_time()?;
        if let Some(fields) = &reader.fields {
            let mut members = Map::with_capacity(fields.len());
            self.meter.keep_bytes(2 * size_of::<Value>())?;
            for (name, inner) in fields {
                self.meter.keep_bytes(2 * size_of::<Value>() + name.len())?;
                members.insert(name.clone(), self.read_in(Some(element), inner)?);
            }
            return Ok(members.into());
        }
        let value = Value::from(match reader.attr.as_deref() {
            None => Some(self.text(element, reader.raw)),
            Some(name) => self.attribute(element, name).map(|value| self.resolved(name, value)),
        });
        self.meter.keep(&value).map(|()| value)
    }

    /// Without a scope, the whole document is searched.
    fn matches(&self, scope: Option<ElementRef<'a>>, selector: &'a Selector) -> Matches<'a> {
        let start = scope.unwrap_or_else(|| self.document.root_element());
        Box::new(select::matches(selector, start, scope.is_none(), self.meter))
    }

    fn attribute(&self, element: ElementRef<'a>, name: &str) -> Option<&'a str> {
        let local = name.rsplit(':').next().unwrap_or(name);
        let is_meant =
            |own: &str| if self.is_html { own.eq_ignore_ascii_case(name) } else { own == local };
        element.value().attrs().find(|(own, _)| is_meant(own)).map(|(_, value)| value)
    }

    fn resolved(&self, name: &str, value: &str) -> String {
        let is_link = ["href", "src"].iter().any(|link| name.eq_ignore_ascii_case(link));
        let link = self.base.filter(|_| is_link).and_then(|base| base.join(value).ok());
        link.map_or_else(|| value.to_owned(), String::from)
    }

    fn text(&self, element: ElementRef<'a>, is_raw: bool) -> String {
        text_of(element, self.is_html, is_raw)
    }
}

pub(super) fn text_of(element: ElementRef, is_html: bool, is_raw: bool) -> String {
    let is_raw = is_raw || is_html && element.value().name() == "textarea";
    let (mut text, mut hidden) = (String::new(), 0_usize);
    for edge in element.traverse() {
        let (Edge::Open(node) | Edge::Close(node)) = edge;
        let opens = matches!(edge, Edge::Open(_));
        match node.value() {
            Node::Text(piece) if opens && hidden == 0 => text += piece,
            Node::Element(inner) if is_html && node != *element => match inner.name() {
                name if HIDDEN.contains(&name) => {
                    hidden = if opens { hidden + 1 } else { hidden - 1 }
                }
                "br" if opens => text.push('\n'),
                name if !is_raw && is_block(name) => text.push(' '),
                _ => {}
            },
            _ => {}
        }
    }
    if is_raw {
        return text;
    }
    let mut collapsed = String::with_capacity(text.len());
    text.split_whitespace().for_each(|word| collapsed.extend([word, " "]));
    collapsed.pop();
    collapsed
}
