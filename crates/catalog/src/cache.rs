//! The signed recipes on disk, laid out as a registry serves them.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use wield_home::files::{self, Stamp};
use wield_home::{Home, HomeLock, bulk, read_signed, signed_stamp, write_signed};
use wield_recipe::format::Pacing;
use wield_recipe::{ErrorCode, Failure, InvalidRecipe, Recipe, RecipeId};
use wield_trust::{Context, Distrust, Index, IndexEntry, Keyring, Scope, Signed, SigningKey};

use crate::reading::{Parsed, Reading};
use crate::{FileProblem, LoadedRecipe, own};

const RESTORE: &str = "The person can restore the built-in recipes with `wield setup`.";
/// Between writing the index and writing its signature.
const WRITING_TIME: Duration = Duration::from_millis(60);

/// Whether built-in recipes were signed into the cache with this key. It does not look at the cached
/// files: one that was changed since is to be refused and reported, not quietly replaced.
pub fn is_built_in_installed(home: &Home, key: &SigningKey) -> bool {
    std::fs::read_to_string(stamp_path(home)).is_ok_and(|stamp| stamp == key.id())
}

/// Signs the built-in recipes into the cache, and `more` beside them, in place of those before.
///
/// The disk is waited for once. Whatever a crash cuts off before that, the next call writes again.
pub fn install_built_in(
    home: &Home,
    key: &SigningKey,
    recipes: &[&str],
    more: &[&str],
    _: &HomeLock,
) -> Result<(), Failure> {
    files::remove(&stamp_path(home))?;
    let before = Cache::new(home.clone(), key).read_list(&built_in_path(home));
    let (mut entries, mut written) = (Vec::new(), Vec::new());
    let mut put = |path: PathBuf, signed: Signed| {
        let present = read_signed(&path);
        if present.body != signed.body || present.signature.trim_end() != signed.signature {
            files::create_dir(path.parent().unwrap_or(&path))?;
            bulk::write_signed(&path, &signed)?;
            written.push(path);
        }
        Ok::<_, Failure>(())
    };
    for body in recipes.iter().chain(more) {
        let entry = describe(body)?;
        put(recipe_path(home, &entry), key.sign(Context::Recipe, Scope::Local, (*body).into()))?;
        entries.push(entry);
    }
    put(built_in_path(home), sign_index(home, key, 0, entries.clone())?)?;
    bulk::flush(&home.local_cache(), &written.iter().map(PathBuf::as_path).collect::<Vec<_>>())?;
    let wanted: HashSet<PathBuf> = entries.iter().map(built_in_name).collect();
    write_index(home, key, entries)?;
    let had = before.iter().flat_map(|list| &list.recipes).map(built_in_name);
    for name in had.filter(|name| !wanted.contains(name)) {
        for name in [name.with_added_extension("sig"), name] {
            bulk::remove_with_empty_folders(&home.local_cache(), &name)?;
        }
    }
    files::write(&stamp_path(home), key.id().as_bytes())
}

/// Lists the person's own recipes anew beside the built-in ones, and signs no recipe. Those are the
/// ones in the cache, which may be a newer program's.
pub fn relist(home: &Home, key: &SigningKey, _: &HomeLock) -> Result<(), Failure> {
    let built_in =
        Cache::new(home.clone(), key).read_list(&built_in_path(home)).map_err(|why| {
            let message = format!("The list of built-in recipes is refused: {why}. {RESTORE}");
            Failure::new(ErrorCode::RecipeUnsigned, message)
        })?;
    write_index(home, key, built_in.recipes)
}

/// An own recipe takes the place of a built-in one with its id, also while it is refused.
fn write_index(home: &Home, key: &SigningKey, mut entries: Vec<IndexEntry>) -> Result<(), Failure> {
    let cache = Cache::new(home.clone(), key);
    for (id, entry) in own::entries(home, &cache.keyring) {
        entries.retain(|built_in| built_in.id != id);
        entries.extend(entry);
    }
    let previous = cache.read_index().map_or(0, |index| index.sequence);
    write_signed(&home.local_index(), &sign_index(home, key, previous + 1, entries)?)
}

fn sign_index(
    home: &Home,
    key: &SigningKey,
    sequence: u64,
    entries: Vec<IndexEntry>,
) -> Result<Signed, Failure> {
    let index = serde_json::to_string_pretty(&Index::new(sequence, entries))
        .map_err(|error| files::failed("write", &home.local_index(), &error.into()))?;
    Ok(key.sign(Context::Index, Scope::Local, index))
}

/// The index as it would be without the person's own recipes.
fn built_in_path(home: &Home) -> PathBuf {
    home.local_cache().join("built-in.json")
}

fn stamp_path(home: &Home) -> PathBuf {
    home.local_cache().join("installed")
}

fn recipe_path(home: &Home, entry: &IndexEntry) -> PathBuf {
    if entry.own {
        return own::path(home, &entry.id, entry.version);
    }
    home.local_cache().join(built_in_name(entry))
}

fn built_in_name(entry: &IndexEntry) -> PathBuf {
    Path::new("recipes").join(files::of_recipe(&entry.id, entry.version))
}

/// Compiling each would take most of a first start. That waits until one runs.
fn describe(body: &str) -> Result<IndexEntry, Failure> {
    let file = Recipe::skim(body).map_err(|invalid| not_valid("A built-in recipe", &invalid))?;
    Ok(IndexEntry::describe(&file, body))
}

