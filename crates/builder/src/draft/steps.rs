//! The steps of a draft, and the ways in which one takes values from another.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use wield_engine::Store;

use super::flow::{Flow, Pick, Source, Span, Token};
use super::mirror;
use super::readers::Readers;
use super::{Constant, site::Site, words};
use crate::look::Look;
use crate::trace::{Atom, LinkPart, Place};
use crate::{fuel, names};

pub(super) struct Steps<'a> {
    pub flow: &'a Flow<'a>,
    pub site: &'a Site,
    /// Whether the task changes something.
    pub writes: bool,
    /// By the position of their requests.
    pub all: BTreeMap<usize, Step>,
    pub tokens: IndexMap<String, Value>,
    pub constants: Vec<Constant>,
    pub notes: Vec<String>,
    /// For `provenance`.
    pub findings: Vec<String>,
    /// Why no recipe can be made.
    pub obstacle: Option<String>,
}

pub(super) struct Step {
    pub id: String,
    /// `None` until it is written.
    pub request: Option<Value>,
    pub readers: Readers,
    pub expect: Map<String, Value>,
    pub paginate: Option<Value>,
}

impl<'a> Steps<'a> {
    pub fn new(flow: &'a Flow<'a>, site: &'a Site, writes: bool) -> Self {
        let (all, tokens, constants, notes, findings, obstacle) = Default::default();
        Self { flow, site, writes, all, tokens, constants, notes, findings, obstacle }
    }

    /// Makes the request at this position a step, if it is none yet.
    pub fn step(&mut self, at: usize) -> &mut Step {
        if !self.all.contains_key(&at) {
            let id = names::unique(&words::step_id(self.flow, at), |id| {
                fuel::spend(self.all.len());
                self.all.values().any(|it| it.id == id)
            });
            let readers = Readers::new(self.flow.trace.answer_to(at).format);
            let step = Step { id, request: None, readers, expect: Map::new(), paginate: None };
            self.all.insert(at, step);
        }
        self.all.get_mut(&at).expect("it is a step by now")
    }

