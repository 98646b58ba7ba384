//! The recipes that the person has confirmed: `own/SITE/NAME/VERSION.json`, each with the
//! signature that it got then, and a note of how it was verified.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use wield_home::files::{self, names};
use wield_home::{Home, HomeLock, read_signed, write_signed};
use wield_recipe::{Failure, Recipe, RecipeId};
use wield_trust::{Context, Distrust, IndexEntry, Keyring, Scope, SigningKey};

use crate::FileProblem;

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
struct NoteFile<Note> {
    format: u32,
    verified: Note,
}

pub fn path(home: &Home, id: &RecipeId, version: u32) -> PathBuf {
    home.own_recipes().join(files::of_recipe(id, version))
}

fn note_path(home: &Home, id: &RecipeId, version: u32) -> PathBuf {
    path(home, id, version).with_extension("verified")
}

/// Signs `text`, which `recipe` was read from. It runs once [`crate::relist`] has listed it.
pub fn save(
    home: &Home,
    key: &SigningKey,
    (recipe, text): (&Recipe, &str),
    note: &impl Serialize,
    _: &HomeLock,
) -> Result<(), Failure> {
    let (id, version) = (&recipe.id, recipe.version.get());
    files::write_json(&note_path(home, id, version), &NoteFile { format: FORMAT, verified: note })?;
    write_signed(&path(home, id, version), &key.sign(Context::Recipe, Scope::Local, text.into()))
}

/// What was given to [`save`].
pub fn note<Note: DeserializeOwned>(home: &Home, recipe: &Recipe) -> Result<Option<Note>, Failure> {
    let path = note_path(home, &recipe.id, recipe.version.get());
    let advice = "Delete the file, and confirm the recipe again with `wield confirm`.";
    Ok(files::read_json::<NoteFile<Note>>(&path, FORMAT, advice)?.map(|file| file.verified))
}

/// Deletes every version.
pub fn remove(home: &Home, id: &RecipeId, _: &HomeLock) -> Result<(), Failure> {
    let folder = home.own_recipes().join(names::to_path(id.as_str()));
    std::fs::remove_dir_all(&folder).map_err(|error| files::failed("delete", &folder, &error))?;
    // It stays if the site has other recipes.
    std::fs::remove_dir(home.own_recipes().join(names::to_path(id.site()))).ok();
    Ok(())
}

/// The highest version of each, whatever state it is in.
pub fn latest(home: &Home) -> BTreeMap<RecipeId, u32> {
    let mut all: Vec<_> = versions(home).collect();
    all.sort();
    all.into_iter().collect()
}

fn versions(home: &Home) -> impl Iterator<Item = (RecipeId, u32)> {
    let root = home.own_recipes();
    crate::files::under(&root, 3).flatten().collect::<Vec<_>>().into_iter().filter_map(
        move |file| {
            let id = names::from_path(file.parent()?.strip_prefix(&root).ok()?)?.parse().ok()?;
            Some((id, file.file_stem()?.to_str()?.parse().ok()?))
        },
    )
}

/// After a change of key: signs again exactly those files that a key of `before` vouches for.
pub fn carry_over(
    home: &Home,
    before: &Keyring,
    key: &SigningKey,
    _: &HomeLock,
) -> Result<(), Failure> {
    for (id, version) in versions(home) {
        let path = path(home, &id, version);
        let signed = read_signed(&path);
        if before.verify(&signed, Context::Recipe, &Scope::Local).is_ok() {
            write_signed(&path, &key.sign(Context::Recipe, Scope::Local, signed.body))?;
        }
    }
    Ok(())
}

/// The latest version of each, as the index is to list it, unless it is not as it was signed.
pub(crate) fn entries(
    home: &Home,
    keyring: &Keyring,
) -> impl Iterator<Item = (RecipeId, Result<IndexEntry, FileProblem>)> {
    latest(home).into_iter().map(move |(id, version)| {
        let path = path(home, &id, version);
        let entry = entry_of(&path, keyring).and_then(|entry| {
            let is_in_place = entry.id == id && entry.version == version;
            if is_in_place { Ok(entry) } else { Err(Distrust::NotPinned) }
        });
        let problem = |why| FileProblem {
            file: path.display().to_string(),
            message: format!("it is refused: {why}. {}", advice(&id, &path)),
        };
        let entry = entry.map_err(problem);
        (id, entry)
    })
}

fn entry_of(path: &Path, keyring: &Keyring) -> Result<IndexEntry, Distrust> {
    let signed = read_signed(path);
    keyring.verify(&signed, Context::Recipe, &Scope::Local)?;
    let recipe =
        Recipe::parse(&signed.body).map_err(|invalid| Distrust::Unreadable(invalid.to_string()))?;
    let mut entry = IndexEntry::describe(&recipe, &signed.body);
    entry.own = true;
    Ok(entry)
}

pub(crate) fn advice(id: &RecipeId, path: &Path) -> String {
    format!(
        "The person can try and confirm it again with `wield confirm {}`, or remove it with \
         `wield forget {id}`.",
        path.display()
    )
}
