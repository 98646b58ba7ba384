//! A step's answers as a table, whatever their format: rows, and a column for each place in them.

mod json;
mod markup;
mod markup_lists;
mod selectors;

use std::sync::LazyLock;

use regex::Regex;
use scraper::{Html, Selector};
use serde_json::Value;
use url::Url;
use wield_engine::{Exchange, Response, documents};

use super::readers::{Field, Place, Source};
pub(super) use selectors::named_inputs;

const MOST_ROWS: usize = 60;
const MOST_COLUMNS: usize = 800;
const MOST_LISTS: usize = 100;

pub(super) struct Answer<'a> {
    pub url: &'a str,
    pub response: &'a Response,
}

/// All answers of one step, as one source sees them.
pub(super) enum Documents {
    Json(Vec<Value>),
    Markup(Vec<Page>),
    Text(Vec<String>),
}

pub(super) struct Page {
    tree: Html,
    /// What its links are relative to. XML has none.
    base: Option<Url>,
}

#[derive(Default)]
pub(super) struct Table {
    pub rows: usize,
    pub columns: Vec<Column>,
    /// For each field, the column that its reader gives today.
    pub own: Vec<Option<usize>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Column {
    pub place: Place,
    /// Equal for two places that lead to the same thing.
    identity: String,
    /// What the site calls it.
    pub names: Vec<String>,
    /// The heading or term that stands with it.
    pub label: Option<String>,
    /// Only its position tells it from others.
    pub is_positional: bool,
    /// One for each row.
    pub values: Vec<Value>,
}

/// A place that holds rows.
pub(super) struct ListPlace {
    pub path: String,
    pub names: Vec<String>,
}

/// Those that its readers saw, and that were no error.
pub(super) fn answers<'a>(exchanges: &'a [Exchange], step: &str) -> Vec<Answer<'a>> {
    let own = exchanges.iter().filter(|exchange| exchange.step == step);
    own.filter_map(|Exchange { request, response, .. }| {
        let response = response.as_ref().filter(|it| (200..300).contains(&it.status))?;
        Some(Answer { url: &request.url, response })
    })
    .collect()
}

