//! The structure of a recording: names, types, and tags that show where a value appears again.
//!
//! No value is in it but the words of `vocabulary.txt`, where they name an endpoint or an action.
//! `docs/building.md` describes the file.

mod answer;
mod request;

use std::fmt;

use serde::{Deserialize, Serialize};
use wield_engine::Store;

pub(crate) use answer::*;
pub(crate) use request::*;

use crate::look::Look;

pub(crate) const KIND: &str = "wield-trace";
pub(crate) const FORMAT: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trace {
    pub(crate) kind: String,
    pub(crate) format: u32,
    /// In hex. Its side file has the same.
    pub id: String,
    pub(crate) has_session: bool,
    /// Only the recorder sees clicks and the page's storage.
    pub(crate) saw_the_page: bool,
    pub(crate) left_out: LeftOut,
    #[serde(default)]
    pub(crate) examples: Vec<Example>,
    pub(crate) stored: Vec<Stored>,
    pub(crate) requests: Vec<Request>,
}

/// How many requests are not in the trace.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct LeftOut {
    pub assets: usize,
    pub analytics: usize,
    pub logins: usize,
    pub preflights: usize,
    /// With a method or an address that no recipe can have.
    #[serde(default)]
    pub unsendable: usize,
    /// Earlier copies of a request that the page kept sending.
    pub repeats: usize,
}

/// A keyed hash of a value. It says nothing to someone who lacks the side file.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub(crate) struct Tag(pub String);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Example {
    pub name: String,
    /// Of the value as the param takes it.
    pub tag: Tag,
    /// Of the value without case and punctuation, as answers are searched for it.
    pub folded: Tag,
    pub look: Look,
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_ambiguous: bool,
}

/// Where the page keeps a value that a request carried.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Stored {
    pub tag: Tag,
    pub origin: String,
    pub store: Store,
    pub key: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// A HAR shows a cookie, but not always whether scripts can read it.
    pub is_certain: bool,
}

impl Trace {
    /// How many requests it describes.
    pub fn request_count(&self) -> usize {
        self.requests.len()
    }

    pub(crate) fn example(&self, name: &str) -> Option<&Example> {
        self.examples.iter().find(|example| example.name == name)
    }

    /// The request that a chain of redirects from this one ends with.
    pub(crate) fn landing(&self, mut at: usize) -> usize {
        let later = |at: usize| self.requests[at].leads_to.filter(|to| *to > at);
        while let Some(next) = later(at).filter(|to| *to < self.requests.len()) {
            crate::fuel::spend(1);
            at = next;
        }
        at
    }

    pub(crate) fn answer_to(&self, at: usize) -> &Answer {
        &self.requests[self.landing(at)].answer
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
