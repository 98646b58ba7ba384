//! Turns JSON into the format's types, and goes on after a fault so that all are found at once.
//!
//! Serde stops at the first. Here a value that cannot be read is reported, and a stand-in takes
//! its place.

use std::num::NonZeroU32;

use indexmap::IndexMap;
use serde_json::{Map, Value};

use crate::json::kind;
use crate::problem::{Fault, Findings, Path, quoted};
use crate::text::near;

pub(crate) trait Read: Sized {
    /// Must give a stand-in for `null`, whatever it reports.
    fn read(node: Node<'_>) -> Self;
}

pub(crate) fn read<T: Read>(value: &Value, findings: &mut Findings) -> T {
    T::read(Node { value, path: Path::default(), findings })
}

/// One value of the file.
pub(crate) struct Node<'a> {
    pub value: &'a Value,
    pub path: Path,
    pub findings: &'a mut Findings,
}

/// An object with fixed fields. It learns their names as they are asked for.
pub(super) struct Fields<'a> {
    node: Node<'a>,
    known: Vec<&'static str>,
    missing: Vec<&'static str>,
}

impl<'a> Node<'a> {
    pub fn fail(&mut self, fault: Fault) {
        self.findings.unreadable(&self.path, fault);
    }

    fn mismatch(&mut self, wanted: &str) {
        let found = kind(self.value);
        let cause = format!("this is {found}, where {wanted} is needed");
        self.fail(Fault::new("wrong_type", cause, format!("Write {wanted} here.")));
    }

    pub fn child<'b>(&'b mut self, path: Path, value: &'b Value) -> Node<'b> {
        Node { value, path, findings: self.findings }
    }

    pub fn members(&mut self) -> impl Iterator<Item = (&'a String, &'a Value)> + use<'a> {
        if !self.value.is_object() {
            self.mismatch("an object");
        }
        self.value.as_object().into_iter().flatten()
    }

    pub(super) fn fields<T>(mut self, read: impl FnOnce(&mut Fields) -> T) -> T {
        if !self.value.is_object() {
            self.mismatch("an object");
        }
        let mut fields = Fields { node: self, known: Vec::new(), missing: Vec::new() };
        let result = read(&mut fields);
        fields.report_unknown_and_missing();
        result
    }

    /// A string that `parse` accepts. It must accept `stand_in`.
    pub fn parsed<T>(mut self, parse: impl Fn(&str) -> Result<T, Fault>, stand_in: &str) -> T {
        match self.value.as_str().map(&parse) {
            Some(Ok(parsed)) => return parsed,
            Some(Err(fault)) => self.fail(fault),
            None => self.mismatch("a string"),
        }
        parse(stand_in).expect("the stand-in is valid")
    }

    pub fn one_of<T: Copy>(self, options: &[(&str, T)]) -> T {
        let names = || options.iter().map(|(name, _)| *name);
        let choose = |text: &str| {
            let chosen = options.iter().find(|(name, _)| *name == text);
            chosen.map(|(_, value)| *value).ok_or_else(|| {
                let listed = names().map(quoted).collect::<Vec<_>>().join(", ");
                let cause = format!("{} is not allowed here", quoted(text));
                Fault::new("invalid_value", cause, format!("Write one of {listed}."))
            })
        };
        self.parsed(choose, options[0].0)
    }

    fn whole_number<T: TryFrom<u32>>(mut self, least: u32) -> T {
        let whole = self.value.as_f64().filter(|number| number.fract() == 0.0);
        let within =
            whole.filter(|number| (f64::from(least)..=f64::from(u32::MAX)).contains(number));
        within.and_then(|number| T::try_from(number as u32).ok()).unwrap_or_else(|| {
            match self.value {
                Value::Number(number) => {
                    let fix =
                        format!("Write a whole number from {least}, of a size that fits here.");
                    self.fail(Fault::new(
                        "invalid_value",
                        format!("{number} is not allowed here"),
                        fix,
                    ));
                }
                _ => self.mismatch("a whole number"),
            }
            T::try_from(1).ok().expect("1 fits every kind of number")
        })
    }
}

impl Fields<'_> {
    pub fn required<T: Read>(&mut self, name: &'static str) -> T {
        self.known.push(name);
        let (path, value) = (self.node.path.field(name), self.node.value.get(name));
        if let Some(value) = value {
            return T::read(self.node.child(path, value));
        }
        self.missing.push(name);
        read(&Value::Null, &mut Findings::default())
    }

    /// `null` counts as left out.
    pub fn optional<T: Read>(&mut self, name: &'static str) -> Option<T> {
        self.known.push(name);
        let value = self.node.value.get(name).filter(|value| !value.is_null())?;
        Some(T::read(self.node.child(self.node.path.field(name), value)))
    }

    pub fn or_default<T: Read + Default>(&mut self, name: &'static str) -> T {
        self.optional(name).unwrap_or_default()
    }

    /// A misspelt field is one problem, not an unknown field and a missing one.
    fn report_unknown_and_missing(mut self) {
        let Node { value, path, findings } = self.node;
        let absent = || self.known.iter().copied().filter(|name| value.get(name).is_none());
        let names = value.as_object().into_iter().flat_map(Map::keys);
        for name in names.filter(|name| !self.known.contains(&name.as_str())) {
            if findings.is_full() {
                return;
            }
            let cause = format!("unknown field {}", quoted(name));
            let meant = near(name, absent()).first().copied();
            let known: Vec<&str> = meant.map_or(self.known.clone(), |meant| vec![meant]);
            let fault = Fault::unknown("unknown_field", cause, name, known, "Remove it.");
            findings.error(&path.field(name), fault.in_name(true));
            if let Some(meant) = meant {
                self.missing.retain(|missing| *missing != meant);
                findings.pass_over(&path.field(meant));
            }
        }
        for name in self.missing {
            let fault = Fault::new("missing_field", format!("missing field `{name}`"), "Add it.");
            findings.unreadable(&path.field(name), fault);
        }
    }
}

impl Read for Value {
    fn read(node: Node<'_>) -> Self {
        node.value.clone()
    }
}

impl Read for String {
    fn read(node: Node<'_>) -> Self {
        node.parsed(|text| Ok(text.to_owned()), "")
    }
}

impl Read for bool {
    fn read(mut node: Node<'_>) -> Self {
        if !node.value.is_boolean() {
            node.mismatch("true or false");
        }
        *node.value == true
    }
}

impl Read for u16 {
    fn read(node: Node<'_>) -> Self {
        node.whole_number(0)
    }
}

impl Read for usize {
    fn read(node: Node<'_>) -> Self {
        node.whole_number(0)
    }
}

impl Read for NonZeroU32 {
    fn read(node: Node<'_>) -> Self {
        node.whole_number(1)
    }
}

impl<T: Read> Read for Vec<T> {
    fn read(mut node: Node<'_>) -> Self {
        if !node.value.is_array() {
            node.mismatch("an array");
        }
        let mut read = Vec::new();
        for (position, element) in node.value.as_array().into_iter().flatten().enumerate() {
            if node.findings.is_full() {
                break;
            }
            read.push(T::read(node.child(node.path.index(position), element)));
        }
        read
    }
}

impl<T: Read> Read for IndexMap<String, T> {
    fn read(mut node: Node<'_>) -> Self {
        let mut read = IndexMap::new();
        for (name, value) in node.members() {
            if node.findings.is_full() {
                break;
            }
            read.insert(name.clone(), T::read(node.child(node.path.field(name), value)));
        }
        read
    }
}
