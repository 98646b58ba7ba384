//! The short selectors that name an element.

use scraper::{ElementRef, Html};
use wield_engine::documents;

use crate::repair::readers::Place;

/// Their values name an element, and are no data.
pub(super) const NAMING: [&str; 8] =
    ["name", "itemprop", "property", "rel", "data-testid", "data-test", "data-field", "data-label"];
/// They tell the state of an element, which differs between rows and days.
const STATES: &str = "active alt current disabled even first hidden last odd selected";

/// A selector, and the name in it.
pub(super) struct Naming {
    pub selector: String,
    pub name: String,
}

/// The most lasting come first.
pub(super) fn namings(element: ElementRef) -> Vec<Naming> {
    let (tag, node) = (element.value().name(), element.value());
    let naming = |selector, name: &str| Naming { selector, name: name.to_owned() };
    let id =
        node.id().filter(|id| is_plain(id) && !id.contains(|sign: char| sign.is_ascii_digit()));
    let id = id.map(|id| naming(format!("{tag}#{id}"), id));
    let attributes = NAMING.iter().filter_map(|attr| {
        let is_safe = |sign: char| sign.is_alphanumeric() || " _-:.[]".contains(sign);
        let value = node.attr(attr).filter(|it| !it.is_empty() && it.chars().all(is_safe))?;
        Some(naming(format!("{tag}[{attr}='{value}']"), value))
    });
    let classes = classes(element).map(|class| naming(format!("{tag}.{class}"), class));
    if is_plain(tag) {
        id.into_iter().chain(attributes).chain(classes).collect()
    } else {
        Vec::new()
    }
}

pub(super) fn classes<'a>(element: ElementRef<'a>) -> impl Iterator<Item = &'a str> {
    let all = element.attr("class").unwrap_or_default().split_whitespace();
    all.filter(|class| is_plain(class) && STATES.split(' ').all(|state| state != *class))
}

/// `*` for a name that a selector cannot spell.
pub(super) fn tag<'a>(element: ElementRef<'a>) -> &'a str {
    Some(element.value().name()).filter(|name| is_plain(name)).unwrap_or("*")
}

fn is_plain(name: &str) -> bool {
    name.starts_with(|sign: char| sign.is_ascii_alphabetic() || sign == '_')
        && name.chars().all(|sign| sign.is_ascii_alphanumeric() || "_-".contains(sign))
}

/// The elements and attributes that hold JSON.
pub(super) fn json_holders(page: &Html) -> Vec<(String, Option<String>)> {
    let is_json = |text: &str| {
        text.trim_start().starts_with(['{', '[']) && documents::embedded(text).is_some()
    };
    let mut holders = Vec::new();
    for element in page.root_element().descendent_elements() {
        let named = || namings(element).into_iter().next().map(|naming| naming.selector);
        if tag(element) == "script" && is_json(&element.text().collect::<String>()) {
            let media_type = element.attr("type").filter(|it| !it.contains(['\'', '\\']));
            let typed = media_type.map(|it| format!("script[type='{it}']"));
            holders.extend(named().or(typed).map(|select| (select, None)));
        }
        for (attr, _) in element.value().attrs().filter(|(name, it)| is_plain(name) && is_json(it))
        {
            holders.push((format!("{}[{attr}]", tag(element)), Some(attr.to_owned())));
        }
    }
    holders
}

/// The first `input` of each name: its place, that name and its value.
pub(in crate::repair) fn named_inputs(text: &str) -> Vec<(Place, String, String)> {
    let Some(page) = documents::html(text) else { return Vec::new() };
    let inputs = page.root_element().descendent_elements().filter(|it| tag(*it) == "input");
    let named = inputs.filter_map(|input| {
        let Naming { selector, name } =
            namings(input).into_iter().find(|it| it.selector.contains("[name="))?;
        let value = input.attr("value").filter(|value| value.len() >= 8)?.to_owned();
        Some((Place { attr: Some("value".to_owned()), ..Place::at(selector) }, name, value))
    });
    named.collect()
}
