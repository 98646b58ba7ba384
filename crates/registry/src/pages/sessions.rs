//! Maintainers who are logged in. Sessions are in the database, so each replica knows them, and
//! only by their SHA-256, so a copy of it opens none.

use std::time::Duration;

use serde_json::json;
use wield_trust::{Scope, sha256};

use crate::{Actor, ApiKey, ErrorKind, Permission, Registry, Result, Time, keys};

pub(super) const SESSION_TIME: Duration = Duration::from_secs(12 * 3600);

pub(super) struct Session {
    secret: String,
    pub key: ApiKey,
}

impl Session {
    /// What its forms carry. Only whoever has the cookie, or reads one of its pages, knows it.
    pub fn form_token(&self) -> String {
        sha256(format!("form {}", self.secret))
    }

    pub fn check_form_token(&self, token: &str) -> Result<()> {
        // By their hashes, so that the time taken tells nothing.
        if sha256(token) == sha256(self.form_token()) {
            return Ok(());
        }
        let message = "The form is not of this login, so nothing was done. Load its page again.";
        Err(ErrorKind::Forbidden.because(message))
    }

    pub fn actor(&self) -> Actor {
        Actor::Key(self.key.clone())
    }
}

impl Registry {
    /// Gives the session's secret.
    pub(super) async fn start_session(&self, api_key: &str) -> Result<String> {
        let key = self.authenticate(api_key).await?;
        if !key.scopes.contains(&Permission::Review) {
            let message = "That key lacks the scope registry:review. Ask the operator for one.";
            return Err(ErrorKind::Forbidden.because(message));
        }
        let secret = keys::random::<32>()?;
        let mut change = self.change(&Actor::Key(key.clone())).await?;
        let now = change.now;
        change.run("DELETE FROM review_sessions WHERE expires <= $1", json!([now.0])).await?;
        let values = json!([sha256(&secret), key.id, now.after(SESSION_TIME).0]);
        change.run("INSERT INTO review_sessions VALUES ($1, $2, $3)", values).await?;
        change.audit(&Scope::Public, "session.start", &key.id, "").await?;
        change.commit().await.map(|()| secret)
    }

    /// `None` once it has ended or expired, or its key is revoked.
    pub(super) async fn session(&self, secret: &str, now: Time) -> Result<Option<Session>> {
        let sql = "SELECT api_keys.* FROM review_sessions JOIN api_keys ON id = api_key
            WHERE review_sessions.secret_sha256 = $1 AND expires > $2 AND revoked IS NULL";
        let mut connection = self.database.connection().await?;
        let key = connection.first(sql, json!([sha256(secret), now.0])).await?;
        Ok(key.map(|key| Session { secret: secret.to_owned(), key }))
    }

    pub(super) async fn end_session(&self, session: &Session) -> Result<()> {
        let mut change = self.change(&session.actor()).await?;
        let sql = "DELETE FROM review_sessions WHERE secret_sha256 = $1";
        change.run(sql, json!([sha256(&session.secret)])).await?;
        change.audit(&Scope::Public, "session.end", &session.key.id, "").await?;
        change.commit().await
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{NewApiKey, Place};

    #[tokio::test]
    async fn a_session_expires() {
        let folder = tempfile::tempdir().unwrap();
        let place = Place { data: folder.path().join("data"), database_url: None };
        let registry = Registry::open_or_found(place, &[]).await.unwrap();
        let wanted = NewApiKey { name: "Ada".into(), scopes: vec![Permission::Review] };
        let (_, key) = registry.create_api_key(&Actor::Operator, None, wanted).await.unwrap();
        let before = Time::now();
        let secret = registry.start_session(&key).await.unwrap();
        let holds_at = async |time| registry.session(&secret, time).await.unwrap().is_some();
        assert!(holds_at(Time(before.after(SESSION_TIME).0 - 1)).await);
        assert!(!holds_at(Time::now().after(SESSION_TIME)).await);
    }
}
