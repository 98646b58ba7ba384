//! The rules on a step's request.

use url::Url;

use super::Checker;
use crate::Origin;
use crate::format::{Method, Request, Step};
use crate::problem::{Fault, Path, quoted};
use crate::request::{self, graphql};
use crate::target::Target;
use crate::template::{Members, Part, Shape, Template};

impl Checker<'_> {
    pub(super) fn request(&mut self, position: usize, step: &Step) {
        let (request, path) = (&step.request, Path::step(position).field("request"));
        let errors = self.findings.list.len();
        self.body(&path, request);
        let origin = self.url(&path.field("url"), request);
        self.members(&path, request);
        self.graphql_documents(&path, request);

        let method = request.method;
        let mut unmarked = |path: &Path, what: &str| {
            let fix = "Add \"write\": true to the step, and write \"effect\": \"write\".";
            let fault = Fault::new("unmarked_write", format!("{what} is always a write"), fix);
            if !step.write && self.findings.is_read(&Path::step(position).field("write")) {
                self.findings.error(path, fault);
            }
        };
        if !method.is_safe() && method != Method::Post {
            unmarked(&path.field("method"), &method.to_string());
        }
        // An instance's origins are known only once it is bound, so any one passes here.
        let url = "https://instance.invalid".to_owned();
        let origins = url.parse().into_iter().chain(origin).collect();
        let target = Target { url, origins, instance: None };
        match request::build(request, &target, &request::stand_in_holes(request)) {
            Ok(http) if graphql::sends_mutation(&http) => {
                let field = request.body_fields().first().copied().unwrap_or("query");
                unmarked(&path.field(field), "a GraphQL mutation");
            }
            Err(cause) if self.findings.list.len() == errors && self.findings.is_read(&path) => {
                self.require(false, &path, &cause, "Shorten or rename what it sends.");
            }
            _ => {}
        }
    }

    fn body(&mut self, path: &Path, request: &Request) {
        let method = request.method;
        for (place, field) in request.body_fields().into_iter().enumerate() {
            self.require(
                place == 0,
                &path.field(field),
                "a request has at most one of `body`, `form`, `multipart` and `text`",
                "Keep the one that the site's own page sends.",
            );
            self.require(
                !method.is_safe() || !self.findings.is_read(&path.field("method")),
                &path.field(field),
                &format!("a {method} request has no body"),
                "Use POST, or move the values to `query`.",
            );
        }
    }

    /// Gives the origin, if the URL names one.
    fn url(&mut self, path: &Path, request: &Request) -> Option<Origin> {
        let url = match request::fill_url(&request.url, &request::stand_in_holes(request)) {
            Ok(url) if url.starts_with('/') => return None,
            Ok(url) => url,
            Err(cause) => {
                let fix = match request.url.parts().first() {
                    Some(Part::Hole(_)) => "Start with `/`: a path is appended to `site.url`.",
                    _ => {
                        "Write the origin and the path, percent-encoded. The rest goes in `query`."
                    }
                };
                self.findings.error(path, Fault::new("invalid_url", cause, fix));
                return None;
            }
        };
        let site = &self.file.site;
        let origin = Url::parse(&url).ok().as_ref().and_then(Origin::of);
        let (cause, fix) = match &origin {
            None => (
                "it is neither a path starting with '/' nor an http(s) URL without a user name",
                "Write it like /api/search or https://api.example.org/search.".to_owned(),
            ),
            Some(origin)
                if site.origin.is_some()
                    && !site.origins.iter().chain(&site.origin).any(|listed| listed == origin)
                    && self.is_read("site.origins") =>
            {
                (
                    "the URL is not on an origin that the site lists",
                    format!("Add {origin} to `site.origins`."),
                )
            }
            Some(_) => return origin,
        };
        self.findings.error(path, Fault::new("invalid_url", cause, fix));
        origin
    }

    fn members(&mut self, path: &Path, request: &Request) {
        for (field, members) in request.flat_objects() {
            for (name, shape) in members.iter() {
                let path = path.field(field).field(name.as_str());
                let elements = match shape {
                    Shape::Array(elements) if field != "headers" => elements.as_slice(),
                    single => std::slice::from_ref(single),
                };
                self.require(
                    !elements.iter().any(|one| matches!(one, Shape::Array(_) | Shape::Object(_))),
                    &path,
                    &format!("a member of `{field}` is a string, number or boolean"),
                    "To send JSON in it, write {{ to_json(…) }}.",
                );
                if field == "headers" {
                    self.header(&path, request, name, shape);
                }
            }
        }
    }

    fn header(&mut self, path: &Path, request: &Request, name: &Template, shape: &Shape) {
        let name = name.with_each_hole("x");
        let value = match shape {
            Shape::Text(template) => template.with_each_hole("x"),
            _ => String::new(),
        };
        let fault = |cause, fix| Fault::new("invalid_header", cause, fix);
        let fault = if let Err(cause) = request::check_header(&name, "") {
            fault(cause, "Remove it: the browser sends what the page's own request would carry.")
                .in_name(true)
        } else if let Err(cause) = request::check_header(&name, &value) {
            fault(cause, "Encode the value as the site's own page does.")
        } else if request.multipart.is_some() && name.eq_ignore_ascii_case("content-type") {
            let cause = "`multipart` sets Content-Type itself, with the boundary".to_owned();
            fault(cause, "Remove the header.").in_name(true)
        } else {
            return;
        };
        self.findings.error(path, fault);
    }

    fn graphql_documents(&mut self, path: &Path, request: &Request) {
        let mut objects: Vec<(Path, &Members)> = Vec::new();
        let flat = request.flat_objects().filter(|(field, _)| *field != "headers");
        objects.extend(flat.map(|(field, members)| (path.field(field), members)));
        let body = path.field("body");
        match &request.body {
            Some(Shape::Object(members)) => objects.push((body, members)),
            Some(Shape::Array(batch)) => {
                objects.extend(batch.iter().enumerate().filter_map(|(place, one)| match one {
                    Shape::Object(members) => Some((body.index(place), members)),
                    _ => None,
                }));
            }
            _ => {}
        }
        let url = request.url.as_str().to_ascii_lowercase();
        let last_segment =
            url.split('?').next().and_then(|path| path.split('/').rfind(|it| !it.is_empty()));
        let is_endpoint = last_segment.is_some_and(|name| name.starts_with("graphql"));
        let mut documents = Vec::new();
        for (path, members) in objects {
            let Some(Shape::Text(document)) = members.get("query") else { continue };
            let has_kin =
                ["variables", "operationName"].iter().any(|kin| members.get(kin).is_some());
            documents.push((path.field("query"), document, is_endpoint || has_kin));
        }
        // Too much other text starts with a brace.
        let text = request
            .text
            .iter()
            .filter(|text| is_endpoint || !text.as_str().trim_start().starts_with('{'));
        documents.extend(text.map(|text| (path.field("text"), text, false)));
        for (path, document, is_surely) in documents {
            let Some(hole) = document.holes().next() else { continue };
            if is_surely || graphql::is_document(&document.with_each_hole("x")) {
                let cause = format!("a GraphQL document holds the hole {}", quoted(hole.as_str()));
                let fix = "Declare a variable in the document, and give its value in `variables`.";
                let fault = Fault::new("graphql_hole", cause, fix).on_word(hole.as_str());
                self.findings.error(&path, fault);
            }
        }
    }
}
