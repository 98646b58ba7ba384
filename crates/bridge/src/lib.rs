//! The link between Wield's programs and the browser.
//!
//! The browser starts one bridge for each profile, as its native messaging host: that is
//! [`host::serve`]. Any number of agents reach it through a [`Client`], over a socket that is open
//! to its owner alone. The socket takes "run this recipe" and never "fetch this URL". The bridge
//! interprets recipes but vouches for none: the extension checks each signature itself.

pub mod browsers;
mod call_error;
mod client;
mod connection;
mod handover;
pub mod host;
mod messages;
mod profiles;
mod socket;
mod state;
pub mod stdio;

pub use call_error::CallError;
pub use client::Client;
pub use handover::{notes as handover_notes, rouse};
pub use messages::{BrowserStatus, Budget, Job, RunOutput, SiteState, SourceState, Trace};
pub use state::{RunHandle, RunState, WaitsFor};

/// Both ends of the socket, and both ends of native messaging, must agree on this.
pub const PROTOCOL: u32 = 5;
