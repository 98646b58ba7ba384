//! Turns one request into names and tags.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use percent_encoding::percent_decode_str;
use serde_json::Value;
use wield_engine::Store;
use wield_hosts::secret_names;
use wield_recipe::request::{check_header, graphql};

use super::bodies::Parsed;
use super::secrets::{is_named_secret, without_scheme};
use super::sift::Sent;
use super::{Secrets, Wanted};
use crate::capture::{Capture, Kind, Millis, header};
use crate::look::{Look, Precision};
use crate::side::spelling;
use crate::trace::{Answer, Atom, Body, Content, Members, Node, Part, Piece, Request};
use crate::{SideFile, names};

/// The browser sets them, or they serve caches and tracing.
const IDLE_HEADERS: &str = "user-agent accept-language cache-control pragma priority authority \
    upgrade-insecure-requests if-none-match if-modified-since range purpose traceparent tracestate \
    baggage sentry-trace newrelic x-client-data x-request-id x-correlation-id request-id alt-used \
    request-context x-b3-traceid x-b3-spanid x-b3-sampled proxy-connection";
/// Members whose value says what a request does.
pub(crate) const ACTION_NAMES: &str = "action act do op cmd command method mode task fn func \
    function operation operationname intent route list module controller view submit event";
const NOW_WITHIN_MS: Millis = 10.0 * 60.0 * 1000.0;

pub(super) struct Stripper<'a> {
    capture: &'a Capture,
    secrets: &'a Secrets<'a>,
    side: &'a mut SideFile,
    pub wanted: Wanted,
    position: usize,
    at: Millis,
    /// Inside JSON whose name says that it is a secret.
    is_under_secret: bool,
}

impl<'a> Stripper<'a> {
    pub fn new(capture: &'a Capture, secrets: &'a Secrets, side: &'a mut SideFile) -> Self {
        Self {
            capture,
            secrets,
            side,
            wanted: Wanted::default(),
            position: 0,
            at: 0.0,
            is_under_secret: false,
        }
    }

    pub fn finish(mut self) -> Wanted {
        self.wanted.look_for_echoes(&self.secrets.given, self.side.key);
        self.wanted
    }

    pub fn request(&mut self, sent: &Sent) -> Request {
        let captured = sent.captured;
        (self.position, self.at) = (sent.position, captured.at);
        let mut before = String::new();
        let path = sent.url.path_segments().into_iter().flatten().map(|segment| {
            // A session's id that a server adds for want of a cookie.
            let segment = segment.split(";jsessionid=").next().unwrap_or_default();
            let segment = percent_decode_str(segment).decode_utf8_lossy().into_owned();
            let node = self.text(Part::Path, &before, &segment);
            before = segment;
            node
        });
        let path = path.collect();
        let query: Vec<_> = sent.url.query_pairs().into_owned().collect();
        let allows = header(&captured.response_headers, "access-control-allow-credentials");
        let is_open =
            header(&captured.response_headers, "access-control-allow-origin") == Some("*");
        let start = self.capture.requests.first().map_or(0.0, |first| first.at);
        Request {
            kind: sent.kind,
            ms: (captured.at - start) as u64,
            gestures: self.capture.gestures.iter().filter(|at| **at <= captured.at).count(),
            times: sent.times,
            page: sent.page.clone(),
            method: sent.method,
            origin: sent.origin.clone(),
            path,
            query: self.members(Part::Query, &query),
            headers: self.members(Part::Header, &own_headers(sent)),
            body: sent.body.as_ref().map(|body| self.body(body)),
            has_credentials: !is_open
                && (allows.is_some() || header(&captured.request_headers, "cookie").is_some()),
            status: captured.status,
            leads_to: None,
            answer: Answer::default(),
        }
    }

    fn body(&mut self, body: &Parsed) -> Body {
        match body {
            Parsed::Json(json) => Body::Json(self.json("", json)),
            Parsed::Form(fields) => Body::Form(self.members(Part::Body, fields)),
            Parsed::Multipart(fields) => Body::Multipart(self.members(Part::Body, fields)),
            Parsed::Text(text) => Body::Text(self.text(Part::Body, "", text)),
            Parsed::Unusable => Body::Unusable,
        }
    }

    fn members(&mut self, part: Part, members: &[(String, String)]) -> Members {
        let members = members.iter().filter_map(|(name, value)| {
            Some((self.secrets.name(name, self.side)?, self.text(part, name, value)))
        });
        members.collect()
    }

