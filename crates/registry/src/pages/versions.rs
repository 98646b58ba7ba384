//! What the pages read of public versions.

use serde::Deserialize;
use serde_json::json;
use sqlx::AssertSqlSafe;
use wield_recipe::RecipeId;
use wield_trust::IndexEntry;

use super::labels::Label;
use crate::database::{Connection, json_text};
use crate::versions::{Health, indexed_after};
use crate::{Admission, Error, Result, Time};

const COLUMNS: &str = "admission, published, revoked, revoked_because, is_checkable, health, entry";

#[derive(Clone, Deserialize)]
pub(super) struct Version {
    pub admission: Admission,
    pub published: Time,
    pub revoked: Option<Time>,
    revoked_because: Option<String>,
    is_checkable: u8,
    pub health: Health,
    #[serde(deserialize_with = "json_text")]
    pub entry: IndexEntry,
}

#[derive(Deserialize)]
pub(super) struct Check {
    pub version: u32,
    pub at: Time,
    outcome: String,
    pub detail: String,
}

impl Version {
    pub fn labels(&self) -> [Label; 4] {
        let IndexEntry { effect, requires_login, .. } = self.entry;
        [self.state(), Label::effect(effect), Label::login(requires_login), self.admitted()]
    }

    pub fn state(&self) -> Label {
        match self.revoked {
            Some(_) => Label::REVOKED,
            None => Label::health(self.health, self.is_checkable == 1),
        }
    }

    pub fn admitted(&self) -> Label {
        Label::admission(self.admission)
    }

    pub fn why_revoked(&self) -> &str {
        self.revoked_because
            .as_deref()
            .filter(|it| !it.is_empty())
            .unwrap_or("No reason was given.")
    }
}

impl Check {
    pub fn label(&self) -> Label {
        Label::outcome(&self.outcome)
    }
}

/// What the index says of the recipe that has these versions, newest first.
pub(super) fn indexed(versions: &[Version]) -> Option<IndexEntry> {
    let in_force = versions.iter().rev().filter(|it| it.revoked.is_none());
    in_force.fold(None, |earlier, it| Some(indexed_after(earlier, it.entry.clone(), it.health)))
}

impl Connection {
    /// Newest first, the revoked ones too.
    pub(super) async fn versions_of(&mut self, id: &RecipeId) -> Result<Vec<Version>> {
        let sql = format!(
            "SELECT {COLUMNS} FROM versions WHERE scope = 'public' AND id = $1 ORDER BY version DESC"
        );
        self.all(AssertSqlSafe(sql), json!([id])).await
    }

    /// The version that the index lists of each, in the order of `ids`.
    pub(super) async fn current_versions(&mut self, ids: &[RecipeId]) -> Result<Vec<Version>> {
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        let holes: Vec<String> = (1..=ids.len()).map(|number| format!("${number}")).collect();
        let sql = format!(
            "SELECT {COLUMNS} FROM versions WHERE scope = 'public' AND id IN ({})
            AND version = (SELECT MAX(version) FROM versions AS other
                WHERE other.scope = 'public' AND other.id = versions.id AND other.revoked IS NULL)",
            holes.join(", ")
        );
        let mut versions: Vec<Version> = self.all(AssertSqlSafe(sql), json!(ids)).await?;
        versions.sort_by_cached_key(|version| ids.iter().position(|id| *id == version.entry.id));
        Ok(versions)
    }

    pub(super) async fn body_of(&mut self, version: &Version) -> Result<String> {
        #[derive(Deserialize)]
        struct Row {
            body: String,
        }
        let sql = "SELECT body FROM versions WHERE scope = 'public' AND id = $1 AND version = $2";
        let row = self.first(sql, json!([version.entry.id, version.entry.version])).await?;
        row.map(|Row { body }| body).ok_or_else(|| Error::damaged("a version is gone"))
    }

    /// Newest first. The checker keeps only the latest.
    pub(super) async fn checks_of(&mut self, id: &RecipeId) -> Result<Vec<Check>> {
        self.all("SELECT * FROM checks WHERE id = $1 ORDER BY at DESC", json!([id])).await
    }
}
