use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Extract;
use crate::expression::Expression;
use crate::problem::Path;
use crate::template::{Members, Placed, Shape, Template};

#[derive(Debug, JsonSchema)]
#[schemars(deny_unknown_fields)]
#[non_exhaustive]
pub struct Step {
    /// Later steps and the output read what it extracts as `steps.ID`.
    #[schemars(pattern("^[A-Za-z_][A-Za-z0-9_]*$"))]
    pub id: String,
    pub request: Request,
    #[schemars(default)]
    pub expect: Expect,
    #[schemars(default)]
    pub extract: Extract,
    /// If it is false or empty, the step is skipped.
    pub when: Option<Expression>,
    /// An array: one request for each element, which is `item`.
    pub for_each: Option<Expression>,
    pub paginate: Option<Paginate>,
    /// True if the request changes data.
    #[schemars(default)]
    pub write: bool,
    /// On a write: one plain line for each request, for the person who allows it.
    pub summary: Option<Expression>,
}

/// It has at most one of `body`, `form`, `multipart` and `text`.
#[derive(Debug, JsonSchema)]
#[schemars(deny_unknown_fields)]
#[non_exhaustive]
pub struct Request {
    pub method: Method,
    /// A URL on a listed origin, or a path starting with `/`. Holes stand only in the path.
    pub url: Template,
    /// `null` leaves a member out, and an array repeats its name.
    #[schemars(default)]
    pub query: Members,
    /// Those that Fetch forbids, such as `Cookie`, are refused.
    #[schemars(default)]
    pub headers: Members,
    /// Sent as JSON.
    pub body: Option<Shape>,
    /// Sent as URL-encoded fields.
    pub form: Option<Members>,
    /// Sent as multipart text fields.
    pub multipart: Option<Members>,
    /// Sent as it is.
    pub text: Option<Template>,
    /// Default: `include`. An API that allows the origin `*` needs `omit`.
    pub credentials: Option<Credentials>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum Method {
    #[default]
    Get,
    Head,
    Post,
    Put,
    Patch,
    Delete,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Credentials {
    #[default]
    Include,
    Omit,
}

/// Its expressions also see `response` and `current`.
#[derive(Debug, Default, JsonSchema)]
#[schemars(deny_unknown_fields)]
#[non_exhaustive]
pub struct Expect {
    /// The accepted statuses. Default: any 2xx.
    pub status: Option<Vec<u16>>,
    /// If it holds, the run ends with `login_required`, whatever the status.
    pub login_required: Option<Expression>,
    /// If it does not hold, the run ends with `site_error`.
    pub check: Option<Expression>,
    /// What `site_error` quotes.
    pub message: Option<Expression>,
}

/// The request sees `page.number` and `page.cursor`.
#[derive(Debug, JsonSchema)]
#[schemars(deny_unknown_fields)]
#[non_exhaustive]
pub struct Paginate {
    /// The next `page.cursor`. Another page follows while it is not false or empty.
    pub next: Expression,
    #[schemars(range(min = 1, max = crate::limits::LOOP_ITERATIONS))]
    pub max_pages: usize,
}

impl Step {
    pub fn is_loop(&self) -> bool {
        self.for_each.is_some() || self.paginate.is_some()
    }

    /// The expressions that see the run's values, which leaves out those over a response body.
    pub fn expressions(&self) -> Vec<&Expression> {
        [&self.when, &self.for_each, &self.summary]
            .into_iter()
            .flatten()
            .chain(self.response_rules().map(|(_, rule)| rule))
            .chain(self.request.holes())
            .collect()
    }

    /// The expressions that see `response` and `current`, each with its field.
    pub fn response_rules(&self) -> impl Iterator<Item = (&'static str, &Expression)> {
        [
            ("expect.login_required", self.expect.login_required.as_ref()),
            ("expect.check", self.expect.check.as_ref()),
            ("expect.message", self.expect.message.as_ref()),
            ("paginate.next", self.paginate.as_ref().map(|paginate| &paginate.next)),
        ]
        .into_iter()
        .filter_map(|(field, rule)| Some((field, rule?)))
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

    /// The objects whose members are sent one by one, each with its field.
    pub(crate) fn flat_objects(&self) -> impl Iterator<Item = (&'static str, &Members)> {
        [
            ("query", Some(&self.query)),
            ("headers", Some(&self.headers)),
            ("form", self.form.as_ref()),
            ("multipart", self.multipart.as_ref()),
        ]
        .into_iter()
        .filter_map(|(field, members)| Some((field, members?)))
    }

    /// Every string of the request that stands at `path`.
    pub(crate) fn templates(&self, path: &Path) -> Vec<Placed<'_>> {
        let mut all = vec![Placed::value(path.field("url"), &self.url)];
        for (field, members) in self.flat_objects() {
            members.collect_templates(&path.field(field), &mut all);
        }
        self.body.iter().for_each(|body| body.collect_templates(&path.field("body"), &mut all));
        all.extend(self.text.iter().map(|text| Placed::value(path.field("text"), text)));
        all
    }

    /// The names of the fields that give it a body.
    pub(crate) fn body_fields(&self) -> Vec<&'static str> {
        [
            ("body", self.body.is_some()),
            ("form", self.form.is_some()),
            ("multipart", self.multipart.is_some()),
            ("text", self.text.is_some()),
        ]
        .into_iter()
        .filter_map(|(field, is_present)| is_present.then_some(field))
        .collect()
    }
}

impl Method {
    pub fn is_safe(self) -> bool {
        matches!(self, Self::Get | Self::Head)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
