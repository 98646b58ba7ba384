//! What a registry answered, and what that means.

use serde_json::Value;
use ureq::http::HeaderMap;
use url::{Position, Url};
use wield_home::ApiKey;
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure};

use super::registry_error;

/// Room for a recipe's list of problems.
const MOST_QUOTED_CHARACTERS: usize = 4000;

pub(crate) struct Answer {
    pub status: u16,
    pub body: Vec<u8>,
    pub(super) url: Url,
    pub(super) headers: HeaderMap,
    pub(super) api_key: Option<ApiKey>,
}

impl Answer {
    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name)?.to_str().ok()
    }

    pub(super) fn redirect(&self) -> Option<&str> {
        self.header("location").filter(|_| matches!(self.status, 301..=303 | 307 | 308))
    }

    pub(super) fn into_json(self) -> Result<Value, Failure> {
        let json = serde_json::from_slice::<Value>(&self.body).ok();
        let is_success = |json: &Value| json.is_object() && json["ok"] != false;
        json.filter(|json| self.status / 100 == 2 && is_success(json)).ok_or_else(|| self.failure())
    }

    /// For an answer that is not the one that was asked for.
    pub fn failure(&self) -> Failure {
        let json: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let (url, status) = (&self.url[..Position::AfterPath], self.status);
        let said = json["error"]["message"].as_str().map(|message| self.quote(message));
        let mut failure = registry_error(match (said, status) {
            (Some(said), 401) if self.api_key.is_some() => format!(
                "The registry does not accept the API key: {said} With a new key, run \
                 `wield source add URL --api-key`."
            ),
            (Some(said), _) => format!("The registry says: {said}"),
            (None, 429 | 500..) => format!("{url} answered with status {status}. Try again later."),
            (None, _) => format!(
                "{url} answered with status {status}, and not as a registry does. Check the \
                 address; a static copy of a registry can only be read."
            ),
        });
        match status {
            422 => failure.code = ErrorCode::RecipeInvalid,
            429 => {
                failure.code = ErrorCode::RateLimited;
                failure.retry_after_seconds =
                    self.header("retry-after").and_then(|seconds| seconds.trim().parse().ok());
            }
            _ => {}
        }
        failure
    }

    /// A proxy's error may repeat the request's headers.
    pub(super) fn quote(&self, text: &str) -> String {
        let key = self.api_key.as_ref().map(ApiKey::reveal);
        let text = key.map_or_else(|| text.to_owned(), |key| text.replace(key, "[API key]"));
        shorten(&text, MOST_QUOTED_CHARACTERS)
    }
}
