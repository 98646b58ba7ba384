//! What travels on the socket: one JSON object a line, starting with a `hello` from each end.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wield_engine::Exchange;
use wield_engine::cut::Omission;
use wield_recipe::Failure;
use wield_recipe::format::Pacing;
use wield_recipe::text::shorten;
use wield_trust::{PublicKey, Signed, TrustedKey};

use crate::RunState;

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum ToBridge {
    Hello {
        protocol: u32,
    },
    Run {
        id: u64,
        job: Job,
    },
    /// Gets the job's tab ready, and sends none of its requests.
    Warm {
        id: u64,
        job: Job,
    },
    Status {
        id: u64,
    },
    /// Opens the teaching window, and can answer nothing in it.
    Lesson {
        id: u64,
        order: Value,
        agent: String,
    },
    /// Sends no more writes. Unlike a cancelled call, it still gets its answer.
    Stop {
        id: u64,
    },
    Cancel {
        id: u64,
    },
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum FromBridge {
    Hello {
        protocol: u32,
        #[serde(default)]
        profile: String,
    },
    /// The one answer that does not end its call.
    State {
        id: u64,
        state: RunState,
    },
    Ran {
        id: u64,
        result: RunOutput,
    },
    /// In place of `Ran` and `Failed`, if the job asks for a trace.
    Traced {
        id: u64,
        exchanges: Vec<Exchange>,
        result: Result<RunOutput, Failure>,
    },
    Warmed {
        id: u64,
    },
    Taught {
        id: u64,
        result: Value,
    },
    Status {
        id: u64,
        status: BrowserStatus,
    },
    Failed {
        id: u64,
        error: Failure,
    },
    /// The last message on a connection that sent something unreadable.
    Goodbye {
        reason: String,
    },
}

/// A recipe to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Job {
    /// The id that was asked for, so that another recipe cannot be swapped in.
    pub recipe: String,
    pub signed: Signed,
    /// The name of the source that the recipe comes from. `None` for this install's own catalog.
    #[serde(default)]
    pub source: Option<String>,
    #[serde(default)]
    pub params: Value,
    #[serde(default)]
    pub instance: Option<String>,
    /// Who asks, for the log.
    pub agent: String,
    /// That of the site's strictest recipe. The extension takes it only where it is stricter.
    #[serde(default)]
    pub pacing: Pacing,
    /// Closes a tab that Wield opened as soon as the run ends.
    #[serde(default)]
    pub close_tab: bool,
    /// A larger output is cut, here, so that the agent's process never has to hold it.
    #[serde(default)]
    pub most_output_bytes: Option<usize>,
    #[serde(default)]
    pub trace: Trace,
}

/// How much of each exchange comes back with the result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Trace {
    #[default]
    Off,
    Steps,
    Bodies,
}

impl Job {
    pub fn new(recipe: &str, signed: Signed, agent: &str) -> Self {
        let (recipe, agent) = (recipe.to_owned(), agent.to_owned());
        Self {
            recipe,
            signed,
            source: None,
            params: Value::Null,
            instance: None,
            agent,
            pacing: Pacing::Normal,
            close_tab: false,
            most_output_bytes: None,
            trace: Trace::Off,
        }
    }

    pub(crate) fn agent_name(&self) -> String {
        agent_name(&self.agent)
    }
}

pub(crate) fn agent_name(claimed: &str) -> String {
    shorten(claimed, 80)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunOutput {
    pub output: Value,
    pub truncated: bool,
    #[serde(default)]
    pub omitted: Vec<Omission>,
}

/// One connected browser profile.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct BrowserStatus {
    /// What a pin names. The extension's popup shows it.
    pub id: String,
    pub name: String,
    pub bridge_version: String,
    /// `None` for a bridge that does not answer.
    pub bridge_pid: Option<u32>,
    /// What the extension itself says that it trusts.
    pub keys: Vec<TrustedKey>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub sources: Vec<SourceState>,
    /// By the switch in the extension's popup.
    #[serde(default)]
    pub paused: bool,
    /// Those that are switched off, or have had requests within the hour.
    #[serde(default)]
    pub sites: Vec<SiteState>,
    /// Why it cannot run recipes, with the fix.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

/// A source that the extension trusts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SourceState {
    pub name: String,
    pub root: PublicKey,
    pub organisation: Option<String>,
    /// Why the extension refuses its key list or its policy.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct SiteState {
    pub origin: String,
    pub enabled: bool,
    /// `None` if nothing has counted against it within the hour.
    pub budget: Option<Budget>,
    /// While the site has asked for a pause.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_after_seconds: Option<u32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Budget {
    pub pacing: Pacing,
    pub remaining: u32,
    pub requests: u32,
    pub per_seconds: u32,
}

impl FromBridge {
    /// The call that this answers.
    pub fn id(&self) -> Option<u64> {
        match self {
            Self::Ran { id, .. }
            | Self::State { id, .. }
            | Self::Traced { id, .. }
            | Self::Warmed { id }
            | Self::Taught { id, .. }
            | Self::Status { id, .. }
            | Self::Failed { id, .. } => Some(*id),
            Self::Hello { .. } | Self::Goodbye { .. } => None,
        }
    }
}

pub(crate) fn to_line(message: &impl Serialize) -> Vec<u8> {
    let mut line = serde_json::to_vec(message).expect("messages have only string keys");
    line.push(b'\n');
    line
}
