//! The one way to change a registry: in a transaction, alone, with a line in the audit log.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use serde_json::json;
use tokio::sync::OwnedMutexGuard;
use wield_trust::Scope;

use crate::database::Connection;
use crate::shelves::STALE_AT_MOST;
use crate::{Actor, Registry, Result, Time};

/// Dropping it undoes it.
pub(crate) struct Change {
    connection: Connection,
    turn: OwnedMutexGuard<()>,
    pub actor: String,
    pub now: Time,
    /// Those whose index and policy get a new number.
    reissued: Vec<Scope>,
}

impl Registry {
    pub(crate) async fn change(&self, actor: &Actor) -> Result<Change> {
        let mut change = Change::begin(self, actor).await?;
        change.run("UPDATE state SET generation = generation + 1", json!([])).await?;
        change.now = Time::now();
        Ok(change)
    }
}

impl Change {
    /// The change that founds a registry. `None` if there is one already.
    pub async fn first(registry: &Registry, actor: &Actor) -> Result<Option<Self>> {
        let mut change = Self::begin(registry, actor).await?;
        let sql = "INSERT INTO state VALUES (1, 1, $1, '', '') ON CONFLICT DO NOTHING";
        let inserted = change.run(sql, json!([millis(Registry::USUAL_LIFETIME)])).await?;
        Ok((inserted > 0).then_some(change))
    }

    async fn begin(registry: &Registry, actor: &Actor) -> Result<Self> {
        let turn = registry.turn.clone().lock_owned().await;
        let connection = registry.database.transaction().await?;
        let (actor, now) = (actor.to_string(), Time::now());
        Ok(Self { connection, turn, actor, now, reissued: Vec::new() })
    }

    /// For whatever alters the index, the policy or a signature in `scope`.
    pub fn reissue(&mut self, scope: &Scope) {
        if !self.reissued.contains(scope) {
            self.reissued.push(scope.clone());
        }
    }

    /// As [`Change::reissue`], where a recipe that was served must no longer be served so.
    pub async fn withdraw(&mut self, scope: &Scope) -> Result<()> {
        self.reissue(scope);
        let sql = "UPDATE scopes SET withdrawals = withdrawals + 1 WHERE scope = $1";
        self.run(sql, json!([scope])).await.map(drop)
    }

    /// Once this returns, every replica serves the change.
    pub async fn commit(mut self) -> Result<()> {
        for scope in &self.reissued {
            // A sequence follows the clock, so that it still grows after a backup is restored.
            let sql = "UPDATE scopes SET expires = $1 + (SELECT lifetime_ms FROM state),
                sequence = CASE WHEN sequence < $1 THEN $1 ELSE sequence + 1 END WHERE scope = $2";
            self.connection.run(sql, json!([self.now.0, scope])).await?;
        }
        self.connection.commit().await?;
        drop(self.turn);
        if !self.reissued.is_empty() {
            tokio::time::sleep(STALE_AT_MOST).await;
        }
        Ok(())
    }
}

pub(crate) fn millis(duration: Duration) -> i64 {
    Time(0).after(duration).0
}

impl Deref for Change {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

impl DerefMut for Change {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.connection
    }
}