fn not_valid(name: &str, invalid: &InvalidRecipe) -> Failure {
    let message = format!("{name} is not valid: {invalid}. Upgrade Wield, or report this.");
    Failure::new(ErrorCode::RecipeInvalid, message)
}

fn find<'a>(sorted: &'a [IndexEntry], id: &str) -> Option<&'a IndexEntry> {
    sorted.binary_search_by(|entry| entry.id.as_str().cmp(id)).ok().map(|place| &sorted[place])
}

pub(crate) struct Cache {
    home: Home,
    keyring: Keyring,
    stamp: [Stamp; 2],
    /// Sorted by id.
    index: Result<Index, Distrust>,
    strict_sites: HashSet<String>,
    /// The own recipes that the index leaves out, since they are not as they were signed.
    refused: Vec<(RecipeId, FileProblem)>,
    parsed: Parsed,
}

impl Cache {
    pub fn new(home: Home, key: &SigningKey) -> Self {
        Self {
            home,
            keyring: Keyring(vec![key.trusted_for(vec![Scope::Local])]),
            stamp: Default::default(),
            index: Err(Distrust::Malformed),
            strict_sites: HashSet::new(),
            refused: Vec::new(),
            parsed: Parsed::default(),
        }
    }

    /// Says whether the index changed.
    pub fn refresh(&mut self) -> bool {
        let stamp = signed_stamp(&self.home.local_index());
        if stamp == self.stamp {
            return false;
        }
        (self.stamp, self.index) = (stamp, self.read_index());
        // Another process may be saving a recipe just now.
        if matches!(self.index, Err(Distrust::Changed)) {
            std::thread::sleep(WRITING_TIME);
            self.index = self.read_index();
        }
        let strict = self.entries().iter().filter(|entry| entry.pacing == Pacing::Strict);
        self.strict_sites = strict.map(|entry| entry.id.site().to_owned()).collect();
        self.refused = self.refused_own();
        true
    }

    fn refused_own(&self) -> Vec<(RecipeId, FileProblem)> {
        let is_listed = |id: &RecipeId| self.entry(id.as_str()).is_some();
        if own::latest(&self.home).keys().all(is_listed) {
            return Vec::new();
        }
        let entries = own::entries(&self.home, &self.keyring);
        entries.filter_map(|(id, entry)| Some((id, entry.err()?))).collect()
    }

    pub fn own_problems(&self) -> impl Iterator<Item = FileProblem> {
        self.refused.iter().map(|(_, problem)| problem.clone())
    }

    fn read_index(&self) -> Result<Index, Distrust> {
        self.read_list(&self.home.local_index())
    }

    fn read_list(&self, path: &Path) -> Result<Index, Distrust> {
        let signed = read_signed(path);
        let mut index =
            Index::read(&self.keyring.verify(&signed, Context::Index, &Scope::Local)?)?;
        index.recipes.sort_by(|a, b| a.id.cmp(&b.id));
        Ok(index)
    }

    pub fn entries(&self) -> &[IndexEntry] {
        self.index.as_ref().map_or(&[], |index| &index.recipes)
    }

    pub fn entry(&self, id: &str) -> Option<&IndexEntry> {
        find(self.entries(), id)
    }

    /// Whether `id` is, or for all that is known may be, a recipe of the person's own.
    pub fn may_be_own(&self, id: &RecipeId) -> bool {
        self.index.is_err()
            || self.entry(id.as_str()).is_some_and(|entry| entry.own)
            || self.refused.iter().any(|(own, _)| own == id)
    }

    pub fn is_strict(&self, site: &str) -> bool {
        self.strict_sites.contains(site)
    }

    pub fn index_problem(&self) -> Option<FileProblem> {
        let distrust = self.index.as_ref().err()?;
        let file = self.home.local_index().display().to_string();
        Some(FileProblem { file, message: format!("the index is refused: {distrust}. {RESTORE}") })
    }

    /// `None` if the index does not list `id`.
    pub fn load<R: Reading>(&mut self, id: &str) -> Result<Option<LoadedRecipe<R>>, Failure> {
        let refuse = |what: &str, distrust: &Distrust, advice: &str| {
            let message = format!("{what} is refused: {distrust}. Nothing was sent. {advice}");
            Failure::new(ErrorCode::RecipeUnsigned, message)
        };
        let index =
            self.index.as_ref().map_err(|why| refuse("The index of recipes", why, RESTORE))?;
        let Some(entry) = find(&index.recipes, id) else {
            let refused = self.refused.iter().find(|(own, _)| own.as_str() == id);
            return refused.map_or(Ok(None), |(_, FileProblem { file, message })| {
                Err(Failure::new(ErrorCode::RecipeUnsigned, format!("{file}: {message}")))
            });
        };
        let path = recipe_path(&self.home, entry);
        let signed = read_signed(&path);
        let advice = || if entry.own { own::advice(&entry.id, &path) } else { RESTORE.to_owned() };
        (self.keyring.verify(&signed, Context::Recipe, &Scope::Local))
            .and_then(|verified| entry.check_pin(&verified))
            .map_err(|why| refuse(id, &why, &advice()))?;
        let recipe = R::read(&mut self.parsed, &entry.sha256, &signed.body)
            .map_err(|invalid| not_valid(id, &invalid))?;
        Ok(Some(LoadedRecipe {
            recipe,
            signed,
            unsigned_file: None,
            is_own: entry.own,
            provenance: None,
        }))
    }
}
