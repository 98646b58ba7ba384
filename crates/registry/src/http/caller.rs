use axum::extract::FromRequestParts;
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use wield_trust::Scope;

use super::App;
use crate::{Actor, ApiKey, Error, ErrorKind, Permission, Result};

/// Who sends a request. A key that is sent must be good, even where none is needed.
pub(crate) struct Caller(pub Option<ApiKey>);

impl FromRequestParts<App> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let Some(header) = parts.headers.get(AUTHORIZATION) else { return Ok(Self(None)) };
        let bearer = header.to_str().ok().and_then(|header| header.split_once(' '));
        match bearer.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")) {
            Some((_, secret)) => Ok(Self(Some(Box::pin(app.registry.authenticate(secret)).await?))),
            None => Err(needs_key()),
        }
    }
}

impl Caller {
    pub fn key(&self) -> Result<&ApiKey> {
        self.0.as_ref().ok_or_else(needs_key)
    }

    /// The key, if it has one of these.
    pub fn with(&self, permissions: &[Permission]) -> Result<&ApiKey> {
        let key = self.key()?;
        if permissions.iter().any(|permission| key.scopes.contains(permission)) {
            return Ok(key);
        }
        let wanted: Vec<String> = permissions.iter().map(Permission::to_string).collect();
        Err(ErrorKind::Forbidden.because(format!(
            "This needs an API key with the scope {}. Ask for one.",
            wanted.join(" or ")
        )))
    }

    /// The name of the organisation that it administers.
    pub fn administered(&self) -> Result<&str> {
        let organisation = self.with(&[Permission::Admin])?.organisation.as_deref();
        organisation.ok_or_else(|| Error::damaged("an admin's key has no organisation"))
    }

    /// Its organisation's, or the public one.
    pub fn scope(&self) -> Scope {
        self.0.as_ref().map_or(Scope::Public, ApiKey::scope)
    }

    /// As [`Caller::scope`], if it may read there.
    pub fn readable_scope(&self) -> Result<Scope> {
        match self.scope() {
            Scope::Public => Ok(Scope::Public),
            scope => self.with(&[Permission::Read]).map(|_| scope),
        }
    }

    pub fn actor(&self) -> Actor {
        self.0.clone().map_or(Actor::Anonymous, Actor::Key)
    }
}

fn needs_key() -> Error {
    ErrorKind::Unauthorized.because("This needs an API key. Send `Authorization: Bearer KEY`.")
}
