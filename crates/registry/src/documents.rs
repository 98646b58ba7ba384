//! What a registry signs, each made from the tables when it is asked for.

use serde::Deserialize;
use serde_json::json;
use wield_recipe::RecipeId;
use wield_trust::{Context, Index, Policy, Rules, Scope, Signed, SigningKey};

use crate::database::{Connection, json_text};
use crate::versions::index_entries;
use crate::{Error, ErrorKind, Result, Time};

#[derive(Deserialize)]
pub(crate) struct Issuer {
    secret_key: String,
    sequence: u64,
    pub expires: Time,
    #[serde(deserialize_with = "json_text")]
    pub rules: Rules,
}

fn key_from(secret: &str) -> Result<SigningKey> {
    SigningKey::from_secret(secret).ok_or_else(|| Error::damaged("a key is unreadable"))
}

impl Connection {
    pub async fn issuer(&mut self, scope: &Scope) -> Result<Issuer> {
        let found = self.first("SELECT * FROM scopes WHERE scope = $1", json!([scope])).await?;
        found.ok_or_else(|| Error::damaged(format!("{scope} is missing")))
    }

    /// For a snapshot.
    pub async fn signed_index(&mut self, scope: &Scope) -> Result<Signed> {
        #[derive(Deserialize)]
        struct Row {
            sha256: String,
        }
        let issuer = self.issuer(scope).await?;
        let mut index = Index::new(issuer.sequence, index_entries(self, scope).await?);
        index.expires = Some(issuer.expires.timestamp());
        let sql = "SELECT sha256 FROM versions WHERE scope = $1 AND admission = 'built_in'
            AND revoked IS NOT NULL ORDER BY sha256";
        let revoked = self.all(sql, json!([scope])).await?;
        index.revoked_built_in = revoked.into_iter().map(|Row { sha256 }| sha256).collect();
        let body = serde_json::to_string(&index).map_err(Error::damaged)?;
        Ok(key_from(&issuer.secret_key)?.sign(Context::Index, scope.clone(), body))
    }

    /// For a snapshot.
    pub async fn signed_policy(&mut self, scope: &Scope) -> Result<Signed> {
        let Issuer { secret_key, sequence, expires, rules } = self.issuer(scope).await?;
        let (organisation, keys) = match scope {
            Scope::Organisation(name) => {
                (Some(name.clone()), vec![key_from(&secret_key)?.public()])
            }
            _ => (None, Vec::new()),
        };
        let policy = Policy::new(sequence, expires.timestamp(), organisation, keys, rules);
        let working = key_from(&self.issuer(&Scope::Public).await?.secret_key)?;
        Ok(working.sign(Context::Policy, scope.clone(), json!(policy).to_string()))
    }

    /// `None` if `scope` has never had it.
    pub async fn signed_recipe(
        &mut self,
        scope: &Scope,
        id: &RecipeId,
        version: u32,
    ) -> Result<Option<Signed>> {
        #[derive(Deserialize)]
        struct Row {
            body: String,
            secret_key: String,
            revoked: Option<Time>,
        }
        let sql = "SELECT body, secret_key, revoked FROM versions JOIN scopes USING (scope)
            WHERE scope = $1 AND id = $2 AND version = $3";
        match self.first(sql, json!([scope, id, version])).await? {
            None => Ok(None),
            Some(Row { revoked: Some(at), .. }) => Err(ErrorKind::Revoked.because(format!(
                "Version {version} of {id} was revoked at {at}. The index lists what may run."
            ))),
            Some(Row { body, secret_key, .. }) => {
                Ok(Some(key_from(&secret_key)?.sign(Context::Recipe, scope.clone(), body)))
            }
        }
    }
}
