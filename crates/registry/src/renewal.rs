//! Keeps what is signed from expiring while the registry runs.

use std::time::Duration;

use serde_json::json;
use wield_trust::Scope;

use crate::change::millis;
use crate::keys::KEY_LIST_LIFETIME;
use crate::{Actor, Registry, Result, Time};

const LONGEST_REST: Duration = Duration::from_secs(3600);

impl Registry {
    /// Of each index and policy, from now on.
    pub async fn set_lifetime(&self, lifetime: Duration) -> Result<()> {
        if self.lifetime().await? == lifetime {
            return Ok(());
        }
        let mut change = self.change(&Actor::Operator).await?;
        change.run("UPDATE state SET lifetime_ms = $1", json!([millis(lifetime)])).await?;
        change.audit(&Scope::Public, "lifetime.set", &format!("{lifetime:?}"), "").await?;
        change.scopes().await?.iter().for_each(|scope| change.reissue(scope));
        change.commit().await
    }

    async fn lifetime(&self) -> Result<Duration> {
        let mut connection = self.database.connection().await?;
        let stored = connection.number("SELECT lifetime_ms FROM state", json!([])).await?;
        Ok(stored.map_or(Self::USUAL_LIFETIME, |ms| Duration::from_millis(ms.unsigned_abs())))
    }

    /// Reissues what has used a quarter of its time. Gives a warning if the root key is needed.
    pub(crate) async fn renew(&self) -> Result<Option<String>> {
        let soon = |lifetime: Duration| Time::now().after(lifetime * 3 / 4);
        let due = soon(self.lifetime().await?);
        let list_expires = self.key_list().await?.expires;
        let is_list_due = list_expires < soon(KEY_LIST_LIFETIME).timestamp();
        let mut change = self.change(&Actor::Server).await?;
        let is_list_renewed = is_list_due && change.renew_key_list(&self.place).await?;
        let scopes = change.scopes_expiring(due).await?;
        scopes.iter().for_each(|scope| change.reissue(scope));
        if is_list_renewed || !scopes.is_empty() {
            change.commit().await?;
        }
        let is_near = list_expires < Time::now().after(2 * Self::USUAL_LIFETIME).timestamp();
        Ok((is_near && !is_list_renewed).then(|| {
            format!(
                "The key list expires at {list_expires:.0}, after which clients refuse writes. Run \
                 `wield registry rotate --root-key FILE`."
            )
        }))
    }

    pub(crate) async fn keep_renewing(&self) {
        loop {
            let lifetime = self.lifetime().await.unwrap_or(Self::USUAL_LIFETIME);
            tokio::time::sleep((lifetime / 8).min(LONGEST_REST)).await;
            if let Some(warning) = self.renew().await.unwrap_or_else(|error| Some(error.message)) {
                eprintln!("warning: {warning}");
            }
        }
    }
}
