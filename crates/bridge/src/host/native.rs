//! What travels between the bridge and the extension. `extension/messages.d.ts` mirrors it.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wield_engine::{Demand, Placeholder, RequestId};
use wield_home::log::LoggedRequest;
use wield_recipe::format::Pacing;
use wield_recipe::{ErrorCode, Failure};
use wield_trust::{Signed, TrustedKey};

use crate::{SiteState, SourceState};

/// No message makes the extension fetch a URL: it builds each request from the signed recipe.
#[derive(Debug, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum ToExtension<'a> {
    Hello {
        protocol: u32,
        build: &'a str,
        tab_idle_seconds: Option<u32>,
    },
    /// This install's own.
    Index {
        signed: &'a Signed,
    },
    /// A key list or a policy has changed, so the extension has to ask for them again.
    SourcesChanged,
    /// The answer to a [`Wanted`].
    Document {
        ask: u64,
        signed: &'a Signed,
    },
    Begin {
        run: u64,
        recipe: &'a str,
        /// Where the extension keeps `signed`, which is left out if it is there already.
        slot: usize,
        signed: Option<&'a Signed>,
        source: Option<&'a str>,
        instance: Option<&'a str>,
        agent: &'a str,
        trust_sha256: &'a str,
        pacing: Pacing,
        /// `None` if it only warms the tab.
        demand: Option<Demand>,
        close_tab: bool,
        /// The lesson in whose window the person asked for this run of a draft.
        lesson: Option<u64>,
    },
    /// What the teaching window is to show. No message answers for the person.
    Lesson {
        run: u64,
        agent: &'a str,
        ticket: Option<&'a str>,
        view: Value,
    },
    /// Opens the Allow window. No message answers for the person.
    Ask {
        run: u64,
        writes: Vec<WriteToAllow>,
        /// Of the rest of the run.
        demand: Demand,
    },
    /// No more writes leave.
    Stop {
        run: u64,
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
    /// Repeats a read that met a bot check.
    Again {
        run: u64,
        request: RequestId,
    },
    /// Brings the site's tab to the front, and asks the person to click or scroll in it.
    ShowCheck {
        run: u64,
    },
    Warm {
        run: u64,
    },
    End {
        run: u64,
        /// For the popup's list of runs.
        error: Option<ErrorCode>,
    },
    Status {
        run: u64,
    },
}

#[derive(Debug, Serialize)]
pub(super) struct WriteToAllow {
    pub step: String,
    pub summary: Option<String>,
    pub holes: String,
    pub placeholders: Vec<Placeholder>,
    /// A hash of the params, step and item. It tells a repeat whose request differs in a `uuid()`.
    pub intent: String,
}

/// The first message of every version of the extension.
#[derive(Debug, Deserialize)]
pub(super) struct Hello {
    pub protocol: u32,
    #[serde(default)]
    pub browser: String,
    #[serde(default)]
    pub profile: String,
    /// Of the code that runs, which may be older than its folder.
    pub build: Option<String>,
    /// The build for which it has already loaded itself afresh. It does that only once.
    pub reloaded_for: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct FromExtension {
    /// A request that left the browser.
    pub log: Option<LoggedRequest>,
    /// `log` is for a page about to be loaded, and counts only if no line for it follows.
    #[serde(default)]
    pub is_ahead: bool,
    pub run: Option<u64>,
    pub reply: Option<Reply>,
    pub teach: Option<OwnLesson>,
    pub wants: Option<Wanted>,
}

/// One of a source's cached documents.
#[derive(Deserialize)]
pub(super) struct Wanted {
    pub ask: u64,
    pub source: String,
    pub document: DocumentName,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum DocumentName {
    Keys,
    Policy,
    PublicIndex,
    OrganisationIndex,
}

/// One that the person starts in the popup.
#[derive(Deserialize)]
pub(super) struct OwnLesson {
    pub order: Value,
    pub ticket: String,
}

/// It has no `Debug`, since a capture must never be printed.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reply {
    Response { request: RequestId, status: u16, headers: Vec<(String, String)>, body: Body },
    Piece(Piece),
    Failed(Failure),
    Warmed {},
    Allowed {},
    Checked {},
    Status(ExtensionStatus),
    Lesson(Value),
    Capture { text: String, last: bool },
}

#[derive(Debug, Default, Deserialize)]
pub(super) struct ExtensionStatus {
    pub keys: Vec<TrustedKey>,
    #[serde(default)]
    pub sources: Vec<SourceState>,
    pub problem: Option<String>,
    #[serde(default)]
    pub paused: bool,
    #[serde(default)]
    pub sites: Vec<SiteState>,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Body {
    /// The bytes were UTF-8, which is the usual case and the cheap one.
    Text(String),
    Base64(String),
    /// The size of what went ahead.
    Pieces(usize),
}

#[derive(Deserialize)]
pub(super) struct Piece {
    pub request: RequestId,
    pub at: usize,
    pub base64: String,
}
