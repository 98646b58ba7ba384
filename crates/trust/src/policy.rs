use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use wield_recipe::Instance;

use crate::{FORMAT, PublicKey};

/// What an organisation gives its members and asks of them, signed by a working key of the
/// registry. The public policy names no organisation, and is empty.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Policy {
    pub format: u32,
    pub sequence: u64,
    pub expires: Timestamp,
    pub organisation: Option<String>,
    /// They sign the organisation's index and recipes.
    pub keys: Vec<PublicKey>,
    pub instances: Vec<Instance>,
    pub forbid: Forbidden,
}

/// The part of a policy that the organisation writes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rules {
    pub instances: Vec<Instance>,
    pub forbid: Forbidden,
}

/// A rule that this version does not know makes the policy unreadable, and is never skipped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Forbidden {
    pub writes: bool,
    /// Recipes in scope `dev`.
    pub unsigned: bool,
    /// Site ids and hosts. A host stands for those below it too.
    pub sites: Vec<String>,
}

impl Policy {
    pub fn new(
        sequence: u64,
        expires: Timestamp,
        organisation: Option<String>,
        keys: Vec<PublicKey>,
        Rules { instances, forbid }: Rules,
    ) -> Self {
        Self { format: FORMAT, sequence, expires, organisation, keys, instances, forbid }
    }
}
