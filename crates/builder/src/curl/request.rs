//! The request that curl would send for its options.

use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::percent_decode_str;
use url::Url;

use super::options::Options;
use crate::capture::{Captured, Kind};

/// The error completes "a command that …".
pub(super) fn of(mut options: Options) -> Result<Captured, String> {
    let url = address(&mut options)?;
    let mut body = body(&mut options)?;
    let usual = match body {
        _ if options.is_head => "HEAD",
        Some(_) => "POST",
        None => "GET",
    };
    let method = options.method.map_or(usual.to_owned(), |method| method.to_ascii_uppercase());

    let mut headers = options.headers;
    options.cookies.retain(|cookies| !cookies.is_empty());
    if !options.cookies.is_empty() {
        headers.push(("cookie".to_owned(), options.cookies.join("; ")));
    }
    for (name, value) in options.implied_headers {
        if headers.iter().all(|(given, _)| given != name) {
            headers.push((name.to_owned(), value));
        }
    }
    let header = |name| headers.iter().find(|(it, _)| it == name).map(|(_, value)| value.as_str());
    // cmd cannot carry a carriage return, and multipart needs them.
    if header("content-type").is_some_and(|it| it.starts_with("multipart/")) {
        body = body.map(|it| if it.contains('\r') { it } else { it.replace('\n', "\r\n") });
    }
    let kind = match header("sec-fetch-dest") {
        Some("document" | "iframe" | "frame") => Kind::Page,
        Some("empty") => Kind::Fetch,
        Some(_) => Kind::Asset,
        None => Kind::Unknown,
    };
    Ok(Captured {
        kind,
        page: header("referer").map(str::to_owned),
        method,
        url,
        request_headers: headers,
        request_body: body,
        ..Captured::default()
    })
}

fn address(options: &mut Options) -> Result<String, String> {
    let mut text = match options.urls.as_slice() {
        [one] if one.contains("://") => one.clone(),
        [one] => format!("http://{one}"),
        [] => return Err("has no address. Copy the whole command again".to_owned()),
        _ => {
            return Err("has several addresses, or a value that lost its quotes. Give each \
                        address a command of its own, or copy the command again"
                .to_owned());
        }
    };
    // Browsers escape what curl would take for a range or a list.
    for sign in ["[", "]", "{", "}"] {
        text = text.replace(&format!("\\{sign}"), sign);
    }
    let url = Url::parse(&text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or("has no http or https address. Copy a request to the site itself")?;
    if options.data_goes_in_query {
        options.query.append(&mut options.data);
    }
    if !options.query.is_empty() {
        let parts = url.query().into_iter().chain(options.query.iter().map(String::as_str));
        url.set_query(Some(&parts.filter(|it| !it.is_empty()).collect::<Vec<_>>().join("&")));
    }
    if !url.username().is_empty() || url.password().is_some() {
        let login = format!("{}:{}", url.username(), url.password().unwrap_or_default());
        let login: Vec<u8> = percent_decode_str(&login).collect();
        options.imply("authorization", format!("Basic {}", BASE64_STANDARD.encode(login)));
        let _ = (url.set_username(""), url.set_password(None));
    }
    url.set_fragment(None);
    Ok(url.into())
}

fn body(options: &mut Options) -> Result<Option<String>, String> {
    let (media_type, body) = match (options.data.is_empty(), options.form.is_empty()) {
        (true, true) => return Ok(None),
        (false, false) => return Err("has both --data and --form. Keep one of them".to_owned()),
        (false, _) if options.is_json => {
            options.imply("accept", "application/json".to_owned());
            ("application/json".to_owned(), options.data.concat())
        }
        (false, _) => ("application/x-www-form-urlencoded".to_owned(), options.data.join("&")),
        (true, _) => {
            // A given type lacks the boundary, which curl adds.
            options.headers.retain(|(name, _)| name != "content-type");
            multipart(&options.form)
        }
    };
    options.imply("content-type", media_type);
    Ok(Some(body))
}

fn multipart(fields: &[(String, String)]) -> (String, String) {
    const BOUNDARY: &str = "------------------------wield7d1f40c2b95e83a6";
    let parts = fields.iter().map(|(name, value)| {
        let name = name.replace('"', "%22");
        format!(
            "--{BOUNDARY}\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n"
        )
    });
    let body = parts.chain([format!("--{BOUNDARY}--\r\n")]).collect();
    (format!("multipart/form-data; boundary={BOUNDARY}"), body)
}
