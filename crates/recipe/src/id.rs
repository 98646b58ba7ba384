use std::fmt;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::shorten;

/// `bahn.de`, `gitea`. Safe as a file name.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
#[schemars(inline, extend("pattern" = "^[a-z0-9]([a-z0-9._-]*[a-z0-9])?$"))]
pub struct SiteId(String);

/// `site/name`. Safe as a relative path.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String")]
#[schemars(inline, extend("pattern" = "^[a-z0-9]([a-z0-9._-]*[a-z0-9])?/[a-z0-9]([a-z0-9._-]*[a-z0-9])?$"))]
pub struct RecipeId(String);

const NAME_RULE: &str = "lower-case letters, digits, and inside it '.', '-' or '_'";

fn is_name(text: &str) -> bool {
    let is_edge = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    text.len() <= 100
        && text.starts_with(is_edge)
        && text.ends_with(is_edge)
        && text.chars().all(|c| is_edge(c) || matches!(c, '.' | '-' | '_'))
}

impl SiteId {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for SiteId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if is_name(text) {
            return Ok(Self(text.to_owned()));
        }
        Err(format!("{:?} is not a site id such as gitea: use {NAME_RULE}", shorten(text, 60)))
    }
}

impl RecipeId {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn site(&self) -> &str {
        self.0.split_once('/').map_or("", |(site, _)| site)
    }
}

impl FromStr for RecipeId {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.split_once('/') {
            Some((site, name)) if is_name(site) && is_name(name) => Ok(Self(text.to_owned())),
            _ => Err(format!(
                "{:?} is not a recipe id: write site/name, each with {NAME_RULE}",
                shorten(text, 60)
            )),
        }
    }
}

/// Lets serde read, and `Display` print, a checked string type that has `FromStr` and `as_str`.
macro_rules! checked_string {
    ($($name:ty),*) => {$(
        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }
    )*};
}
pub(crate) use checked_string;

checked_string!(SiteId, RecipeId);
