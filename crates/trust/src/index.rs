use serde::{Deserialize, Serialize};
use wield_recipe::format::{Effect, Pacing};
use wield_recipe::{Recipe, RecipeId};

use crate::{Distrust, Verified, sha256};

/// The recipes that may run, each pinned by its hash. What it does not list is refused.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Index {
    pub format: u32,
    /// Grows with each new index of the same source.
    pub sequence: u64,
    pub recipes: Vec<IndexEntry>,
}

/// A pin, and what search needs in order to rank the recipe without opening it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct IndexEntry {
    pub id: RecipeId,
    pub version: u32,
    pub sha256: String,
    pub site_name: String,
    pub task: String,
    pub description: String,
    pub keywords: Vec<String>,
    pub effect: Effect,
    pub requires_login: bool,
    #[serde(default)]
    pub pacing: Pacing,
    /// The person has confirmed it on this computer.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub own: bool,
}

impl Index {
    const FORMAT: u32 = 1;

    pub fn new(sequence: u64, recipes: Vec<IndexEntry>) -> Self {
        Self { format: Self::FORMAT, sequence, recipes }
    }

    pub fn read(verified: &Verified) -> Result<Self, Distrust> {
        match serde_json::from_str::<Self>(verified.body()) {
            Ok(index) if index.format == Self::FORMAT => Ok(index),
            Ok(index) => Err(Distrust::Unreadable(format!("it has format {}", index.format))),
            Err(error) => Err(Distrust::Unreadable(error.to_string())),
        }
    }
}

impl IndexEntry {
    /// `body` is the text that `recipe` was parsed from.
    pub fn describe(recipe: &Recipe, body: &str) -> Self {
        Self {
            id: recipe.id.clone(),
            version: recipe.version.get(),
            sha256: sha256(body),
            site_name: recipe.site.name.clone(),
            task: recipe.task.clone(),
            description: recipe.description.clone(),
            keywords: recipe.keywords.clone(),
            effect: recipe.effect,
            requires_login: recipe.requires_login,
            pacing: recipe.site.pacing,
            own: false,
        }
    }

    pub fn check_pin(&self, recipe: &Verified) -> Result<(), Distrust> {
        if self.sha256 == recipe.sha256() { Ok(()) } else { Err(Distrust::NotPinned) }
    }
}
