//! What a sync brought.

use serde::Serialize;
use wield_recipe::{Failure, RecipeId};

use super::edition::Edition;

#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Synced {
    /// A new generation is in force.
    pub changed: bool,
    /// How many versions of recipes the old one lacked.
    pub fetched: usize,
    /// Those that have left their index, or have gone back to an earlier version.
    pub revoked: Vec<RecipeId>,
    /// The policy binds other instances.
    pub new_bindings: bool,
    /// The policy forbids other things.
    pub new_rules: bool,
    /// Other keys sign the indexes and recipes.
    pub new_keys: bool,
    /// The old root has endorsed a new one, which is pinned now.
    pub new_root: bool,
    /// Why only the public part was synced.
    #[serde(skip)]
    pub shut_out: Option<Failure>,
}

impl Synced {
    pub(super) fn between(old: &Edition, new: &Edition) -> Self {
        let mut revoked = Vec::new();
        for before in &old.listings {
            let now = new.listings.iter().find(|listing| listing.scope() == before.scope());
            let gone = before.entries.iter().filter(|entry| {
                now.and_then(|now| now.get(&entry.id)).is_none_or(|it| it.version < entry.version)
            });
            revoked.extend(gone.map(|entry| entry.id.clone()));
        }
        let (old, new) = (&old.authority, &new.authority);
        let policies = old.policy.as_ref().zip(new.policy.as_ref());
        Self {
            revoked,
            new_bindings: policies.is_some_and(|(old, new)| old.instances != new.instances),
            new_rules: policies.is_some_and(|(old, new)| old.forbid != new.forbid),
            new_keys: old.keys.keys != new.keys.keys
                || policies.is_some_and(|(old, new)| old.keys != new.keys),
            ..Self::default()
        }
    }
}
