//! The ids of the public recipes and the search over them, built once for each public sequence.
//! All else is read for one page at a time, since health changes without a new sequence.

use std::sync::Arc;

use tokio::sync::Mutex;
use wield_catalog::Search;
use wield_recipe::RecipeId;
use wield_trust::Scope;

use crate::versions::index_entries;
use crate::{Registry, Result};

pub(super) struct Listing {
    sequence: u64,
    /// In order, and so by site.
    pub ids: Vec<RecipeId>,
    pub site_count: usize,
    pub search: Search,
}

#[derive(Clone, Default)]
pub(super) struct LatestListing(Arc<Mutex<Option<Arc<Listing>>>>);

impl LatestListing {
    pub async fn of(&self, registry: &Registry) -> Result<Arc<Listing>> {
        let sequence = registry.settled_public_sequence().await?;
        let mut latest = Arc::clone(&self.0).lock_owned().await;
        if let Some(listing) = latest.as_ref().filter(|listing| listing.sequence >= sequence) {
            return Ok(Arc::clone(listing));
        }
        let registry = registry.clone();
        // A task of its own, so that a visitor who hangs up does not make the next one start over.
        let build = tokio::spawn(async move {
            *latest = None;
            let listing = Arc::new(Listing::build(&registry, sequence).await?);
            Ok(Arc::clone(latest.insert(listing)))
        });
        build.await?
    }
}

impl Listing {
    async fn build(registry: &Registry, sequence: u64) -> Result<Self> {
        let mut snapshot = registry.database.snapshot().await?;
        let entries = index_entries(&mut snapshot, &Scope::Public).await?;
        drop(snapshot);
        let build = move || {
            let ids: Vec<RecipeId> = entries.iter().map(|entry| entry.id.clone()).collect();
            let site_count = ids.chunk_by(|one, next| one.site() == next.site()).count();
            Self { sequence, ids, site_count, search: Search::new(&entries) }
        };
        Ok(tokio::task::spawn_blocking(build).await?)
    }

    pub fn of_site(&self, site: &str) -> Vec<RecipeId> {
        self.ids.iter().filter(|id| id.site() == site).cloned().collect()
    }
}
