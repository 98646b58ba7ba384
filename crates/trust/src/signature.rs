use std::fmt;
use std::str::FromStr;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};

use crate::Distrust;

/// A text and the signature that claims to cover it, in the form of a `Wield-Signature` header.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signed {
    pub body: String,
    pub signature: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Signature {
    pub key_id: String,
    pub context: Context,
    pub scope: Scope,
    pub bytes: [u8; 64],
}

/// What a text was signed as, so that one kind cannot pass for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    Index,
    Recipe,
    Policy,
    Keys,
}

/// For whom a text was signed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub enum Scope {
    Public,
    Organisation(String),
    /// This install's own catalog.
    Local,
    /// A recipe that nobody vouches for, signed on the fly so that the extension can check it.
    Dev,
}

/// The bytes that Ed25519 signs.
pub(crate) fn message(context: Context, scope: &Scope, body_sha256: &str) -> String {
    format!("wield-signature-v1\n{context}\n{scope}\n{body_sha256}")
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { key_id, context, scope, bytes } = self;
        let sig = BASE64_STANDARD.encode(bytes);
        write!(f, r#"keyid="{key_id}", context="{context}", scope="{scope}", sig="{sig}""#)
    }
}

impl FromStr for Signature {
    type Err = Distrust;

    fn from_str(header: &str) -> Result<Self, Distrust> {
        let mut members = header.trim().split(',');
        let mut next = |name: &str| {
            let value = members.next()?.trim_start().strip_prefix(name)?.strip_prefix("=\"")?;
            value.strip_suffix('"').filter(|value| !value.contains('"'))
        };
        let mut read = || {
            Some(Self {
                key_id: next("keyid")?.to_owned(),
                context: Context::named(next("context")?)?,
                scope: next("scope")?.parse().ok()?,
                bytes: BASE64_STANDARD.decode(next("sig")?).ok()?.try_into().ok()?,
            })
        };
        read().filter(|_| members.next().is_none()).ok_or(Distrust::Malformed)
    }
}

impl Context {
    fn name(self) -> &'static str {
        match self {
            Self::Index => "index",
            Self::Recipe => "recipe",
            Self::Policy => "policy",
            Self::Keys => "keys",
        }
    }

    fn named(name: &str) -> Option<Self> {
        [Self::Index, Self::Recipe, Self::Policy, Self::Keys].into_iter().find(|c| c.name() == name)
    }
}

impl fmt::Display for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Public => f.write_str("public"),
            Self::Organisation(name) => write!(f, "org:{name}"),
            Self::Local => f.write_str("local"),
            Self::Dev => f.write_str("dev"),
        }
    }
}

impl FromStr for Scope {
    type Err = Distrust;

    fn from_str(text: &str) -> Result<Self, Distrust> {
        let is_name = |name: &str| {
            !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c))
        };
        match (text, text.strip_prefix("org:")) {
            ("public", _) => Ok(Self::Public),
            ("local", _) => Ok(Self::Local),
            ("dev", _) => Ok(Self::Dev),
            (_, Some(name)) if is_name(name) => Ok(Self::Organisation(name.to_owned())),
            _ => Err(Distrust::Malformed),
        }
    }
}

impl TryFrom<String> for Scope {
    type Error = Distrust;

    fn try_from(text: String) -> Result<Self, Distrust> {
        text.parse()
    }
}

impl From<Scope> for String {
    fn from(scope: Scope) -> Self {
        scope.to_string()
    }
}
