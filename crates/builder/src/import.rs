//! Reads the files that a recipe can be built from.

use std::collections::HashSet;

use percent_encoding::percent_decode_str;
use regex::Regex;
use serde::Deserialize;
use wield_engine::{Response, Store, documents};
use wield_hosts::har::{Body, Entry, Har};
use wield_recipe::text::{decode_file, decode_lossy, shorten};

use crate::capture::{Capture, Captured, Kind, StoredValue, header};
use crate::{MOST_FILE_BYTES, Recording, Trace, curl, names, trace};

/// Enough of a file's start to tell what it is.
const START_BYTES: usize = 4096;

/// The error gives the cause and the next step, to follow the file's name.
pub fn read(bytes: &[u8]) -> Result<Recording, String> {
    let (start, ..) = decode_lossy(&bytes[..bytes.len().min(START_BYTES)]);
    let is_json = start.trim_start().starts_with(['{', '[']);
    let is_small = bytes.len() <= MOST_FILE_BYTES;
    if is_json && is_small && start.contains(&format!("\"{}\"", trace::KIND)) {
        return read_trace(&decode_file(bytes)?).map(Recording::Trace);
    }
    if !is_json && is_small && curl::looks_like(&start) {
        let mut capture = curl::read(&decode_file(bytes)?)?;
        note_cookies(&mut capture, &HashSet::new());
        return Ok(Recording::Raw(capture));
    }
    match Har::parse(bytes) {
        Ok(har) => Ok(Recording::Raw(from_har(har))),
        Err(cause) if cause.starts_with("it is not valid JSON") && !is_json => Err(
            "it is neither a HAR, a trace of `wield record`, nor a cURL command. In the Network \
             panel of DevTools, choose \"Save all as HAR\" or \"Copy as cURL\""
                .to_owned(),
        ),
        Err(cause) => Err(cause),
    }
}

fn read_trace(text: &str) -> Result<Trace, String> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let damaged = |error: serde_json::Error| {
        format!(
            "it is a damaged trace ({}). Record the task again",
            shorten(&error.to_string(), 200)
        )
    };
    match serde_json::from_str::<Version>(text).map_err(damaged)?.format {
        trace::FORMAT => serde_json::from_str(text).map_err(damaged),
        other => Err(format!("it is a trace of format {other}. Upgrade Wield")),
    }
}

fn from_har(har: Har) -> Capture {
    let mut http_only: HashSet<String> = HashSet::new();
    let requests = har.entries.into_iter().map(|mut entry| {
        http_only.extend(std::mem::take(&mut entry.http_only));
        captured(entry)
    });
    let mut capture = Capture { requests: requests.collect(), ..Capture::default() };
    note_cookies(&mut capture, &http_only);
    capture.stored.extend(guessed_storage(&capture));
    capture
}

fn captured(entry: Entry) -> Captured {
    let destination = header(&entry.request_headers, "sec-fetch-dest");
    let kind = match destination.or(entry.resource_type.as_deref()).map(str::to_ascii_lowercase) {
        None => Kind::Unknown,
        Some(name) => match name.as_str() {
            "document" => Kind::Page,
            "empty" if entry.resource_type.as_deref() == Some("ping") => Kind::Asset,
            "xhr" | "fetch" | "empty" | "iframe" | "frame" => Kind::Fetch,
            "other" => Kind::Unknown,
            _ => Kind::Asset,
        },
    };
    Captured {
        kind,
        at: entry.started.map_or(0.0, |started| started.as_millisecond() as f64),
        page: None,
        method: entry.method,
        url: entry.url.into(),
        response_body: text(entry.response_body, &entry.response_headers),
        request_headers: entry.request_headers,
        request_body: entry.request_body,
        status: entry.status,
        response_headers: entry.response_headers,
    }
}

fn text(body: Body, headers: &[(String, String)]) -> Option<String> {
    let content_type = header(headers, "content-type").unwrap_or_default();
    let is_text = ["text/", "json", "xml", "script"].iter().any(|it| content_type.contains(it));
    match body.into_text() {
        Ok(text) => Some(text),
        Err(_) if content_type.starts_with("image/") || !is_text && !content_type.is_empty() => {
            None
        }
        Err(body) => {
            let (body, headers) = (body.bytes().ok()?, headers.to_vec());
            Some(documents::decode(&Response { body, headers, ..Response::default() }).into_owned())
        }
    }
}

/// Where the bearer token is kept, if the site's scripts read only one key that is named so.
fn guessed_storage(capture: &Capture) -> Option<StoredValue> {
    let (request, token) = capture.requests.iter().rev().find_map(|request| {
        Some((request, header(&request.request_headers, "authorization")?.strip_prefix("Bearer ")?))
    })?;
    let read = Regex::new(r#"(?-u)getItem\(["'`]([\w.-]*(?i:token|jwt))["'`]\)"#).ok()?;
    let bodies = capture.requests.iter().filter_map(|request| request.response_body.as_deref());
    let keys = bodies.flat_map(|body| {
        let is_session = move |start: usize| body[..start].ends_with("sessionStorage.");
        read.captures_iter(body)
            .map(move |it| (it[1].to_owned(), is_session(it.get_match().start())))
    });
    let keys: HashSet<_> = keys.filter(|(key, _)| !names::says(key, "refresh csrf xsrf")).collect();
    let (key, is_session) = (keys.len() == 1).then(|| keys.into_iter().next())??;
    let page = header(&request.request_headers, "referer").unwrap_or(&request.url);
    Some(StoredValue {
        origin: url::Url::parse(page).ok()?.origin().ascii_serialization(),
        store: if is_session { Store::SessionStorage } else { Store::LocalStorage },
        key,
        value: token.to_owned(),
        is_hidden: false,
        may_be_hidden: true,
    })
}

/// A file shows cookies only in its headers.
fn note_cookies(capture: &mut Capture, http_only: &HashSet<String>) {
    let (mut hidden, mut readable) = (http_only.clone(), HashSet::new());
    let mut cookies = indexmap::IndexSet::new();
    for request in &capture.requests {
        let Ok(url) = url::Url::parse(&request.url) else { continue };
        let mut note = |pair: &str| {
            let (name, value) = pair.trim().split_once('=')?;
            let value = percent_decode_str(value.trim_matches('"')).decode_utf8_lossy();
            cookies.insert((url.origin(), name.to_owned(), value.into_owned()));
            Some(name.to_owned())
        };
        for (_, line) in request.request_headers.iter().filter(|(name, _)| name == "cookie") {
            line.split(';').for_each(|pair| drop(note(pair)));
        }
        for (_, line) in request.response_headers.iter().filter(|(name, _)| name == "set-cookie") {
            let mut parts = line.split(';');
            let name = parts.next().and_then(&mut note);
            let is_hidden = parts.any(|part| part.trim().eq_ignore_ascii_case("httponly"));
            // A line without attributes was made from a list, and says nothing.
            match (is_hidden, line.contains(';')) {
                (true, _) => hidden.extend(name),
                (false, true) => readable.extend(name),
                (false, false) => {}
            }
        }
    }
    capture.stored.extend(cookies.into_iter().map(|(origin, key, value)| StoredValue {
        origin: origin.ascii_serialization(),
        store: Store::Cookie,
        is_hidden: hidden.contains(&key),
        may_be_hidden: !readable.contains(&key),
        key,
        value,
    }));
}
