//! The rules of the format that span more than one field.

use std::collections::HashSet;
use std::fmt;

use url::Url;

use crate::expression::{Expression, FunctionSupport, Reference};
use crate::format::{Effect, Method, RecipeFile, SCHEMA_NAME, Step};
use crate::request::{self, is_header_name};
use crate::text::{did_you_mean, shorten};
use crate::{Origin, Target, limits};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// The field, as in `steps[0].request`. Empty for the file as a whole.
    pub path: String,
    pub message: String,
}

impl Problem {
    pub(crate) fn new(path: &str, message: impl Into<String>) -> Self {
        Self { path: path.to_owned(), message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.path.is_empty() { "" } else { ": " };
        write!(f, "{}{separator}{}", self.path, self.message.trim_end_matches('.'))
    }
}

/// Enough to work on; a hostile file could otherwise yield megabytes of complaints.
const MOST_PROBLEMS: usize = 20;

pub(crate) fn problems(file: &RecipeFile) -> Vec<Problem> {
    let mut checker = Checker { file, problems: Vec::new() };
    checker.top_level();
    checker.site();
    for (position, step) in file.steps.iter().enumerate().take(limits::STEPS) {
        let path = format!("steps[{position}]");
        checker.step(&path, step, &file.steps[..position]);
        checker.request(&format!("{path}.request"), step);
        checker.step_expressions(&path, step, &file.steps[..position]);
    }
    checker.problems
}

struct Checker<'a> {
    file: &'a RecipeFile,
    problems: Vec<Problem>,
}

