//! A parsed document, with what one pass over it learns about each element.

use std::collections::HashMap;

use ego_tree::NodeId;
use scraper::{ElementRef, Html, Selector};
use wield_engine::documents;

use crate::names;
use crate::outline::Scout;
use crate::strip::Secrets;

const UNSEEN_TAGS: &str =
    "head script style noscript template svg select datalist button textarea dialog";
const UNSEEN_CLASSES: &str =
    "hidden hide d-none sr-only visually-hidden screen-reader-text tw-hidden a11y";
const ASIDE_ROLES: &str =
    "navigation menu menubar banner contentinfo complementary tablist listbox search";
const ASIDE_WORDS: &str = "nav navbar navigation menu sidebar breadcrumb pagination pager paging \
    footer toolbar tools tabs dropdown toc facet filter modal adminbar";

pub(super) struct Page<'a> {
    pub document: &'a Html,
    pub is_html: bool,
    pub secrets: &'a Secrets<'a>,
    facts: HashMap<NodeId, Facts>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Facts {
    /// Of the text that shows.
    pub bytes: usize,
    pub link_bytes: usize,
    /// Of that text, what is in no menu or the like.
    pub content_bytes: usize,
    /// The text holds something that the person gave.
    pub echoes: bool,
    pub is_unseen: bool,
    pub is_aside: bool,
}

impl<'a> Page<'a> {
    pub fn new<'s: 'a>(document: &'a Html, is_html: bool, scout: &Scout<'s>) -> Self {
        let mut page = Self { document, is_html, secrets: scout.secrets, facts: HashMap::new() };
        let elements: Vec<ElementRef> = document.root_element().descendent_elements().collect();
        for element in elements.iter().rev() {
            let mut facts = Facts { is_unseen: is_html && is_unseen(*element), ..Facts::default() };
            for child in element.children().filter(|_| !facts.is_unseen) {
                let text = child.value().as_text().map_or("", |text| text.trim());
                let inner = page.facts.get(&child.id()).copied().unwrap_or_default();
                facts.bytes += text.len() + inner.bytes;
                facts.link_bytes += inner.link_bytes;
                facts.echoes = facts.echoes || inner.echoes || scout.wanted.echoes_given(text);
            }
            if element.value().name() == "a" {
                facts.link_bytes = facts.bytes;
            }
            page.facts.insert(element.id(), facts);
        }
        page.find_asides(&elements);
        page
    }

    fn find_asides(&mut self, elements: &[ElementRef<'a>]) {
        let total = self.facts(self.root()).bytes;
        for element in elements {
            let above = parent(*element).map(|it| self.facts(it)).unwrap_or_default();
            let mut facts = self.facts(*element);
            facts.is_unseen |= above.is_unseen;
            // A wrapper of the whole page may be named after its sidebar.
            let is_minor = facts.bytes * 2 <= total
                || facts.link_bytes * 5 >= facts.bytes * 4
                    && !facts.echoes
                    && facts.bytes * 10 < total * 9;
            facts.is_aside =
                above.is_aside || self.is_html && facts.bytes > 0 && is_aside(*element, is_minor);
            self.facts.insert(element.id(), facts);
        }
        for element in elements.iter().rev() {
            let mut facts = self.facts(*element);
            let inner = element.child_elements().map(|child| self.facts(child));
            let beside: usize = inner.map(|it| it.bytes - it.content_bytes).sum();
            facts.content_bytes =
                if facts.is_aside { 0 } else { facts.bytes.saturating_sub(beside) };
            self.facts.insert(element.id(), facts);
        }
    }

    pub fn root(&self) -> ElementRef<'a> {
        self.document.root_element()
    }

    pub fn facts(&self, element: ElementRef) -> Facts {
        self.facts.get(&element.id()).copied().unwrap_or_default()
    }

    pub fn text(&self, element: ElementRef) -> String {
        documents::text(element, self.is_html)
    }

    pub fn read(&self, element: ElementRef, attr: Option<&str>) -> Option<String> {
        attr.map_or_else(|| Some(self.text(element)), |name| element.attr(name).map(str::to_owned))
    }

    pub fn all(&self, select: &str) -> Vec<ElementRef<'a>> {
        let parsed = Selector::parse(select).ok();
        parsed.map_or(Vec::new(), |parsed| self.root().select(&parsed).collect())
    }

    pub fn first(&self, select: &str) -> Option<ElementRef<'a>> {
        first_in(self.root(), select)
    }
}

pub(super) fn first_in<'a>(scope: ElementRef<'a>, select: &str) -> Option<ElementRef<'a>> {
    if select.is_empty() {
        Some(scope)
    } else {
        scope.select(&Selector::parse(select).ok()?).next()
    }
}

pub(super) fn parent(element: ElementRef) -> Option<ElementRef> {
    element.parent().and_then(ElementRef::wrap)
}

pub(super) fn ancestors(element: ElementRef<'_>) -> impl Iterator<Item = ElementRef<'_>> {
    element.ancestors().filter_map(ElementRef::wrap)
}

pub(super) fn tag<'a>(element: ElementRef<'a>) -> &'a str {
    element.value().name()
}

fn is_unseen(element: ElementRef) -> bool {
    let style = element.attr("style").unwrap_or_default();
    // A time may be a button, for the sake of its tooltip.
    let is_time = tag(element) == "button" && element.child_elements().any(|it| tag(it) == "time");
    let is_in_template = element.parent().is_some_and(|it| it.value().is_fragment());
    names::is_in(UNSEEN_TAGS, tag(element)) && !is_time
        || is_in_template
        || element.attr("aria-hidden") == Some("true") && element.attr("role") == Some("dialog")
        || element.attr("hidden").is_some()
        || style.contains("display") && style.replace(' ', "").contains("display:none")
        || element.value().classes().any(|class| names::is_in(UNSEEN_CLASSES, class))
}

fn is_named_aside(name: &str) -> bool {
    let is_menu = name == "header" || name.ends_with("menu") || name.ends_with("nav");
    (is_menu || names::says(name, ASIDE_WORDS)) && !names::says(name, "has with no")
}

fn is_aside(element: ElementRef, is_minor: bool) -> bool {
    let named = || element.value().classes().chain(element.value().id());
    matches!(tag(element), "nav" | "aside")
        || matches!(tag(element), "footer" | "header")
            && !ancestors(element).any(|it| names::is_in("main article li section", tag(it)))
        || element.attr("role").is_some_and(|role| names::is_in(ASIDE_ROLES, role))
        || is_minor
            && tag(element) != "body"
            && named().any(is_named_aside)
            && first_in(element, "thead, main, article").is_none()
}
