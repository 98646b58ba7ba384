//! The Windows registry, as far as browsers use it.

use std::io;

use serde_json::{Map, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hive {
    User,
    Machine,
}

pub trait Registry: Send + Sync {
    /// A key's values and subkeys, by name. Its default value has the empty name.
    fn read(&self, hive: Hive, key: &str) -> Option<Map<String, Value>>;
    /// Of a key in the user's hive, which is made if need be.
    fn set_default(&self, key: &str, text: &str) -> io::Result<()>;
    /// From the user's hive.
    fn remove(&self, key: &str) -> io::Result<()>;
}

pub(super) struct Absent;

impl Registry for Absent {
    fn read(&self, _: Hive, _: &str) -> Option<Map<String, Value>> {
        None
    }

    fn set_default(&self, _: &str, _: &str) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn remove(&self, _: &str) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(not(windows))]
pub(super) fn of_this_computer() -> Box<dyn Registry> {
    Box::new(Absent)
}

#[cfg(windows)]
pub(super) fn of_this_computer() -> Box<dyn Registry> {
    Box::new(real::Real)
}

#[cfg(windows)]
mod real {
    use windows_registry::{CURRENT_USER, Key, LOCAL_MACHINE};

    use super::{Hive, Map, Registry, Value, io};

    /// No policy that matters here lies deeper.
    const MOST_LEVELS: usize = 4;

    pub struct Real;

    impl Registry for Real {
        fn read(&self, hive: Hive, key: &str) -> Option<Map<String, Value>> {
            let hive = if hive == Hive::User { CURRENT_USER } else { LOCAL_MACHINE };
            Some(tree(&hive.open(key).ok()?, MOST_LEVELS))
        }

        fn set_default(&self, key: &str, text: &str) -> io::Result<()> {
            Ok(CURRENT_USER.create(key)?.set_string("", text)?)
        }

        fn remove(&self, key: &str) -> io::Result<()> {
            Ok(CURRENT_USER.remove_tree(key)?)
        }
    }

    fn tree(key: &Key, levels: usize) -> Map<String, Value> {
        let values = key.values().into_iter().flatten().filter_map(|(name, _)| {
            let number = key.get_u32(&name).map(Value::from);
            let value = number.or_else(|_| key.get_string(&name).map(Value::from)).ok()?;
            Some((name, value))
        });
        let subkeys = key.keys().into_iter().flatten().filter_map(|name| {
            let below = tree(&key.open(&name).ok()?, levels.checked_sub(1)?);
            Some((name, Value::Object(below)))
        });
        values.chain(subkeys).collect()
    }
}