    fn json(&mut self, name: &str, value: &Value) -> Node {
        let text = spelling(value);
        let content = match value {
            Value::String(text) => return self.text(Part::Body, name, text),
            Value::Number(_) if is_named_secret(name, &text) || self.secrets.is_in(&text) => {
                return self.text(Part::Body, name, &text);
            }
            Value::Array(elements) => {
                Content::Array(elements.iter().map(|it| self.json(name, it)).collect())
            }
            Value::Object(members) => {
                let is_pair = members.len() <= 3
                    && ["name", "key"]
                        .iter()
                        .any(|it| value[it].as_str().is_some_and(names::is_secret));
                let was_under_secret = self.is_under_secret;
                let is_secret = was_under_secret || names::is_secret(name);
                let members = members.iter().filter_map(|(name, member)| {
                    self.is_under_secret = is_secret || is_pair && name == "value";
                    Some((self.secrets.name(name, self.side)?, self.json(name, member)))
                });
                let members = members.collect();
                self.is_under_secret = was_under_secret;
                Content::Object(members)
            }
            _ => {
                let look = self.now(&text).unwrap_or_else(|| Look::of(value));
                let word = page_figure(name, &text);
                Content::Literal(Piece::Atom(Atom { tag: self.side.keep(&text), look, word }))
            }
        };
        self.wanted.note_container(name, value);
        self.node(Part::Body, name, &text, content)
    }

    /// In a path, `name` is the segment before.
    fn text(&mut self, part: Part, name: &str, text: &str) -> Node {
        let content = match self.decoded(name, text) {
            Some(inner) => Content::Base64(vec![self.constant(part, name, &inner)]),
            None => Content::Text(self.pieces(part, name, text)),
        };
        self.node(part, name, text, content)
    }

    fn node(&mut self, part: Part, name: &str, text: &str, content: Content) -> Node {
        self.want(part, name, text, false);
        Node { tag: self.side.key.tag(text), content }
    }

    fn want(&mut self, part: Part, name: &str, text: &str, is_withheld: bool) {
        let in_trace = if part == Part::Path {
            Some("")
        } else {
            Some(name).filter(|it| self.secrets.is_plain(it))
        };
        self.wanted.note(
            text,
            self.position,
            in_trace.map(|in_trace| (in_trace, name)),
            is_withheld,
        );
    }

    /// What base64 hides, if that is a harmless text of the page's making.
    fn decoded(&self, name: &str, text: &str) -> Option<String> {
        let inner = String::from_utf8(BASE64_STANDARD.decode(text).ok()?).ok()?;
        let is_given = self.secrets.given.iter().any(|it| it.len() > 2 && inner.contains(it));
        let is_harmless = !names::is_secret(name)
            && !self.secrets.is_in(text)
            && self.secrets.find(&inner, false).is_empty();
        ((is_given || inner.starts_with("{\"")) && is_harmless).then_some(inner)
    }

    fn pieces(&mut self, part: Part, name: &str, text: &str) -> Vec<Piece> {
        let is_credential = part == Part::Header && secret_names::is_credential_header(name);
        let is_suspect = part != Part::Path
            && self.secrets.suspect(text).is_some_and(|store| {
                part == Part::Header || store == Store::Cookie || is_mixed(text)
            });
        let withheld = match part {
            Part::Header if is_credential && text.len() > 5 => {
                vec![(without_scheme(text).0.len()..text.len(), Look::Secret)]
            }
            Part::Query | Part::Body
                if is_named_secret(name, text) || self.is_under_secret && text.len() > 3 =>
            {
                vec![(0..text.len(), Look::Secret)]
            }
            _ if is_suspect && !self.secrets.is_in(text) => vec![(0..text.len(), Look::Opaque)],
            // A document takes no hole, so it cannot lose only a part.
            _ if Look::of_graphql(text).is_some() => {
                let words: Vec<&str> = graphql::words(text).collect();
                let is_secret = |it: &[&str]| {
                    it[2].starts_with('"')
                        && (is_named_secret(it[0], it[2])
                            || !self.secrets.find(it[2], names::is_id(it[0])).is_empty())
                };
                words
                    .windows(3)
                    .any(is_secret)
                    .then_some((0..text.len(), Look::Secret))
                    .into_iter()
                    .collect()
            }
            _ => self.secrets.find(text, is_an_id(part, name, text)),
        };
        if let Some(parts) =
            self.added_to(text).filter(|_| part == Part::Body && withheld.is_empty())
        {
            let parts = parts.into_iter().filter(|it| !it.is_empty());
            return parts
                .map(|it| {
                    self.want(part, name, it, false);
                    self.constant(part, name, it)
                })
                .collect();
        }
        let (mut pieces, mut done) = (Vec::new(), 0);
        for (range, look) in withheld {
            pieces.extend(
                (range.start > done).then(|| self.constant(part, name, &text[done..range.start])),
            );
            self.want(part, name, &text[range.clone()], true);
            done = range.end;
            pieces.push(Piece::Atom(Atom {
                tag: self.side.key.tag(&text[range]),
                look,
                word: None,
            }));
        }
        if done < text.len() || pieces.is_empty() {
            pieces.push(self.constant(part, name, &text[done..]));
        }
        pieces
    }

