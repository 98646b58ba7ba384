//! JMESPath's own functions, but for its arithmetic.
//!
//! The library takes its arguments as a slice of owned values, so it serves only where there is
//! one argument and all of it is read.

use std::borrow::Cow::Owned;
use std::cmp::Ordering;

use jpx_core::ast::Comparator;
use jpx_core::{Context, DEFAULT_RUNTIME, ErrorReason, RuntimeError, ValueExt};
use serde_json::{Map, Number, Value};

use super::call::{Call, Checked, Computed};
use super::encodings;
use crate::expression::budget::VALUE_COST;
use crate::expression::evaluate::{NULL, Outcome};

pub(super) fn from_library(call: &mut Call, value: &Value) -> Computed {
    call.budget().visit(value)?;
    // Reversing goes character by character.
    call.budget().spend(value.as_str().map_or(0, str::len))?;
    let function = DEFAULT_RUNTIME.get_function(call.function.name);
    let function = function.ok_or_else(|| call.problem("the library lacks it"))?;
    let mut context = Context::new("", &DEFAULT_RUNTIME);
    function.evaluate(std::slice::from_ref(value), &mut context).map_err(|error| {
        match error.reason {
            ErrorReason::Runtime(RuntimeError::InvalidType { expected, .. }) => {
                call.wrong_type(0, &expected.replace('|', " or "), value)
            }
            reason => call.problem(reason),
        }
    })
}

pub(super) fn contains(call: &mut Call, subject: &Value) -> Computed {
    let search = call.value(1)?;
    match subject {
        Value::String(text) => {
            let Some(search) = search.as_str() else { return Ok(false.into()) };
            call.budget().spend(text.len() + search.len())?;
            Ok(text.contains(search).into())
        }
        Value::Array(elements) => {
            for element in elements {
                match element {
                    Value::Array(_) | Value::Object(_) => call.budget().visit(element)?,
                    _ => call.budget().spend(8 + element.as_str().map_or(0, str::len))?,
                }
                if element.compare(&Comparator::Equal, &search) == Some(true) {
                    return Ok(true.into());
                }
            }
            Ok(false.into())
        }
        _ => Err(call.wrong_type(0, "a string or an array", subject)),
    }
}

pub(super) fn starts_with(call: &mut Call, text: &Value) -> Computed {
    Ok(call.as_text(0, text)?.starts_with(&*call.text(1)?).into())
}

pub(super) fn ends_with(call: &mut Call, text: &Value) -> Computed {
    Ok(call.as_text(0, text)?.ends_with(&*call.text(1)?).into())
}

pub(super) fn join(call: &mut Call, glue: &Value) -> Computed {
    let (glue, strings) = (call.as_text(0, glue)?, call.value(1)?);
    let mut parts = Vec::new();
    for part in call.as_array(1, &strings)? {
        let part = part.as_str().ok_or_else(|| call.wrong_type(1, "only strings", part))?;
        call.budget().spend(size_of::<&str>() + glue.len() + part.len())?;
        parts.push(part);
    }
    Ok(parts.join(glue).into())
}

pub(super) fn keys(call: &mut Call, object: &Value) -> Computed {
    let members = call.as_object(0, object)?;
    members.keys().try_for_each(|name| call.budget().name(name))?;
    Ok(members.keys().map(String::as_str).collect())
}

pub(super) fn length(call: &mut Call, subject: &Value) -> Computed {
    match subject {
        Value::String(text) => {
            call.budget().spend(text.len()).map(|()| text.chars().count().into())
        }
        Value::Array(elements) => Ok(elements.len().into()),
        Value::Object(members) => Ok(members.len().into()),
        _ => Err(call.wrong_type(0, "a string, an array or an object", subject)),
    }
}

pub(super) fn map<'a>(call: &mut Call<'a, '_>) -> Outcome<'a> {
    let array = call.value(1)?;
    let elements = call.as_array(1, &array)?;
    Ok(Owned(call.keys(0, elements)?.into()))
}

pub(super) fn merge<'a>(call: &mut Call<'a, '_>) -> Outcome<'a> {
    let mut merged = Map::new();
    for index in 0..call.argument_count() {
        let object = call.value(index)?;
        // Moving the members hashes their names again.
        call.as_object(index, &object)?.keys().try_for_each(|name| call.budget().name(name))?;
        if let Value::Object(members) = call.budget().keep(object)? {
            merged.extend(members);
        }
    }
    Ok(Owned(merged.into()))
}

pub(super) fn not_null<'a>(call: &mut Call<'a, '_>) -> Outcome<'a> {
    let mut values = (0..call.argument_count()).map(|index| call.value(index));
    values.find(|value| !matches!(value.as_deref(), Ok(Value::Null))).unwrap_or(Ok(NULL))
}

pub(super) fn min_by(call: &mut Call, array: &Value) -> Computed {
    let least = keyed(call, array)?.into_iter().min_by(|a, b| order(&a.0, &b.0));
    call.budget().copy(least.map_or(&Value::Null, |(_, element)| element))
}

pub(super) fn max_by(call: &mut Call, array: &Value) -> Computed {
    // Of equals, `Iterator::max_by` would give the last.
    let greatest = keyed(call, array)?.into_iter().min_by(|a, b| order(&b.0, &a.0));
    call.budget().copy(greatest.map_or(&Value::Null, |(_, element)| element))
}

pub(super) fn sort_by(call: &mut Call, array: &Value) -> Computed {
    let mut keyed = keyed(call, array)?;
    call.budget().spend_each(keyed.len(), VALUE_COST)?;
    keyed.sort_by(|a, b| order(&a.0, &b.0));
    keyed.into_iter().map(|(_, element)| call.budget().copy(element)).collect()
}

fn keyed<'v>(call: &mut Call, array: &'v Value) -> Checked<Vec<(Value, &'v Value)>> {
    let elements = call.as_array(0, array)?;
    let keys = call.keys(1, elements)?;
    if !(keys.iter().all(Value::is_number) || keys.iter().all(Value::is_string)) {
        return Err(call.problem("the keys must be all numbers or all strings"));
    }
    call.budget().spend_each(keys.len(), VALUE_COST)?;
    Ok(keys.into_iter().zip(elements).collect())
}

fn order(a: &Value, b: &Value) -> Ordering {
    let less = |a: &Value, b| a.compare(&Comparator::LessThan, b) == Some(true);
    less(b, a).cmp(&less(a, b))
}

pub(super) fn to_array<'a>(call: &mut Call<'a, '_>) -> Outcome<'a> {
    let value = call.value(0)?;
    if value.is_array() { Ok(value) } else { Ok(Owned(vec![call.budget().keep(value)?].into())) }
}

pub(super) fn to_number(call: &mut Call, value: &Value) -> Computed {
    match value {
        Value::Number(_) => Ok(value.clone()),
        Value::String(text) => {
            call.budget().spend_each(text.len(), 2)?;
            // Anything else would be read whole, and quoted in an error, only to be dropped.
            let is_numeric =
                text.trim_start().starts_with(|c: char| c == '-' || c.is_ascii_digit());
            Ok(is_numeric.then(|| serde_json::from_str::<Number>(text).ok()).flatten().into())
        }
        _ => Ok(Value::Null),
    }
}

pub(super) fn to_string<'a>(call: &mut Call<'a, '_>) -> Outcome<'a> {
    let value = call.value(0)?;
    if value.is_string() { Ok(value) } else { encodings::to_json(call, &value).map(Owned) }
}

pub(super) fn type_of(_: &mut Call, value: &Value) -> Computed {
    Ok(value.jmespath_type().to_string().into())
}
