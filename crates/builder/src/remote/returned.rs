//! Takes a draft from another machine, which decides where the person's constants would go.

use serde_json::Value;
use wield_recipe::text::shorten;
use wield_recipe::{Failure, limits};

use super::origins;
use crate::draft::only_reads;
use crate::trace::Trace;
use crate::{Built, Draft, SideFile, Wishes, build_failed, placeholder};

/// Well above a recipe's limit, so that lint words the refusal of one that is merely large.
const MOST_FILLED_BYTES: usize = 8 * limits::RECIPE_BYTES;

pub(super) fn fill(
    answer: &[u8],
    trace: &Trace,
    side: &SideFile,
    wishes: &Wishes,
) -> Result<Built, Failure> {
    if answer.len() > MOST_FILLED_BYTES {
        return Err(refused("is too large"));
    }
    let draft: Draft = serde_json::from_slice(answer).map_err(|error| {
        refused(&format!("cannot be read ({})", shorten(&error.to_string(), 200)))
    })?;
    if filled_bytes(&draft, side) > MOST_FILLED_BYTES {
        return Err(refused("is too large"));
    }
    let drafted_origins = draft.origins.clone();
    let built = crate::fill(draft, side, wishes)?;
    // Only now, since a placeholder may stand anywhere.
    let recipe: Value = serde_json::from_str(&built.recipe).unwrap_or_default();
    let site = &recipe["site"];
    let listed = site["origins"].as_array().into_iter().flatten().chain([&site["origin"]]);
    let listed = listed.filter_map(Value::as_str);
    let mut named = drafted_origins.iter().map(|it| it.as_str()).chain(listed);
    let own = site["origin"].as_str().or(drafted_origins.first().map(|it| it.as_str()));
    let mut steps = recipe["steps"].as_array().into_iter().flatten();
    if named.any(|name| origins(trace).all(|origin| origin.as_str() != name)) {
        Err(refused("names an origin that the recording does not have"))
    } else if wishes.id.as_ref().is_some_and(|id| recipe["id"] != id.as_str()) {
        Err(refused("has another id than you gave"))
    } else if !steps.all(|step| was_recorded(step, own.unwrap_or_default(), trace)) {
        Err(refused("has a request that the recording does not have, or calls a write a read"))
    } else {
        Ok(built)
    }
}

/// By its method, its origin and its effect.
fn was_recorded(step: &Value, own_origin: &str, trace: &Trace) -> bool {
    let url = step["request"]["url"].as_str().unwrap_or_default();
    let url = if url.starts_with('/') { format!("{own_origin}{url}") } else { url.to_owned() };
    trace.requests.iter().enumerate().any(|(at, request)| {
        step["request"]["method"] == request.method.to_string()
            && url.starts_with(&format!("{}/", request.origin))
            && (step["write"] == true || only_reads(trace, at))
    })
}

/// A few bytes of placeholder can ask for a large constant many times.
fn filled_bytes(draft: &Draft, side: &SideFile) -> usize {
    let length = |tag| side.constant(&tag).map_or(0, str::len);
    let mut bytes: usize = draft.constants.iter().map(|it| length(it.tag.clone())).sum();
    placeholder::replace(&serde_json::json!(draft).to_string(), |_, tag| {
        bytes += length(tag);
        String::new()
    });
    bytes
}

fn refused(cause: &str) -> Failure {
    build_failed(format!(
        "The registry's draft {cause}, so it was not used. Build without --source, and tell \
         whoever runs that registry."
    ))
}
