//! Why a call to a browser failed, and the words for that.

use wield_recipe::{ErrorCode, Failure};

use crate::PROTOCOL;

const NO_BROWSER: &str = "No browser is connected to Wield. The person opens their browser with \
    Wield's extension switched on (`wield setup` installs it), or runs `wield browser`. If it is \
    open already, they restart it. `wield doctor` shows what is missing. A Wield that runs in WSL, \
    a container or SSH cannot reach a browser outside: install it, and start the AI app, where the \
    browser runs.";
pub(crate) const STUCK: &str =
    "The browser does not answer Wield. The person restarts the browser.";

/// It tells apart the causes on which a caller acts. Each converts into a [`Failure`] to show.
#[derive(Debug)]
#[non_exhaustive]
pub enum CallError {
    NoBrowser,
    /// The bridge speaks this other protocol.
    Protocol(u32),
    Failed(Failure),
}

impl CallError {
    /// Whether a bridge that starts in a moment could mend it.
    pub(crate) fn may_pass(&self) -> bool {
        !matches!(self, Self::Failed(failure) if failure.code != ErrorCode::BrowserNotConnected)
    }

    pub(crate) fn is_older_bridge(&self) -> bool {
        matches!(self, Self::Protocol(theirs) if *theirs < PROTOCOL)
    }
}

impl From<Failure> for CallError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl From<CallError> for Failure {
    fn from(error: CallError) -> Self {
        match error {
            CallError::NoBrowser => not_connected(NO_BROWSER),
            CallError::Protocol(theirs) => not_connected(mismatch(theirs)),
            CallError::Failed(failure) => failure,
        }
    }
}

pub(crate) fn mismatch(theirs: u32) -> String {
    let (age, fix) = if theirs < PROTOCOL {
        ("an older", "runs `wield setup` and restarts the browser")
    } else {
        ("a newer", "restarts this AI app, or upgrades the Wield that it starts")
    };
    format!("The browser runs {age} Wield (protocol {theirs}, not {PROTOCOL}). The person {fix}.")
}

pub(crate) fn not_connected(message: impl Into<String>) -> Failure {
    Failure::new(ErrorCode::BrowserNotConnected, message)
}
