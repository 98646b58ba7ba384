use std::fmt;

use serde::{Deserialize, Serialize};

use crate::format::Method;

/// Why a run or a command failed. The message says what happened and what to do next.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub code: ErrorCode,
    pub message: String,
    /// A page for the person to open.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    /// With `rate_limited`: when the same run would get through.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_after_seconds: Option<u32>,
    /// Those that went out before the run failed, in their order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub writes: Vec<SentWrite>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SentWrite {
    pub step: String,
    pub method: Method,
    pub url: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
    /// `None` while no answer has come.
    pub status: Option<u16>,
}

impl Failure {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            url: None,
            retry_after_seconds: None,
            writes: Vec::new(),
        }
    }

    #[must_use]
    pub fn with_url(self, url: impl Into<String>) -> Self {
        Self { url: Some(url.into()), ..self }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorCode {
    RecipeNotFound,
    RecipeUnsigned,
    RecipeInvalid,
    InvalidParams,
    BrowserNotConnected,
    SiteNotAdded,
    SiteDisabled,
    OriginBlocked,
    LoginRequired,
    SiteChallenge,
    RateLimited,
    WriteDenied,
    WriteUnconfirmed,
    UnexpectedStatus,
    SiteError,
    SiteChanged,
    LimitExceeded,
    NetworkError,
    Pending,
    Cancelled,
    /// Wield's own files cannot be read or written, or one of its programs does not start.
    SetupFailed,
    /// The command line is wrong.
    InvalidUsage,
    /// A recording cannot be read, or gives no recipe.
    BuildFailed,
    /// A registry refuses a request, or its own command fails.
    RegistryError,
}

impl fmt::Display for ErrorCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
