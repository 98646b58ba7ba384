//! A response as the extension hands it over, which is less than what the wire carried.

use std::collections::BTreeMap;

use url::Url;
use wield_engine::Response;

pub(crate) type Headers = Vec<(String, String)>;

pub(crate) fn header<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    let found = headers.iter().find(|(each, _)| each.eq_ignore_ascii_case(name));
    found.map(|(_, value)| value.as_str())
}

/// As `fetch` lists them: in lower case, sorted, repeats joined, and never `Set-Cookie`.
pub(crate) fn visible_headers(headers: &[(String, String)]) -> Headers {
    let mut by_name: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for (name, value) in headers {
        by_name.entry(name.to_ascii_lowercase()).or_default().push(value.trim());
    }
    by_name.retain(|name, _| !matches!(name.as_str(), "set-cookie" | "set-cookie2"));
    by_name.into_iter().map(|(name, values)| (name, values.join(", "))).collect()
}

/// Where a response leads, if it is a redirect.
pub(crate) fn location(status: u16, headers: &[(String, String)]) -> Option<&str> {
    header(headers, "location").filter(|_| matches!(status, 301..=303 | 307 | 308))
}

/// Of a redirect, the extension learns only the status and the absolute target.
pub(crate) fn redirect(status: u16, from: &Url, location: &str) -> Response {
    let to = from.join(location).map_or("invalid:".to_owned(), |mut to| {
        to.set_fragment(None);
        to.into()
    });
    Response { status, headers: vec![("location".to_owned(), to)], ..Response::default() }
}
