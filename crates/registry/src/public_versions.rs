//! The versions of one public recipe, as the health checks and the pages read them.

use serde::Deserialize;
use serde_json::json;
use sqlx::AssertSqlSafe;
use wield_recipe::format::Effect;
use wield_recipe::{Recipe, RecipeId};
use wield_trust::IndexEntry;

use crate::database::{Connection, json_text};
use crate::versions::{Health, indexed_after};
use crate::{Admission, Result, Time};

/// Those of a [`Version`].
pub(crate) const COLUMNS: &str =
    "admission, published, revoked, revoked_because, is_checkable, health, entry";

#[derive(Clone, Deserialize)]
pub(crate) struct Version {
    pub admission: Admission,
    pub published: Time,
    pub revoked: Option<Time>,
    pub revoked_because: Option<String>,
    is_checkable: u8,
    pub health: Health,
    #[serde(deserialize_with = "json_text")]
    pub entry: IndexEntry,
}

impl Version {
    pub fn is_checkable(&self) -> bool {
        self.is_checkable == 1
    }
}

impl Connection {
    /// Newest first, the revoked ones too.
    pub(crate) async fn versions_of(&mut self, id: &RecipeId) -> Result<Vec<Version>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM versions WHERE scope = 'public' AND id = $1 ORDER BY version DESC"
        );
        self.all(AssertSqlSafe(sql), json!([id])).await
    }
}

/// What the index says of the recipe that has these versions, newest first.
pub(crate) fn indexed(versions: &[Version]) -> Option<IndexEntry> {
    let in_force = versions.iter().rev().filter(|it| it.revoked.is_none());
    in_force.fold(None, |earlier, it| Some(indexed_after(earlier, it.entry.clone(), it.health)))
}

/// `None` if the registry can check its health.
pub(crate) fn why_never_checked(recipe: &Recipe) -> Option<&'static str> {
    if recipe.effect == Effect::Write {
        Some("it changes data, and the registry never runs a write")
    } else if recipe.requires_login {
        Some("it needs a person's login, which the registry does not have")
    } else if recipe.site.instance {
        Some("it is for software that people host themselves, so there is no one site to ask")
    } else {
        None
    }
}
