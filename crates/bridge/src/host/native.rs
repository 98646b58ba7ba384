//! What travels between the bridge and the extension. `extension/messages.d.ts` mirrors it.

use serde::{Deserialize, Serialize};
use wield_engine::RequestId;
use wield_home::log::LoggedRequest;
use wield_recipe::Failure;
use wield_trust::{Signed, TrustedKey};

/// No message holds a URL: the extension builds each request from the signed recipe.
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum ToExtension<'a> {
    Hello {
        protocol: u32,
        build: &'a str,
        tab_idle_seconds: Option<u32>,
    },
    Index {
        signed: &'a Signed,
    },
    Begin {
        run: u64,
        recipe: &'a str,
        signed: &'a Signed,
        instance: Option<&'a str>,
        agent: &'a str,
        trust_sha256: &'a str,
        close_tab: bool,
    },
    Fetch {
        run: u64,
        request: RequestId,
        step: &'a str,
        /// JSON text, since JavaScript would round large integers.
        holes: String,
    },
    /// Follows the redirect that the extension saw in answer to the request `after`.
    Follow {
        run: u64,
        request: RequestId,
        after: RequestId,
    },
    Warm {
        run: u64,
    },
    End {
        run: u64,
    },
    Status {
        run: u64,
    },
}

/// The first message of every version of the extension.
#[derive(Debug, Deserialize)]
pub(super) struct Hello {
    pub protocol: u32,
    #[serde(default)]
    pub browser: String,
}

#[derive(Debug, Deserialize)]
pub(super) struct FromExtension {
    /// A request that left the browser.
    pub log: Option<LoggedRequest>,
    /// `log` is for a page about to be loaded, and counts only if no line for it follows.
    #[serde(default)]
    pub is_ahead: bool,
    pub run: Option<u64>,
    pub reply: Option<Reply>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reply {
    Response { request: RequestId, status: u16, headers: Vec<(String, String)>, body: Body },
    Failed(Failure),
    Warmed {},
    Status { keys: Vec<TrustedKey>, problem: Option<String> },
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Body {
    /// The bytes were UTF-8, which is the usual case and the cheap one.
    Text(String),
    Base64(String),
}
