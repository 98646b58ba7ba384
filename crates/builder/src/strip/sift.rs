//! Drops what no task is made of: assets, analytics, logins, and most of what a page repeats.

use std::collections::{HashMap, HashSet};

use url::{Position, Url};
use wield_hosts::secret_names;
use wield_recipe::Origin;
use wield_recipe::format::Method;

use super::Secrets;
use super::bodies::{self, Parsed};
use crate::capture::{Capture, Captured, Kind, header};
use crate::names;
use crate::trace::LeftOut;

const ASSET_ENDINGS: &str = "css map png jpg jpeg gif webp avif svg ico woff woff2 ttf otf eot mp4 \
    webm mp3 wasm webmanifest";
const TRACKERS: &str = "analytics metrics telemetry tracking tracker collector beacon pixel stats \
    rum ads adservice doubleclick googletagmanager googlesyndication sentry segment hotjar mixpanel \
    amplitude matomo piwik plausible clarity datadoghq newrelic bugsnag fullstory posthog";
const TRACKER_PATHS: [&str; 5] =
    ["/matomo.php", "/piwik.php", "/g/collect", "/cdn-cgi/rum", "/envelope/"];
/// A form with more is about something else, and only holds a password.
const MOST_LOGIN_FIELDS: usize = 16;
/// The last ones of a longer recording are kept.
const MOST_REQUESTS: usize = 5000;

pub(super) struct Sent<'a> {
    /// In the capture.
    pub position: usize,
    pub captured: &'a Captured,
    /// Without its fragment.
    pub url: Url,
    pub origin: Origin,
    pub page: Origin,
    pub method: Method,
    pub kind: Kind,
    pub body: Option<Parsed<'a>>,
    pub times: usize,
}

#[derive(Default)]
pub(super) struct Sifted<'a> {
    pub kept: Vec<Sent<'a>>,
    /// They count as assets, but one may hold a token.
    pub scripts: Vec<Sent<'a>>,
    pub left_out: LeftOut,
    pub login_names: Vec<String>,
    pub has_session: bool,
}

pub(super) fn sift<'a>(capture: &'a Capture, secrets: &Secrets) -> Sifted<'a> {
    let (mut sifted, mut last_page) = (Sifted::default(), None);
    for (position, captured) in capture.requests.iter().enumerate() {
        let Some(sent) = read(position, captured, last_page.as_ref()) else {
            match captured.method.eq_ignore_ascii_case("OPTIONS") {
                true => sifted.left_out.preflights += 1,
                false => sifted.left_out.unsendable += 1,
            }
            continue;
        };
        if sent.kind == Kind::Page {
            last_page = Some(sent.origin.clone());
        }
        if is_analytics(&sent) {
            sifted.left_out.analytics += 1;
        } else if let Some(names) = login_names(&sent, secrets) {
            sifted.left_out.logins += 1;
            sifted.login_names.extend(names);
            sifted.has_session = true;
        } else if sent.kind == Kind::Asset {
            sifted.left_out.assets += 1;
            sifted.scripts.extend(Some(sent).filter(is_script));
        } else {
            let mut headers = captured.request_headers.iter();
            sifted.has_session |= headers.any(|(name, _)| secret_names::is_credential_header(name));
            sifted.kept.push(sent);
        }
    }
    let before = sifted.kept.len();
    drop_repeats(&mut sifted.kept);
    sifted.kept.drain(..sifted.kept.len().saturating_sub(MOST_REQUESTS));
    sifted.left_out.repeats = before - sifted.kept.len();
    sifted
}

/// `None` for what no recipe can send, such as a preflight.
fn read<'a>(
    position: usize,
    captured: &'a Captured,
    last_page: Option<&Origin>,
) -> Option<Sent<'a>> {
    let origin_of = |text: &str| Origin::of(&Url::parse(text).ok()?);
    let headers = &captured.request_headers;
    let mut url = Url::parse(&captured.url).ok()?;
    url.set_fragment(None);
    url.set_username("").and(url.set_password(None)).ok()?;
    let origin = Origin::of(&url)?;
    let overrides = ["x-http-method-override", "x-http-method", "x-method-override"];
    let method = overrides.iter().find_map(|name| header(headers, name));
    let method = method.unwrap_or(&captured.method).to_ascii_uppercase();
    let kind = kind_of(captured, &url);
    let named = [captured.page.as_deref(), header(headers, "origin"), header(headers, "referer")];
    let page = named.into_iter().flatten().find_map(origin_of).or_else(|| last_page.cloned());
    let body = captured.request_body.as_deref().filter(|body| !body.is_empty());
    Some(Sent {
        position,
        captured,
        page: page.filter(|_| kind != Kind::Page).unwrap_or_else(|| origin.clone()),
        method: serde_json::from_value(method.into()).ok()?,
        body: body.map(|body| bodies::parse(body, header(headers, "content-type"))),
        url,
        origin,
        kind,
        times: 1,
    })
}

