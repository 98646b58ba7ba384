//! What a recipe may do with a person's login, worked out from its steps and not from its words.

use std::collections::{HashMap, HashSet};

use wield_recipe::expression::Expression;
use wield_recipe::format::{Credentials, Request, Step, Store, Token};
use wield_recipe::template::{Members, Shape};
use wield_recipe::text::shorten;
use wield_recipe::{Outline, Recipe};

use super::layout;
use super::origins::Destination;
use super::sending::Sending;
use crate::Candidate;

/// Of a name that is repeated in many rows.
const MOST_NAME_CHARACTERS: usize = 100;

pub(super) struct Conduct {
    pub origins: Vec<UsedOrigin>,
    /// Those that only the earlier version has.
    pub dropped_origins: Vec<Destination>,
    pub tokens: Vec<TokenPath>,
    /// Steps that send cookies to another origin than the tab's.
    pub foreign_cookies: Vec<(String, Destination)>,
    /// The requests to another origin than the tab's.
    pub foreign: Vec<Sending>,
    pub login: Link,
    pub start: Link,
    pub writes: Vec<Sending>,
    pub posted_reads: Vec<Sending>,
}

pub(super) struct UsedOrigin {
    pub destination: Destination,
    pub is_home: bool,
    pub is_new: bool,
}

/// A page that the person is sent to, or that opens in their browser.
pub(super) struct Link {
    pub written: Option<String>,
    /// If it is not the tab's.
    pub elsewhere: Option<Destination>,
    pub is_new: bool,
}

pub(super) struct TokenPath {
    pub name: String,
    pub source: String,
    pub read_at: Destination,
    pub uses: Vec<TokenUse>,
}

pub(super) struct TokenUse {
    pub step: String,
    pub destination: Destination,
    pub place: String,
    pub is_new: bool,
}

impl Conduct {
    pub fn of(Candidate { recipe, body, .. }: &Candidate) -> Self {
        let home = Destination::home_of(recipe);
        let steps: Vec<_> =
            recipe.steps.iter().map(|it| (it, Destination::of(recipe, it))).collect();
        let listed = recipe.site.origins.iter().cloned().map(Destination::Origin);
        let named = steps.iter().map(|(_, destination)| destination.clone());
        let mut seen = HashSet::new();
        let origins = [home.clone()].into_iter().chain(listed).chain(named);
        let origins = origins.filter(|it| seen.insert(it.clone())).map(|destination| UsedOrigin {
            is_home: destination == home,
            is_new: false,
            destination,
        });
        let with_cookies = steps.iter().filter(|(step, destination)| {
            *destination != home && step.request.credentials != Some(Credentials::Omit)
        });
        let outline = Outline::of(body);
        let written = member(&outline, "steps").into_iter().flat_map(|steps| &steps.children);
        let sendings = |wanted: &dyn Fn(&Step, &Destination) -> bool| {
            let chosen =
                steps.iter().zip(written.clone()).filter(|((step, to), _)| wanted(step, to));
            let sending = |((step, to), outline): (&(&Step, Destination), &Outline)| {
                let lines = member(outline, "request").map(|it| layout::lines(body, it));
                Sending::new(step, to.clone(), lines.unwrap_or_default().join("\n"))
            };
            chosen.map(sending).collect()
        };
        let link = |written: Option<&str>| Link {
            elsewhere: written.map(|it| Destination::of_link(recipe, it)).filter(|it| *it != home),
            written: written.map(str::to_owned),
            is_new: false,
        };
        Self {
            origins: origins.collect(),
            dropped_origins: Vec::new(),
            tokens: token_paths(recipe, &steps),
            foreign_cookies: with_cookies.map(|(step, to)| (step.id.clone(), to.clone())).collect(),
            foreign: sendings(&|_, destination| *destination != home),
            login: link(recipe.site.login_url.as_deref()),
            start: link(recipe.site.start_path.as_deref().or(Some("/"))),
            writes: sendings(&|step, _| step.write),
            posted_reads: sendings(&|step, _| !step.write && !step.request.method.is_safe()),
        }
    }

    pub fn is_foreign(&self, sending: &Sending) -> bool {
        !self.origins.iter().any(|it| it.is_home && it.destination == sending.destination)
    }