    pub fn note(&mut self, note: String) {
        fuel::spend(self.notes.len());
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// The expression that gives a value from an earlier answer.
    pub fn take(&mut self, source: Source, sent_as: &str) -> String {
        let (seen, step) = (source.sighting, self.step(source.request));
        let name = if seen.in_link.is_some() {
            "link"
        } else if seen.name.is_empty() {
            sent_as
        } else {
            &seen.name
        };
        let (name, place, row) = match (source.span, &seen.row) {
            (Span::List, Some(row)) => (sent_as, row.list.clone(), None),
            (Span::Holder, row) => (
                if sent_as.is_empty() { "data" } else { sent_as },
                Place::Path(mirror::holder(seen).unwrap_or_default().to_owned()),
                row.as_ref(),
            ),
            (_, row) => (name, seen.place.clone(), row.as_ref()),
        };
        let value = match row {
            None => format!("steps.{}.{}", step.id, step.readers.add(name, &place)),
            Some(row) => {
                let list = step.readers.add_list("choices", &row.list, None);
                let column = step.readers.add_column(&list, name, &place);
                format!("{}.{column}", self.row(source, &list))
            }
        };
        match &seen.in_link {
            None => value,
            Some(LinkPart::Query(member)) => format!("query_param({value}, '{member}')"),
            Some(LinkPart::Segment(from_end)) => {
                format!("url_decode(split(regex_extract({value}, '^[^?#]*'), '/')[-{from_end}])")
            }
        }
    }

    /// The expression for the row that the person picked. Its step fails if there is none, and
    /// before a write also if there are several.
    fn row(&mut self, source: Source, list: &str) -> String {
        let (searched, writes) = (&self.flow.examples[source.request], self.writes);
        let (index, of) = source.sighting.row.as_ref().map_or((0, 0), |row| (row.index, row.of));
        let step = self.step(source.request);
        let (example, fitting) = match source.pick {
            Pick::Named(example, place) => {
                let label = step.readers.add_column(list, label_name(place), place);
                let named = format!("ROWS[?lower(to_string({label})) == $wanted]");
                // What a search for it found first is the next best thing to read.
                let or_first = if searched.contains(example) && !writes { " || ROWS" } else { "" };
                (
                    example,
                    format!(
                        "(let $wanted = lower(to_string(params.{example})) in {named}{or_first})"
                    ),
                )
            }
            Pick::First => (searched.first().copied().unwrap_or_default(), "ROWS".to_owned()),
            Pick::AsRecorded => return format!("steps.{}.{list}[{index}]", step.id),
        };
        let now = fitting.replace("ROWS", &format!("current.{list}"));
        let (check, found) = if writes {
            (format!("length({now} || `[]`) == `1`"), "Not exactly one thing")
        } else {
            (now, "Nothing")
        };
        step.expect.insert("check".to_owned(), check.into());
        step.expect.insert(
            "message".to_owned(),
            format!("'{found} was found for the param {example}'").into(),
        );
        let id = step.id.clone();
        match source.pick {
            Pick::First if writes && of > 1 => {
                _ = self.obstacle.get_or_insert(format!(
                    "The task changes one of {of} things that `{example}` found, and nothing says \
                 which. Give its whole name as an example, or record a search that finds only it."
                ))
            }
            Pick::First if index > 0 => self.note(format!(
                "You picked result {} of step `{id}`. The recipe takes the first, so give a value \
                 that finds only the one you mean.",
                index + 1
            )),
            _ => {}
        }
        format!("{}[0]", fitting.replace("ROWS", &format!("steps.{id}.{list}")))
    }

    /// The hole for a secret, or `None` if the recording does not show where it came from.
    pub fn token(&mut self, at: usize, name: &str, atom: &Atom) -> Option<String> {
        let token = self.flow.token(at, name, atom)?;
        let own_name = match &token {
            Token::Page(stored) => &stored.key,
            Token::Answer(_, seen) => &seen.name,
        };
        let wish = token_name(&format!("{name} {own_name}"), &atom.look);
        let (declared, place) = match token {
            Token::Page(stored) => {
                let (store, place) = match stored.store {
                    Store::Cookie => ("cookie", "a cookie"),
                    Store::LocalStorage => ("local_storage", "the page's local storage"),
                    Store::SessionStorage => ("session_storage", "the page's session storage"),
                };
                if !stored.is_certain && stored.store != Store::Cookie {
                    self.note(format!(
                        "A HAR does not show {place}. That `{name}` is kept there as `{}` is \
                         a guess from the site's scripts.",
                        stored.key
                    ));
                }
                let mut declared = json!({store: stored.key});
                stored.path.iter().for_each(|path| declared["path"] = path.as_str().into());
                (declared, place.to_owned())
            }
            Token::Answer(request, seen) => {
                let step = self.step(request);
                let field = step.readers.add_token(wish, &seen.place);
                (json!({"step": step.id, "field": field}), format!("the answer to `{}`", step.id))
            }
        };
        fuel::spend(10 * self.tokens.len());
        let known =
            self.tokens.iter().find(|(_, own)| **own == declared).map(|(name, _)| name.clone());
        let name = known.unwrap_or_else(|| {
            let name = names::unique(wish, |it| self.tokens.contains_key(it));
            self.findings.push(format!("The token `{name}` comes from {place}."));
            self.tokens.insert(name.clone(), declared);
            name
        });
        Some(format!("{{{{ tokens.{name} }}}}"))
    }
}

fn label_name(place: &Place) -> &str {
    match place {
        Place::Path(path) if !path.is_empty() => path,
        _ => "label",
    }
}

fn token_name(said: &str, look: &Look) -> &'static str {
    let said = said.to_lowercase();
    let kinds = [
        ("csrf xsrf sectok authenticity form_token verification edittoken", "csrf"),
        ("nonce", "nonce"),
        ("authorization access bearer auth jwt", "access"),
    ];
    let kind = kinds.iter().find(|(words, _)| words.split(' ').any(|word| said.contains(word)));
    kind.map_or(if *look == Look::Secret { "token" } else { "key" }, |(_, name)| name)
}
