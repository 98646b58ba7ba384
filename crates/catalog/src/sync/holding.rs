//! The two ways in which an id changes hands: the person prefers a source, or removes one.

use serde::Serialize;
use wield_home::{Holder, Source, files};
use wield_recipe::{ErrorCode, Failure, RecipeId};

use super::Syncer;
use crate::remote;
use crate::sources::Sources;

/// An id and its new holder.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Moved {
    pub id: RecipeId,
    #[serde(flatten)]
    pub holder: Holder,
}

impl Syncer {
    /// Gives `ids` to the source `name`, or to the built-in catalog. With none, all that it lists.
    pub fn prefer(&self, name: &str, ids: &[RecipeId]) -> Result<Vec<Moved>, Failure> {
        let (home, built_in) = (&self.home, Holder::built_in());
        let lock = home.lock()?;
        let sources = home.sources()?;
        if name != Holder::BUILT_IN {
            remote::named(&sources, name)?;
        }
        let (mut all, _) = Sources::of(home, sources)?;
        let meant = all.all.iter().find(|cached| cached.source.name == name);
        meant.and_then(|cached| cached.problem()).map_or(Ok(()), Err)?;
        all.settle(&self.built_in);

        let mut wanted: Vec<&RecipeId> = match ids {
            [] if name == Holder::BUILT_IN => self.built_in.iter().collect(),
            [] => all.offers().filter(|(by, _)| by.source == name).map(|it| &it.1.id).collect(),
            _ => ids.iter().collect(),
        };
        wanted.sort();
        wanted.dedup();
        let mut moved = Vec::new();
        for id in wanted {
            let offers = all.offers_of(id).map(|(by, _)| by);
            let mut offers = offers.chain(self.built_in.contains(id).then_some(&built_in));
            let holder = offers.find(|by| by.source == name).ok_or_else(|| {
                let message = format!(
                    "{name} lists no recipe {id}, so nothing was changed. `wield source list` shows \
                     the clashes."
                );
                Failure::new(ErrorCode::RecipeNotFound, message)
            })?;
            if all.holders.of(id).is_some_and(|present| present != holder) {
                moved.push(Moved { id: id.clone(), holder: holder.clone() });
            }
        }
        moved.iter().for_each(|Moved { id, holder }| all.holders.set(id.clone(), holder));
        home.save_holders(&all.holders, &lock).map(|()| moved)
    }

    /// Also gives the ids that others list too, which go to them.
    pub fn remove(&self, name: &str) -> Result<(Source, Vec<Moved>), Failure> {
        let home = &self.home;
        let lock = home.lock()?;
        let mut sources = home.sources()?;
        let removed = remote::named(&sources, name)?.clone();
        sources.retain(|source| source.name != name);
        let (mut all, freed) = Sources::of(home, sources.clone())?;
        all.settle(&self.built_in);
        home.save_sources(sources, &lock)?;
        home.renew_trusted_sources(&lock)?;
        home.save_holders(&all.holders, &lock)?;
        files::remove(&home.access_file(name))?;
        // A sync that is under way deletes what it adds.
        let cache = files::remove(&home.source_cache(name));
        if cache.is_err() && home.try_sync_lock(name)?.is_some() {
            cache?;
        }
        let moved = |id| {
            let built_in = self.built_in.contains(&id).then(Holder::built_in);
            Some(Moved { holder: all.holders.of(&id).cloned().or(built_in)?, id })
        };
        Ok((removed, freed.into_iter().filter_map(moved).collect()))
    }
}
