use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wield_recipe::{ErrorCode, Failure, RecipeId, SiteId};
use wield_trust::{Anchor, Scope};

use crate::{Holder, Home, HomeLock, files};

const FORMAT: u32 = 1;

/// A registry that the person has added. It holds no secret, since `trust.json` repeats it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Source {
    /// Safe as a file name.
    pub name: String,
    /// With no trailing slash.
    pub url: String,
    #[serde(flatten)]
    pub anchor: Anchor,
    /// The folder of the cache that is in force. A sync fills the next, and then names it here.
    pub generation: u64,
}

/// One whole state of a source. Each file has its `.sig`.
#[derive(Clone, Debug)]
pub struct SourceFiles {
    pub folder: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct SourcesFile {
    format: u32,
    sources: Vec<Source>,
}

impl Source {
    pub fn check_name(name: &str) -> Result<(), &'static str> {
        if [Holder::BUILT_IN, Holder::OWN].contains(&name) {
            return Err("that name stands for recipes of this computer");
        }
        let rule = "use lower-case letters, digits, and inside them '.', '-' or '_', such as acme";
        name.parse::<SiteId>().map(drop).map_err(|_| rule)
    }
}

impl Home {
    /// In the order in which they were added.
    pub fn sources(&self) -> Result<Vec<Source>, Failure> {
        let advice = "Mend the file, or move it away and add the sources again.";
        let file = files::read_json::<SourcesFile>(&self.sources_file(), FORMAT, advice)?;
        let sources = file.map(|file| file.sources).unwrap_or_default();
        // A name is a folder that a sync and `remove` delete from.
        for (place, Source { name, .. }) in sources.iter().enumerate() {
            let is_taken = sources[..place].iter().any(|earlier| earlier.name == *name);
            let fault = Source::check_name(name).err().or(is_taken.then_some("it is there twice"));
            if let Some(fault) = fault {
                let path = self.sources_file();
                let message =
                    format!("Cannot read {}: the name {name:?}: {fault}. {advice}", path.display());
                return Err(Failure::new(ErrorCode::SetupFailed, message));
            }
        }
        Ok(sources)
    }

    pub fn save_sources(&self, sources: Vec<Source>, _: &HomeLock) -> Result<(), Failure> {
        files::write_json(&self.sources_file(), &SourcesFile { format: FORMAT, sources })
    }

    pub fn sources_file(&self) -> PathBuf {
        self.root.join("sources.json")
    }

    /// It holds the source's generations.
    pub fn source_cache(&self, name: &str) -> PathBuf {
        self.root.join("cache/sources").join(files::names::to_path(name))
    }

    pub fn source_files(&self, source: &Source) -> SourceFiles {
        SourceFiles { folder: self.source_cache(&source.name).join(source.generation.to_string()) }
    }
}

impl SourceFiles {
    pub fn keys(&self) -> PathBuf {
        self.folder.join("keys.json")
    }

    pub fn policy(&self) -> PathBuf {
        self.folder.join("policy.json")
    }

    pub fn index(&self, scope: &Scope) -> PathBuf {
        self.of(scope).join("index.json")
    }

    pub fn recipe(&self, scope: &Scope, id: &RecipeId, version: u32) -> PathBuf {
        self.of(scope).join("recipes").join(files::of_recipe(id, version))
    }

    fn of(&self, scope: &Scope) -> PathBuf {
        self.folder.join(if *scope == Scope::Public { "public" } else { "organisation" })
    }
}
