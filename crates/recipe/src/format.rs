//! The fields of a recipe file, as `docs/recipes.md` describes them.
//!
//! A value of these types is well-formed in each field. [`Recipe`](crate::Recipe) adds the rules
//! that span fields.

use std::fmt;
use std::num::NonZeroU32;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::expression::Expression;
use crate::template::{Members, Shape, Template};
use crate::{Origin, RecipeId, SiteId};

/// The value of `schema`. It is a name, and is never fetched.
pub const SCHEMA_NAME: &str = "https://wield.run/schema/recipe/v1.json";

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a recipe, which is a JSON object")]
#[non_exhaustive]
pub struct RecipeFile {
    pub schema: String,
    pub id: RecipeId,
    pub version: NonZeroU32,
    pub site: Site,
    pub task: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub keywords: Vec<String>,
    pub effect: Effect,
    pub requires_login: bool,
    pub params: Value,
    #[serde(default)]
    pub tokens: IndexMap<String, Token>,
    pub steps: Vec<Step>,
    pub output: Output,
    pub verify: Verify,
    pub provenance: Option<Notes>,
    pub tos: Option<Notes>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Site {
    pub id: SiteId,
    pub name: String,
    pub origin: Option<Origin>,
    #[serde(default)]
    pub origins: Vec<Origin>,
    pub country: Option<String>,
    pub language: Option<String>,
    pub login_url: Option<String>,
    pub start_path: Option<String>,
    #[serde(default)]
    pub pacing: Pacing,
    #[serde(default)]
    pub instance: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effect {
    Read,
    Write,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Pacing {
    #[default]
    Normal,
    Strict,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Token {
    pub cookie: Option<Template>,
    pub local_storage: Option<Template>,
    pub session_storage: Option<Template>,
    pub path: Option<String>,
    pub step: Option<String>,
    pub field: Option<String>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Step {
    pub id: String,
    pub request: Request,
    #[serde(default)]
    pub expect: Expect,
    #[serde(default)]
    pub extract: Extract,
    pub when: Option<Expression>,
    pub for_each: Option<Expression>,
    pub paginate: Option<Paginate>,
    #[serde(default)]
    pub write: bool,
    pub summary: Option<Expression>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Request {
    pub method: Method,
    pub url: Template,
    #[serde(default)]
    pub query: Members,
    #[serde(default)]
    pub headers: Members,
    pub body: Option<Shape>,
    pub form: Option<Members>,
    pub multipart: Option<Members>,
    pub text: Option<Template>,
    #[serde(default)]
    pub credentials: Credentials,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    Get,
    Head,
    Post,
    Put,
    Patch,
    Delete,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Credentials {
    #[default]
    Include,
    Omit,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Expect {
    pub status: Option<Vec<u16>>,
    pub login_required: Option<Expression>,
    pub check: Option<Expression>,
    pub message: Option<Expression>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
#[non_exhaustive]
pub struct Extract {
    pub json: IndexMap<String, Expression>,
    pub headers: IndexMap<String, String>,
    // Readers that this version names as unsupported, so it does not look inside them.
    pub(crate) html: IndexMap<String, Value>,
    pub(crate) xml: IndexMap<String, Value>,
    pub(crate) csv: IndexMap<String, Value>,
    pub(crate) embedded_json: IndexMap<String, Value>,
    pub(crate) regex: IndexMap<String, Value>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Paginate {
    pub next: Expression,
    pub max_pages: usize,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Output {
    pub schema: Value,
    pub value: Expression,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Verify {
    #[serde(default)]
    pub example_params: Members,
    #[serde(default)]
    pub checks: Vec<Expression>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Notes {
    pub notes: String,
}

impl Step {
    pub fn is_loop(&self) -> bool {
        self.for_each.is_some() || self.paginate.is_some()
    }

    /// The expressions that see the run's values, which leaves out those over a response body.
    pub fn expressions(&self) -> Vec<&Expression> {
        let Expect { login_required, check, message, .. } = &self.expect;
        [&self.when, &self.for_each, &self.summary, login_required, check, message]
            .into_iter()
            .flatten()
            .chain(self.paginate.iter().map(|paginate| &paginate.next))
            .chain(self.request.holes())
            .collect()
    }
}

impl Request {
    pub fn holes(&self) -> Vec<&Expression> {
        let objects = [&self.query, &self.headers].into_iter();
        (self.url.holes())
            .chain(objects.chain(&self.form).chain(&self.multipart).flat_map(Members::holes))
            .chain(self.body.iter().flat_map(Shape::holes))
            .chain(self.text.iter().flat_map(Template::holes))
            .collect()
    }

    pub fn body_count(&self) -> usize {
        [self.body.is_some(), self.form.is_some(), self.multipart.is_some(), self.text.is_some()]
            .into_iter()
            .filter(|present| *present)
            .count()
    }
}

impl Method {
    pub fn is_safe(self) -> bool {
        matches!(self, Self::Get | Self::Head)
    }
}

impl Extract {
    pub(crate) fn other_readers(&self) -> [(&'static str, &IndexMap<String, Value>); 5] {
        [
            ("html", &self.html),
            ("xml", &self.xml),
            ("csv", &self.csv),
            ("embedded_json", &self.embedded_json),
            ("regex", &self.regex),
        ]
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        let others = self.other_readers().into_iter().flat_map(|(_, readers)| readers.keys());
        self.json.keys().chain(self.headers.keys()).chain(others)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
