//! `installed.json`: which release the home holds, and how far its installation has got.

use std::io::ErrorKind;
use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use wield_home::{Home, HomeLock, files};
use wield_recipe::{ErrorCode, Failure, text};

use super::release::Release;

const FORMAT: u32 = 1;

/// Older programs read it to learn that they are older. So any format keeps the members of
/// `release`, and no format is refused.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    format: u32,
    #[serde(flatten)]
    pub release: Release,
    /// When this release took the home over.
    #[serde(default)]
    pub since: Timestamp,
    #[serde(default)]
    pub stage: Stage,
    /// The size of the program in `bin`.
    #[serde(default)]
    pub program_bytes: u64,
    /// The build of the extension that is in its folder.
    #[serde(default)]
    pub extension: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    /// Only the program is this release's, since a run was under way.
    Waiting,
    /// The extension and the catalog may be a mix of two releases.
    Writing,
    #[default]
    #[serde(other)]
    Whole,
}

impl Record {
    pub fn succeeding(before: Option<Self>, release: Release) -> Self {
        let extension = before.map(|before| before.extension).unwrap_or_default();
        let (since, stage) = (Timestamp::now(), Stage::Waiting);
        Self { format: FORMAT, release, since, stage, program_bytes: 0, extension }
    }

    pub fn path(home: &Home) -> PathBuf {
        home.root().join("installed.json")
    }

    /// A damaged one is not taken for none, or an older program would replace a newer one's files.
    pub fn load(home: &Home) -> Result<Option<Self>, Failure> {
        let path = Self::path(home);
        let bytes = match std::fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(|error| files::failed("read", &path, &error))?,
        };
        let parse = |text: &str| serde_json::from_str(text).map_err(|error| error.to_string());
        text::decode_file(&bytes).and_then(|text| parse(&text)).map(Some).map_err(|cause| {
            let advice = "Delete the file, and the next Wield to start installs its own version.";
            let message = format!("Cannot read {}: {cause}. {advice}", path.display());
            Failure::new(ErrorCode::SetupFailed, message)
        })
    }

    /// For those who leave a fault to set-up.
    pub fn read(home: &Home) -> Option<Self> {
        Self::load(home).ok().flatten()
    }

    pub fn save(&self, home: &Home, _: &HomeLock) -> Result<(), Failure> {
        files::write_json(&Self::path(home), self)
    }
}
