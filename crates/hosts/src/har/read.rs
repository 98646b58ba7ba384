use std::time::Duration;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::error::Category;
use url::{Url, form_urlencoded};
use wield_recipe::json::mend_lone_surrogates;
use wield_recipe::text::{decode_file, shorten};

use super::file::{self, Pair};
use super::{Body, Entry, Har};
use crate::tab_view::{Headers, header};

/// A caller need read no more of a file than this and one byte.
pub const MOST_BYTES: usize = 128 * 1024 * 1024;

const EXPORT: &str = "Export it again from the Network panel of DevTools, or use --save-har";

impl Har {
    /// The error gives the cause and the next step, to follow the file's name.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        refuse_other_files(bytes)?;
        // Most files need no mending, which costs as much again as the parse.
        let plain = str::from_utf8(bytes)
            .map(|text| serde_json::from_str::<file::File>(text.trim_start_matches('\u{feff}')));
        let log = match plain {
            Ok(Ok(file)) => file.log,
            _ => {
                let mut json = decode_file(bytes)?.into_bytes();
                mend_lone_surrogates(&mut json);
                parse_json(&json)?.log
            }
        };
        let mut entries: Vec<Entry> = log.entries.0.into_iter().filter_map(entry).collect();
        if entries.is_empty() {
            return Err(
                "it holds no http or https request. Start recording before the page loads, \
                        and export it again"
                    .to_owned(),
            );
        }
        if entries.iter().all(|entry| entry.started.is_some()) {
            entries.sort_by_key(|entry| entry.started);
        }
        Ok(Self { entries, site: log.site })
    }
}

fn refuse_other_files(bytes: &[u8]) -> Result<(), String> {
    match bytes {
        _ if bytes.len() > MOST_BYTES => Err(format!(
            "it is over the limit of {} MB. Filter the requests in DevTools, and export those",
            MOST_BYTES >> 20
        )),
        [0x1f, 0x8b, ..] | [b'P', b'K', 3, 4, ..] => {
            Err("it is compressed. Unpack it, and give the .har file inside".to_owned())
        }
        _ if bytes.trim_ascii().is_empty() => Err(format!("it is empty. {EXPORT}")),
        _ => Ok(()),
    }
}

fn parse_json(json: &[u8]) -> Result<file::File, String> {
    let explain = |place: &str, error: &serde_json::Error| {
        let detail = shorten(&format!("{place}{error}"), 300);
        match error.classify() {
            Category::Eof => format!("it is cut short ({detail}). {EXPORT}"),
            Category::Data => format!("it is not a HAR that Wield can read ({detail}). {EXPORT}"),
            _ => format!("it is not valid JSON ({detail}). Mend that line, or export it again"),
        }
    };
    let mut parser = serde_json::Deserializer::from_slice(json);
    let mut track = serde_path_to_error::Track::new();
    match file::File::deserialize(serde_path_to_error::Deserializer::new(&mut parser, &mut track)) {
        Ok(file) => parser.end().map(|()| file).map_err(|error| explain("", &error)),
        Err(error) => match track.path().to_string().as_str() {
            path if error.is_data() && path != "." => Err(explain(&format!("{path}: "), &error)),
            _ => Err(explain("", &error)),
        },
    }
}

/// `None` for `data:`, `blob:`, WebSockets and the like.
fn entry(entry: file::Entry) -> Option<Entry> {
    let (request, response) = (entry.request, entry.response.unwrap_or_default());
    let url =
        Url::parse(&request.url).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let mut content = response.content.unwrap_or_default();
    let mut response_headers = headers(response.headers, "set-cookie", response.cookies);
    // Chrome's word for a type that it never learned.
    let mime_type = std::mem::take(&mut content.mime_type).filled().filter(|it| it != "x-unknown");
    for (name, value) in [("content-type", mime_type), ("location", response.redirect_url.filled())]
    {
        if let (None, Some(value)) = (header(&response_headers, name), value) {
            response_headers.push((name.to_owned(), value));
        }
    }
    let status = response.status.number().filter(|status| (100.0..1000.0).contains(status));
    let cookies = request.cookies.iter().flatten();
    let http_only =
        cookies.filter(|it| it.http_only.0 == "true").map(|it| it.name.clone()).collect();
    let mut request_headers = headers(request.headers, "cookie", request.cookies);
    let request_body = request.post_data.and_then(|posted| body(posted, &mut request_headers));
    Some(Entry {
        started: timestamp(entry.started_date_time.0.trim()),
        took: Duration::try_from_secs_f64(entry.time.number().unwrap_or(0.0) / 1000.0)
            .unwrap_or_default(),
        method: request.method.trim().to_ascii_uppercase(),
        url,
        request_headers,
        request_body,
        http_only,
        resource_type: entry.resource_type.filled(),
        status: status.map(|status| status as u16),
        response_body: Body::of(content, &response_headers),
        response_headers,
        error: response.error.filled(),
    })
}

/// Some tools list cookies only apart from the headers.
fn headers(listed: Option<Vec<Pair>>, cookie_header: &str, cookies: Option<Vec<Pair>>) -> Headers {
    let mut headers = Headers::new();
    // HTTP/2's `:status` and `:path` are no headers.
    for Pair { name, value, .. } in
        listed.into_iter().flatten().filter(|it| !it.name.starts_with(':'))
    {
        // Firefox and Safari put repeated headers on the lines of one value.
        let lines = value.0.split('\n').map(|line| line.trim().to_owned());
        headers.extend(lines.map(|line| (name.to_ascii_lowercase(), line)));
    }
    if header(&headers, cookie_header).is_none() {
        let lines = cookies.into_iter().flatten().map(|it| format!("{}={}", it.name, it.value.0));
        headers.extend(lines.map(|line| (cookie_header.to_owned(), line)));
    }
    headers
}

/// Some tools name the body's type only beside it.
fn body(posted: file::PostData, headers: &mut Headers) -> Option<String> {
    if let (None, Some(mime_type)) = (header(headers, "content-type"), posted.mime_type.filled()) {
        headers.push(("content-type".to_owned(), mime_type));
    }
    posted.text.filled().or_else(|| {
        let fields = posted.params?.into_iter().map(|field| (field.name, field.value.0));
        let form = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        Some(form).filter(|form| !form.is_empty())
    })
}

/// A time with no offset is taken as UTC.
fn timestamp(text: &str) -> Option<Timestamp> {
    text.parse().or_else(|_| format!("{text}Z").parse()).ok()
}
