//! Published versions. One is added once, never changes, and can be revoked.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use wield_recipe::RecipeId;
use wield_recipe::format::Effect;
use wield_trust::{IndexEntry, PinnedVersion, Scope};

use crate::change::Change;
use crate::database::{Connection, json_text};
use crate::error::short_text;
use crate::public_versions::why_never_checked;
use crate::{Actor, Candidate, ErrorKind, Registry, Result, Time};

/// How many recipes one statement reads, which bounds the memory that a large index takes.
const PAGE: usize = 500;
/// That are not revoked. Their index then stays below what a client takes.
const MOST_PUBLISHED: i64 = 20_000;
/// Above this, versions go up one at a time, so that nobody can use up the numbers of an id.
const HIGHEST_FREE_VERSION: u32 = 4_000_000_000;

pub struct Withdrawal<'a> {
    pub scope: &'a Scope,
    pub id: &'a RecipeId,
    /// `None` is every one.
    pub version: Option<u32>,
    pub reason: &'a str,
}

/// How a version came to be listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Admission {
    /// Through the three gates.
    Reviewed,
    BuiltIn,
    /// By the operator.
    Imported,
    /// By a member of its organisation.
    Published,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Health {
    Unchecked,
    Ok,
    Unknown,
    Degraded,
}

impl Registry {
    /// All of them or none. Gives how many were new.
    pub async fn publish(
        &self,
        actor: &Actor,
        scope: &Scope,
        admission: Admission,
        candidates: impl IntoIterator<Item = Result<Candidate>>,
    ) -> Result<usize> {
        let (mut change, mut added) = (self.change(actor).await?, 0);
        for candidate in candidates {
            added += usize::from(match change.add_version(scope, &candidate?, admission).await {
                // It was revoked here, or has been replaced.
                Err(error)
                    if error.kind == ErrorKind::Conflict && admission == Admission::BuiltIn =>
                {
                    false
                }
                outcome => outcome?,
            });
        }
        let sql = "SELECT COUNT(*) FROM versions WHERE scope = $1 AND revoked IS NULL";
        if admission == Admission::Published
            && added > 0
            && change.number(sql, json!([scope])).await? > Some(MOST_PUBLISHED)
        {
            return Err(ErrorKind::Conflict.because(format!(
                "The organisation has {MOST_PUBLISHED} versions, which is the most. Revoke old ones."
            )));
        }
        change.commit().await.map(|()| added)
    }

    /// Gives the versions that were still in force.
    pub async fn revoke(&self, actor: &Actor, withdrawal: Withdrawal<'_>) -> Result<Vec<u32>> {
        #[derive(Deserialize)]
        struct Row {
            version: u32,
            revoked: Option<Time>,
        }
        let Withdrawal { scope, id, version, reason } = withdrawal;
        let reason = short_text("reason", reason, 500)?;
        let mut change = self.change(actor).await?;
        let sql = "SELECT version, revoked FROM versions WHERE scope = $1 AND id = $2
            ORDER BY version";
        let mut rows: Vec<Row> = change.all(sql, json!([scope, id])).await?;
        rows.retain(|row| version.is_none_or(|version| row.version == version));
        if rows.is_empty() {
            return Err(no_such_recipe(scope, id, version));
        }
        rows.retain(|row| row.revoked.is_none());
        for Row { version, .. } in &rows {
            let sql = "UPDATE versions SET revoked = $1, revoked_because = $2
                WHERE scope = $3 AND id = $4 AND version = $5";
            let values = json!([change.now.0, reason, scope, id, version]);
            change.run(sql, values).await?;
            change.audit(scope, "recipe.revoke", &format!("{id}/{version}"), reason).await?;
            change.withdraw(scope).await?;
        }
        if *scope == Scope::Public {
            change.plan_checks(id).await?;
        }
        change.commit().await.map(|()| rows.iter().map(|row| row.version).collect())
    }
}

/// The same whether or not another scope has it.
pub(crate) fn no_such_recipe(scope: &Scope, id: &RecipeId, version: Option<u32>) -> crate::Error {
    let version = version.map(|version| format!(" in version {version}")).unwrap_or_default();
    ErrorKind::NotFound.because(format!(
        "There is no recipe {id}{version} in the scope {scope}. Its index lists what there is."
    ))
}

