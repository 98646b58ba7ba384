use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use serde_json::{Value, json};
use url::Url;
use wield_engine::{Exchange, Response};
use wield_recipe::Target;
use wield_recipe::request::HttpRequest;

use super::{RecordedSite, charset};
use crate::tab_view::{Headers, header};
use crate::{Played, scrub};

const COMMENT: &str = "Cookies, credential headers and the secrets that Wield recognised were \
    removed. The answers may still hold personal data.";
/// Neither a tab nor the engine knows it.
const HTTP_VERSION: &str = "unknown";

/// The run as HAR 1.2, without its secrets. Every entry starts at `now`, for a replay to use.
/// The start page is left out: it gave only cookies. `None` if no step sent a request.
pub fn save(played: &Played, target: &Target, now: Timestamp) -> Option<String> {
    let mut exchanges = played.exchanges.clone();
    for response in exchanges.iter_mut().filter_map(|exchange| exchange.response.as_mut()) {
        if let Some(body) =
            charset::made_searchable(&response.body, content_type(&response.headers))
        {
            response.body = body;
        }
    }
    scrub::scrub(&mut exchanges, &played.credentials);
    let har = json!({"log": {
        "version": "1.2",
        "creator": {"name": "Wield", "version": env!("CARGO_PKG_VERSION")},
        "comment": COMMENT,
        "_wield": RecordedSite { url: target.url.clone(), origins: target.origins.clone() },
        "entries": exchanges.iter().map(|exchange| entry(exchange, now)).collect::<Value>(),
    }});
    (!exchanges.is_empty()).then(|| format!("{har:#}\n"))
}

fn entry(exchange: &Exchange, now: Timestamp) -> Value {
    let unanswered = Response::default();
    let answer = exchange.response.as_ref().unwrap_or(&unanswered);
    let milliseconds = answer.took.as_millis() as u64;
    json!({
        "startedDateTime": format!("{now:.3}"),
        "time": milliseconds,
        "comment": format!("step {}", exchange.step),
        "request": request(&exchange.request),
        "response": response(answer),
        "cache": {},
        "timings": {"send": 0, "wait": milliseconds, "receive": 0},
    })
}

fn request(request: &HttpRequest) -> Value {
    let query = Url::parse(&request.url).map(|url| url.query_pairs().into_owned().collect());
    let mut json = json!({
        "method": request.method,
        "url": request.url,
        "httpVersion": HTTP_VERSION,
        "cookies": [],
        "headers": pairs(&request.headers),
        "queryString": pairs(&query.unwrap_or_default()),
        "headersSize": -1,
        "bodySize": request.body.as_ref().map_or(0, String::len),
    });
    if let Some(body) = &request.body {
        json["postData"] = json!({"mimeType": content_type(&request.headers), "text": body});
    }
    json
}

fn response(response: &Response) -> Value {
    let Response { status, headers, body, .. } = response;
    let mut content = json!({"size": body.len(), "mimeType": content_type(headers)});
    match charset::text_of(body, content_type(headers)) {
        Some(text) => content["text"] = text.into(),
        None => {
            content["text"] = BASE64_STANDARD.encode(body).into();
            content["encoding"] = "base64".into();
        }
    }
    json!({
        "status": status,
        "statusText": "",
        "httpVersion": HTTP_VERSION,
        "cookies": [],
        "headers": pairs(headers),
        "content": content,
        "redirectURL": crate::tab_view::location(*status, headers).unwrap_or_default(),
        "headersSize": -1,
        "bodySize": -1,
    })
}

fn pairs(pairs: &Headers) -> Value {
    pairs.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

fn content_type(headers: &Headers) -> &str {
    header(headers, "content-type").unwrap_or_default()
}
