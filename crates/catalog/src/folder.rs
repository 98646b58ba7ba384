//! The unsigned recipes in `WIELD_RECIPES_DIR`.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use wield_home::env;
use wield_home::files::Stamp;
use wield_recipe::{InvalidRecipe, Recipe};
use wield_trust::{Context, Scope, SigningKey};

use crate::{FileProblem, LoadedRecipe, files};

/// Deep enough for a copy of the cache's layout, shallow enough for a mistaken `/`.
const MOST_DEPTH: usize = 4;

pub(crate) struct Folder {
    root: PathBuf,
    key: SigningKey,
    files: BTreeMap<PathBuf, (Stamp, Result<LoadedRecipe, Broken>)>,
    unlistable: Vec<FileProblem>,
}

struct Broken {
    message: String,
    /// What the file seems to call itself, so that a run of that id can point to it.
    claimed_id: Option<String>,
}

impl Folder {
    pub fn new(root: PathBuf, key: SigningKey) -> Self {
        Self { root, key, files: BTreeMap::new(), unlistable: Vec::new() }
    }

    /// Reads what is new or changed, and says whether anything was.
    pub fn refresh(&mut self) -> bool {
        let mut before = std::mem::take(&mut self.files);
        let mut changed = false;
        for path in self.list() {
            let stamp = Stamp::of(&path);
            let unchanged = before.remove(&path).filter(|(seen, _)| *seen == stamp);
            changed |= unchanged.is_none();
            let state = unchanged.unwrap_or_else(|| (stamp, self.read(&path)));
            self.files.insert(path, state);
        }
        changed || !before.is_empty()
    }

    fn list(&mut self) -> Vec<PathBuf> {
        self.unlistable.clear();
        let mut paths = Vec::new();
        for entry in files::under(&self.root, MOST_DEPTH) {
            match entry {
                Ok(path) => paths.push(path),
                Err(error) => {
                    let file = error.path().unwrap_or(&self.root).display().to_string();
                    let cause = error.io_error().map_or(error.to_string(), ToString::to_string);
                    let message = format!("cannot be read: {cause}. Check {}", env::RECIPES_DIR);
                    self.unlistable.push(FileProblem { file, message });
                }
            }
        }
        paths
    }

    fn read(&self, path: &Path) -> Result<LoadedRecipe, Broken> {
        let unreadable =
            |error| Broken { message: format!("cannot be read: {error}"), claimed_id: None };
        let bytes = files::read_bytes(path).map_err(unreadable)?;
        let broken = |invalid: InvalidRecipe| Broken {
            message: invalid.to_string(),
            claimed_id: claimed_id(&bytes),
        };
        let body = Recipe::decode(&bytes).map_err(broken)?;
        let recipe = Recipe::parse(&body).map_err(broken)?;
        Ok(LoadedRecipe {
            recipe: Arc::new(recipe),
            signed: self.key.sign(Context::Recipe, Scope::Dev, body),
            unsigned_file: Some(path.to_owned()),
            is_own: false,
            provenance: None,
        })
    }

    /// Of files that share an id, the highest version counts, and then the first by name.
    pub fn recipes(&self) -> impl Iterator<Item = &LoadedRecipe> {
        let chosen = self.chosen();
        self.valid().filter(move |loaded| std::ptr::eq(chosen[loaded.recipe.id.as_str()], *loaded))
    }

    fn valid(&self) -> impl Iterator<Item = &LoadedRecipe> {
        self.files.values().filter_map(|(_, state)| state.as_ref().ok())
    }

    fn chosen(&self) -> HashMap<&str, &LoadedRecipe> {
        let mut chosen = HashMap::new();
        for loaded in self.valid() {
            let best: &mut &LoadedRecipe =
                chosen.entry(loaded.recipe.id.as_str()).or_insert(loaded);
            if loaded.recipe.version > best.recipe.version {
                *best = loaded;
            }
        }
        chosen
    }

    pub fn problems(&self) -> Vec<FileProblem> {
        let chosen = self.chosen();
        let in_files = self.files.iter().filter_map(|(path, (_, state))| {
            let message = match state {
                Err(broken) => broken.message.clone(),
                Ok(loaded) => {
                    let id = loaded.recipe.id.as_str();
                    let used = chosen[id].unsigned_file.as_ref().filter(|used| *used != path)?;
                    format!("is not used, as {} has the id {id} too. Rename one", used.display())
                }
            };
            Some(FileProblem { file: path.display().to_string(), message })
        });
        self.unlistable.iter().cloned().chain(in_files).collect()
    }

    pub fn broken_file_of(&self, id: &str) -> Option<FileProblem> {
        self.files.iter().find_map(|(path, (_, state))| {
            let broken = state.as_ref().err().filter(|it| it.claimed_id.as_deref() == Some(id))?;
            Some(FileProblem { file: path.display().to_string(), message: broken.message.clone() })
        })
    }
}

/// The first `"id": "site/name"` in a file that may not even be JSON.
fn claimed_id(bytes: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(bytes).replace('\0', "");
    let mut values = text.split("\"id\"").skip(1).filter_map(|rest| rest.split('"').nth(1));
    values.find(|value| value.contains('/')).map(str::to_owned)
}
