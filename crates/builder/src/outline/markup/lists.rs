//! Gives a group of rows its columns.

use std::collections::HashSet;

use scraper::{ElementRef, Selector};

use super::cells::{self, Cell};
use super::groups::Group;
use super::page::{Page, first_in, tag};
use super::selectors::{self, Step};
use super::{controls, witness};
use crate::look::Look;
use crate::names;
use crate::outline::Scout;
use crate::outline::scout::Spot;
use crate::outline::tally::Tally;
use crate::trace::{Field, LinkPart, List, Place, Row};

const MOST_ROWS: usize = 100;
/// Columns are taken from so many rows, and then read in all.
const MODEL_ROWS: usize = 6;
const MOST_COLUMNS: usize = 24;

struct Column {
    select: String,
    is_in_companion: bool,
    attr: Option<String>,
    name: String,
    is_name_stated: bool,
    /// In each row.
    values: Vec<Option<String>>,
}

pub(super) fn describe(page: &Page, group: &Group, scout: &mut Scout) -> Option<List> {
    let rows = &group.rows[..group.rows.len().min(MOST_ROWS)];
    let mut columns = columns(page, rows, group.companion.is_some());
    drop_idle(&mut columns, rows.len());
    name_links(&mut columns);
    let list = Place::element(&group.select, None);
    sight(&columns, &handles(page, rows), group, &list, scout);
    let fields: Vec<Field> =
        columns.iter().filter_map(|column| column.field(group, scout)).collect();
    let bytes_of = |row: &ElementRef| {
        let companion = group.companion.and_then(|_| next(*row));
        [*row].into_iter().chain(companion).map(|it| page.facts(it).bytes).sum::<usize>()
    };
    let bytes: usize = group.rows.iter().map(bytes_of).sum();
    let title = columns.iter().find(|it| names::is_in("url title name", &it.name));
    (!fields.is_empty()).then(|| List {
        name: group.name.clone(),
        place: list,
        rows: group.rows.len(),
        share: (bytes * 100 / page.facts(page.root()).content_bytes.max(1)).min(100) as u8,
        is_aside: page.facts(rows[0]).is_aside,
        witness: witness::select(page, group, title.map(|it| &*it.select)),
        columns: fields,
    })
}

fn next(row: ElementRef) -> Option<ElementRef> {
    row.next_siblings().find_map(ElementRef::wrap)
}

fn columns(page: &Page, rows: &[ElementRef], has_companion: bool) -> Vec<Column> {
    let (mut columns, mut read) = (Vec::<Column>::new(), HashSet::new());
    for is_in_companion in [false, true].into_iter().take(1 + usize::from(has_companion)) {
        let scopes: Vec<ElementRef> = rows
            .iter()
            .filter_map(|row| if is_in_companion { next(*row) } else { Some(*row) })
            .collect();
        let in_each = |select: &str| -> Vec<Option<ElementRef>> {
            let parsed = Selector::parse(select).ok();
            let find = |scope: &ElementRef<'_>| {
                parsed.as_ref().and_then(|it| scope.select(it).next().map(|it| it.id()))
            };
            let found = scopes
                .iter()
                .map(|scope| if select.is_empty() { Some(scope.id()) } else { find(scope) });
            found.map(|id| ElementRef::wrap(page.document.tree.get(id?)?)).collect()
        };
        // A class that only some rows have says what state they are in.
        let is_shared = |step: &Step| {
            !step.select.starts_with('#')
                && in_each(&step.select).iter().flatten().count() * 2 > scopes.len()
        };
        for scope in scopes.iter().take(MODEL_ROWS) {
            for cell in cells::inside(page, *scope, &|_| false).into_iter().take(2 * MOST_COLUMNS) {
                let Cell { element, attr } = cell;
                if read.contains(&(element.id(), attr)) || columns.len() >= MOST_COLUMNS {
                    continue;
                }
                let is_named = |step: &Step| {
                    !step.select.starts_with('#') && names::ends_in(&step.name, names::FIELD_WORDS)
                };
                let select = selectors::within(page, *scope, element, |step| {
                    is_named(step) || is_shared(step)
                });
                let Some(select) = select else { continue };
                let found = in_each(&select);
                // Unless the others lack the element altogether, and then its place is no safe sign.
                let by_class = select.contains(":nth-of-type").then(|| {
                    selectors::within(page, *scope, element, |step| !step.select.starts_with('#'))
                });
                let select = by_class.flatten().filter(|it| in_each(it) == found).unwrap_or(select);
                read.extend(found.iter().flatten().map(|it| (it.id(), attr)));
                let is_free = |name: &String| {
                    !columns.iter().any(|it| it.name == *name && it.attr.as_deref() == attr)
                };
                let stated = cell.stated_name(page, *scope).filter(is_free);
                columns.push(Column {
                    values: found
                        .iter()
                        .map(|it| page.read((*it)?, attr).filter(|it| !it.is_empty()))
                        .collect(),
                    is_name_stated: stated.is_some(),
                    name: stated.unwrap_or_else(|| cell.guessed_name(page)),
                    attr: attr.map(str::to_owned),
                    select,
                    is_in_companion,
                });
            }
        }
    }
    columns
}

