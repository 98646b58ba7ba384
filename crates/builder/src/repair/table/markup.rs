//! The columns of HTML and XML: each element's text and attributes, under a selector for it.

use std::collections::HashMap;

use indexmap::IndexMap;
use scraper::{ElementRef, Selector};
use serde_json::Value;
use wield_engine::documents;

use super::selectors::{NAMING, Naming, namings, tag};
use super::{Column, Found, MOST_COLUMNS, MOST_ROWS, Page};
use crate::repair::readers::Place;

const NO_DATA: [&str; 8] = ["class", "style", "role", "type", "target", "width", "height", "d"];
const NO_TEXT: [&str; 6] = ["html", "head", "body", "script", "style", "template"];
const DEEPEST: usize = 40;

type Row<'a> = (&'a Page, ElementRef<'a>);

pub(super) fn columns(pages: &[Page], list: Option<&str>, places: Vec<&Place>) -> Found {
    let selector = list.map(Selector::parse);
    let rows = pages.iter().flat_map(|page| {
        let elements: Vec<ElementRef> = match &selector {
            None => vec![page.tree.root_element()],
            Some(selector) => selector.iter().flat_map(|it| page.tree.select(it)).collect(),
        };
        elements.into_iter().map(move |element| (page, element))
    });
    let rows: Vec<Row> = rows.take(MOST_ROWS).collect();
    let mut walk = Walk {
        counts: count(&rows),
        is_list: list.is_some(),
        is_one_page: list.is_none() && pages.len() == 1,
        found: IndexMap::new(),
    };
    for (page, row) in &rows {
        let start = if walk.is_list { "" } else { tag(*row) };
        walk.visit(page, *row, Spot { selector: start.to_owned(), ..Spot::default() });
    }
    let mut found: Vec<Column> = walk.found.into_values().collect();
    if places.iter().any(|place| place.all) {
        let attrs: Vec<_> = places.iter().filter(|it| it.all).map(|it| &it.attr).collect();
        for (selector, count) in walk.counts.iter().filter(|(_, count)| !count.name.is_empty()) {
            found.extend(attrs.iter().map(|attr| Column {
                place: Place { path: selector.clone(), attr: (*attr).clone(), all: true },
                names: vec![count.name.clone()],
                ..Column::default()
            }));
        }
    }
    let mut columns: Vec<Column> = Vec::new();
    for column in found.into_iter().filter_map(|column| read(column, &rows)) {
        // An element and what merely wraps it are one column.
        match columns
            .iter_mut()
            .find(|it| it.identity == column.identity && it.values == column.values)
        {
            Some(same) => {
                if same.is_positional && !column.is_positional || same.place.path.is_empty() {
                    (same.place, same.is_positional) = (column.place, column.is_positional);
                }
                same.names.extend(column.names);
            }
            None => columns.push(column),
        }
    }
    let own = places.into_iter().map(|place| {
        let last = place.path.rsplit([' ', '>']).next().unwrap_or_default();
        let is_bare =
            pages.iter().any(|it| it.base.is_some()) && !place.path.contains(['.', '#', '[']);
        let is_positional = place.path.contains(":nth-") || last.contains("-child") || is_bare;
        read(Column { place: place.clone(), is_positional, ..Column::default() }, &rows)
    });
    (rows.len(), columns, own.collect())
}

/// Fills in the values as the engine reads them. `None` if there are none.
fn read(mut column: Column, rows: &[Row]) -> Option<Column> {
    if !column.values.is_empty() {
        return Some(column);
    }
    let Place { path, attr, all } = &column.place;
    let selector = match path.as_str() {
        "" | ":scope" => None,
        path => Some(Selector::parse(path).ok()?),
    };
    for (page, row) in rows {
        let matches: Vec<ElementRef> = match &selector {
            Some(it) if *row == page.tree.root_element() => {
                page.tree.select(it).take(if *all { MOST_ROWS } else { 1 }).collect()
            }
            // A row may go on in the element after it.
            Some(it) if path.starts_with(":scope +") => {
                let next = row.next_siblings().find_map(ElementRef::wrap);
                let inside = next.into_iter().flat_map(|next| next.descendent_elements());
                inside.filter(|element| it.matches_with_scope(element, Some(*row))).collect()
            }
            Some(it) => row.select(it).take(if *all { MOST_ROWS } else { 1 }).collect(),
            None => vec![*row],
        };
        let mut values = matches.iter().map(|element| value(page, *element, attr.as_deref()));
        let value = if *all { values.collect() } else { values.next().unwrap_or_default() };
        if let Some(first) =
            matches.first().filter(|_| column.identity.is_empty() && !value.is_null())
        {
            column.identity = identity(column.values.len(), *first, &column.place);
        }
        column.values.push(value);
    }
    (!column.identity.is_empty()).then_some(column)
}

