//! Bounds validation. A few `$ref`s under `anyOf` take exponential time and memory, on data whose
//! depth the site chooses, and the library has no limit of its own.
//!
//! Each schema that branches gets one more part in `allOf`, which the library tries before it
//! follows a reference. That part always passes, and counts.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use jsonschema::paths::Location;
use jsonschema::{Keyword, ValidationError};
use serde_json::{Map, Value, json};

pub(super) const KEYWORD: &str = "x-wield-cost";

thread_local! {
    static LEFT: Cell<usize> = const { Cell::new(0) };
}

struct Spent;

/// `None` if the validation in `work` tries more than `branches` branches.
pub(super) fn limited<T>(branches: usize, work: impl FnOnce() -> T) -> Option<T> {
    LEFT.set(branches);
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(result) => Some(result),
        Err(cause) if cause.is::<Spent>() => None,
        Err(panic) => resume_unwind(panic),
    }
}

pub(super) fn add_to(schema: &mut Map<String, Value>) {
    let branching = ["$ref", "$dynamicRef", "allOf", "anyOf", "oneOf", "not", "if"];
    let branches = branching.iter().filter_map(|keyword| schema.get(*keyword));
    let cost: usize = branches.map(|one| one.as_array().map_or(1, Vec::len)).sum();
    if cost > 0
        && let Some(parts) = schema.entry("allOf").or_insert(json!([])).as_array_mut()
    {
        parts.push(json!({KEYWORD: cost}));
    }
}

pub(super) fn keyword<'a>(
    _: &'a Map<String, Value>,
    cost: &'a Value,
    _: Location,
) -> Result<Box<dyn for<'i> Keyword<'i>>, ValidationError<'a>> {
    Ok(Box::new(Cost(cost.as_u64().and_then(|cost| cost.try_into().ok()).unwrap_or(1))))
}

struct Cost(usize);

impl<'i> Keyword<'i> for Cost {
    fn validate(&self, instance: &'i Value) -> Result<(), ValidationError<'i>> {
        self.is_valid(instance);
        Ok(())
    }

    fn is_valid(&self, _: &'i Value) -> bool {
        // Failing would not do: the library goes on to collect the errors of every branch.
        let left = LEFT.get().checked_sub(self.0).unwrap_or_else(|| resume_unwind(Box::new(Spent)));
        LEFT.set(left);
        true
    }
}