/// Those that another repeats, rare ones, and labels such as "Edit".
fn drop_idle(columns: &mut Vec<Column>, rows: usize) {
    let count = |column: &Column| column.values.iter().flatten().count();
    let is_idle = |at: usize, column: &Column| {
        let first = column.values.iter().flatten().next();
        let is_constant =
            count(column) > 1 && column.values.iter().flatten().all(|it| Some(it) == first);
        let is_repeated = columns.iter().enumerate().any(|(other_at, other)| {
            (count(other) > count(column) || other_at < at)
                && column
                    .values
                    .iter()
                    .zip(&other.values)
                    .all(|(own, theirs)| own.is_none() || own == theirs)
                && (!column.is_name_stated || column.name == other.name || !is_constant && rows > 1)
        });
        let is_link = column.attr.as_deref() == Some("href");
        let is_fact = column.is_name_stated || column.name == "date";
        is_repeated || is_constant && (!is_fact || is_link) || !is_fact && count(column) * 2 < rows
    };
    let idle: Vec<bool> = columns.iter().enumerate().map(|(at, it)| is_idle(at, it)).collect();
    let mut idle = idle.into_iter();
    columns.retain(|_| idle.next() == Some(false));
}

/// The longest link is the row's title, and its address the row's.
fn name_links(columns: &mut [Column]) {
    let is_link = |column: &Column| column.attr.as_deref() == Some("href");
    let links: Vec<String> =
        columns.iter().filter(|it| is_link(it)).map(|it| it.select.clone()).collect();
    let texts = columns.iter().filter(|it| it.attr.is_none() && links.contains(&it.select));
    let main = texts.rev().max_by_key(|it| {
        (
            names::is_in("title name summary subject", &it.name.to_lowercase()),
            it.values.iter().flatten().map(String::len).sum::<usize>(),
        )
    });
    let main = main.map(|it| it.select.clone()).or_else(|| links.first().cloned());
    let main_text =
        columns.iter().find(|it| it.attr.is_none() && Some(&it.select) == main.as_ref());
    let main_name = main_text.map(|it| it.name.clone());
    let has_title = columns.iter().any(|it| it.name.eq_ignore_ascii_case("title"));
    let only_link = columns.iter().filter(|it| is_link(it)).count() == 1;
    for column in columns {
        let is_main = Some(&column.select) == main.as_ref();
        column.name = match (is_link(column), is_main || only_link && main_name.is_some()) {
            (true, true) => "url".to_owned(),
            (true, false) => format!("{} url", column.name.trim_end_matches(" text")),
            (false, _)
                if is_main && column.attr.is_none() && !column.is_name_stated && !has_title =>
            {
                "title".to_owned()
            }
            _ => continue,
        };
    }
}