/// By the first row in which the place has a value.
fn identity(row: usize, element: ElementRef, Place { attr, all, .. }: &Place) -> String {
    let element = if attr.is_some() { element } else { innermost(element) };
    format!("{row} {:?} {attr:?} {all}", element.id())
}

fn value(page: &Page, element: ElementRef, attr: Option<&str>) -> Value {
    let Some(attr) = attr else { return documents::text(element, page.base.is_some()).into() };
    let base = page.base.as_ref().filter(|_| ["href", "src"].contains(&attr));
    let link = |text: &str| base.and_then(|base| base.join(text).ok()).map(String::from);
    element.attr(attr).map(|text| link(text).unwrap_or_else(|| text.to_owned())).into()
}

/// The element inside that holds all of its text.
fn innermost(mut element: ElementRef) -> ElementRef {
    let length = |it: ElementRef| it.text().map(|piece| piece.trim().len()).sum::<usize>();
    let whole = length(element);
    while let Some(inner) = element.child_elements().find(|it| whole > 0 && length(*it) == whole) {
        element = inner;
    }
    element
}

#[derive(Default)]
struct Count {
    name: String,
    rows: usize,
    is_repeated: bool,
}

/// How each tag and each naming occurs in the rows.
fn count(rows: &[Row]) -> IndexMap<String, Count> {
    let mut counts: IndexMap<String, Count> = IndexMap::new();
    for (page, row) in rows {
        let mut here: HashMap<String, usize> = HashMap::new();
        for element in row.descendent_elements().skip(1) {
            let name = if page.base.is_none() { tag(element) } else { "" }.to_owned();
            let bare = Naming { selector: tag(element).to_owned(), name };
            for Naming { selector, name } in namings(element).into_iter().chain([bare]) {
                let times = here.entry(selector.clone()).or_default();
                *times += 1;
                let count = counts.entry(selector).or_insert(Count { name, ..Count::default() });
                count.rows += usize::from(*times == 1);
                count.is_repeated |= *times > 1;
            }
        }
    }
    counts
}

#[derive(Clone, Default)]
struct Spot {
    selector: String,
    names: Vec<String>,
    label: Option<String>,
    is_positional: bool,
    /// In a whole page: it lies in one of many like elements.
    is_in_list: bool,
    depth: usize,
}

struct Walk {
    counts: IndexMap<String, Count>,
    is_list: bool,
    is_one_page: bool,
    found: IndexMap<String, Column>,
}

impl Walk {
    fn visit(&mut self, page: &Page, element: ElementRef, spot: Spot) {
        if spot.depth > DEEPEST || self.found.len() > MOST_COLUMNS {
            return;
        }
        if !spot.is_in_list || spot.label.is_some() {
            let is_data = |name: &&str| !NO_DATA.contains(name) && !NAMING.contains(name);
            let attrs = element.value().attrs().map(|(name, _)| name);
            let attrs = attrs.filter(|name| page.base.is_none() || is_data(name)).map(Some);
            let has_text =
                !NO_TEXT.contains(&tag(element)) && element.text().any(|it| !it.trim().is_empty());
            attrs
                .chain(has_text.then_some(None))
                .for_each(|attr| self.add(&spot, attr, (page, element)));
        }
        let mut like: HashMap<&str, usize> = HashMap::new();
        element.child_elements().for_each(|child| *like.entry(tag(child)).or_default() += 1);
        for (at, child) in element.child_elements().enumerate() {
            let inner = self.spot_of(child, at, like[tag(child)], &spot);
            self.visit(page, child, inner);
        }
    }

