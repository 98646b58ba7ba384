//! Finds elements that repeat, and the selector for each such group.

use std::cmp::Reverse;
use std::collections::HashSet;

use indexmap::IndexMap;
use scraper::ElementRef;

use super::page::{Page, ancestors, first_in, parent, tag};
use super::selectors::{self, ITEM_WORDS, Step};
use crate::names;

const MOST_GROUPS: usize = 6;
const MOST_TRIED: usize = 12;
/// They are rows by their name alone.
const ROW_TAGS: &str = "li tr article dt item entry row result";
const NEVER_ROWS: &str =
    "td th dd br hr strong b i em mark code label input tbody thead form fieldset table h1";

pub(super) struct Group<'a> {
    pub select: String,
    pub rows: Vec<ElementRef<'a>>,
    /// The tag of the sibling after each row that belongs to it.
    pub companion: Option<&'a str>,
    pub name: String,
    /// A selector for what holds nothing but the rows.
    pub container: Option<String>,
}

struct Siblings<'a> {
    rows: Vec<ElementRef<'a>>,
    /// What they all have.
    mark: Option<Step>,
    /// Others of their tag stand between them.
    needs_mark: bool,
}

pub(super) fn find<'a>(page: &Page<'a>) -> Vec<Group<'a>> {
    let shown = page
        .root()
        .descendent_elements()
        .filter(|it| page.facts(*it).bytes > 0 && !page.facts(*it).is_unseen);
    let mut found: Vec<Siblings> = shown.flat_map(|it| among_children(page, it)).collect();
    found.sort_by_cached_key(|siblings| {
        let facts = || siblings.rows.iter().map(|row| page.facts(*row));
        let echoes = facts().filter(|it| it.echoes).count();
        let bytes: usize = facts().map(|it| it.bytes).sum();
        let is_aside = facts().all(|it| it.is_aside);
        (is_aside, Reverse((echoes * 2 > siblings.rows.len(), bytes * siblings.rows.len().min(5))))
    });
    // Of hits that stand alone, one inside the other, the outer is the page's layout.
    let hits = found
        .iter()
        .map(|it| it.rows[0])
        .filter(|row| page.facts(*row).echoes && !page.facts(*row).is_aside);
    let around: HashSet<_> = hits.flat_map(ancestors).map(|it| it.id()).collect();
    found.retain(|it| it.rows.len() > 1 || !around.contains(&it.rows[0].id()));
    let mut groups: Vec<Group> = Vec::new();
    for siblings in found.iter().take(MOST_TRIED) {
        let is_form = siblings
            .rows
            .iter()
            .all(|row| first_in(*row, "textarea, input[type=text], input[type=radio]").is_some());
        if groups.len() < MOST_GROUPS
            && !is_form
            && !groups.iter().any(|it| it.rows.contains(&siblings.rows[0]))
        {
            groups.extend(select(page, siblings));
        }
    }
    groups
}

fn among_children<'a>(page: &Page<'a>, holder: ElementRef<'a>) -> Vec<Siblings<'a>> {
    let mut by_tag: IndexMap<&str, Vec<ElementRef>> = IndexMap::new();
    for child in holder.child_elements().filter(|it| page.facts(*it).bytes > 0 || !page.is_html) {
        by_tag.entry(tag(child)).or_default().push(child);
    }
    let is_header = |row: &ElementRef| {
        page.is_html && tag(*row) == "tr" && !row.child_elements().any(|it| tag(it) == "td")
    };
    let groups = by_tag.into_iter().filter_map(|(name, mut all)| {
        all.retain(|row| !is_header(row));
        let is_lone_hit = all.len() == 1 && page.facts(all[0]).echoes;
        if all.len() < 2 && !is_lone_hit
            || page.is_html
                && (names::is_in(NEVER_ROWS, name)
                    || matches!(tag(holder), "thead" | "tfoot" | "html"))
        {
            return None;
        }
        let (mark, marked) = commonest_mark(page, &all);
        let is_row_tag = names::is_in(ROW_TAGS, name);
        let is_item = mark.as_ref().is_some_and(|it| names::ends_in(&it.name, ITEM_WORDS));
        let siblings = match (marked.len(), all.len()) {
            (_, 1) if is_row_tag || is_item => Siblings { rows: all, mark, needs_mark: is_item },
            (_, 1) => return None,
            (some, every) if some < every && (is_row_tag || some < 2) && are_alike(&all) => {
                Siblings { rows: all, mark: None, needs_mark: false }
            }
            (2.., every) if is_item || is_row_tag || are_alike(&marked) => {
                Siblings { needs_mark: marked.len() < every || !is_row_tag, rows: marked, mark }
            }
            _ if is_row_tag || !page.is_html => {
                Siblings { rows: all, mark: None, needs_mark: false }
            }
            _ => return None,
        };
        let is_prose = siblings.mark.is_none()
            && matches!(name, "p" | "span")
            && !siblings.rows.iter().all(|it| first_in(*it, "a").is_some());
        (!is_prose).then_some(siblings)
    });
    groups.collect()
}

