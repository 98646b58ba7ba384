//! The unsigned recipes in `WIELD_RECIPES_DIR`.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use walkdir::WalkDir;
use wield_home::env;
use wield_home::files::Stamp;
use wield_recipe::{Recipe, limits, text};
use wield_trust::{Context, Scope, SigningKey};

use crate::{FileProblem, LoadedRecipe};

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
        // Hidden files are editors' swap files and macOS's `._` twins.
        let walk = WalkDir::new(&self.root).max_depth(MOST_DEPTH).follow_links(true).into_iter();
        let visible = walk.filter_entry(|entry| {
            entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
        });
        let mut paths = Vec::new();
        for entry in visible {
            match entry {
                Ok(entry) if entry.file_type().is_file() && is_json(entry.path()) => {
                    paths.push(entry.into_path());
                }
                Ok(_) => {}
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
        // UTF-16 may take twice the room. One byte more shows that the limit is passed.
        let most = 2 * limits::RECIPE_BYTES + 4;
        let mut bytes = Vec::new();
        let read = File::open(path).and_then(|file| file.take(most as u64).read_to_end(&mut bytes));
        let broken = |message| Broken { message, claimed_id: claimed_id(&bytes) };
        if read.map_err(|error| broken(format!("cannot be read: {error}")))? == most {
            return Err(broken(format!("a recipe has at most {} KB", limits::RECIPE_BYTES >> 10)));
        }
        let body = text::decode_file(&bytes).map_err(broken)?;
        let recipe = Recipe::parse(&body).map_err(|invalid| broken(invalid.to_string()))?;
        Ok(LoadedRecipe {
            recipe: Arc::new(recipe),
            signed: self.key.sign(Context::Recipe, Scope::Dev, body),
            unsigned_file: Some(path.to_owned()),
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

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

/// The first `"id": "site/name"` in a file that may not even be JSON.
fn claimed_id(bytes: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(bytes).replace('\0', "");
    let mut values = text.split("\"id\"").skip(1).filter_map(|rest| rest.split('"').nth(1));
    values.find(|value| value.contains('/')).map(str::to_owned)
}
