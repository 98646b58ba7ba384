//! Built-in recipes that a source has revoked.

use wield_recipe::{ErrorCode, Failure};
use wield_trust::IndexEntry;

use super::Sources;
use super::cached::Shelf;

impl Sources {
    /// `entry` is of the install's own index. No source has a say over the person's own recipes.
    pub fn revocation_of(&self, entry: &IndexEntry) -> Option<Failure> {
        let IndexEntry { id, version, sha256, own, .. } = entry;
        let revokes = |shelf: &&Shelf| {
            !own && shelf.listing.as_ref().is_ok_and(|it| it.revoked_built_in.contains(sha256))
        };
        let revoker = &self.shelves().find(revokes)?.holder;
        let way_on = match self.offers_of(id).find(|(_, offer)| *offer.sha256 != **sha256) {
            Some((by, offer)) => format!(
                "To run version {} of {by}, the person runs: wield source prefer {} {id}",
                offer.version, by.source
            ),
            None => format!(
                "No source has another version. The person upgrades Wield, or asks the operator of \
                 {} for one.",
                revoker.source
            ),
        };
        let message = format!(
            "Version {version} of the built-in {id} was revoked by {revoker}. Nothing was sent. \
             {way_on}"
        );
        Some(Failure::new(ErrorCode::RecipeNotFound, message))
    }
}
