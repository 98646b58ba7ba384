//! Plain text.

use serde_json::Value;

use super::call::{Call, Computed};
use crate::expression::budget::VALUE_COST;

/// The least that the allocator hands out.
const STRING_COST: usize = 32;
const MATCH_COST: usize = 8;

pub(super) fn trim(_: &mut Call, text: &str) -> Computed {
    Ok(text.trim().into())
}

pub(super) fn lower(call: &mut Call, text: &str) -> Computed {
    change_case(call, text, str::to_lowercase)
}

pub(super) fn upper(call: &mut Call, text: &str) -> Computed {
    change_case(call, text, str::to_uppercase)
}

fn change_case(call: &mut Call, text: &str, change: fn(&str) -> String) -> Computed {
    // Other letters are looked up in tables, and one may become three.
    if !text.is_ascii() {
        call.budget().spend_each(text.len(), 8)?;
    }
    Ok(change(text).into())
}

pub(super) fn split(call: &mut Call, text: &str) -> Computed {
    let separator = call.text(1)?;
    call.budget().spend(4 * VALUE_COST)?;
    // An empty separator also matches at both ends, where it separates nothing.
    let parts = text.split(&*separator).filter(|part| !(separator.is_empty() && part.is_empty()));
    parts
        .map(|part| call.budget().spend(VALUE_COST + STRING_COST).map(|()| Value::from(part)))
        .collect()
}

pub(super) fn replace(call: &mut Call, text: &str) -> Computed {
    let (old, new) = (call.text(1)?, call.text(2)?);
    if old.is_empty() {
        return Ok(text.into());
    }
    text.matches(&*old).try_for_each(|_| call.budget().spend(MATCH_COST + new.len()))?;
    Ok(text.replace(&*old, &new).into())
}

pub(super) fn truncate(call: &mut Call, text: &str) -> Computed {
    let length = call.value(1)?;
    let length = call.as_whole(1, &length)?;
    if length < 0 {
        return Err(call.must_be(1, "0 or more"));
    }
    let cut = text.char_indices().nth(length.try_into().unwrap_or(usize::MAX));
    Ok(cut.map_or(text, |(end, _)| &text[..end]).into())
}
