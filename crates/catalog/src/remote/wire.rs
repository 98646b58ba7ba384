//! One request with its redirects, bounded in size and time, and logged.

use std::io::{self, Read};
use std::time::{Duration, Instant};

use flate2::read::GzDecoder;
use ureq::http::{self, Method, header};
use ureq::{Agent, AsSendBody, Body, Proxy};
use url::{Position, Url};
use wield_home::ApiKey;
use wield_home::log::{Log, LoggedRequest};
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure, Origin};

use super::{Answer, registry_error};

const MOST_REDIRECTS: usize = 5;
const CONNECT_TIME: Duration = Duration::from_secs(15);

/// Its clones share their connections.
#[derive(Clone)]
pub(super) struct Wire {
    loopback: Agent,
    remote: Agent,
    log: Log,
    asker: String,
    allows_http: bool,
}

pub(super) struct Request<'a> {
    pub method: Method,
    pub url: String,
    pub api_key: Option<&'a ApiKey>,
    /// A header that makes it conditional.
    pub condition: Option<(&'static str, &'a str)>,
    pub body: Option<&'a [u8]>,
    /// Of the answer, both as it travels and unpacked.
    pub most_bytes: usize,
    pub time: Duration,
    pub quotes_in_full: bool,
}

impl Request<'_> {
    /// For a message.
    fn address(&self) -> &str {
        self.url.split_once('?').map_or(&self.url, |(address, _)| address)
    }
}

impl Wire {
    pub fn new(log: Log, asker: &str, allows_http: bool) -> Self {
        let (loopback, remote) =
            (wield_hosts::plain::agent(None), wield_hosts::plain::agent(Proxy::try_from_env()));
        Self { loopback, remote, log, asker: shorten(asker, 80), allows_http }
    }

    pub fn send(&self, request: &Request) -> Result<Answer, Failure> {
        let deadline = Instant::now() + request.time;
        let (mut url, home) = web_address(Url::parse(&request.url).ok()).ok_or_else(|| {
            registry_error(format!("{:?} is no web address.", shorten(&request.url, 200)))
        })?;
        if request.api_key.is_some() && home.is_exposed() && !self.allows_http {
            return Err(registry_error(format!(
                "{home} is not encrypted, so others on the network could read the API key. It was \
                 not sent. Use the registry's https address, or add the source with --allow-http."
            )));
        }
        let (mut origin, mut api_key) = (home.clone(), request.api_key);
        for _ in 0..=MOST_REDIRECTS {
            api_key = api_key.filter(|_| origin == home);
            let answer = self.exchange(request, (&url, &origin), api_key, deadline)?;
            let Some(location) = answer.redirect() else { return Ok(answer) };
            // What is published goes only where the person said.
            let next = web_address(url.join(location).ok())
                .filter(|(_, next)| request.method == Method::GET && self.may_go(&home, next));
            (url, origin) = next.ok_or_else(|| {
                registry_error(format!(
                    "{} redirects to where Wield does not follow. If the registry has moved, add \
                     it under its new address. {}",
                    request.address(),
                    answer.excerpt(location)
                ))
            })?;
        }
        Err(registry_error(format!("{} redirects without end. Check the address.", request.url)))
    }

    /// Never out of encryption, nor from outside to a program on this computer.
    fn may_go(&self, from: &Origin, to: &Origin) -> bool {
        (!to.is_exposed() || from.is_exposed() || self.allows_http)
            && (!to.is_loopback() || from.is_loopback())
    }

