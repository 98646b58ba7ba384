use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wield_recipe::{Failure, RecipeId};
use wield_trust::{Anchor, Scope};

use crate::{Home, HomeLock, files};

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

impl Home {
    /// In the order in which they were added.
    pub fn sources(&self) -> Result<Vec<Source>, Failure> {
        let advice = "Mend the file, or move it away and add the sources again.";
        let file = files::read_json::<SourcesFile>(&self.sources_file(), FORMAT, advice)?;
        Ok(file.map(|file| file.sources).unwrap_or_default())
    }

    pub fn save_sources(&self, sources: Vec<Source>, _: &HomeLock) -> Result<(), Failure> {
        files::write_json(&self.sources_file(), &SourcesFile { format: FORMAT, sources })
    }

    pub fn sources_file(&self) -> PathBuf {
        self.root.join("sources.json")
    }

    /// It holds the source's generations.
    pub fn source_cache(&self, name: &str) -> PathBuf {
        self.root.join("cache/sources").join(name)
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
        self.of(scope).join(format!("recipes/{id}/{version}.json"))
    }

    fn of(&self, scope: &Scope) -> PathBuf {
        self.folder.join(if *scope == Scope::Public { "public" } else { "organisation" })
    }
}
