//! One request on the network, with no cookies and no redirect followed.

use std::fmt::Display;
use std::sync::Arc;
use std::time::Instant;

use ureq::config::Config;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::unversioned::transport::DefaultConnector;
use ureq::{Agent, AsSendBody, Body, Proxy, http};
use url::{Position, Url};
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure, Origin};

use super::guard::{Guard, Refused};
use crate::decompress;
use crate::tab_view::{self, Headers};

const USER_AGENT: &str = concat!("Wield/", env!("CARGO_PKG_VERSION"));
/// As in Chromium.
const MOST_HEADER_BYTES: usize = 256 * 1024;

pub(super) struct Wire {
    loopback: Agent,
    remote: Agent,
    deadline: Instant,
}

/// Its body is read only if it is wanted.
pub(super) struct Answer {
    pub status: u16,
    pub headers: Headers,
    body: Body,
}

impl Wire {
    pub fn new(deadline: Instant, guard: Option<&Guard>) -> Self {
        let Some(guard) = guard else {
            return Self { loopback: agent(None), remote: agent(Proxy::try_from_env()), deadline };
        };
        // A proxy looks names up itself, so the guard would not see where a request goes.
        let agent = Agent::with_parts(config(None), DefaultConnector::default(), guard.clone());
        Self { loopback: agent.clone(), remote: agent, deadline }
    }

    pub fn send(
        &self,
        method: &str,
        url: &Url,
        headers: &Headers,
        body: Option<&str>,
    ) -> Result<Answer, Failure> {
        let is_loopback = Origin::of(url).is_some_and(|origin| origin.is_loopback());
        let agent = if is_loopback { &self.loopback } else { &self.remote };
        let request = http::Request::builder().method(method).uri(&url[..Position::AfterQuery]);
        let request =
            headers.iter().fold(request, |request, (name, value)| request.header(name, value));
        let sent = match body {
            Some(body) => self.run(agent, request, body),
            // With a length of 0, as a browser sends it, and not chunked.
            None if method == "POST" => self.run(agent, request, ""),
            None => self.run(agent, request, ()),
        };
        let (head, body) = sent.map_err(|error| unreachable(url, agent, &error))?.into_parts();
        // Browsers read each byte of a header as one character.
        let text = |value: &http::HeaderValue| {
            encoding_rs::mem::decode_latin1(value.as_bytes()).into_owned()
        };
        let headers = head.headers.iter().map(|(name, value)| (name.to_string(), text(value)));
        Ok(Answer { status: head.status.as_u16(), headers: headers.collect(), body })
    }

    fn run(
        &self,
        agent: &Agent,
        request: http::request::Builder,
        body: impl AsSendBody,
    ) -> Result<http::Response<Body>, ureq::Error> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        agent.run(agent.configure_request(request.body(body)?).timeout_global(Some(left)).build())
    }
}

impl Answer {
    pub fn into_body(self, url: &Url) -> Result<Vec<u8>, Failure> {
        let headers = tab_view::visible_headers(&self.headers);
        let coding = tab_view::header(&headers, "content-encoding").unwrap_or_default();
        decompress::read_body(self.body.into_reader(), coding).map_err(|error| {
            let cause = format!("the answer cannot be read: {error}");
            network_error(url, &cause, "Try again, or use --browser.")
        })
    }
}

/// It trusts the system's certificate authorities, and follows no redirect.
pub fn agent(proxy: Option<Proxy>) -> Agent {
    config(proxy).into()
}

fn config(proxy: Option<Proxy>) -> Config {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange; aws-lc builds slowly")]
    let crypto = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(crypto);
    let config = Agent::config_builder()
        .tls_config(tls.build())
        .proxy(proxy)
        .max_redirects(0)
        .http_status_as_error(false)
        .max_response_header_size(MOST_HEADER_BYTES)
        .user_agent(USER_AGENT)
        .accept_encoding(decompress::ACCEPTED);
    config.build()
}

fn unreachable(url: &Url, agent: &Agent, error: &ureq::Error) -> Failure {
    if let ureq::Error::Other(cause) = error
        && cause.is::<Refused>()
    {
        return network_error(url, cause, "Nothing was sent. To allow it, use --check-allow.");
    }
    let uri = url.as_str().parse().unwrap_or_default();
    let advice = match agent.config().proxy().filter(|proxy| !proxy.is_no_proxy(&uri)) {
        // rustls's errors arrive as I/O errors, with nothing but their text.
        _ if error.to_string().contains("certificate") => {
            "If a private CA signs the site, add it to the system's, or name it in SSL_CERT_FILE."
                .to_owned()
        }
        Some(proxy) => format!(
            "It went through the proxy {}:{}. Check ALL_PROXY, HTTPS_PROXY, HTTP_PROXY and NO_PROXY.",
            proxy.host(),
            proxy.port()
        ),
        None => "Check the address, and that the site works in the browser.".to_owned(),
    };
    network_error(url, error, &advice)
}

fn network_error(url: &Url, cause: &dyn Display, advice: &str) -> Failure {
    let (origin, cause) = (url.origin().ascii_serialization(), cause.to_string());
    let cause = shorten(cause.trim_start_matches("io: "), 300);
    let message = format!("The request to {origin} failed ({cause}). {advice}");
    Failure::new(ErrorCode::NetworkError, message)
}
