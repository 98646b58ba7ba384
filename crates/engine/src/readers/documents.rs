//! Bodies as the readers see them, within the same limits, for tools that write readers. Each
//! gives `None` for a text that its reader would refuse.

use std::borrow::Cow;

use scraper::{ElementRef, Html};
use serde_json::Value;

use super::meter::Meter;
use crate::{Response, charset};

pub fn decode(response: &Response) -> Cow<'_, str> {
    charset::decode(response)
}

pub fn json(text: &str) -> Option<Value> {
    super::json::parse(text, &typed("application/json")).ok()
}

pub fn csv(text: &str) -> Option<Value> {
    super::csv::parse(text, &typed("text/csv")).ok()
}

pub fn html(text: &str) -> Option<Html> {
    super::html::parse(text, &typed("text/html"), &Meter::start()).ok()
}

pub fn xml(text: &str) -> Option<Html> {
    super::xml::parse(text, &typed("text/xml"), &Meter::start()).ok()
}

/// What `embedded_json` finds in an element's text.
pub fn embedded(text: &str) -> Option<Value> {
    super::embedded::whole(text).ok()
}

/// What `embedded_json` finds with `after`.
pub fn embedded_after(text: &str, marker: &str) -> Option<Value> {
    super::embedded::after(text, marker).ok()?
}

/// What a selector gives for this element.
pub fn text(element: ElementRef, is_html: bool) -> String {
    super::markup::text_of(element, is_html, false)
}

fn typed(content_type: &str) -> Response {
    let headers = vec![("content-type".to_owned(), content_type.to_owned())];
    Response { status: 200, headers, ..Response::default() }
}
