//! The HTTP client for registries. Its calls block.
//!
//! [`choose`] picks the source that a command is meant for, and a [`Remote`] talks to it. Each
//! request goes into the registry log.

mod answer;
mod choose;
mod wire;

use std::time::Duration;

use serde_json::Value;
pub use ureq::http::Method;
use wield_home::log::LogKind;
use wield_home::{Access, ApiKey, Home, Source, env};
use wield_recipe::{ErrorCode, Failure};

pub(crate) use answer::Answer;
pub use choose::{Need, choose, named};
use wire::{Request, Wire};

const USUAL_TIME: Duration = Duration::from_secs(60);
const MOST_JSON_BYTES: usize = 16 * 1024 * 1024;

#[derive(Clone)]
pub struct Remote {
    /// With no trailing slash.
    url: String,
    api_key: Option<ApiKey>,
    time: Duration,
    wire: Wire,
}

impl Remote {
    /// With `WIELD_API_KEY` if that is set, else with the source's own key if it has one.
    /// `agent` is who asks, for the log.
    pub fn of(home: &Home, source: &Source, agent: &str) -> Result<Self, Failure> {
        let mut access = home.access(&source.name)?;
        if let Some(text) = env::text(env::API_KEY) {
            access.api_key = Some(text.try_into().map_err(|advice| {
                Failure::new(ErrorCode::InvalidUsage, format!("{}: {advice}.", env::API_KEY))
            })?);
        }
        Self::at(home, &source.url, &access, agent)
    }

    pub fn at(home: &Home, url: &str, access: &Access, agent: &str) -> Result<Self, Failure> {
        let log = home.log(LogKind::Registry);
        log.check_writable()?;
        let wire = Wire::new(log, agent, access.allow_http);
        Ok(Self { url: url.to_owned(), api_key: access.api_key.clone(), time: USUAL_TIME, wire })
    }

    pub fn has_key(&self) -> bool {
        self.api_key.is_some()
    }

    #[must_use]
    pub fn without_key(&self) -> Self {
        Self { api_key: None, ..self.clone() }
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
        }
    }
}

pub(crate) fn registry_error(message: impl Into<String>) -> Failure {
    Failure::new(ErrorCode::RegistryError, message)
}