impl Change {
    /// Says whether it is new.
    pub async fn add_version(
        &mut self,
        scope: &Scope,
        candidate: &Candidate,
        admission: Admission,
    ) -> Result<bool> {
        if !self.is_new_version(scope, candidate).await? {
            return Ok(false);
        }
        let Candidate { recipe, body, sha256, .. } = candidate;
        let is_checkable = *scope == Scope::Public && why_never_checked(recipe).is_none();
        let sql = "INSERT INTO versions (scope, id, version, sha256, admission, published,
            is_checkable, health, entry, body) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)";
        let (id, version, now) = (&recipe.id, recipe.version, self.now.0);
        let (health, entry) = (Health::Unchecked, candidate.entry());
        let values =
            json!([scope, id, version, sha256, admission, now, is_checkable, health, entry, body]);
        self.run(sql, values).await?;
        let detail = format!("{}, sha256 {sha256}", json!(admission).as_str().unwrap_or_default());
        self.audit(scope, "recipe.publish", &candidate.name(), &detail).await?;
        self.reissue(scope);
        if *scope == Scope::Public {
            self.plan_checks(id).await?;
        }
        Ok(true)
    }

    /// False if these very bytes are listed, and an error if they never can be.
    pub async fn is_new_version(&mut self, scope: &Scope, candidate: &Candidate) -> Result<bool> {
        #[derive(Deserialize)]
        struct Row {
            version: u32,
            sha256: String,
            revoked: Option<Time>,
        }
        let (id, version) = (&candidate.recipe.id, candidate.recipe.version.get());
        let sql = "SELECT version FROM versions WHERE scope = $1 AND id = $2 AND version = $3";
        if version > HIGHEST_FREE_VERSION
            && self.number(sql, json!([scope, id, version - 1])).await?.is_none()
        {
            let message =
                format!("Version {version} leaves too few for later. Choose a lower one.");
            return Err(ErrorKind::RecipeInvalid.because(message));
        }
        let sql = "SELECT version, sha256, revoked FROM versions
            WHERE scope = $1 AND id = $2 AND version >= $3 ORDER BY version";
        let rows: Vec<Row> = self.all(sql, json!([scope, id, version])).await?;
        let (Some(first), Some(last)) = (rows.first(), rows.last()) else { return Ok(true) };
        let cause = match first {
            Row { version: found, .. } if *found != version => "is older than the latest",
            Row { revoked: Some(_), .. } => "was revoked, and its number is not used again",
            Row { sha256, .. } if *sha256 == candidate.sha256 => return Ok(false),
            _ => "is published with other bytes, and a published version never changes",
        };
        Err(ErrorKind::Conflict.because(format!(
            "Version {version} of {id} {cause}. Set \"version\" to {}.",
            u64::from(last.version) + 1
        )))
    }
}

/// Of each recipe the latest version that is not revoked, by id. For a snapshot.
pub(crate) async fn index_entries(
    connection: &mut Connection,
    scope: &Scope,
) -> Result<Vec<IndexEntry>> {
    #[derive(Deserialize)]
    struct Row {
        health: Health,
        #[serde(deserialize_with = "json_text")]
        entry: IndexEntry,
    }
    let sql = "SELECT health, entry FROM versions WHERE scope = $1 AND (id, version) > ($2, $3)
        AND revoked IS NULL ORDER BY id, version LIMIT $4";
    // The two databases sort text differently.
    let mut latest: BTreeMap<RecipeId, IndexEntry> = BTreeMap::new();
    let mut after = (String::new(), 0);
    loop {
        let rows: Vec<Row> = connection.all(sql, json!([scope, after.0, after.1, PAGE])).await?;
        let Some(Row { entry, .. }) = rows.last() else {
            return Ok(latest.into_values().collect());
        };
        after = (entry.id.to_string(), entry.version);
        for Row { health, entry } in rows {
            let entry = indexed_after(latest.remove(&entry.id), entry, health);
            latest.insert(entry.id.clone(), entry);
        }
    }
}

/// `entry` with its health and its last good version. `earlier` is what this gave for the one before.
pub(crate) fn indexed_after(
    earlier: Option<IndexEntry>,
    mut entry: IndexEntry,
    health: Health,
) -> IndexEntry {
    entry.degraded = health == Health::Degraded;
    entry.last_good = earlier.filter(|_| entry.effect == Effect::Read).and_then(last_good_after);
    entry
}

/// What the version that follows `earlier` falls back to.
fn last_good_after(earlier: IndexEntry) -> Option<PinnedVersion> {
    let IndexEntry { version, sha256, effect, degraded, last_good, .. } = earlier;
    let is_good = effect == Effect::Read && !degraded;
    if is_good { Some(PinnedVersion { version, sha256 }) } else { last_good }
}
