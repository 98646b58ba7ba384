//! Picks the recorded answer to each request.

use std::collections::HashMap;

use url::{Position, Url};
use wield_engine::Response;
use wield_recipe::format::{Method, Step};
use wield_recipe::request::HttpRequest;
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure};

use super::likeness::{self, Fields};
use super::misses;
use crate::har::{Entry, Har};
use crate::tab_view;

pub(super) struct Player<'a> {
    har: &'a Har,
    /// The step that each used entry last answered, by the entry's position.
    used: HashMap<usize, &'a str>,
    pub warnings: Vec<String>,
    /// The values that the recorded requests had for the recipe's tokens.
    pub tokens: Vec<String>,
}

impl<'a> Player<'a> {
    pub fn new(har: &'a Har) -> Self {
        Self { har, used: HashMap::new(), warnings: Vec::new(), tokens: Vec::new() }
    }

    pub fn answer(&mut self, step: &'a Step, request: &HttpRequest) -> Result<Response, Failure> {
        let url = Url::parse(&request.url)
            .map_err(|error| Failure::new(ErrorCode::RecipeInvalid, format!("{error}.")))?;
        let (position, differing) = self
            .closest(request, &url)
            .ok_or_else(|| misses::no_match(self.har, step, request.method, &url))?;
        let entry = &self.har.entries[position];
        // The same page again would lead to the same next page, for ever.
        if self.used.insert(position, &step.id) == Some(&step.id) && step.paginate.is_some() {
            return Err(misses::no_further_page(step, request.method, &url));
        }
        if !differing.is_empty() {
            self.warnings.push(format!(
                "Step `{}` got the answer to {}, which differs from its request in: {}.",
                step.id,
                misses::describe(&entry.method, &entry.url),
                shorten(&differing.join(", "), 200)
            ));
        }
        self.tokens.extend(recorded_tokens(request, &url, entry));
        let needs_body = request.method != Method::Head && reads_body(step);
        let response = response(entry, &url, needs_body)
            .map_err(|cause| misses::unusable(step, entry, &cause))?;
        Ok(Response { took: entry.took, ..response })
    }

    /// The entry's position, and the names of the fields in which it differs.
    fn closest(&self, request: &HttpRequest, url: &Url) -> Option<(usize, Vec<String>)> {
        let (method, path) = (request.method.to_string(), likeness::segments(url));
        let (query, body) = (Fields::of_query(url), Fields::of_body(request.body.as_deref()));
        let ranked = self.har.entries.iter().enumerate().filter_map(|(position, entry)| {
            let recorded_path = likeness::segments(&entry.url);
            if entry.method != method || !likeness::all_fit(&path, &recorded_path) {
                return None;
            }
            let query = query.compare(&Fields::of_query(&entry.url));
            let body = body.compare(&Fields::of_body(entry.request_body.as_deref()));
            let rank = (
                (recorded_path != path, query.rank(), body.rank()),
                entry.url.origin() != url.origin(),
                // A browser may have cancelled a request, or served it from its cache, and repeated it.
                (entry.status.is_none(), entry.response_body.is_missing() && !is_redirect(entry)),
                self.used.contains_key(&position),
            );
            Some((rank, position, [query.names, body.names].concat()))
        });
        ranked.min().map(|(_, position, differing)| (position, differing))
    }
}

fn recorded_tokens(request: &HttpRequest, url: &Url, entry: &Entry) -> Vec<String> {
    let body = |body: &Option<String>| Fields::of_body(body.as_deref());
    [
        likeness::tokens_in(&likeness::segments(url), &likeness::segments(&entry.url)),
        Fields::of_query(url).tokens_in(&Fields::of_query(&entry.url)),
        Fields::of_headers(&request.headers).tokens_in(&Fields::of_headers(&entry.request_headers)),
        body(&request.body).tokens_in(&body(&entry.request_body)),
    ]
    .concat()
}

fn is_redirect(entry: &Entry) -> bool {
    tab_view::location(entry.status.unwrap_or(0), &entry.response_headers).is_some()
}

fn reads_body(step: &Step) -> bool {
    step.extract.names().count() > step.extract.headers.len()
}

/// The error says what the entry lacks.
fn response(entry: &Entry, asked: &Url, needs_body: bool) -> Result<Response, String> {
    let status = entry.status.ok_or_else(|| match &entry.error {
        Some(error) => format!("it got no answer ({})", shorten(error, 200)),
        None => "it got no answer".to_owned(),
    })?;
    if let Some(location) = tab_view::location(status, &entry.response_headers) {
        // A redirect within the recorded host stays within the host that stands in for it.
        let within = entry.url.join(location).ok().filter(|to| to.origin() == entry.url.origin());
        let moved =
            within.map(|to| [&asked[..Position::BeforePath], &to[Position::BeforePath..]].concat());
        return Ok(tab_view::redirect(status, asked, moved.as_deref().unwrap_or(location)));
    }
    // The page that made the request was given its cached copy, as a 200.
    let status = if status == 304 { 200 } else { status };
    let body = match entry.response_body.bytes() {
        Err(cause) if needs_body && matches!(status, 200..=203 | 206..300) => {
            return Err(format!("its body {cause}"));
        }
        body => body.unwrap_or_default(),
    };
    let headers = tab_view::visible_headers(&entry.response_headers);
    Ok(Response { status, headers, body, ..Response::default() })
}
