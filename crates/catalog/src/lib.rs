//! The recipes that this install can run, and the search over them.
//!
//! A [`Catalog`] joins the signed cache and the person's [`own`] recipes with the unsigned folder `WIELD_RECIPES_DIR`. It hands
//! out a recipe only as a [`LoadedRecipe`], whose signature it has just checked.

mod cache;
pub mod files;
mod folder;
pub mod own;
pub mod remote;
mod search;

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use wield_home::Home;
use wield_recipe::format::Pacing;
use wield_recipe::text::{did_you_mean, shorten};
use wield_recipe::{ErrorCode, Failure, Recipe};
use wield_trust::{IndexEntry, Signed, SigningKey};

pub use cache::{install_built_in, is_built_in_installed, relist};
pub use search::{Found, Search};

use crate::cache::Cache;
use crate::folder::Folder;

pub struct Catalog {
    cache: Cache,
    folder: Option<Folder>,
    /// Built on the first search after a change.
    search: Option<Search>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LoadedRecipe {
    pub recipe: Arc<Recipe>,
    pub signed: Signed,
    /// The file, if it came from `WIELD_RECIPES_DIR`.
    pub unsigned_file: Option<PathBuf>,
    /// The person has confirmed it on this computer.
    pub is_own: bool,
}

/// A file that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FileProblem {
    pub file: String,
    pub message: String,
}

impl Catalog {
    pub fn new(home: Home, key: SigningKey, unsigned_dir: Option<PathBuf>) -> Self {
        let cache = Cache::new(home, &key);
        Self { cache, folder: unsigned_dir.map(|dir| Folder::new(dir, key)), search: None }
    }

    /// Takes in whatever changed on disk. The other methods answer from what this last saw.
    pub fn refresh(&mut self) {
        let cache_changed = self.cache.refresh();
        if self.folder.as_mut().is_some_and(Folder::refresh) || cache_changed {
            self.search = None;
        }
    }

    /// An unsigned recipe takes the place of a signed one with its id, so that it can be tried.
    pub fn load(&mut self, id: &str) -> Result<LoadedRecipe, Failure> {
        if let Some(loaded) = self.unsigned().find(|loaded| loaded.recipe.id.as_str() == id) {
            return Ok(loaded.clone());
        }
        let signed = self.cache.load(id);
        match (signed, self.broken_file_of(id)) {
            (Ok(Some(loaded)), _) => Ok(loaded),
            (_, Some(FileProblem { file, message })) => Err(Failure::new(
                ErrorCode::RecipeInvalid,
                format!("{file} is not a valid recipe: {message}. Mend the file."),
            )),
            (Err(failure), None) => Err(failure),
            (Ok(None), None) => Err(self.not_found(id)),
        }
    }

    /// An unsigned file that claims this id and cannot be used.
    pub fn broken_file_of(&self, id: &str) -> Option<FileProblem> {
        self.folder.as_ref()?.broken_file_of(id)
    }

    fn not_found(&self, id: &str) -> Failure {
        let entries = self.entries();
        let near = did_you_mean(id, entries.iter().map(|entry| entry.id.as_str()));
        let message = format!(
            "There is no recipe {:?}.{near} Search with find_recipe or `wield find`.",
            shorten(id, 100)
        );
        Failure::new(ErrorCode::RecipeNotFound, message)
    }

    pub fn find(&mut self, query: &str, limit: usize) -> Found {
        let search = self.search.take().unwrap_or_else(|| Search::new(&self.entries()));
        self.search.insert(search).find(query, limit)
    }

    /// Every recipe, signed or not.
    pub fn entries(&self) -> Vec<IndexEntry> {
        let unsigned =
            self.unsigned().map(|one| IndexEntry::describe(&one.recipe, &one.signed.body));
        let mut seen = HashSet::new();
        let all = unsigned.chain(self.signed().iter().cloned());
        all.filter(|entry| seen.insert(entry.id.clone())).collect()
    }

    /// That of the site's strictest recipe.
    pub fn pacing_of(&self, site: &str) -> Pacing {
        let unsigned = self.unsigned().map(|one| (&one.recipe.id, one.recipe.site.pacing));
        let mut all = unsigned.chain(self.signed().iter().map(|entry| (&entry.id, entry.pacing)));
        let is_strict = all.any(|(id, pacing)| pacing == Pacing::Strict && id.site() == site);
        if is_strict { Pacing::Strict } else { Pacing::Normal }
    }

    pub fn signed(&self) -> &[IndexEntry] {
        self.cache.entries()
    }

    pub fn unsigned(&self) -> impl Iterator<Item = &LoadedRecipe> {
        self.folder.iter().flat_map(Folder::recipes)
    }

    /// A bad index, and each own or unsigned file that cannot be used.
    pub fn problems(&self) -> Vec<FileProblem> {
        let unsigned = self.folder.iter().flat_map(Folder::problems);
        self.cache
            .index_problem()
            .into_iter()
            .chain(self.cache.own_problems())
            .chain(unsigned)
            .collect()
    }

    /// Checks every signed recipe as a run would, and gives the failures.
    pub fn verify_signed(&mut self) -> Vec<Failure> {
        let ids: Vec<_> = self.signed().iter().map(|entry| entry.id.clone()).collect();
        ids.iter().filter_map(|id| self.cache.load(id.as_str()).err()).collect()
    }
}
