//! Choosing, looking up and regrouping.

use std::borrow::Cow::{self, Borrowed, Owned};
use std::collections::HashSet;

use indexmap::IndexMap;
use jpx_core::ValueExt;
use serde_json::{Map, Number, Value};

use super::call::{Call, Checked, Computed};
use super::decimal::Decimal;
use crate::expression::budget::VALUE_COST;
use crate::expression::evaluate::{NULL, Outcome};

pub(super) fn choose<'a>(call: &mut Call<'a, '_>) -> Outcome<'a> {
    let branch = if call.value(0)?.is_truthy() { 1 } else { 2 };
    call.value(branch)
}

pub(super) fn get<'a>(call: &mut Call<'a, '_>) -> Outcome<'a> {
    let (object, key) = (call.value(0)?, call.value(1)?);
    match object {
        Borrowed(object) => Ok(look_up(call, object, &key)?.map_or(NULL, Borrowed)),
        Owned(object) => match look_up(call, &object, &key)? {
            Some(found) => call.budget().copy(found).map(Owned),
            None => Ok(NULL),
        },
    }
}

fn look_up<'v>(call: &mut Call, object: &'v Value, key: &Value) -> Checked<Option<&'v Value>> {
    match (object, key) {
        (Value::Null, _) | (Value::Object(_) | Value::Array(_), Value::Null) => Ok(None),
        (Value::Object(members), _) => Ok(members.get(&*member_name(call, 1, key)?)),
        (Value::Array(elements), _) => {
            let at = call.as_whole(1, key)?;
            let at = if at < 0 { at + elements.len() as i128 } else { at };
            Ok(usize::try_from(at).ok().and_then(|at| elements.get(at)))
        }
        _ => Err(call.wrong_type(0, "an object or an array", object)),
    }
}

/// Sites key objects by ids that are numbers elsewhere.
fn member_name<'v>(call: &mut Call, index: usize, key: &'v Value) -> Checked<Cow<'v, str>> {
    let name: Cow<str> = match key {
        Value::String(name) => Borrowed(name),
        Value::Number(number) => Owned(canonical_number(number).to_string()),
        Value::Bool(truth) => Owned(truth.to_string()),
        _ => {
            return Err(call.wrong_type(
                index,
                "a string, number or boolean to name a member",
                key,
            ));
        }
    };
    call.budget().name(&name)?;
    Ok(name)
}

pub(super) fn items(call: &mut Call, object: &Value) -> Computed {
    let members = call.as_object(0, object)?;
    call.budget().visit(object)?;
    call.budget().spend_each(members.len(), VALUE_COST)?;
    Ok(members.iter().map(|(name, member)| vec![name.as_str().into(), member.clone()]).collect())
}

pub(super) fn from_items(call: &mut Call, pairs: &Value) -> Computed {
    let pairs = call.as_array(0, pairs)?;
    call.budget().spend_each(pairs.len() + 2, VALUE_COST)?;
    let mut members = Map::with_capacity(pairs.len());
    for pair in pairs {
        let Some([key, member]) = pair.as_array().map(Vec::as_slice) else {
            return Err(call.must_be(0, "an array of [name, value] pairs"));
        };
        members.insert(member_name(call, 0, key)?.into_owned(), call.budget().copy(member)?);
    }
    Ok(members.into())
}

pub(super) fn zip(call: &mut Call, a: &Value) -> Computed {
    let (a, b) = (call.as_array(0, a)?, call.value(1)?);
    if b.is_null() {
        return Ok(Value::Null);
    }
    let b = call.as_array(1, &b)?;
    pairs(call, a.iter().map(Borrowed), b)
}

pub(super) fn enumerate(call: &mut Call, array: &Value) -> Computed {
    let elements = call.as_array(0, array)?;
    pairs(call, (0..elements.len()).map(|index| Owned(index.into())), elements)
}

fn pairs<'v>(
    call: &mut Call,
    firsts: impl ExactSizeIterator<Item = Cow<'v, Value>>,
    seconds: &[Value],
) -> Computed {
    let (budget, count) = (call.budget(), firsts.len().min(seconds.len()));
    budget.spend_each(count, VALUE_COST)?;
    let mut pairs = Vec::with_capacity(count);
    for (first, second) in firsts.zip(seconds) {
        pairs.push(Value::Array(vec![budget.keep(first)?, budget.copy(second)?]));
    }
    Ok(pairs.into())
}

pub(super) fn unique_by(call: &mut Call, array: &Value) -> Computed {
    let elements = call.as_array(0, array)?;
    let mut keys = call.keys(1, elements)?;
    let (mut seen, mut kept) = (HashSet::new(), Vec::new());
    for (key, element) in keys.iter_mut().zip(elements) {
        call.budget().visit(key)?;
        make_canonical(key);
        if seen.insert(&*key) {
            kept.push(call.budget().copy(element)?);
        }
    }
    Ok(kept.into())
}

/// `1.0 == 1` in an expression, so they must hash alike.
fn make_canonical(value: &mut Value) {
    match value {
        Value::Number(number) => *number = canonical_number(number),
        Value::Array(elements) => elements.iter_mut().for_each(make_canonical),
        Value::Object(members) => members.values_mut().for_each(make_canonical),
        _ => {}
    }
}

fn canonical_number(number: &Number) -> Number {
    Decimal::of(number).whole().and_then(Number::from_i128).unwrap_or_else(|| number.clone())
}

pub(super) fn group_by(call: &mut Call, array: &Value) -> Computed {
    let elements = call.as_array(0, array)?;
    let keys = call.keys(1, elements)?;
    let mut groups: IndexMap<Cow<str>, Vec<Value>> = IndexMap::new();
    for (key, element) in keys.iter().zip(elements).filter(|(key, _)| !key.is_null()) {
        let group = groups.entry(member_name(call, 1, key)?).or_default();
        if group.is_empty() {
            // Its member, and the room that a new array makes.
            call.budget().spend(5 * VALUE_COST)?;
        }
        group.push(call.budget().copy(element)?);
    }
    Ok(groups.into_iter().collect())
}
