//! Finds what is worth reading inside a row or a page, and names it.

use scraper::ElementRef;

use super::page::{Page, ancestors, parent, tag};
use super::selectors;
use crate::look::{self, Look};
use crate::names::{self, FIELD_WORDS};

const HIGHLIGHTS: &str = "highlight highlighted match searchmatch searchword hl";
const CONTROLS: &str = "action btn button icon avatar checkbox check toggle";
const BLOCKS: &str = "div p ul ol table section article dl h1 h2 h3 h4 h5 h6 li header footer";

/// An element's text, or one of its attributes.
pub(super) struct Cell<'a> {
    pub element: ElementRef<'a>,
    pub attr: Option<&'a str>,
}

/// In the order of the document. `skips` cuts whole parts off.
pub(super) fn inside<'a>(
    page: &Page,
    scope: ElementRef<'a>,
    skips: &dyn Fn(ElementRef) -> bool,
) -> Vec<Cell<'a>> {
    let mut cells = Vec::new();
    let own = scope.value().attrs().filter(|(name, _)| {
        names::is_id(name) && name.starts_with("data-") && page.secrets.is_plain(name)
    });
    cells.extend(
        own.filter(|_| page.is_html).map(|(name, _)| Cell { element: scope, attr: Some(name) }),
    );
    visit(page, scope, false, skips, &mut cells);
    cells
}

/// `is_read` says that an element around it gives its text already.
fn visit<'a>(
    page: &Page,
    element: ElementRef<'a>,
    is_read: bool,
    skips: &dyn Fn(ElementRef) -> bool,
    cells: &mut Vec<Cell<'a>>,
) {
    let (facts, name) = (page.facts(element), tag(element));
    let says_control = |class: &str| {
        names::says(class, CONTROLS) && !names::says(class, "has column")
            || name == "a" && names::says(class, "edit delete")
    };
    let is_control = page.is_html && element.value().classes().any(says_control);
    let is_label = page.is_html
        && (matches!(name, "thead" | "label" | "legend") || name == "th" && facts.link_bytes == 0);
    if facts.is_unseen
        || is_label
        || is_control && !facts.echoes
        || is_highlight(element)
        || skips(element)
    {
        return;
    }
    let has_own_text = element.children().any(|child| {
        child.value().as_text().is_some_and(|text| text.contains(char::is_alphanumeric))
            || ElementRef::wrap(child).is_some_and(is_highlight)
    });
    let has_blocks = element
        .child_elements()
        .any(|it| page.is_html && names::is_in(BLOCKS, tag(it)) && page.facts(it).bytes > 0);
    let is_named = || {
        selectors::marks(page, element)
            .first()
            .is_some_and(|it| names::ends_in(&it.name, FIELD_WORDS))
    };
    let is_link = name == "a"
        && element
            .attr("href")
            .is_some_and(|it| !it.starts_with('#') && !it.starts_with("javascript:"));
    let is_only_a_time = || {
        let mut inner = element.descendent_elements().skip(1).take(4);
        inner.any(|it| it.attr("datetime").is_some() && page.facts(it).bytes == facts.bytes)
    };
    let is_text = facts.bytes > 0
        && !is_only_a_time()
        && if is_read {
            is_link || is_named()
        } else {
            has_own_text || !has_blocks && (is_link || name == "td" && facts.link_bytes == 0)
        };
    let date = element.value().attrs().find(|(name, value)| {
        matches!(*name, "datetime" | "title")
            && (Look::of_text(value).is_date() || !look::date_formats(value).is_empty())
    });
    let mut add = |attr| cells.push(Cell { element, attr });
    match date {
        Some((name, _)) => add(Some(name)),
        None if is_text => add(None),
        None => {}
    }
    if is_link && facts.bytes > 0 {
        add(Some("href"));
    }
    if !page.is_html {
        let attrs = element
            .value()
            .attrs()
            .filter(|it| page.secrets.is_plain(it.0) && !it.0.starts_with("xmlns"));
        attrs.for_each(|(name, _)| add(Some(name)));
    }
    for child in element.child_elements() {
        visit(page, child, is_read || is_text && !has_blocks, skips, cells);
    }
}

fn is_highlight(element: ElementRef) -> bool {
    let says_so = |class: &str| {
        names::ends_in(class.trim_end_matches(|c: char| c.is_ascii_digit()), HIGHLIGHTS)
            || names::joined(class) == "searchhit"
    };
    tag(element) == "mark"
        || names::is_in("span strong b em", tag(element)) && element.value().classes().any(says_so)
}

impl Cell<'_> {
    /// The name that the page gives it, by a header, a label or a class.
    pub fn stated_name(&self, page: &Page, scope: ElementRef) -> Option<String> {
        let around = || {
            [self.element].into_iter().chain(ancestors(self.element)).take_while(|it| *it != scope)
        };
        match self.attr {
            Some(name) if name.starts_with("data-") || !page.is_html => {
                return Some(name.trim_start_matches("data-").to_owned());
            }
            _ if !page.is_html => return Some(selectors::plain_tag(page, self.element).to_owned()),
            _ => {}
        }
        let by_class = |element: ElementRef| {
            let marks = selectors::marks(page, element).into_iter();
            let words = marks.flat_map(|mark| names::words(&mark.name).into_iter().rev());
            words.into_iter().find(|word| {
                names::is_in(FIELD_WORDS, word) || names::is_in(FIELD_WORDS, &names::singular(word))
            })
        };
        let is_all_of =
            |above: &ElementRef| page.facts(*above).bytes <= page.facts(self.element).bytes + 2;
        let labelled = around()
            .find(|it| matches!(tag(*it), "td" | "dd") || tag(*it) == "th" && tag(scope) == "tr")
            .and_then(|it| label_of(page, it, scope));
        labelled.or_else(|| around().take_while(is_all_of).find_map(by_class))
    }

    pub fn guessed_name(&self, page: &Page) -> String {
        let is_heading = [self.element]
            .into_iter()
            .chain(ancestors(self.element).take(2))
            .any(|it| names::is_in("h1 h2 h3 h4 h5 h6 dt", tag(it)));
        let class = || {
            selectors::marks(page, self.element).first().and_then(|it| names::words(&it.name).pop())
        };
        match self.attr {
            Some("datetime" | "title") => "date".to_owned(),
            _ if is_heading => "title".to_owned(),
            _ if tag(self.element) == "a" => "link text".to_owned(),
            _ => class().filter(|word| word.len() > 2).unwrap_or_else(|| "text".to_owned()),
        }
    }
}

/// A column's header, or the label before a value.
fn label_of(page: &Page, cell: ElementRef, scope: ElementRef) -> Option<String> {
    let before = cell.prev_siblings().find_map(ElementRef::wrap);
    let row = parent(cell)?;
    let label = match before.filter(|it| matches!(tag(*it), "dt" | "th")) {
        Some(label) if row != scope && cell != scope => label,
        _ if tag(cell) == "dd" => return None,
        _ => {
            let table = ancestors(row).find(|it| tag(*it) == "table")?;
            let header = super::page::first_in(table, "tr:has(th + th), thead tr")
                .filter(|it| *it != row)?;
            header.child_elements().nth(row.child_elements().position(|it| it == cell)?)?
        }
    };
    let first_text =
        label.text().map(str::trim).find(|text| !text.is_empty())?.trim_end_matches([':', '?']);
    let text = if first_text == "#" { "number" } else { first_text };
    (page.secrets.is_plain(text) && (1..=3).contains(&names::words(text).len()))
        .then(|| text.to_owned())
}
