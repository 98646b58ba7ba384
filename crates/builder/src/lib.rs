//! Turns a recorded task into a recipe, with no model and no I/O.

pub mod capture;
#[allow(dead_code)]
mod curl;
pub mod repair;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use wield_recipe::{ErrorCode, Failure, Instance, RecipeId};

pub use capture::Capture;

/// A caller need read no more of a file than this and one byte.
pub const MOST_FILE_BYTES: usize = wield_hosts::har::MOST_BYTES;

/// Param names, each with the value that the person used.
pub type Examples = IndexMap<String, String>;

/// The structure of a recording, with no value in it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trace {
    /// In hex. It names the side file.
    pub id: String,
}

/// The key of a trace's tags, and the constants that its requests need. It stays on the device.
#[derive(Clone, Serialize, Deserialize)]
pub struct SideFile {}

#[derive(Clone)]
pub struct Stripped {
    pub trace: Trace,
    pub side: SideFile,
}

pub enum Recording {
    /// A HAR or a cURL command.
    Raw(Capture),
    /// It needs its side file.
    Trace(Trace),
}

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Wishes {
    pub id: Option<RecipeId>,
    /// An instance recipe, whatever the address.
    pub instance: bool,
    /// One at the recorded address gives the recipe its site id and base URL.
    pub bound: Vec<Instance>,
    pub task: Option<String>,
    pub description: Option<String>,
    /// By a field's drafted name: its new name, or `None` to drop it.
    pub fields: IndexMap<String, Option<String>>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Built {
    /// The recipe's text. It passes lint.
    pub recipe: String,
    /// Where an instance recipe was recorded.
    pub instance: Option<Instance>,
    /// The member of the output that holds the rows, if it has any.
    pub list: Option<String>,
    /// The drafted names of the rows' fields, or else of the output's.
    pub fields: Vec<String>,
    /// What the person should look at, such as their own ids among the constants.
    pub notes: Vec<String>,
}

/// The error gives the cause and the next step, to follow the file's name.
pub fn read(_bytes: &[u8]) -> Result<Recording, String> {
    Err("cannot be read yet".to_owned())
}

/// Examples that are known already say which answers to outline first.
pub fn strip(_capture: Capture, _examples: &Examples) -> Result<Stripped, Failure> {
    Ok(Stripped { trace: Trace { id: "00".into() }, side: SideFile {} })
}

impl Stripped {
    /// What the person typed and a request then carried, under names that suit a param.
    pub fn suggested_examples(&self) -> Examples {
        Examples::new()
    }
}

pub fn build(_: &Stripped, _: &Examples, _: &Wishes) -> Result<Built, Failure> {
    Err(Failure::new(ErrorCode::BuildFailed, "Nothing can be drafted yet."))
}