impl Checker<'_> {
    fn report(&mut self, path: &str, message: impl Into<String>) {
        if self.problems.len() < MOST_PROBLEMS {
            self.problems.push(Problem::new(path, message));
        }
    }

    fn require(&mut self, holds: bool, path: &str, message: impl Into<String>) {
        if !holds {
            self.report(path, message);
        }
    }

    fn top_level(&mut self) {
        let file = self.file;
        self.require(file.schema == SCHEMA_NAME, "schema", format!("must be {SCHEMA_NAME}"));
        let site = file.site.id.as_str();
        self.require(
            file.id.site() == site,
            "id",
            format!("must start with `{site}/`, the site's id"),
        );
        self.require(!file.task.trim().is_empty(), "task", "must say what the recipe does");
        self.require(file.params["type"] == "object", "params", "must have \"type\": \"object\"");
        self.require(
            (1..=limits::STEPS).contains(&file.steps.len()),
            "steps",
            format!("a recipe has 1 to {} steps", limits::STEPS),
        );
        self.require(
            (file.effect == Effect::Write) == file.steps.iter().any(|step| step.write),
            "effect",
            "must be \"write\" if a step has \"write\": true, and \"read\" if none has",
        );
        self.expression("output.value", &file.output.value, &RUN_NAMES, &file.steps);
        for check in &file.verify.checks {
            self.expression("verify.checks", check, &["output", "params", "site", "now"], &[]);
        }
        for hole in file.verify.example_params.holes() {
            self.expression("verify.example_params", hole, &["now"], &[]);
        }
    }

    fn site(&mut self) {
        let site = &self.file.site;
        if site.instance {
            let is_unbound = site.origin.is_none() && site.origins.is_empty();
            self.require(is_unbound, "site", "an instance has no `origin` or `origins`");
        } else {
            let is_listed = site.origin.as_ref().is_some_and(|main| site.origins.contains(main));
            self.require(is_listed, "site", "needs an `origin` that `origins` lists too");
            let is_https = site.origins.iter().all(Origin::is_https);
            self.require(is_https, "site.origins", "must be https; only an instance may be http");
        }
        if let Some(path) = &site.start_path {
            self.require(path.starts_with('/'), "site.start_path", "must start with '/'");
        }
        if let Some(link) = &site.login_url {
            let origin = Url::parse(link).ok().as_ref().and_then(Origin::of);
            let is_link = link.starts_with('/') || origin.is_some_and(|origin| origin.is_https());
            self.require(is_link, "site.login_url", "must be a path or an https URL");
        }
    }

    fn step(&mut self, path: &str, step: &Step, earlier: &[Step]) {
        let is_identifier = step.id.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && step.id.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        self.require(
            is_identifier,
            path,
            "its id takes letters, digits and '_', and no digit first",
        );
        let is_unique = earlier.iter().all(|other| other.id != step.id);
        self.require(is_unique, path, format!("the id `{}` is used twice", shorten(&step.id, 60)));
        let method = step.request.method;
        let may_read = method.is_safe() || method == Method::Post;
        self.require(may_read || step.write, path, format!("{method} needs \"write\": true"));
        self.require(step.write || step.summary.is_none(), path, "only a write has a `summary`");
        if let Some(paginate) = &step.paginate {
            self.require(!step.write, path, "a write has no `paginate`");
            self.require(step.for_each.is_none(), path, "has `for_each` or `paginate`, not both");
            self.require(
                (1..=limits::LOOP_ITERATIONS).contains(&paginate.max_pages),
                path,
                format!("`max_pages` is 1 to {}", limits::LOOP_ITERATIONS),
            );
        }
        if let Some(statuses) = &step.expect.status {
            let are_valid = statuses.iter().all(|status| (200..600).contains(status));
            self.require(
                are_valid && !statuses.is_empty(),
                path,
                "`expect.status` lists 200 to 599",
            );
        }
        let mut names = HashSet::new();
        for name in step.extract.names() {
            let quoted = shorten(name, 60);
            self.require(names.insert(name), path, format!("extracts `{quoted}` twice"));
        }
        for name in step.extract.headers.values() {
            let quoted = shorten(name, 60);
            self.require(is_header_name(name), path, format!("{quoted:?} is not a header name"));
        }
    }

    fn request(&mut self, path: &str, step: &Step) {
        let (site, request) = (&self.file.site, &step.request);
        self.require(
            request.body_count() <= 1,
            path,
            "has at most one of body, form, multipart, text",
        );
        let method = request.method;
        let is_bare = !method.is_safe() || request.body_count() == 0;
        self.require(is_bare, path, format!("a {method} request has no body"));

        // An instance's origins are known only once it is bound, so any one passes here.
        let holes = request::stand_in_holes(request);
        let written = request.url.fill_text(&holes).ok().and_then(|url| Url::parse(&url).ok());
        let written = written.as_ref().and_then(Origin::of);
        if written.is_none() && !request.url.as_str().starts_with('/') {
            return self
                .report(path, "`url` is a path starting with '/', or a URL on a fixed origin");
        }
        let origins = match &site.origin {
            Some(main) => [main].into_iter().chain(&site.origins).cloned().collect(),
            None => {
                written.into_iter().chain("https://instance.invalid".parse()).collect::<Vec<_>>()
            }
        };
        let target = Target { url: origins[0].to_string(), origins, instance: None };
        if let Err(cause) = request::build(request, &target, &holes) {
            self.report(path, cause);
        }
    }

    fn step_expressions(&mut self, path: &str, step: &Step, earlier: &[Step]) {
        let mut names = RUN_NAMES.to_vec();
        for condition in step.when.iter().chain(&step.for_each) {
            self.expression(path, condition, &names, earlier);
        }
        names.extend(step.for_each.iter().map(|_| "item"));
        names.extend(step.paginate.iter().map(|_| "page"));
        for hole in step.request.holes().into_iter().chain(&step.summary) {
            match hole.as_str().strip_prefix("tokens.") {
                Some(name) if self.file.tokens.contains_key(name) => {}
                _ => self.expression(path, hole, &names, earlier),
            }
        }
        names.extend(["response", "current"]);
        let expect = &step.expect;
        let rules = [&expect.login_required, &expect.check, &expect.message].into_iter().flatten();
        for rule in rules.chain(step.paginate.iter().map(|paginate| &paginate.next)) {
            self.expression(path, rule, &names, earlier);
        }
        for reader in step.extract.json.values() {
            self.functions(path, reader);
        }
    }

    fn expression(&mut self, path: &str, expression: &Expression, names: &[&str], steps: &[Step]) {
        self.functions(path, expression);
        for reference in expression.references() {
            if self.problems.len() >= MOST_PROBLEMS {
                return;
            }
            if let Some(cause) = self.dangling(reference, names, steps) {
                self.report(path, format!("`{}` {cause}", shorten(expression.as_str(), 60)));
            }
        }
    }

    fn dangling(&self, reference: &Reference, names: &[&str], steps: &[Step]) -> Option<String> {
        let root = reference.root()?;
        if root == "tokens" {
            return Some(
                "reads a token: declare it, and use it as a bare hole in a request".into(),
            );
        }
        if !names.contains(&root) {
            return Some(format!("reads `{root}`, but sees only {}", names.join(", ")));
        }
        let member = reference.member()?;
        let params = &self.file.params;
        // Params that are declared by other means than `properties` cannot be listed.
        let is_composed = ["$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties"]
            .iter()
            .any(|keyword| params.get(keyword).is_some());
        let (kind, known): (_, Vec<&str>) = match root {
            "steps" => ("an earlier step", steps.iter().map(|step| step.id.as_str()).collect()),
            "params" if !is_composed => {
                let declared = params["properties"].as_object().into_iter().flatten();
                ("a param", declared.map(|(name, _)| name.as_str()).collect())
            }
            _ => return None,
        };
        (!known.contains(&member)).then(|| {
            format!("reads `{member}`, which is not {kind}.{}", did_you_mean(member, known))
        })
    }

    fn functions(&mut self, path: &str, expression: &Expression) {
        let mut called = expression.functions().iter();
        if let Some(name) =
            called.find(|name| FunctionSupport::of(name) == FunctionSupport::Unknown)
        {
            let advice = did_you_mean(name, FunctionSupport::names());
            self.report(path, format!("there is no function {}().{advice}", shorten(name, 60)));
        }
    }
}

/// What every expression of a run sees.
const RUN_NAMES: [&str; 4] = ["params", "steps", "site", "now"];
