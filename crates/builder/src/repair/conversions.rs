//! How a value in a new format becomes one in the format that the recipe was written for.

use serde_json::{Value, json};
use wield_recipe::expression::Expression;

use super::profile::{Kind, Profile};

/// An expression in which `X` stands for the new path.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Conversion(&'static str);

const HUNDREDTHS: Conversion = Conversion("divide(X, `100`)");

impl Conversion {
    pub fn between(old: &Profile, new: &Profile) -> Option<Self> {
        use Kind::{Day, Digits, Instant, Milliseconds, Number, Seconds, Text};
        Some(Self(match (old.kind, new.kind) {
            (Number | Seconds | Milliseconds, Digits) => "to_number(X)",
            (Digits, Number | Seconds | Milliseconds) => "(X && to_string(X))",
            (Text, Number) if old.present < super::profile::ENOUGH => "(X && to_string(X))",
            (Instant, Seconds) => "from_unix(X)",
            (Instant, Milliseconds) => "from_unix(divide(X, `1000`))",
            (Instant, Digits) if new.length == 10.0 => "from_unix(to_number(X))",
            (Day, Instant) => "regex_extract(X, '^(.{10})')",
            (Day, Seconds) => "format_date(from_unix(X), '%Y-%m-%d', 'UTC')",
            (Seconds, Instant) => "to_unix(X)",
            (Seconds, Milliseconds) => "divide(X, `1000`)",
            (Milliseconds, Instant) => "multiply(to_unix(X), `1000`)",
            (Milliseconds, Seconds) => "multiply(X, `1000`)",
            (Number, Number) => return Some(HUNDREDTHS),
            _ => return None,
        }))
    }

    /// It assumes a unit or a time zone, so only equal values can show that it is right.
    pub fn is_a_guess(self) -> bool {
        self == HUNDREDTHS || self.0.contains("UTC")
    }

    pub fn around(self, path: &str) -> String {
        self.0.replace('X', path)
    }

    pub fn apply(self, values: &[Value]) -> Option<Vec<Value>> {
        let expression: Expression = self.around("value").parse().ok()?;
        values.iter().map(|value| expression.evaluate(&json!({ "value": value })).ok()).collect()
    }
}
