//! HTTP Archives: read as browsers and proxies write them, and written without secrets.

mod body;
mod charset;
mod file;
mod read;
mod write;

use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use url::Url;
use wield_recipe::Origin;

pub use body::Body;
pub use read::MOST_BYTES;
pub use write::save;

#[derive(Debug)]
#[non_exhaustive]
pub struct Har {
    /// Those for http and https, in the order in which they started.
    pub entries: Vec<Entry>,
    /// Only a file that Wield saved says this.
    pub site: Option<RecordedSite>,
}

/// Header names are in lower case, and may repeat.
#[derive(Debug)]
#[non_exhaustive]
pub struct Entry {
    pub started: Option<Timestamp>,
    pub took: Duration,
    pub method: String,
    pub url: Url,
    pub request_headers: Vec<(String, String)>,
    pub request_body: Option<String>,
    /// The names of the request's cookies that scripts cannot read, where the tool says so.
    pub http_only: Vec<String>,
    /// Chromium's word for what asked, such as `document`, `xhr` or `image`.
    pub resource_type: Option<String>,
    /// `None` if the request got no answer.
    pub status: Option<u16>,
    pub response_headers: Vec<(String, String)>,
    pub response_body: Body,
    /// What the recorder said of a request that failed.
    pub error: Option<String>,
}

/// Where the recorded run took place.
#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RecordedSite {
    pub url: String,
    pub origins: Vec<Origin>,
}

impl Har {
    pub fn started(&self) -> Option<Timestamp> {
        self.entries.iter().filter_map(|entry| entry.started).min()
    }
}