impl Column {
    fn place(&self, group: &Group) -> Place {
        let select = match group.companion.filter(|_| self.is_in_companion) {
            Some(tag) => format!(":scope + {tag} {}", self.select.trim_start_matches(":scope ")),
            None => self.select.clone(),
        };
        Place::element(select.trim_end(), self.attr.as_deref())
    }

    fn field(&self, group: &Group, scout: &Scout) -> Option<Field> {
        let is_link = self.attr.as_deref() == Some("href");
        let mut tally = Tally::new(true);
        for value in self.values.iter().flatten() {
            // The reader makes it absolute, and so must the count of echoes.
            let absolute = scout.url.join(value).ok().filter(|_| is_link).map(String::from);
            tally.add_text(absolute.as_deref().unwrap_or(value), scout);
        }
        tally.finish(&self.name, self.place(group), self.values.len())
    }
}

/// What a row's buttons send, which is no part of a result.
fn handles(page: &Page, rows: &[ElementRef]) -> Vec<Column> {
    let kinds = [
        ("form", "action"),
        ("a", "href"),
        ("input", "value"),
        ("button", "value"),
        ("button", "data-id"),
    ];
    let in_first = rows[0].descendent_elements().flat_map(|element| {
        kinds
            .into_iter()
            .filter(move |(name, attr)| tag(element) == *name && element.attr(attr).is_some())
            .map(move |it| (element, it.1))
    });
    let columns = in_first.take(MOST_COLUMNS).filter_map(|(element, attr)| {
        let name = element.attr("name").filter(|it| page.secrets.is_plain(it) && attr == "value");
        let select = match name {
            Some(name) => controls::named(element, name),
            None => {
                selectors::within(page, rows[0], element, |step| !step.select.starts_with('#'))?
            }
        };
        let values: Vec<_> =
            rows.iter().map(|row| page.read(first_in(*row, &select)?, Some(attr))).collect();
        let (name, attr) = (name.unwrap_or("id").to_owned(), Some(attr.to_owned()));
        let varies =
            values.iter().any(|it| *it != values[0]) || rows.len() == 1 && !names::is_secret(&name);
        varies.then_some(Column {
            select,
            is_in_companion: false,
            attr,
            name,
            is_name_stated: true,
            values,
        })
    });
    columns.collect()
}

fn sight(columns: &[Column], handles: &[Column], group: &Group, list: &Place, scout: &mut Scout) {
    let is_new = |it: &&Column| !columns.iter().any(|other| other.values == it.values);
    for column in columns.iter().chain(handles.iter().filter(is_new)) {
        for (index, value) in column.values.iter().enumerate() {
            let Some(value) = value else { continue };
            let locate = |scout: &Scout| {
                let texts = columns.iter().filter(|it| it.attr.is_none());
                let labels = texts.filter_map(|it| {
                    Some((it.place(group), scout.label(it.values.get(index)?.as_ref()?)?))
                });
                let row = Row {
                    list: list.clone(),
                    index,
                    of: group.rows.len(),
                    labels: labels.collect(),
                };
                Some((column.place(group), Some(row)))
            };
            if matches!(column.attr.as_deref(), Some("href" | "action")) {
                let others = column.values.iter().flatten().filter(|it| *it != value).take(1);
                let others: Vec<_> = others.flat_map(|it| scout.parts_of(it)).collect();
                let differs = |part: &LinkPart, value: &str| match others.as_slice() {
                    [] => matches!(part, LinkPart::Segment(1) | LinkPart::Query(_)),
                    others => {
                        !others.iter().any(|(other, _, theirs)| other == part && theirs == value)
                    }
                };
                scout.sight_link(value, differs, locate);
            } else if scout.wants(value) && (column.attr.is_some() || names::is_id(&column.name)) {
                let context = format!("{} {}", group.name, scout.url.path());
                scout.sight(
                    value,
                    Spot { name: &column.name, context: &context, look: Look::of_text(value) },
                    locate,
                );
            }
        }
    }
}
