//! The recipe interpreter: a state machine that asks for requests and is given responses.
//!
//! It does no I/O, so any host can drive it. Start a [`Run`], send what [`Run::poll`] asks for,
//! and hand each answer to [`Run::handle`]. The host ends a run that outlasts
//! [`limits::RUN_TIME`](wield_recipe::limits::RUN_TIME).

pub mod bot_checks;
mod charset;
pub mod cut;
mod failures;
mod login;
mod readers;
mod reading;
mod response;
mod rules;
mod run;
mod scope;
mod secrets;
mod tokens;
mod trace;
pub mod verify;

pub use failures::suggests_change;
pub use login::login_required;
pub use readers::documents;
pub use response::Response;
pub use run::{
    Demand, Outcome, Outgoing, Placeholder, PlannedWrite, Progress, RequestId, Run, Source,
};
pub use secrets::{REDACTED, Secrets, merged};
pub use tokens::PageToken;
pub use trace::Exchange;
pub use wield_recipe::format::Store;
