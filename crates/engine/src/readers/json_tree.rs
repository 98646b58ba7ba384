//! Builds the same `Value` as `serde_json` does, but with no spare room and within a limit. Its
//! own way takes 700 MB for 5 MB of small nested arrays.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};
use wield_recipe::limits;

/// How its error starts.
pub(super) const TOO_LARGE: &str = "too large";

const VALUE_BYTES: usize = size_of::<Value>();
const ALLOCATION_BYTES: usize = 24;
/// A longer array takes over the buffer that it was gathered in.
const COPIED_ELEMENTS: usize = 1024;

#[derive(Default)]
pub(super) struct Builder {
    bytes: usize,
    /// Those of the arrays and objects that are open, so that each can be made in its final size.
    elements: Vec<Value>,
    members: Vec<(String, Value)>,
}

impl Builder {
    fn count<E: Error>(&mut self, bytes: usize) -> Result<(), E> {
        self.bytes += bytes;
        if self.bytes > limits::JSON_BYTES { Err(E::custom(TOO_LARGE)) } else { Ok(()) }
    }
}

impl<'de> DeserializeSeed<'de> for &mut Builder {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        self.count(VALUE_BYTES)?;
        deserializer.deserialize_any(self)
    }
}

macro_rules! as_it_is {
    ($($method:ident($kind:ty)),*) => {
        $(fn $method<E>(self, value: $kind) -> Result<Value, E> {
            Ok(value.into())
        })*
    };
}

impl<'de> Visitor<'de> for &mut Builder {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    as_it_is!(visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        self.count(ALLOCATION_BYTES + text.len()).map(|()| text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let start = self.elements.len();
        while let Some(element) = access.next_element_seed(&mut *self)? {
            self.elements.push(element);
        }
        let mut elements = if self.elements.len() - start > start.max(COPIED_ELEMENTS) {
            let outer = self.elements.drain(..start).collect();
            std::mem::replace(&mut self.elements, outer)
        } else {
            self.elements.split_off(start)
        };
        elements.shrink_to_fit();
        self.count(ALLOCATION_BYTES).map(|()| elements.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let start = self.members.len();
        while let Some(name) = access.next_key::<String>()? {
            self.count(VALUE_BYTES + name.len())?;
            let member = access.next_value_seed(&mut *self)?;
            self.members.push((name, member));
        }
        let mut object = Map::with_capacity(self.members.len() - start);
        for (name, member) in self.members.drain(start..) {
            object.insert(name, member);
        }
        self.count(3 * ALLOCATION_BYTES).map(|()| object.into())
    }
}