    /// An older text, and what the person put before or after it.
    fn added_to<'t>(&self, text: &'t str) -> Option<[&'t str; 2]> {
        let mut given =
            self.secrets.given.iter().filter(|it| it.len() > 3 && text.len() > it.len() + 4);
        let at = given.find_map(|given| {
            match (text.trim_end().strip_suffix(given), text.strip_prefix(given)) {
                (Some(old), _)
                    if old.ends_with(char::is_whitespace) || old.ends_with(['-', '*']) =>
                {
                    Some(
                        old.trim_end_matches(|c: char| c.is_whitespace() || "-*".contains(c)).len(),
                    )
                }
                (_, Some(old)) if old.starts_with(char::is_whitespace) => {
                    Some(text.len() - old.trim_start().len())
                }
                _ => None,
            }
        })?;
        Some([&text[..at], &text[at..]])
    }

    fn constant(&mut self, part: Part, name: &str, text: &str) -> Piece {
        let is_random = || text.len() <= 200 && !crate::look::opaque_runs(text).is_empty();
        let look = match Look::of_graphql(text).or_else(|| self.now(text)) {
            Some(look) => look,
            None if part != Part::Header && text.contains('\u{fffd}') => Look::Garbled,
            None if is_an_id(part, name, text) && is_random() => Look::Id,
            None => Look::of_text(text),
        };
        let is_given = self.secrets.given.iter().any(|given| given.eq_ignore_ascii_case(text));
        let word = match look {
            Look::GraphqlQuery | Look::GraphqlMutation => names::known_words(first_field(text)),
            _ if is_given => None,
            _ if part != Part::Path && names::is_paging(name) => page_figure(name, text),
            _ if part == Part::Path || names::is_in(ACTION_NAMES, &names::joined(name)) => {
                names::known_words(text)
            }
            // XML-RPC.
            _ => text
                .split_once("<methodName>")
                .and_then(|it| names::known_words(it.1.split('<').next()?)),
        };
        if part != Part::Header && word.is_none() {
            self.wanted.note_echo(text);
        }
        Piece::Atom(Atom { tag: self.side.keep(text), look, word })
    }

    fn now(&self, text: &str) -> Option<Look> {
        let (millis, look) = match (text.len(), text.parse::<u64>()) {
            (10, Ok(seconds)) => (seconds as f64 * 1000.0, Look::UnixSeconds),
            (13, Ok(millis)) => (millis as f64, Look::UnixMillis),
            (20..=35, _) => {
                let time: Timestamp = text.parse().ok()?;
                (time.as_millisecond() as f64, Look::Iso(Precision::Instant))
            }
            _ => return None,
        };
        ((millis - self.at).abs() < NOW_WITHIN_MS).then(|| Look::Now(look.into()))
    }
}

fn own_headers(sent: &Sent) -> Vec<(String, String)> {
    let is_own = |(name, value): &&(String, String)| match (name.as_str(), &sent.body) {
        ("accept", _) => {
            sent.kind != Kind::Page
                && !value.starts_with(['*'])
                && !value.starts_with("text/html,app")
        }
        ("content-type", Some(Parsed::Json(_))) => {
            !value.starts_with("application/json") || value.starts_with("application/json-")
        }
        ("content-type", body) => matches!(body, Some(Parsed::Text(_))),
        _ => {
            !names::is_in(IDLE_HEADERS, name)
                && !name.starts_with("x-datadog-")
                && check_header(name, value).is_ok()
        }
    };
    let headers = sent.captured.request_headers.iter().filter(is_own);
    headers.cloned().collect()
}

fn is_an_id(part: Part, name: &str, text: &str) -> bool {
    match part {
        // As MongoDB makes them.
        Part::Path => text.len() == 24 && text.bytes().all(|byte| byte.is_ascii_hexdigit()),
        _ => {
            (names::is_id(name) || names::is_digest(name))
                && !names::ends_in(name, "key code ref")
                && !names::says(name, "auth session secret token")
                && text.len() <= 128
        }
    }
}

fn is_mixed(text: &str) -> bool {
    text.contains(|c: char| c.is_ascii_digit())
        && text.contains(char::is_alphabetic)
        && !text.contains(['/', '.', ':'])
}

fn first_field(document: &str) -> &str {
    let operation =
        graphql::words(document).skip_while(|word| !names::is_in("query mutation {", word));
    operation.skip_while(|word| *word != "{").nth(1).unwrap_or_default()
}

/// Paging cannot be drafted without knowing where it starts and how far it steps.
fn page_figure(name: &str, text: &str) -> Option<String> {
    let figure = text.parse::<u16>().ok().filter(|it| *it <= 1000 && names::is_paging(name));
    figure.map(|figure| figure.to_string())
}
