//! Ids under which there are different recipes.

use std::collections::BTreeSet;

use serde::Serialize;
use wield_home::Holder;
use wield_recipe::RecipeId;
use wield_trust::Scope;

use crate::Catalog;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Clash {
    pub id: RecipeId,
    /// A source's name, `built-in` or `own`.
    pub holder: String,
    /// The one that the holder lists. `None` if it has withdrawn the recipe, and so none runs.
    pub version: Option<u32>,
    pub passed_over: Vec<PassedOver>,
    /// With the command that decides it otherwise.
    pub message: String,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct PassedOver {
    #[serde(flatten)]
    pub holder: Holder,
    pub version: u32,
}

impl Clash {
    pub fn passes_over_private(&self) -> bool {
        self.passed_over.iter().any(|it| matches!(it.holder.scope, Scope::Organisation(_)))
    }

    pub fn involves(&self, source: &str) -> bool {
        self.holder == source || self.passed_over.iter().any(|it| it.holder.source == source)
    }
}

impl Catalog {
    /// Sorted by id.
    pub fn clashes(&self) -> Vec<Clash> {
        let ids: BTreeSet<_> = self.signed_ids().collect();
        ids.into_iter().filter_map(|id| self.clash_of(id)).collect()
    }

    /// The same bytes twice are no clash.
    pub fn clash_of(&self, id: &RecipeId) -> Option<Clash> {
        let (local, built_in) = (self.cache.entry(id.as_str()), Holder::built_in());
        let local = local.filter(|entry| self.sources.revocation_of(entry).is_none());
        let is_own = local.is_some_and(|entry| entry.own);
        let holder = self.holding_source(id).unwrap_or(&built_in);
        let remote = self.sources.offers_of(id).map(|(by, it)| (by, it.version, &*it.sha256));
        let mut offers: Vec<_> = local
            .map(|it| (&built_in, it.version, &*it.sha256))
            .into_iter()
            .chain(remote)
            .collect();
        let held = offers.extract_if(.., |(by, ..)| *by == holder).next();
        offers.retain(|(.., sha256)| held.is_none_or(|(.., held)| held != *sha256));
        let &(rival, rival_version, _) = offers.first()?;
        // While the holder's index is refused, that is the thing to say.
        let is_refused = self.sources.shelf(holder).is_some_and(|(_, it)| it.listing.is_err());
        if is_refused || holder.is_built_in() && self.cache.index_problem().is_some() {
            return None;
        }

        let prefer = format!("wield source prefer {} {id}", rival.source);
        let other = format!("version {rival_version} of {rival}");
        let message = match held {
            _ if is_own => {
                format!(
                    "{id} is a recipe of your own, so {other} does not run. To change that: wield forget {id}"
                )
            }
            // `prefer` takes an organisation's recipe before the public one.
            Some((_, version, _))
                if rival.source == holder.source && rival.scope == Scope::Public =>
            {
                format!(
                    "{id} runs in version {version} of {holder}, and not in the public version {rival_version}."
                )
            }
            Some((_, version, _)) => {
                format!(
                    "{id} runs in version {version} of {holder}, and not in {other}. To change that: {prefer}"
                )
            }
            None => {
                format!(
                    "{id} was withdrawn from {holder}, and {other} does not take its place unasked. To let it: {prefer}"
                )
            }
        };
        let pass_over =
            |(by, version, _): (&Holder, u32, &str)| PassedOver { holder: by.clone(), version };
        Some(Clash {
            id: id.clone(),
            holder: if is_own { Holder::OWN.to_owned() } else { holder.source.clone() },
            version: held.map(|(_, version, _)| version),
            passed_over: offers.into_iter().map(pass_over).collect(),
            message,
        })
    }
}
