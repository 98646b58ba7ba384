//! Builds a step's request from the values of its holes.
//!
//! `extension/request.js` does the same in the browser, and `tests/vectors/requests.json` keeps
//! the two equal.

mod body;
pub mod graphql;

use std::str::FromStr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use url::{Position, Url};

use crate::expression::weight;
use crate::format::{self, Credentials, Method, Request};
use crate::problem::Findings;
use crate::source::Source;
use crate::template::{Holes, Members, Part, Template, scalar_text, value_of};
use crate::text::shorten;
use crate::{InvalidRecipe, Target, limits};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct HttpRequest {
    pub method: Method,
    pub url: String,
    pub headers: Vec<(String, String)>,
    /// Its type is in `headers`.
    pub body: Option<String>,
    pub credentials: Credentials,
}

impl HttpRequest {
    /// Turns this into the request that follows a redirect with `status` to `to`.
    pub fn redirect(&mut self, status: u16, to: &Url) {
        // As in Fetch, credentials that were meant for one origin do not travel to another.
        if Url::parse(&self.url).is_ok_and(|from| from.origin() != to.origin()) {
            self.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("authorization"));
        }
        if status <= 303 && !self.method.is_safe() {
            (self.method, self.body) = (Method::Get, None);
            self.headers.retain(|(name, _)| !name.to_ascii_lowercase().starts_with("content-"));
        }
        self.url = to[..Position::AfterQuery].to_owned();
    }
}

/// Everything but what RFC 3986 calls unreserved.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What Fetch forbids, and the headers that make a server treat a request as another method.
const FORBIDDEN_HEADERS: &[&str] = &[
    "accept-charset",
    "accept-encoding",
    "access-control-request-headers",
    "access-control-request-method",
    "connection",
    "content-length",
    "cookie",
    "cookie2",
    "date",
    "dnt",
    "expect",
    "host",
    "keep-alive",
    "origin",
    "referer",
    "set-cookie",
    "te",
    "trailer",
    "transfer-encoding",
    "upgrade",
    "via",
    "x-http-method",
    "x-http-method-override",
    "x-method-override",
];

pub fn build(request: &Request, target: &Target, holes: &Holes) -> Result<HttpRequest, String> {
    // One large value in many holes would be copied for each before any other limit is met.
    let mut room = 2 * limits::HOLE_BYTES;
    for hole in request.holes() {
        let left = weight(value_of(hole, holes)).ok().and_then(|size| room.checked_sub(size));
        room = left.ok_or("the values are too large for a request")?;
    }
    let mut url = target.absolute(&fill_url(&request.url, holes)?);
    let query = url_encoded(&request.query, holes)?;
    if !query.is_empty() {
        url.push(if url.contains('?') { '&' } else { '?' });
        url += &query;
    }
    if !Url::parse(&url).is_ok_and(|parsed| target.allows(&parsed)) {
        return Err("the URL is not on an origin that the site lists".to_owned());
    }
    let mut headers = Vec::new();
    for (name, value) in request.headers.fill(holes)? {
        if !value.is_null() {
            let value = scalar_text(&value, &name)?;
            check_header(&name, &value)?;
            headers.push((name, value));
        }
    }
    let lengths = headers.iter().map(|(name, value)| name.len().max(value.len()));
    if lengths.fold(url.len(), usize::max) > limits::REQUEST_LINE_BYTES {
        let most = limits::REQUEST_LINE_BYTES >> 10;
        return Err(format!("the values make the URL or a header longer than {most} KB"));
    }
    let (content_type, body) = body::build(request, holes)?.unzip();
    if !headers.iter().any(|(name, _)| name.eq_ignore_ascii_case("content-type")) {
        headers.extend(content_type.map(|value| ("Content-Type".to_owned(), value)));
    }
    let credentials = request.credentials.unwrap_or_default();
    Ok(HttpRequest { method: request.method, url, headers, body, credentials })
}

/// The members as names and texts. An array repeats the name.
fn fields(members: &Members, holes: &Holes) -> Result<Vec<(String, String)>, String> {
    let (mut fields, mut size) = (Vec::new(), 0);
    for (name, value) in members.fill(holes)? {
        for element in elements(&value).iter().filter(|element| !element.is_null()) {
            let text = scalar_text(element, &name)?;
            size += name.len() + text.len();
            check_size(size)?;
            fields.push((name.clone(), text));
        }
    }
    Ok(fields)
}

