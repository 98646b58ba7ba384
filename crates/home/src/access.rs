use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wield_recipe::Failure;

use crate::{Home, HomeLock, files};

const FORMAT: u32 = 1;
const MOST_KEY_BYTES: usize = 500;

/// How a source is reached. It holds secrets, so it lies apart from `sources.json`.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Access {
    pub api_key: Option<ApiKey>,
    /// Those of the key, as the registry gave them when it was added.
    pub scopes: Vec<String>,
    /// A key may travel unencrypted.
    pub allow_http: bool,
    /// The proxy and certificate variables that `wield source add` saw.
    pub network: BTreeMap<String, String>,
}

/// Safe in a header. It prints as stars.
#[derive(Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ApiKey(String);

#[derive(Serialize, Deserialize)]
struct AccessFile {
    format: u32,
    #[serde(flatten)]
    access: Access,
}

impl Home {
    pub fn access(&self, source: &str) -> Result<Access, Failure> {
        let advice = "Delete the file, and run `wield source add URL --api-key` again.";
        let file = files::read_json::<AccessFile>(&self.access_file(source), FORMAT, advice)?;
        Ok(file.map(|file| file.access).unwrap_or_default())
    }

    pub fn save_access(&self, source: &str, access: Access, _: &HomeLock) -> Result<(), Failure> {
        files::write_json(&self.access_file(source), &AccessFile { format: FORMAT, access })
    }

    pub fn access_file(&self, source: &str) -> PathBuf {
        self.root.join("keys/sources").join(files::names::to_path(&format!("{source}.json")))
    }
}

impl ApiKey {
    pub fn reveal(&self) -> &str {
        &self.0
    }
}

impl TryFrom<String> for ApiKey {
    type Error = &'static str;

    /// The error does not quote the text.
    fn try_from(text: String) -> Result<Self, Self::Error> {
        let key = text.trim_start_matches('\u{feff}').trim();
        let is_plain = key.len() <= MOST_KEY_BYTES && key.bytes().all(|b| b.is_ascii_graphic());
        if !is_plain || !key.starts_with("wield_") {
            return Err("an API key is one word that starts with wield_");
        }
        Ok(Self(key.to_owned()))
    }
}

impl fmt::Debug for ApiKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("wield_***")
    }
}
