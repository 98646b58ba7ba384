//! Whose an API key is. Nothing signs this, so a mirror can say what it likes.

use serde::Deserialize;
use wield_recipe::Failure;
use wield_trust::Scope;

use super::{Remote, not_as_a_registry, scopes};

const MOST_NAME_BYTES: usize = 100;

#[derive(Deserialize)]
#[non_exhaustive]
pub struct KeyOwner {
    pub organisation: Option<String>,
    /// Only those that Wield knows, since `status` gives them to agents.
    pub scopes: Vec<String>,
}

impl KeyOwner {
    pub fn member_of(&self) -> Option<&str> {
        self.organisation.as_deref().filter(|_| scopes::holds_any(&self.scopes, &[scopes::READ]))
    }
}

impl Remote {
    pub fn key_owner(&self) -> Result<KeyOwner, Failure> {
        let is_sound = |owner: &KeyOwner| {
            owner
                .organisation
                .iter()
                .all(|name| format!("org:{name}").parse().is_ok_and(|it| is_quotable(&it)))
        };
        let owner = KeyOwner::deserialize(&self.get("/v1/me")?["key"]).ok().filter(is_sound);
        let mut owner =
            owner.ok_or_else(|| not_as_a_registry("it does not say whose the key is"))?;
        owner.scopes.retain(|scope| scopes::ALL.contains(&scope.as_str()));
        Ok(owner)
    }
}

/// Messages repeat an organisation's name before anything vouches for it.
pub(crate) fn is_quotable(scope: &Scope) -> bool {
    !matches!(scope, Scope::Organisation(name) if name.len() > MOST_NAME_BYTES)
}