    /// Marks what `earlier` did not do.
    pub fn compare_with(&mut self, earlier: &Self) {
        let known: HashSet<_> = earlier.origins.iter().map(|it| &it.destination).collect();
        self.origins.iter_mut().for_each(|it| it.is_new = !known.contains(&it.destination));
        let kept: HashSet<_> = self.origins.iter().map(|it| &it.destination).collect();
        let dropped = earlier.origins.iter().map(|it| &it.destination);
        self.dropped_origins = dropped.filter(|it| !kept.contains(it)).cloned().collect();

        self.login.is_new = self.login.written != earlier.login.written;
        self.start.is_new = self.start.written != earlier.start.written;

        let mut known: HashMap<_, HashSet<_>> = HashMap::new();
        for TokenPath { source, read_at, uses, .. } in &earlier.tokens {
            let places = uses.iter().map(|it| (&it.destination, &it.place));
            known.entry((source.clone(), read_at.clone())).or_default().extend(places);
        }
        for TokenPath { source, read_at, uses, .. } in &mut self.tokens {
            let places = known.get(&(source.clone(), read_at.clone()));
            for it in uses {
                it.is_new = places.is_none_or(|all| !all.contains(&(&it.destination, &it.place)));
            }
        }
    }
}

fn member<'a>(object: &'a Outline, wanted: &str) -> Option<&'a Outline> {
    object.children.iter().find(|it| it.name.as_ref().is_some_and(|(name, _)| name == wanted))
}

fn token_paths(recipe: &Recipe, steps: &[(&Step, Destination)]) -> Vec<TokenPath> {
    let path = |(name, token): (&String, &Token)| {
        let from_step = steps.iter().find(|(step, _)| token.step.as_ref() == Some(&step.id));
        let read_at = from_step.map_or_else(|| Destination::home_of(recipe), |(_, at)| at.clone());
        TokenPath { name: name.clone(), source: source_of(token), read_at, uses: Vec::new() }
    };
    let mut paths: Vec<TokenPath> = recipe.tokens.iter().map(path).collect();
    for (step, destination) in steps {
        for (place, holes) in places_in(&step.request) {
            let names: HashSet<_> = holes.into_iter().filter_map(Expression::token_name).collect();
            for at in names.into_iter().filter_map(|name| recipe.tokens.get_index_of(name)) {
                paths[at].uses.push(TokenUse {
                    step: shorten(&step.id, MOST_NAME_CHARACTERS),
                    destination: destination.clone(),
                    place: place.clone(),
                    is_new: false,
                });
            }
        }
    }
    paths
}

fn source_of(token: &Token) -> String {
    let Some((store, key)) = token.in_page() else {
        let [field, step] = [&token.field, &token.step].map(|it| it.as_deref().unwrap_or_default());
        return format!("field {field} of the answer to step {step}");
    };
    let store = match store {
        Store::Cookie => "cookie",
        Store::LocalStorage => "localStorage key",
        Store::SessionStorage => "sessionStorage key",
    };
    let inside = token.path.as_ref().map(|path| format!(", member {path}")).unwrap_or_default();
    format!("{store} {}{inside}", key.as_str())
}

/// Each part of a request, with its holes.
fn places_in(request: &Request) -> Vec<(String, Vec<&Expression>)> {
    fn members<'a>(kind: &str, members: &'a Members) -> Vec<(String, Vec<&'a Expression>)> {
        let places = members.iter().map(|(name, value)| {
            let place = format!("{kind} {}", shorten(name.as_str(), MOST_NAME_CHARACTERS));
            (place, name.holes().chain(value.holes()).collect())
        });
        places.collect()
    }
    let mut places = vec![("URL path".to_owned(), request.url.holes().collect())];
    places.extend(members("query", &request.query));
    places.extend(members("header", &request.headers));
    places.extend(request.form.iter().flat_map(|form| members("form field", form)));
    places.extend(request.multipart.iter().flat_map(|form| members("multipart field", form)));
    places.extend(request.body.iter().flat_map(|body| match body {
        Shape::Object(object) => members("body member", object),
        _ => vec![("body".to_owned(), body.holes())],
    }));
    places.extend(request.text.iter().map(|text| ("body".to_owned(), text.holes().collect())));
    places
}
