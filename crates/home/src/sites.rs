use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use wield_recipe::{Failure, Instance};

use crate::{Home, HomeLock, files};

const FORMAT: u32 = 1;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct SitesFile {
    format: u32,
    instances: Vec<Instance>,
}

impl Home {
    /// The instances that the person has bound.
    pub fn instances(&self) -> Result<Vec<Instance>, Failure> {
        let advice = "Mend the file, or move it away and bind the sites again.";
        let file = files::read_json::<SitesFile>(&self.sites_file(), FORMAT, advice)?;
        Ok(file.map(|file| file.instances).unwrap_or_default())
    }

    pub fn save_instances(&self, instances: Vec<Instance>, _: &HomeLock) -> Result<(), Failure> {
        files::write_json(&self.sites_file(), &SitesFile { format: FORMAT, instances })
    }

    fn sites_file(&self) -> PathBuf {
        self.root.join("sites.json")
    }
}