impl Documents {
    pub fn of(source: &Source, answers: &[Answer]) -> Self {
        let texts = || answers.iter().map(|answer| documents::decode(answer.response));
        let json = |parse: &dyn Fn(&str) -> Option<Value>| {
            Self::Json(texts().filter_map(|text| parse(&text)).collect())
        };
        match source {
            Source::Json => json(&documents::json),
            Source::Csv => json(&documents::csv),
            Source::Embedded { select: Some(select), attr, .. } => json(&|text| {
                let page = documents::html(text)?;
                let element = page.select(&Selector::parse(select).ok()?).next()?;
                match attr {
                    Some(attr) => documents::embedded(element.attr(attr)?),
                    None => documents::embedded(&element.text().collect::<String>()),
                }
            }),
            Source::Embedded { after, .. } => {
                json(&|text| documents::embedded_after(text, after.as_ref()?))
            }
            Source::Headers => Self::Json(answers.iter().map(header_object).collect()),
            Source::Regex => Self::Text(texts().map(String::from).collect()),
            Source::Html | Source::Xml => {
                let pages = answers.iter().zip(texts()).filter_map(|(answer, text)| match source {
                    Source::Xml => Some(Page { tree: documents::xml(&text)?, base: None }),
                    _ if documents::json(&text).is_some() => None,
                    _ => {
                        Some(Page { tree: documents::html(&text)?, base: answer.url.parse().ok() })
                    }
                });
                Self::Markup(pages.collect())
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        match self {
            Self::Json(all) => all.is_empty(),
            Self::Markup(all) => all.is_empty(),
            Self::Text(all) => all.is_empty(),
        }
    }

    pub fn lists(&self) -> Vec<ListPlace> {
        let mut lists = match self {
            Self::Json(all) => all.first().map(json::lists),
            Self::Markup(all) => all.first().map(markup_lists::of),
            Self::Text(_) => None,
        };
        lists.iter_mut().for_each(|lists| lists.truncate(MOST_LISTS));
        lists.unwrap_or_default()
    }

    /// The elements that a selector finds, which is far cheaper than their table.
    pub fn matches(&self, selector: &str) -> Vec<ego_tree::NodeId> {
        let (Self::Markup(pages), Ok(selector)) = (self, Selector::parse(selector)) else {
            return Vec::new();
        };
        pages
            .iter()
            .take(1)
            .flat_map(|page| page.tree.select(&selector))
            .map(|it| it.id())
            .collect()
    }

    /// Whether the list is there, and says that it has no rows.
    pub fn has_empty_list(&self, path: &str) -> bool {
        let Self::Json(all) = self else { return false };
        all.first().is_some_and(|first| json::evaluate(path, first) == Value::Array(Vec::new()))
    }

    /// Without a list, each answer is one row.
    pub fn table(&self, source: &Source, list: Option<&str>, fields: &[Field]) -> Table {
        let places = fields.iter().map(|field| &field.place);
        let (rows, columns, own) = match self {
            Self::Json(all) if *source == Source::Headers => json::of_headers(all, places),
            Self::Json(all) => json::columns(all, list, places.collect()),
            Self::Markup(all) => markup::columns(all, list, places.collect()),
            Self::Text(all) => (all.len(), Vec::new(), places.map(|it| matched(all, it)).collect()),
        };
        let mut table = Table { rows, columns, own: Vec::new() };
        table.columns.truncate(MOST_COLUMNS);
        for column in own {
            let position = column.map(|column| table.add_own(column));
            table.own.push(position);
        }
        table
    }
}

impl Column {
    pub fn with_values(&self, values: Vec<Value>) -> Self {
        Self { values, ..self.clone() }
    }
}

impl Table {
    fn add_own(&mut self, mut own: Column) -> usize {
        let starts_alike = |it: &Column| it.identity == own.identity;
        let same = self.columns.iter().position(|it| starts_alike(it) && it.values == own.values);
        if let Some(at) = same {
            (self.columns[at].place, self.columns[at].is_positional) =
                (own.place, own.is_positional);
            return at;
        }
        if let Some(alike) = self.columns.iter().find(|it| starts_alike(it)) {
            own.label = alike.label.clone();
            own.names.extend(alike.names.iter().filter(|_| !own.is_positional).cloned());
        }
        self.columns.push(own);
        self.columns.len() - 1
    }
}

/// Each source that these answers could be read as, but for their headers.
pub(super) fn sources(answers: &[Answer]) -> Vec<Source> {
    static ASSIGNED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"([A-Za-z_$][\w$.]{2,60})\s*=\s*(\{\s*"|\[\s*\{)"#).expect("it is a pattern")
    });
    let Some(first) = answers.first() else { return Vec::new() };
    let text = documents::decode(first.response);
    let media_type = first.response.header("content-type").unwrap_or_default();
    if documents::json(&text).is_some() {
        return vec![Source::Json];
    } else if media_type.contains("csv") {
        return vec![Source::Csv];
    } else if media_type.contains("xml") && !media_type.contains("html") {
        return vec![Source::Xml];
    }
    let mut sources = vec![Source::Html];
    let holders = documents::html(&text).map(|page| selectors::json_holders(&page));
    for (select, attr) in holders.unwrap_or_default() {
        sources.push(Source::Embedded { select: Some(select), attr, after: None });
    }
    for found in ASSIGNED.captures_iter(&text) {
        sources.push(Source::Embedded {
            select: None,
            attr: None,
            after: Some(found[1].to_owned()),
        });
    }
    sources.dedup();
    sources.truncate(12);
    sources
}

fn header_object(answer: &Answer) -> Value {
    let names = answer.response.headers.iter().map(|(name, _)| name.to_ascii_lowercase());
    names.map(|name| (name.clone(), answer.response.header(&name))).collect()
}

fn matched(texts: &[String], place: &Place) -> Option<Column> {
    let pattern = Regex::new(&place.path).ok()?;
    let first = |text| pattern.captures(text).and_then(|it| it.get(1).or(it.get(0)));
    let values = texts.iter().map(|text| first(text).map(|it| it.as_str()).into()).collect();
    Some(Column { place: place.clone(), identity: place.path.clone(), values, ..Column::default() })
}

/// The number of rows, every column, and the column of each field.
type Found = (usize, Vec<Column>, Vec<Option<Column>>);