fn commonest_mark<'a>(page: &Page, all: &[ElementRef<'a>]) -> (Option<Step>, Vec<ElementRef<'a>>) {
    let mut marked: IndexMap<String, (Step, Vec<ElementRef>)> = IndexMap::new();
    for row in all {
        for step in
            selectors::marks(page, *row).into_iter().filter(|it| !it.select.starts_with('#'))
        {
            marked.entry(step.select.clone()).or_insert((step, Vec::new())).1.push(*row);
        }
    }
    let best = marked
        .into_values()
        .rev()
        .max_by_key(|(step, rows)| (rows.len(), names::ends_in(&step.name, ITEM_WORDS)));
    best.map_or((None, Vec::new()), |(step, rows)| (Some(step), rows))
}

/// Most start with the same children.
fn are_alike(rows: &[ElementRef]) -> bool {
    fn shape<'a>(row: &ElementRef<'a>) -> (Vec<(&'a str, Option<&'a str>)>, usize) {
        let first = row.child_elements().take(1).map(|it| (tag(it), it.value().classes().next()));
        (first.collect(), if tag(*row) == "tr" { row.child_elements().count() } else { 0 })
    }
    let usual = shape(&rows[rows.len() / 2]);
    rows.iter().filter(|row| shape(row) == usual).count() * 5 >= rows.len() * 4
}

fn select<'a>(page: &Page<'a>, siblings: &Siblings<'a>) -> Option<Group<'a>> {
    let (first, name) = (siblings.rows[0], selectors::plain_tag(page, siblings.rows[0]));
    let holder = parent(first)?;
    let item = siblings
        .mark
        .as_ref()
        .filter(|it| siblings.needs_mark || names::ends_in(&it.name, ITEM_WORDS));
    let all_have = |select: &str| siblings.rows.iter().all(|row| first_in(*row, select).is_some());
    // A header, and the row that says that nothing was found, must not match.
    let own = match item {
        Some(mark) if name != "tr" => mark.select.clone(),
        _ if page.is_html && name == "tr" => {
            let cells = if all_have("td + td") { "td + td" } else { "td" };
            format!("{}:has({cells})", item.map_or(name, |it| &it.select))
        }
        None if page.is_html && name != "a" && all_have("a") => format!("{name}:has(a)"),
        _ => name.to_owned(),
    };

    let mut candidates: Vec<(String, Option<Step>, Option<String>)> = Vec::new();
    let is_distinct = item.is_some_and(|it| {
        names::words(&it.name).len() > 1 || !names::is_in("item row card", &it.name)
    });
    let mut path = String::new();
    for above in [holder].into_iter().chain(ancestors(holder)).take(5) {
        let marks = selectors::marks(page, above).into_iter().take(2);
        let plain = (!page.is_html || names::is_in("main table", tag(above))).then(|| Step {
            select: selectors::plain_tag(page, above).to_owned(),
            name: String::new(),
        });
        for mark in marks.chain(plain) {
            let container = format!("{}{path}", mark.select);
            candidates.push((format!("{container} > {own}"), Some(mark), Some(container)));
        }
        path = format!(" > {}{path}", selectors::plain_tag(page, above));
    }
    let container = selectors::within(page, page.root(), holder, |_| true);
    candidates.push((own.clone(), None, None));
    candidates.extend(container.map(|it| (format!("{it} > {own}"), None, Some(it))));

    let fits = |select: &str| {
        let rows = page.all(select);
        let is_cousin =
            |row: &ElementRef| parent(*row).is_some_and(|it| it == holder || is_twin(it, holder));
        (siblings.rows.iter().all(|row| rows.contains(row)) && rows.iter().all(is_cousin))
            .then_some(rows)
    };
    let (select, anchor, container, rows) =
        candidates.into_iter().find_map(|(select, anchor, container)| {
            fits(&select).map(|rows| (select, anchor, container, rows))
        })?;
    let is_same = |select: &str| is_distinct && fits(select).is_some_and(|alone| alone == rows);
    let named = [item, anchor.as_ref()].into_iter().flatten().map(|it| it.name.as_str());
    Some(Group {
        select: if is_same(&own) { own } else { select },
        companion: companion(&rows),
        name: named.collect::<Vec<_>>().join(" "),
        container: container.filter(|_| holder.child_elements().count() <= siblings.rows.len() + 1),
        rows,
    })
}

/// Results may come in several blocks of one kind.
fn is_twin(a: ElementRef, b: ElementRef) -> bool {
    let is_same =
        |a: ElementRef, b: ElementRef| tag(a) == tag(b) && a.attr("class") == b.attr("class");
    let (Some(above_a), Some(above_b)) = (parent(a), parent(b)) else { return false };
    let is_marked = a.attr("class").is_some()
        || tag(a) == "tbody" && (above_a == above_b || above_a.attr("class").is_some());
    is_same(a, b) && is_same(above_a, above_b) && is_marked
}

fn companion<'a>(rows: &[ElementRef<'a>]) -> Option<&'a str> {
    let after = |row: &ElementRef<'a>| {
        row.next_siblings().find_map(ElementRef::wrap).filter(|it| !rows.contains(it)).map(tag)
    };
    let first = after(&rows[0]).filter(|name| rows.len() > 1 || *name == "dd")?;
    rows.iter().all(|row| after(row) == Some(first)).then_some(first)
}