fn kind_of(captured: &Captured, url: &Url) -> Kind {
    let answered = header(&captured.response_headers, "content-type").unwrap_or_default();
    let accepts = header(&captured.request_headers, "accept").unwrap_or_default();
    let ending = url.path().rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_media = ["image/", "font/", "video/", "audio/", "text/css"];
    let is_asset = is_media.iter().any(|start| answered.starts_with(start))
        || names::is_in(ASSET_ENDINGS, ending) && !answered.contains("json")
        || matches!(ending, "js" | "mjs") && !answered.contains("json");
    match captured.kind {
        Kind::Page => Kind::Page,
        _ if is_asset && captured.method == "GET" => Kind::Asset,
        Kind::Unknown if accepts.starts_with("text/html,application/xhtml") => Kind::Page,
        kind => kind,
    }
}

fn is_script(sent: &Sent) -> bool {
    let answered = header(&sent.captured.response_headers, "content-type").unwrap_or_default();
    sent.method == Method::Get && answered.contains("script")
}

fn is_analytics(sent: &Sent) -> bool {
    let is_elsewhere = sent.origin != sent.page;
    let mut labels = sent.url.host_str().unwrap_or_default().split(['.', '-']);
    is_elsewhere && labels.any(|label| names::is_in(TRACKERS, label))
        || TRACKER_PATHS.iter().any(|path| sent.url.path().ends_with(path))
        || sent.kind == Kind::Asset && sent.method == Method::Post
}

/// What else a login sent, or `None` if it is no login.
fn login_names(sent: &Sent, secrets: &Secrets) -> Option<Vec<String>> {
    let mut fields: Vec<(String, String)> = sent.url.query_pairs().into_owned().collect();
    fields.extend(sent.body.iter().flat_map(Parsed::fields));
    let has_password_field = fields.len() <= MOST_LOGIN_FIELDS
        && fields.iter().any(|(name, value)| {
            names::is_password(name) && value.len() > 1 && !names::is_in("true false null", value)
        });
    // Forms call it `p` too.
    let is_login_form = sent.method == Method::Post
        && fields.len() <= MOST_LOGIN_FIELDS
        && (sent.url.path_segments().and_then(|mut all| all.next_back()).into_iter())
            .chain(
                fields.iter().filter(|(name, _)| names::is_in("do action", name)).map(|it| &*it.1),
            )
            .any(|word| {
                names::is_in("login signin logon anmelden authenticate", &names::joined(word))
            });
    // Whatever its fields are called, it traded them for the token that later requests show.
    let answer = sent.captured.response_body.as_deref().filter(|_| sent.body.is_some());
    let is_first_sight = |token: &&&str| {
        !sent.captured.request_headers.iter().any(|(_, value)| value.contains(**token))
    };
    let grants_access = fields.len() <= MOST_LOGIN_FIELDS
        && answer.is_some_and(|answer| {
            secrets.bearers.iter().filter(is_first_sight).any(|token| answer.contains(token))
        });
    let is_login = has_password_field
        || grants_access
        || is_login_form
        || fields.iter().any(|(_, value)| secrets.has_password(value));
    let is_user =
        |name: &str| names::says(name, "u user username login log name email mail account");
    let named = fields.into_iter().filter(|(name, _)| is_user(name) && !names::is_password(name));
    is_login.then(|| named.map(|(_, value)| value).collect())
}

/// Of equal reads it keeps the first, and the last before each request that may change something.
fn drop_repeats(kept: &mut Vec<Sent>) {
    let exact = |sent: &Sent| {
        let (url, body) = (&sent.url[..Position::AfterQuery], &sent.captured.request_body);
        format!("{:?} {url} {}", sent.method, body.as_deref().unwrap_or_default())
    };
    let loose = |sent: &Sent| exact(sent).replace(|c: char| c.is_ascii_digit(), "");
    let (mut times, mut first) = (HashMap::new(), HashMap::new());
    for sent in kept.iter() {
        *times.entry(loose(sent)).or_insert(0) += 1;
        first.entry(exact(sent)).or_insert(sent.position);
    }
    let mut seen = HashSet::new();
    kept.reverse();
    kept.retain_mut(|sent| {
        sent.times = times[&loose(sent)];
        if sent.method != Method::Get && sent.times < 3 {
            seen.clear();
        }
        let key = exact(sent);
        sent.kind == Kind::Page || first[&key] == sent.position || seen.insert(key)
    });
    kept.reverse();
}
