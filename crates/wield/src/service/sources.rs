//! A source, as `status` and the `source` commands give it.

use jiff::Timestamp;
use serde_json::{Value, json};
use wield_catalog::CachedSource;
use wield_home::{Home, Source};
use wield_trust::Scope;

pub fn describe(home: &Home, cached: &CachedSource) -> Value {
    let Source { name, url, anchor, .. } = &cached.source;
    let private = anchor.organisation_scope().map_or(0, |scope| cached.count(&scope));
    let (state, access) = (home.sync_state(name), home.access(name));
    let with_key = access.as_ref().ok().filter(|access| access.api_key.is_some());
    let policy = cached.authority().and_then(|authority| authority.policy.as_ref());
    json!({
        "name": name,
        "url": url,
        "fingerprint": anchor.root.fingerprint(),
        "organisation": anchor.organisation,
        "api_key": with_key.map(|access| json!({"scopes": access.scopes})),
        "recipes": cached.count(&Scope::Public) + private,
        "private_recipes": private,
        "policy": policy.map(|it| json!({"instances": it.instances, "forbid": it.forbid})),
        "synced": state.synced,
        "error": state.error,
        "expires": cached.expires(),
        "expired": cached.expired().is_some(),
        "problem": cached.problem().or(access.err()).map(|failure| failure.message),
    })
}

/// Those that may sign its recipes.
pub fn keys(cached: &CachedSource) -> Vec<Value> {
    let scopes = [Scope::Public].into_iter().chain(cached.source.anchor.organisation_scope());
    let keys = scopes.filter_map(|scope| Some(cached.authority()?.keyring(&scope).0)).flatten();
    let mut keys: Vec<Value> = keys.map(|key| json!(key)).collect();
    keys.iter_mut().for_each(|key| key["source"] = cached.source.name.as_str().into());
    keys
}

pub fn expiry_warning(source: &str, since: Timestamp) -> String {
    format!(
        "The cache of the source {source} expired at {since:.0}, so it may hold recipes that have \
         been revoked. Its reads run, and its writes do not, until the person runs \
         `wield source sync {source}`."
    )
}
