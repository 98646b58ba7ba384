//! The HTTP client for registries. Its calls block.
//!
//! [`connect`] picks the source that a command is meant for, and a [`Remote`] talks to it. Each
//! request goes into the registry log.

mod answer;
mod choose;
mod owner;
pub mod scopes;
mod wire;

use std::time::Duration;

use serde_json::Value;
pub use ureq::http::Method;
use wield_home::log::LogKind;
use wield_home::{Access, ApiKey, Home, Source};
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure};

pub(crate) use answer::Answer;
pub use choose::{Need, choose, connect, named};
pub use owner::KeyOwner;
pub(crate) use owner::is_quotable;
use wire::{Request, Wire};

const USUAL_TIME: Duration = Duration::from_secs(60);
const MOST_JSON_BYTES: usize = 16 * 1024 * 1024;

#[derive(Clone)]
pub struct Remote {
    /// With no trailing slash.
    url: String,
    api_key: Option<ApiKey>,
    time: Duration,
    quotes_in_full: bool,
    wire: Wire,
}

impl Remote {
    /// With the source's own key, if it has one. `agent` is who asks, for the log.
    pub fn of(home: &Home, source: &Source, agent: &str) -> Result<Self, Failure> {
        Self::at(home, &source.url, &home.access(&source.name)?, agent)
    }

    pub fn at(home: &Home, url: &str, access: &Access, agent: &str) -> Result<Self, Failure> {
        let log = home.log(LogKind::Registry);
        log.check_writable()?;
        let wire = Wire::new(log, agent, access.allow_http);
        let (url, api_key) = (url.to_owned(), access.api_key.clone());
        Ok(Self { url, api_key, time: USUAL_TIME, quotes_in_full: false, wire })
    }

    pub fn has_key(&self) -> bool {
        self.api_key.is_some()
    }

    #[must_use]
    pub fn without_key(&self) -> Self {
        Self { api_key: None, ..self.clone() }
    }

    /// Its failures hold the server's whole message, which nothing signs, in place of a marked
    /// excerpt. Not for what an agent is given.
    #[must_use]
    pub fn quoting_in_full(self) -> Self {
        Self { quotes_in_full: true, ..self }
    }

    /// How long a call may take in all, in place of a minute.
    #[must_use]
    pub fn within(&self, time: Duration) -> Self {
        Self { time, ..self.clone() }
    }

    /// `route` starts with `/v1/`, and whatever it quotes must be encoded already.
    pub fn get(&self, route: &str) -> Result<Value, Failure> {
        self.call(Method::GET, route, None)
    }

    pub fn post(&self, route: &str, json: &Value) -> Result<Value, Failure> {
        self.call(Method::POST, route, Some(json.to_string().as_bytes()))
    }

    /// Sends `body` byte for byte, labelled as JSON. Any answer but a success is a failure:
    /// `rate_limited`, `recipe_invalid`, `network_error`, or else `registry_error`.
    pub fn call(&self, method: Method, route: &str, body: Option<&[u8]>) -> Result<Value, Failure> {
        let request = Request { method, body, ..self.request(route, MOST_JSON_BYTES) };
        self.wire.send(&request)?.into_json()
    }

    /// The answer as it came, whatever its status.
    pub(crate) fn fetch(
        &self,
        route: &str,
        condition: Option<(&'static str, &str)>,
        most_bytes: usize,
    ) -> Result<Answer, Failure> {
        self.wire.send(&Request { condition, ..self.request(route, most_bytes) })
    }

    fn request(&self, route: &str, most_bytes: usize) -> Request<'_> {
        Request {
            method: Method::GET,
            url: format!("{}{route}", self.url),
            api_key: self.api_key.as_ref(),
            condition: None,
            body: None,
            most_bytes,
            time: self.time,
            quotes_in_full: self.quotes_in_full,
        }
    }
}

pub fn not_as_a_registry(cause: &str) -> Failure {
    registry_error(format!(
        "The registry's answer cannot be used: {}. Upgrade Wield, or tell the registry's operator.",
        shorten(cause, 300)
    ))
}

pub(crate) fn registry_error(message: impl Into<String>) -> Failure {
    Failure::new(ErrorCode::RegistryError, message)
}
