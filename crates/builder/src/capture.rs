//! A task as the browser saw it, secrets and all. It lives in memory only, so it cannot be
//! serialised or printed. `extension/recorder/capture.d.ts` mirrors it.

use serde::Deserialize;
use wield_engine::Store;

#[derive(Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Capture {
    /// In the order in which they started. Each hop of a redirect is one.
    pub requests: Vec<Captured>,
    /// Each value that the page's scripts could read, at any time.
    pub stored: Vec<StoredValue>,
    /// What the person typed or picked: the last value of each field.
    pub inputs: Vec<Input>,
    /// What they typed into password fields.
    pub passwords: Vec<String>,
    /// When they clicked or pressed Enter.
    pub gestures: Vec<Millis>,
}

/// Since 1970.
pub type Millis = f64;

#[derive(Default, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Captured {
    pub kind: Kind,
    pub at: Millis,
    /// The URL of the page that sent it.
    pub page: Option<String>,
    pub method: String,
    pub url: String,
    /// Names are in lower case.
    pub request_headers: Vec<(String, String)>,
    /// As on the wire, with its type in `content-type`.
    pub request_body: Option<String>,
    /// `None` if no answer came.
    pub status: Option<u16>,
    pub response_headers: Vec<(String, String)>,
    /// Decoded. `None` if it is binary, too large or was not seen.
    pub response_body: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A page load or a form post.
    Page,
    /// `fetch` or XHR.
    Fetch,
    /// A script, style, image, font or beacon.
    Asset,
    /// The file does not say.
    #[default]
    Unknown,
}

#[derive(Deserialize)]
#[non_exhaustive]
pub struct StoredValue {
    pub origin: String,
    pub store: Store,
    pub key: String,
    pub value: String,
    /// A file also shows cookies that scripts cannot read, and does not always say which.
    #[serde(skip)]
    pub(crate) is_hidden: bool,
    #[serde(skip)]
    pub(crate) may_be_hidden: bool,
}

#[derive(Deserialize)]
#[non_exhaustive]
pub struct Input {
    pub at: Millis,
    /// The field's name, id or label.
    pub name: String,
    pub value: String,
}

pub(crate) fn header<'a>(headers: &'a [(String, String)], name: &str) -> Option<&'a str> {
    headers.iter().find(|(own, _)| own.eq_ignore_ascii_case(name)).map(|(_, value)| value.as_str())
}