    fn spot_of(&self, element: ElementRef, at: usize, like: usize, outer: &Spot) -> Spot {
        let (tag, depth) = (tag(element), outer.depth + 1);
        let label = label(element, at, self.is_list).or_else(|| outer.label.clone());
        let unique =
            |selector: &str| self.counts.get_key_value(selector).filter(|(_, it)| !it.is_repeated);
        let namings = namings(element);
        let mut named: Vec<_> = namings.iter().filter_map(|it| unique(&it.selector)).collect();
        named.extend(unique(tag).filter(|(_, count)| !count.name.is_empty()));
        named.sort_by_key(|(_, count)| std::cmp::Reverse(count.rows));
        if let Some((selector, _)) = named.first() {
            let names = named.iter().map(|(_, count)| count.name.clone()).collect();
            return Spot { selector: (*selector).clone(), names, label, depth, ..Spot::default() };
        }
        let parent = if outer.selector.is_empty() { ":scope" } else { &outer.selector };
        let is_unnamed = outer.is_positional || outer.selector.is_empty();
        let selector = match like {
            1 if is_unnamed && self.is_list && label.is_none() && unique(tag).is_some() => {
                tag.to_owned()
            }
            1 => format!("{parent} > {tag}"),
            _ => format!("{parent} > {tag}:nth-child({})", at + 1),
        };
        // An only child goes by its parent's name.
        let is_only = element
            .parent()
            .and_then(ElementRef::wrap)
            .is_some_and(|it| it.child_elements().nth(1).is_none());
        let names = match self.counts.get(tag).filter(|count| !count.name.is_empty()) {
            Some(xml) => vec![format!("{} {}", outer.names.first().map_or("", |it| it), xml.name)],
            None if is_only => outer.names.clone(),
            None => Vec::new(),
        };
        let is_in_list = outer.is_in_list || !self.is_list && like > 2;
        Spot { selector, names, label, is_positional: is_unnamed || like > 1, is_in_list, depth }
    }

    fn add(&mut self, spot: &Spot, attr: Option<&str>, (page, element): Row) {
        let place =
            Place { path: spot.selector.clone(), attr: attr.map(str::to_owned), all: false };
        // These say what kind of value it is, and not which.
        let attr_name =
            attr.filter(|it| !["data-time", "data-date", "data-timestamp"].contains(it));
        let named = |name: &String| format!("{name} {}", attr_name.unwrap_or_default());
        let mut names: Vec<String> = spot.names.iter().chain(&spot.label).map(named).collect();
        let is_own_name = attr.is_some_and(|attr| names.is_empty() || attr.starts_with("data-"));
        names.extend(attr_name.filter(|_| is_own_name).map(str::to_owned));
        // In one whole page each selector leads to just this element, and searching takes long.
        let is_known = self.is_one_page;
        self.found.entry(place.to_string()).or_insert_with(|| Column {
            identity: if is_known { identity(0, element, &place) } else { String::new() },
            values: is_known.then(|| value(page, element, attr)).into_iter().collect(),
            names,
            label: spot.label.as_ref().map(named),
            is_positional: spot.is_positional,
            place,
        });
    }
}

/// A cell's heading, or a description's term.
fn label(element: ElementRef, at: usize, is_list: bool) -> Option<String> {
    let before = element.prev_siblings().find_map(ElementRef::wrap);
    let heading = match (tag(element), before.map(tag)) {
        ("dd", Some("dt")) => before,
        ("td", Some("th")) if !is_list => before,
        ("td", _) if is_list => {
            let table =
                element.ancestors().filter_map(ElementRef::wrap).find(|it| tag(*it) == "table")?;
            let first = table.descendent_elements().find(|it| tag(*it) == "tr")?;
            let is_heading = first.child_elements().all(|cell| tag(cell) == "th");
            first.child_elements().nth(at).filter(|_| is_heading)
        }
        _ => None,
    };
    Some(documents::text(heading?, true)).filter(|text| !text.is_empty())
}