fn url_encoded(members: &Members, holes: &Holes) -> Result<String, String> {
    let fields = fields(members, holes)?.into_iter();
    let pairs = fields.map(|(name, text)| format!("{}={}", escape(&name), escape(&text)));
    Ok(pairs.collect::<Vec<_>>().join("&"))
}

fn check_size(bytes: usize) -> Result<(), String> {
    if bytes > limits::REQUEST_BODY_BYTES {
        let most = limits::REQUEST_BODY_BYTES >> 20;
        return Err(format!("the values make the request larger than {most} MB"));
    }
    Ok(())
}

pub(crate) fn fill_url(template: &Template, holes: &Holes) -> Result<String, String> {
    let mut url = String::new();
    for part in template.parts() {
        match part {
            Part::Text(text) => url += text,
            Part::Hole(hole) if is_in_path(&url) => {
                url += &segments(value_of(hole, holes), hole.as_str())?;
            }
            Part::Hole(_) => {
                return Err(
                    "a hole in a URL stands only in its path; use `query` for the rest".into()
                );
            }
        }
    }
    if url.contains(|c: char| c.is_ascii_control() || matches!(c, ' ' | '\\' | '#')) {
        return Err("a URL holds no space, control character, '\\' or '#'".to_owned());
    }
    // A browser reads `%2e` as a dot, and a hole could complete one.
    let path = url.split('?').next().unwrap_or_default().to_ascii_lowercase().replace("%2e", ".");
    if path.split('/').any(|segment| matches!(segment, "." | "..")) {
        return Err("a URL's path holds no '.' or '..' segment".to_owned());
    }
    Ok(url)
}

/// Whether what follows `start` is past the host and before the query.
fn is_in_path(start: &str) -> bool {
    let after_scheme = start.strip_prefix("https://").or(start.strip_prefix("http://"));
    let is_past_host = after_scheme.is_some_and(|rest| rest.find('/').is_some_and(|at| at > 0));
    (start.starts_with('/') || is_past_host) && !start.contains('?')
}

fn segments(value: &Value, place: &str) -> Result<String, String> {
    let texts = elements(value).iter().map(|element| scalar_text(element, place));
    let texts = texts.collect::<Result<Vec<_>, _>>()?;
    if texts.is_empty() || texts.iter().any(|text| matches!(text.as_str(), "" | "." | "..")) {
        return Err(format!("`{place}` is part of a path, so it cannot be empty, '.' or '..'"));
    }
    Ok(texts.iter().map(|text| escape(text)).collect::<Vec<_>>().join("/"))
}

fn elements(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

pub(crate) fn escape(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

pub fn check_header(name: &str, value: &str) -> Result<(), String> {
    if !is_header_name(name) {
        return Err(format!("{:?} is not a header name", shorten(name, 60)));
    }
    let lower = name.to_ascii_lowercase();
    if FORBIDDEN_HEADERS.contains(&lower.as_str())
        || lower.starts_with("proxy-")
        || lower.starts_with("sec-")
    {
        return Err(format!("a recipe may not set the header {name}"));
    }
    if !value.bytes().all(|byte| byte == b'\t' || (b' '..=b'~').contains(&byte)) {
        return Err(format!("the header {name} takes only printable ASCII, on one line"));
    }
    Ok(())
}

pub(crate) fn is_header_name(name: &str) -> bool {
    !name.is_empty()
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c))
}

/// Fills each hole with harmless text of its own, to try a request before its values are known.
pub fn stand_in_holes(request: &Request) -> Holes {
    let holes = request.holes().into_iter().enumerate();
    holes.map(|(place, hole)| (hole.as_str().to_owned(), format!("x{place}").into())).collect()
}

impl FromStr for Request {
    type Err = InvalidRecipe;

    /// Reads a step's `request` from JSON, without the rules that need the rest of a recipe.
    fn from_str(text: &str) -> Result<Self, InvalidRecipe> {
        let mut findings = Findings::default();
        let (source, value) = Source::parse(text, &mut findings);
        match value.map(|value| format::read(&value, &mut findings)) {
            Some(request) if findings.list.is_empty() => Ok(request),
            _ => Err(InvalidRecipe { problems: source.place(findings) }),
        }
    }
}
