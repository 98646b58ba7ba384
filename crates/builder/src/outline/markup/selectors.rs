//! Writes selectors as a person would: by what an element is, and by its place only if need be.

use std::cmp::Reverse;

use scraper::ElementRef;

use super::page::{Page, ancestors, first_in, parent, tag};
use crate::names::{self, FIELD_WORDS};

/// Words of classes that say how something looks or what state it is in.
const STYLES: &str = "odd even alt alternate first last active selected current open closed new \
    read unread disabled exists even clearfix flex grid col row d p m mt mb ml mr mx my px py pt pb \
    ms me w h gap text font bg border rounded shadow small large big sm md lg xl left right center \
    block inline float pull muted bold light dark grey gray primary secondary ui is has no tw js \
    items justify align self nowrap truncate ellipsis basic compact tiny mini fluid wide ltr rtl dir";
pub(super) const ITEM_WORDS: &str = "item result row card entry hit post tile record teaser";
const MOST_ANCESTORS: usize = 6;

/// A selector for the element by one of its own marks, with the name that the mark suggests.
#[derive(Clone)]
pub(super) struct Step {
    pub select: String,
    pub name: String,
}

/// The most telling first.
pub(super) fn marks(page: &Page, element: ElementRef) -> Vec<Step> {
    let is_usable = |name: &str| {
        let is_word = |c: char| c.is_ascii_alphabetic() || "_-".contains(c);
        name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(is_word)
            && page.secrets.is_plain(name)
            && !names::says(name, "secret")
            && !page
                .secrets
                .given
                .iter()
                .any(|it| it.len() > 3 && names::fold(name).contains(&names::fold(it)))
    };
    let step = |select: String, name: &str| Step { select, name: name.to_owned() };
    let mut steps = Vec::new();
    for attr in ["data-testid", "data-test", "itemprop", "headers", "data-field", "data-column"] {
        let value = element.attr(attr).filter(|value| is_usable(value));
        steps.extend(value.map(|value| step(format!("[{attr}={value}]"), value)));
    }
    let mut classes: Vec<Step> = (element.value().classes().take(24))
        .filter_map(|class| match class.split_once("__") {
            _ if is_usable(class) => Some(step(format!("{}.{class}", tag(element)), class)),
            // A CSS module's hash changes with each release.
            Some((stem, _)) if is_usable(stem) => Some(step(format!("[class*={stem}__]"), stem)),
            _ => None,
        })
        .filter(|step| !is_style(&step.name))
        .collect();
    classes.sort_by_key(|step| {
        Reverse((names::ends_in(&step.name, FIELD_WORDS), names::says(&step.name, ITEM_WORDS)))
    });
    // A heading's id is often made from its text.
    let is_made_up = |id: &str| {
        names::is_in("h1 h2 h3 h4 h5 h6", tag(element))
            && names::fold(id) == names::fold(&page.text(element))
    };
    let id = element.value().id().filter(|id| is_usable(id) && !is_made_up(id));
    steps.extend(id.map(|id| step(format!("#{id}"), id)));
    steps.extend(classes.into_iter().take(4));
    steps
}

fn is_style(class: &str) -> bool {
    let words = names::words(class);
    let is_telling = |word: &String| {
        word != "row" && (names::is_in(FIELD_WORDS, word) || names::is_in(ITEM_WORDS, word))
    };
    class != "row"
        && class != "text"
        && words.first().is_none_or(|word| names::is_in(STYLES, word))
        && !words.iter().any(is_telling)
        || words.len() > 1
            && names::is_in("status state type category author tag", &words[0])
            && !words[1..].iter().any(is_telling)
}

/// The tag, if its name may stand in a trace.
pub(super) fn plain_tag<'a>(page: &Page, element: ElementRef<'a>) -> &'a str {
    let name = tag(element);
    let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    if is_plain && page.secrets.is_plain(name) { name } else { "*" }
}

/// By its place among its siblings.
pub(super) fn by_place(page: &Page, element: ElementRef) -> String {
    let (name, earlier) =
        (plain_tag(page, element), element.prev_siblings().filter_map(ElementRef::wrap));
    let is_alone = parent(element)
        .is_some_and(|it| it.child_elements().filter(|it| tag(*it) == name).count() == 1);
    match name {
        "td" | "th" | "*" => format!("{name}:nth-child({})", earlier.count() + 1),
        _ if is_alone => name.to_owned(),
        _ => format!("{name}:nth-of-type({})", earlier.filter(|it| tag(*it) == name).count() + 1),
    }
}

/// A selector whose first match inside `scope` is `element`. `fits` may refuse a mark.
pub(super) fn within(
    page: &Page,
    scope: ElementRef,
    element: ElementRef,
    fits: impl Fn(&Step) -> bool,
) -> Option<String> {
    if scope == element {
        return Some(String::new());
    }
    let marks_of =
        |one: ElementRef| marks(page, one).into_iter().filter(&fits).map(|step| step.select);
    let between: Vec<ElementRef> = ancestors(element).take_while(|it| *it != scope).collect();
    let is_cell = |it: ElementRef| matches!(tag(it), "td" | "th");
    let name = plain_tag(page, element);
    let mut own: Vec<String> = marks_of(element).collect();
    let mut candidates = own.clone();
    own.push(if is_cell(element) { by_place(page, element) } else { name.to_owned() });
    if !page.is_html
        || names::is_in("h1 h2 h3 h4 h5 h6 time main article title", name)
        || is_cell(element) && between.is_empty()
    {
        candidates.extend(own.last().cloned());
    }
    for above in between.iter().take(MOST_ANCESTORS) {
        let is_heading = names::is_in("h1 h2 h3 h4 h5 h6 dt dd", tag(*above));
        let plain = (is_cell(*above) || is_heading).then(|| by_place(page, *above));
        for outer in marks_of(*above).take(2).chain(plain) {
            candidates.extend(own.iter().map(|own| format!("{outer} {own}")));
        }
    }
    if between.len() <= 1 && scope != page.root() && !names::is_in("div span", name) {
        candidates.push(name.to_owned());
    }
    let mut path = by_place(page, element);
    for above in between.iter().take(MOST_ANCESTORS) {
        candidates.extend(marks_of(*above).take(1).map(|outer| format!("{outer} > {path}")));
        path = format!("{} > {path}", by_place(page, *above));
    }
    if between.len() <= MOST_ANCESTORS {
        candidates.push(if scope == page.root() { path } else { format!(":scope > {path}") });
    }
    candidates.into_iter().find(|select| first_in(scope, select) == Some(element))
}
