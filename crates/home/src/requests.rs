use std::path::PathBuf;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use wield_recipe::Failure;

use crate::{Home, HomeLock, files};

const FORMAT: u32 = 1;
/// An agent can add them, so there has to be an end.
const MOST_KEPT: usize = 500;

/// A wish for a recipe that no registry has got.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct KeptRequest {
    /// A host.
    pub site: String,
    pub task: String,
    pub count: u32,
    pub latest: Timestamp,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct RequestsFile {
    format: u32,
    requests: Vec<KeptRequest>,
}

impl Home {
    /// The latest first.
    pub fn kept_requests(&self) -> Result<Vec<KeptRequest>, Failure> {
        let advice = "Mend the file, or delete it to forget the requests.";
        let file = files::read_json::<RequestsFile>(&self.requests_file(), FORMAT, advice)?;
        Ok(file.map(|file| file.requests).unwrap_or_default())
    }

    /// Gives how often the site has been asked for. The oldest request makes room.
    pub fn keep_request(&self, site: &str, task: &str, _: &HomeLock) -> Result<u64, Failure> {
        let mut requests = self.kept_requests()?;
        let same = requests.extract_if(.., |one| one.site == site && one.task == task);
        let count = same.map(|one| one.count).fold(1, u32::saturating_add);
        let latest = Timestamp::now();
        requests.insert(0, KeptRequest { site: site.into(), task: task.into(), count, latest });
        requests.truncate(MOST_KEPT);
        let of_site = requests.iter().filter(|one| one.site == site);
        let total = of_site.map(|one| u64::from(one.count)).sum();
        files::write_json(&self.requests_file(), &RequestsFile { format: FORMAT, requests })?;
        Ok(total)
    }

    fn requests_file(&self) -> PathBuf {
        self.root.join("requests.json")
    }
}
