//! The registry: it takes recipes in, and serves them signed.
//!
//! A [`Registry`] is the database and what may be done to it; [`http::Server`] puts routes before
//! it. Nothing signed is stored but the key list. An index or a policy is derived from one snapshot
//! of the tables, so it cannot name what is not there, and each replica signs the same bytes.

mod api_keys;
mod audit;
mod backup;
mod candidate;
mod change;
mod database;
mod documents;
mod error;
mod export;
mod files;
mod health;
mod host;
pub mod http;
mod keys;
mod lock;
mod organisations;
mod pages;
mod public_versions;
mod registry;
mod renewal;
mod shelves;
mod site_requests;
mod submissions;
mod time;
mod versions;

pub use api_keys::{ApiKey, NewApiKey, Permission};
pub use audit::{Actor, AuditEntry};
pub use backup::Backup;
pub use candidate::Candidate;
pub use error::{Error, ErrorKind, Result};
pub use export::Exported;
pub use health::{Checked, Checker, Outcome};
pub use keys::Rotation;
pub use organisations::{Organisation, read_rules};
pub use registry::{Place, Registry};
pub use site_requests::Wish;
pub use submissions::bars_from_public;
pub use time::Time;
pub use versions::{Admission, Withdrawal};
