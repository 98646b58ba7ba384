use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::json;
use wield_trust::Scope;

use crate::change::Change;
use crate::{ApiKey, Registry, Result, Time};

/// Who makes a change.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Actor {
    /// Whoever can open the database.
    Operator,
    /// The server, by itself.
    Server,
    Key(ApiKey),
    Anonymous,
}

#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct AuditEntry {
    pub number: i64,
    pub at: Time,
    pub scope: Scope,
    pub actor: String,
    pub action: String,
    pub subject: String,
    pub detail: String,
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Operator => f.write_str("operator"),
            Self::Server => f.write_str("server"),
            Self::Key(key) => write!(f, "{} (key {})", key.name, key.id),
            Self::Anonymous => f.write_str("anonymous"),
        }
    }
}

impl Change {
    pub async fn audit(
        &mut self,
        scope: &Scope,
        action: &str,
        subject: &str,
        detail: &str,
    ) -> Result<()> {
        let sql = "INSERT INTO audit SELECT COALESCE(MAX(number), 0) + 1, $1, $2, $3, $4, $5, $6
            FROM audit";
        let values = json!([self.now.0, scope, self.actor, action, subject, detail]);
        self.run(sql, values).await.map(drop)
    }
}

impl Registry {
    /// Newest first, of one scope or of all, and from below the number `before`.
    pub async fn audit_log(
        &self,
        scope: Option<&Scope>,
        before: Option<i64>,
        limit: u32,
    ) -> Result<Vec<AuditEntry>> {
        let mut connection = self.database.connection().await?;
        let before = before.unwrap_or(i64::MAX);
        let Some(scope) = scope else {
            let sql = "SELECT * FROM audit WHERE number < $1 ORDER BY number DESC LIMIT $2";
            return connection.all(sql, json!([before, limit])).await;
        };
        let sql =
            "SELECT * FROM audit WHERE scope = $1 AND number < $2 ORDER BY number DESC LIMIT $3";
        connection.all(sql, json!([scope, before, limit])).await
    }
}
