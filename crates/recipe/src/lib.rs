//! The recipe format: one JSON file that describes one task on one site.
//!
//! This crate parses and checks recipes, evaluates their expressions and builds their requests.
//! It does no I/O and knows nothing of signatures. Meet [`Recipe`] first, then [`Failure`], the
//! error that every other crate hands to users.

mod check;
mod defaults;
pub mod domain;
pub mod expression;
mod failure;
pub mod format;
mod id;
pub mod json;
pub mod limits;
mod lint;
mod origin;
mod outline;
pub mod pattern;
mod problem;
mod recipe;
pub mod request;
mod schema;
mod serving;
mod source;
mod target;
pub mod template;
pub mod text;

pub use failure::{ErrorCode, Failure, SentWrite};
pub use id::{RecipeId, SiteId};
pub use origin::Origin;
pub use outline::Outline;
pub use problem::{Problem, Severity};
pub use recipe::{InvalidRecipe, Recipe};
pub use schema::TooCostly;
pub use target::{Instance, Target};
