//! Finds what later requests carry in a page's forms, `meta` tags and `data-` attributes.

use scraper::ElementRef;

use super::page::{Page, ancestors, tag};
use super::selectors;
use crate::look::Look;
use crate::names;
use crate::outline::Scout;
use crate::outline::scout::Spot;
use crate::trace::{LinkPart, Place, Row};

pub(super) fn sight(page: &Page, scout: &mut Scout) {
    for element in page.root().descendent_elements() {
        let name = element.attr("name").or(element.value().id());
        let name = name.filter(|it| page.secrets.is_plain(it)).unwrap_or_default();
        match tag(element) {
            "input" | "textarea" | "meta" if !name.is_empty() => {
                _ = control(page, element, name, scout)
            }
            "select" if !name.is_empty() => options(page, element, name, scout),
            "form" => action(page, element, scout),
            _ => {}
        }
        let data = element.value().attrs().filter(|(name, _)| name.starts_with("data-"));
        for (attr, value) in data {
            let is_token = scout.wanted.is_withheld(value);
            if scout.wants(value) && (is_token || names::is_id(attr)) && page.secrets.is_plain(attr)
            {
                let select = format!("[{attr}]");
                let is_only = || {
                    page.all(&select)
                        .iter()
                        .enumerate()
                        .all(|(at, it)| it.attr(attr) == Some(value) || is_token && at > 0)
                };
                let spot =
                    Spot { name: &attr["data-".len()..], context: "", look: Look::of_text(value) };
                scout.sight(value, spot, |_| {
                    is_only().then(|| (Place::element(&select, Some(attr)), None))
                });
            }
        }
    }
}

fn control(page: &Page, element: ElementRef, name: &str, scout: &mut Scout) -> Option<()> {
    let kind = element.attr("type").unwrap_or_default().to_ascii_lowercase();
    if names::is_in("submit button password file image radio checkbox", &kind) {
        return None;
    }
    let attr = match tag(element) {
        "textarea" => None,
        "meta" => Some("content"),
        _ => Some("value"),
    };
    let read = |element: ElementRef| page.read(element, attr).unwrap_or_default();
    let value = read(element);
    // A form sends its line breaks as CRLF.
    let sent =
        [value.replace('\n', "\r\n"), value.clone()].into_iter().find(|it| scout.wants(it))?;
    let own = named(element, name);
    let locate = |_: &Scout| {
        let select = scoped(page, element, &own, |found| read(found) == value)?;
        Some((Place::element(select, attr), None))
    };
    let seen =
        scout.sight(&sent, Spot { name, context: "", look: Look::of_text(&value) }, locate)?;
    seen.is_hidden = kind == "hidden" || tag(element) == "meta";
    Some(())
}

/// Each option is a row that the person may have picked by its text.
fn options(page: &Page, select: ElementRef, name: &str, scout: &mut Scout) {
    let Some(own) = only(page, select, &named(select, name)) else { return };
    let options: Vec<ElementRef> =
        select.descendent_elements().filter(|it| tag(*it) == "option").collect();
    for (index, option) in options.iter().enumerate() {
        let (text, attr) = (page.text(*option), option.attr("value").map(|_| "value"));
        let value = option.attr("value").unwrap_or(&text);
        let spot = Spot { name, context: "", look: Look::of_text(value) };
        if attr.is_some() && !value.is_empty() {
            scout.sight(value, spot, |scout| {
                let labels = vec![(Place::element("", None), scout.label(&text)?)];
                let list = Place::element(format!("{own} option"), None);
                Some((
                    Place::element("", attr),
                    Some(Row { list, index, of: options.len(), labels }),
                ))
            });
        }
    }
}

/// A form's address may hold a token, or the id of what the page is about.
fn action(page: &Page, form: ElementRef, scout: &mut Scout) {
    let Some(action) = form.attr("action") else { return };
    let parts = scout.parts_of(action);
    let is_telling = |part: &LinkPart, value: &str| {
        parts.iter().any(|it| it.0 == *part) && value.contains(|c: char| c.is_ascii_digit())
    };
    scout.sight_link(action, is_telling, |_| {
        let select = selectors::within(page, page.root(), form, |_| true)?;
        Some((Place::element(select, Some("action")), None))
    });
}

pub(super) fn named(element: ElementRef, name: &str) -> String {
    let attr = if element.attr("name").is_some() { "name" } else { "id" };
    let is_bare = names::is_identifier(&name.replace('-', "_")) && !name.starts_with('-');
    format!(
        "{}[{attr}={}]",
        tag(element),
        if is_bare { name.to_owned() } else { format!("'{name}'") }
    )
}

/// `own`, narrowed down until no other element matches, where the page allows that.
pub(super) fn only(page: &Page, element: ElementRef, own: &str) -> Option<String> {
    let by_mark = selectors::marks(page, element).into_iter().map(|mark| mark.select);
    let by_form = std::iter::once_with(|| in_form(page, element, own)).flatten();
    let mut candidates = [own.to_owned()].into_iter().chain(by_mark).chain(by_form);
    candidates
        .find(|select| page.all(select) == [element])
        .or_else(|| scoped(page, element, own, |found| found == element))
}

/// `own`, or that inside its form, if the first match is right.
fn scoped(
    page: &Page,
    element: ElementRef,
    own: &str,
    is_right: impl Fn(ElementRef) -> bool,
) -> Option<String> {
    if page.first(own).is_some_and(&is_right) {
        return Some(own.to_owned());
    }
    in_form(page, element, own).filter(|select| page.first(select).is_some_and(is_right))
}

fn in_form(page: &Page, element: ElementRef, own: &str) -> Option<String> {
    let form = ancestors(element).find(|it| tag(*it) == "form")?;
    Some(format!("{} {own}", selectors::within(page, page.root(), form, |_| true)?))
}
