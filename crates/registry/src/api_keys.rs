//! API keys. Only a key's SHA-256 is stored: it has 256 random bits, so a slow hash adds nothing.

use std::fmt;
use std::str::FromStr;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};
use serde_json::json;
use wield_trust::{Scope, sha256};

use crate::database::json_text;
use crate::error::short_text;
use crate::{Actor, ErrorKind, Registry, Result, Time, keys};

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ApiKey {
    pub id: String,
    pub name: String,
    /// A maintainer's has none.
    pub organisation: Option<String>,
    #[serde(deserialize_with = "json_text")]
    pub scopes: Vec<Permission>,
    pub created: Time,
    pub revoked: Option<Time>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct NewApiKey {
    /// Whose it is, for the audit log.
    pub name: String,
    pub scopes: Vec<Permission>,
}

/// A scope of an API key. None includes another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Permission {
    #[serde(rename = "registry:read")]
    Read,
    #[serde(rename = "registry:publish")]
    Publish,
    #[serde(rename = "registry:admin")]
    Admin,
    #[serde(rename = "registry:build")]
    Build,
    #[serde(rename = "registry:review")]
    Review,
    #[serde(rename = "registry:verify")]
    Verify,
}

impl ApiKey {
    /// Its organisation's, or the public one.
    pub(crate) fn scope(&self) -> Scope {
        scope_of(self.organisation.as_deref())
    }
}

fn scope_of(organisation: Option<&str>) -> Scope {
    organisation.map_or(Scope::Public, |name| Scope::Organisation(name.to_owned()))
}

impl Permission {
    fn misfit(self, has_organisation: bool) -> Option<&'static str> {
        match (self, has_organisation) {
            (Self::Read | Self::Publish | Self::Admin, false) => {
                Some("is for a key of an organisation. Name one with --org")
            }
            (Self::Review | Self::Verify, true) => {
                Some("is for a maintainer's key, which the operator makes without --org")
            }
            _ => None,
        }
    }
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl FromStr for Permission {
    type Err = serde::de::value::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        Self::deserialize(text.trim().into_deserializer())
    }
}

impl Registry {
    /// With its secret, which is never given again.
    pub async fn create_api_key(
        &self,
        actor: &Actor,
        organisation: Option<&str>,
        NewApiKey { name, mut scopes }: NewApiKey,
    ) -> Result<(ApiKey, String)> {
        let bad = |message: String| Err(ErrorKind::BadRequest.because(message));
        let name = short_text("name", &name, 100)?.to_owned();
        if name.is_empty() || scopes.is_empty() {
            return bad("A key needs a name and a scope, such as registry:read.".into());
        }
        scopes.sort();
        scopes.dedup();
        for scope in &scopes {
            if let Some(misfit) = scope.misfit(organisation.is_some()) {
                return bad(format!("The scope {scope} {misfit}."));
            }
        }
        let mut change = self.change(actor).await?;
        if let Some(name) = organisation {
            change.organisation_scope(name).await?;
        }
        let (id, secret) = (keys::random::<6>()?, format!("wield_{}", keys::random::<32>()?));
        let sql = "INSERT INTO api_keys VALUES ($1, $2, $3, $4, $5, $6, NULL)";
        let values = json!([id, sha256(&secret), organisation, name, scopes, change.now.0]);
        change.run(sql, values).await?;
        let detail = format!("{name}: {}", json!(scopes));
        change.audit(&scope_of(organisation), "api_key.create", &id, &detail).await?;
        let organisation = organisation.map(str::to_owned);
        let key = ApiKey { id, name, organisation, scopes, created: change.now, revoked: None };
        change.commit().await.map(|()| (key, secret))
    }

    /// Those of one organisation, or all.
    pub async fn api_keys(&self, organisation: Option<&str>) -> Result<Vec<ApiKey>> {
        let sql = "SELECT * FROM api_keys WHERE organisation = $1 OR $1 IS NULL ORDER BY created";
        self.database.connection().await?.all(sql, json!([organisation])).await
    }

    /// With `organisation`, only one of its own.
    pub async fn revoke_api_key(
        &self,
        actor: &Actor,
        organisation: Option<&str>,
        id: &str,
    ) -> Result<ApiKey> {
        let mut change = self.change(actor).await?;
        let sql = "SELECT * FROM api_keys WHERE id = $1 AND (organisation = $2 OR $2 IS NULL)";
        let Some(mut key) = change.first::<ApiKey>(sql, json!([id, organisation])).await? else {
            let message = "There is no API key with that id. The list of keys shows the ids.";
            return Err(ErrorKind::NotFound.because(message));
        };
        if key.revoked.is_none() {
            key.revoked = Some(change.now);
            let values = json!([change.now.0, id]);
            change.run("UPDATE api_keys SET revoked = $1 WHERE id = $2", values).await?;
            change.audit(&key.scope(), "api_key.revoke", id, &key.name).await?;
        }
        change.commit().await.map(|()| key)
    }

    pub(crate) async fn authenticate(&self, secret: &str) -> Result<ApiKey> {
        let sql = "SELECT * FROM api_keys WHERE secret_sha256 = $1";
        let mut connection = self.database.connection().await?;
        let cause = match connection.first::<ApiKey>(sql, json!([sha256(secret.trim())])).await? {
            Some(key @ ApiKey { revoked: None, .. }) => return Ok(key),
            Some(_) => "has been revoked",
            None => "is not one of this registry's",
        };
        Err(ErrorKind::Unauthorized.because(format!("The API key {cause}. Ask for a new one.")))
    }
}
