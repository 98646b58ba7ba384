//! JSON as people write it, with errors that say where and why.

use std::collections::HashSet;
use std::fmt;

use serde::de::{self, Deserialize, DeserializeOwned, Deserializer, MapAccess, SeqAccess, Visitor};

use crate::text::shorten;

/// Parses `text`, refusing a repeated member anywhere: readers disagree on which one counts.
pub fn parse_strictly<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    if text.trim().is_empty() {
        return Err("it is empty".to_owned());
    }
    serde_json::from_str::<UniqueMembers>(text).map_err(|error| explain_syntax(text, &error))?;
    serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text)).map_err(
        |error| match error.path().to_string().as_str() {
            "." | "?" => shorten(&error.inner().to_string(), 600),
            path => shorten(&format!("{path}: {}", error.inner()), 600),
        },
    )
}

fn explain_syntax(text: &str, error: &serde_json::Error) -> String {
    let line = text.lines().nth(error.line().saturating_sub(1)).unwrap_or_default();
    let hint = match line.as_bytes().get(error.column().saturating_sub(1)) {
        Some(b'/' | b'#') => " (JSON has no comments)",
        Some(b'\'' | 0xe2) => " (JSON needs straight double quotes)",
        _ => "",
    };
    format!("{}{hint}", shorten(&error.to_string(), 300))
}

struct UniqueMembers;

impl<'de> Deserialize<'de> for UniqueMembers {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self)
    }
}

macro_rules! accept {
    ($($method:ident($($value:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $value)?) -> Result<Self, E> {
            Ok(self)
        })*
    };
}

impl<'de> Visitor<'de> for UniqueMembers {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    accept!(visit_unit(), visit_bool(bool), visit_str(&str));
    accept!(visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_seq<A: SeqAccess<'de>>(self, mut elements: A) -> Result<Self, A::Error> {
        while elements.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<Self, A::Error> {
        let mut seen = HashSet::new();
        while let Some(name) = members.next_key::<String>()? {
            if let Some(name) = seen.replace(name) {
                return Err(de::Error::custom(format!("the field `{name}` is repeated")));
            }
            members.next_value::<Self>()?;
        }
        Ok(self)
    }
}
