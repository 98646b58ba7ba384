//! Builds a step's request from the values of its holes.
//!
//! `extension/request.js` does the same in the browser, and `tests/vectors/requests.json` keeps
//! the two equal.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Serialize;
use serde_json::Value;
use url::{Position, Url};

use crate::format::{Credentials, Method, Request};
use crate::template::{Holes, Part, Template, scalar_text, value_of};
use crate::text::shorten;
use crate::{Target, limits};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct HttpRequest {
    pub method: Method,
    pub url: String,
    pub headers: Vec<(String, String)>,
    pub credentials: Credentials,
}

impl HttpRequest {
    /// Turns this into the request that follows a redirect to `to`.
    pub fn redirect(&mut self, to: &Url) {
        // As in Fetch, credentials that were meant for one origin do not travel to another.
        if Url::parse(&self.url).is_ok_and(|from| from.origin() != to.origin()) {
            self.headers.retain(|(name, _)| !name.eq_ignore_ascii_case("authorization"));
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
    let mut url = target.absolute(&fill_url(&request.url, holes)?);
    for (name, value) in request.query.fill(holes)? {
        for element in elements(&value).iter().filter(|element| !element.is_null()) {
            url.push(if url.contains('?') { '&' } else { '?' });
            url += &format!("{}={}", escape(&name), escape(&scalar_text(element, &name)?));
        }
    }
    if !Url::parse(&url).is_ok_and(|parsed| target.allows(&parsed)) {
        return Err("the URL is not on an origin that the site lists".to_owned());
    }
    let mut headers = Vec::new();
    for (name, value) in request.headers.fill(holes)? {
        if value.is_null() {
            continue;
        }
        check_header_name(&name)?;
        let value = scalar_text(&value, &name)?;
        if !value.bytes().all(|byte| byte == b'\t' || (b' '..=b'~').contains(&byte)) {
            return Err(format!("the header {name} takes only printable ASCII, on one line"));
        }
        headers.push((name, value));
    }
    let lengths = headers.iter().map(|(name, value)| name.len().max(value.len()));
    if lengths.fold(url.len(), usize::max) > limits::REQUEST_LINE_BYTES {
        let most = limits::REQUEST_LINE_BYTES >> 10;
        return Err(format!("the values make the URL or a header longer than {most} KB"));
    }
    Ok(HttpRequest { method: request.method, url, headers, credentials: request.credentials })
}

fn fill_url(template: &Template, holes: &Holes) -> Result<String, String> {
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

fn escape(text: &str) -> String {
    utf8_percent_encode(text, ESCAPED).to_string()
}

fn check_header_name(name: &str) -> Result<(), String> {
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
    Ok(())
}

pub(crate) fn is_header_name(name: &str) -> bool {
    !name.is_empty()
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c))
}

/// Fills each hole with harmless text, to try a request before its real values are known.
pub fn stand_in_holes(request: &Request) -> Holes {
    request.holes().iter().map(|hole| (hole.as_str().to_owned(), Value::from("x"))).collect()
}
