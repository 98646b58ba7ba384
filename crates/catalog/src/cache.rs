//! The signed recipes on disk, laid out as a registry serves them.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use wield_home::files::{self, Stamp};
use wield_home::{Home, HomeLock, read_signed, signed_stamp, write_signed};
use wield_recipe::{ErrorCode, Failure, Recipe};
use wield_trust::{Context, Distrust, Index, IndexEntry, Keyring, Scope, SigningKey, sha256};

use crate::{FileProblem, LoadedRecipe};

const RESTORE: &str = "The person can restore the built-in recipes with `wield setup`.";

/// Whether these recipes were signed into the cache with this key. It does not look at the cached
/// files: one that was changed since is to be refused and reported, not quietly replaced.
pub fn is_built_in_installed(home: &Home, key: &SigningKey, recipes: &[&str]) -> bool {
    std::fs::read_to_string(stamp_path(home)).is_ok_and(|stamp| stamp == fingerprint(key, recipes))
}

/// Signs the built-in recipes into the cache, and `more` beside them.
pub fn install_built_in(
    home: &Home,
    key: &SigningKey,
    recipes: &[&str],
    more: &[&str],
    _: &HomeLock,
) -> Result<(), Failure> {
    let mut entries = Vec::new();
    for body in recipes.iter().chain(more) {
        let entry = IndexEntry::describe(&parse("A built-in recipe", body)?, body);
        let signed = key.sign(Context::Recipe, Scope::Local, (*body).to_owned());
        write_signed(&recipe_path(home, &entry), &signed)?;
        entries.push(entry);
    }
    let previous = Cache::new(home.clone(), key).read_index().map_or(0, |index| index.sequence);
    let path = home.local_index();
    let index = serde_json::to_string_pretty(&Index::new(previous + 1, entries))
        .map_err(|error| files::failed("write", &path, &error.into()))?;
    write_signed(&path, &key.sign(Context::Index, Scope::Local, index))?;
    files::write(&stamp_path(home), fingerprint(key, recipes).as_bytes())
}

fn fingerprint(key: &SigningKey, recipes: &[&str]) -> String {
    sha256(key.id() + &recipes.concat())
}

fn stamp_path(home: &Home) -> PathBuf {
    home.local_cache().join("installed")
}

fn recipe_path(home: &Home, entry: &IndexEntry) -> PathBuf {
    home.local_cache().join(format!("recipes/{}/{}.json", entry.id, entry.version))
}

fn parse(name: &str, body: &str) -> Result<Recipe, Failure> {
    Recipe::parse(body).map_err(|invalid| {
        let message = format!("{name} is not valid: {invalid}. Upgrade Wield, or report this.");
        Failure::new(ErrorCode::RecipeInvalid, message)
    })
}

pub(crate) struct Cache {
    home: Home,
    keyring: Keyring,
    stamp: [Stamp; 2],
    index: Result<Index, Distrust>,
    /// By hash. It saves parsing again, never checking again.
    parsed: HashMap<String, Arc<Recipe>>,
}

impl Cache {
    pub fn new(home: Home, key: &SigningKey) -> Self {
        Self {
            home,
            keyring: Keyring(vec![key.trusted_for(vec![Scope::Local])]),
            stamp: Default::default(),
            index: Err(Distrust::Malformed),
            parsed: HashMap::new(),
        }
    }

    /// Says whether the index changed.
    pub fn refresh(&mut self) -> bool {
        let stamp = signed_stamp(&self.home.local_index());
        if stamp == self.stamp {
            return false;
        }
        (self.stamp, self.index) = (stamp, self.read_index());
        self.parsed.clear();
        true
    }

    fn read_index(&self) -> Result<Index, Distrust> {
        let signed = read_signed(&self.home.local_index());
        Index::read(&self.keyring.verify(&signed, Context::Index, &Scope::Local)?)
    }

    pub fn entries(&self) -> &[IndexEntry] {
        self.index.as_ref().map_or(&[], |index| &index.recipes)
    }

    pub fn index_problem(&self) -> Option<FileProblem> {
        let distrust = self.index.as_ref().err()?;
        let file = self.home.local_index().display().to_string();
        Some(FileProblem { file, message: format!("the index is refused: {distrust}. {RESTORE}") })
    }

    /// `None` if the index does not list `id`.
    pub fn load(&mut self, id: &str) -> Result<Option<LoadedRecipe>, Failure> {
        let refuse = |what: &str, distrust: &Distrust| {
            let message = format!("{what} is refused: {distrust}. Nothing was sent. {RESTORE}");
            Failure::new(ErrorCode::RecipeUnsigned, message)
        };
        let index = self.index.as_ref().map_err(|why| refuse("The index of recipes", why))?;
        let Some(entry) = index.recipes.iter().find(|entry| entry.id.as_str() == id) else {
            return Ok(None);
        };
        let signed = read_signed(&recipe_path(&self.home, entry));
        (self.keyring.verify(&signed, Context::Recipe, &Scope::Local))
            .and_then(|verified| entry.check_pin(&verified))
            .map_err(|why| refuse(id, &why))?;
        let recipe = match self.parsed.get(&entry.sha256) {
            Some(recipe) => Arc::clone(recipe),
            None => Arc::new(parse(id, &signed.body)?),
        };
        self.parsed.insert(entry.sha256.clone(), Arc::clone(&recipe));
        Ok(Some(LoadedRecipe { recipe, signed, unsigned_file: None }))
    }
}
