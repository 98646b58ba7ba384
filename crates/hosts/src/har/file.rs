//! The members of a HAR that Wield reads. Tools leave out, or set to `null`, almost any of them.

use std::fmt;

use serde::Deserialize;
use serde::de::{self, Deserializer, SeqAccess, Visitor};
use serde_json::Value;

use super::RecordedSite;

const MOST_ENTRIES: usize = 50_000;

#[derive(Deserialize)]
#[serde(expecting = "an object with the member `log`")]
pub(super) struct File {
    pub log: Log,
}

#[derive(Deserialize)]
#[serde(expecting = "an object with the member `entries`")]
pub(super) struct Log {
    pub entries: Entries,
    #[serde(rename = "_wield")]
    pub site: Option<RecordedSite>,
}

pub(super) struct Entries(pub Vec<Entry>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "an entry")]
pub(super) struct Entry {
    #[serde(default)]
    pub started_date_time: Text,
    #[serde(default)]
    pub time: Text,
    pub request: Request,
    pub response: Option<Response>,
    #[serde(default, rename = "_resourceType")]
    pub resource_type: Text,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a request")]
pub(super) struct Request {
    pub method: String,
    pub url: String,
    pub headers: Option<Vec<Pair>>,
    pub cookies: Option<Vec<Pair>>,
    pub post_data: Option<PostData>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a request's body")]
pub(super) struct PostData {
    #[serde(rename = "mimeType")]
    pub mime_type: Text,
    pub text: Text,
    pub params: Option<Vec<Pair>>,
}

#[derive(Default, Deserialize)]
#[serde(default, expecting = "a response")]
pub(super) struct Response {
    pub status: Text,
    pub headers: Option<Vec<Pair>>,
    pub cookies: Option<Vec<Pair>>,
    pub content: Option<Content>,
    #[serde(rename = "redirectURL")]
    pub redirect_url: Text,
    #[serde(rename = "_error")]
    pub error: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", expecting = "a response's content")]
pub(super) struct Content {
    pub size: Text,
    pub mime_type: Text,
    pub text: Text,
    pub encoding: Text,
}

#[derive(Deserialize)]
#[serde(expecting = "a name and a value")]
pub(super) struct Pair {
    pub name: String,
    #[serde(default)]
    pub value: Text,
    /// Of a cookie.
    #[serde(default, rename = "httpOnly")]
    pub http_only: Text,
}

/// Any value as text, since tools disagree on which are numbers. Empty for `null`.
#[derive(Default, Deserialize)]
#[serde(from = "Value")]
pub(super) struct Text(pub String);

impl Text {
    pub fn filled(self) -> Option<String> {
        Some(self.0).filter(|text| !text.is_empty())
    }

    pub fn number(&self) -> Option<f64> {
        self.0.trim().parse().ok()
    }
}

impl From<Value> for Text {
    fn from(value: Value) -> Self {
        Self(match value {
            Value::Null => String::new(),
            Value::String(text) => text,
            other => other.to_string(),
        })
    }
}

impl<'de> Deserialize<'de> for Entries {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_seq(Self(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Entries {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of entries")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut entries: A) -> Result<Self, A::Error> {
        while let Some(entry) = entries.next_element()? {
            if self.0.len() == MOST_ENTRIES {
                return Err(de::Error::custom(format!("more than {MOST_ENTRIES} entries")));
            }
            self.0.push(entry);
        }
        Ok(self)
    }
}