    fn exchange(
        &self,
        request: &Request,
        (url, origin): (&Url, &Origin),
        api_key: Option<&ApiKey>,
        deadline: Instant,
    ) -> Result<Answer, Failure> {
        let agent = if origin.is_loopback() { &self.loopback } else { &self.remote };
        let address = &url[..Position::AfterQuery];
        let bearer = api_key.map(|key| format!("Bearer {}", key.reveal()));
        let headers = [
            Some(("accept-encoding", "gzip")),
            request.body.map(|_| ("content-type", "application/json")),
            bearer.as_deref().map(|bearer| ("authorization", bearer)),
            request.condition,
        ];
        let head = http::Request::builder().method(&request.method).uri(address);
        let head = headers.into_iter().flatten().fold(head, |head, it| head.header(it.0, it.1));
        let sent = match request.body {
            Some(body) => run(agent, head, body, deadline),
            None => run(agent, head, (), deadline),
        };
        let status = sent.as_ref().ok().map(|response| response.status().as_u16());
        let answer =
            sent.map_err(|error| unreachable(origin, agent, &error)).and_then(|response| {
                let (head, body) = response.into_parts();
                let body = read(&head.headers, body, request.most_bytes)
                    .map_err(|error| unreadable(request.address(), &error, request.most_bytes))?;
                Ok(Answer {
                    status: head.status.as_u16(),
                    body,
                    url: request.address().to_owned(),
                    headers: head.headers,
                    api_key: request.api_key.cloned(),
                    quotes_in_full: request.quotes_in_full,
                })
            });
        self.log.append(LoggedRequest {
            agent: self.asker.clone(),
            method: request.method.to_string(),
            // A redirect's query may hold a secret of the host's.
            url: url
                [..if address == request.url { Position::AfterQuery } else { Position::AfterPath }]
                .to_owned(),
            status,
            size: answer.as_ref().ok().map(|answer| answer.body.len() as u64),
            note: api_key.map(|_| "with the API key".to_owned()),
            recipe: None,
        })?;
        answer
    }
}

fn web_address(url: Option<Url>) -> Option<(Url, Origin)> {
    let origin = Origin::of(url.as_ref()?)?;
    Some((url?, origin))
}

fn run(
    agent: &Agent,
    head: http::request::Builder,
    body: impl AsSendBody,
    deadline: Instant,
) -> Result<http::Response<Body>, ureq::Error> {
    let left = deadline.saturating_duration_since(Instant::now());
    let request = agent.configure_request(head.body(body)?);
    agent.run(request.timeout_global(Some(left)).timeout_connect(Some(CONNECT_TIME)).build())
}

fn read(headers: &http::HeaderMap, body: Body, most_bytes: usize) -> io::Result<Vec<u8>> {
    let bounded = |reader: &mut dyn Read| {
        let mut bytes = Vec::new();
        reader.take(most_bytes as u64 + 1).read_to_end(&mut bytes)?;
        if bytes.len() > most_bytes { Err(io::ErrorKind::FileTooLarge.into()) } else { Ok(bytes) }
    };
    let bytes = bounded(&mut body.into_reader())?;
    let coding = headers.get(header::CONTENT_ENCODING).map(http::HeaderValue::as_bytes);
    if bytes.is_empty() || !coding.is_some_and(|coding| coding.eq_ignore_ascii_case(b"gzip")) {
        return Ok(bytes);
    }
    bounded(&mut GzDecoder::new(bytes.as_slice()))
}

fn unreadable(url: &str, error: &io::Error, most_bytes: usize) -> Failure {
    if error.kind() == io::ErrorKind::FileTooLarge {
        return registry_error(format!(
            "The answer of {url} is larger than {} KB, which is the most that Wield takes there. \
             Tell the registry's operator.",
            most_bytes / 1024
        ));
    }
    Failure::new(
        ErrorCode::NetworkError,
        format!("The answer of {url} broke off ({error}). Try again."),
    )
}

fn unreachable(origin: &Origin, agent: &Agent, error: &ureq::Error) -> Failure {
    let (uri, cause) = (origin.as_str().parse().unwrap_or_default(), error.to_string());
    let advice = match agent.config().proxy().filter(|proxy| !proxy.is_no_proxy(&uri)) {
        // rustls's errors arrive as I/O errors, with nothing but their text.
        _ if cause.contains("certificate") => {
            "If a private CA signs it, add that to the system's, or name it in SSL_CERT_FILE."
                .to_owned()
        }
        Some(proxy) => format!(
            "It went through the proxy {}:{}. Check ALL_PROXY, HTTPS_PROXY, HTTP_PROXY and NO_PROXY.",
            proxy.host(),
            proxy.port()
        ),
        None => "Check the address and the network.".to_owned(),
    };
    // A redirect may have named it.
    let origin = shorten(origin.as_str(), 100);
    let cause = shorten(cause.trim_start_matches("io: "), 300);
    let message = format!("The request to the registry at {origin} failed ({cause}). {advice}");
    Failure::new(ErrorCode::NetworkError, message)
}
