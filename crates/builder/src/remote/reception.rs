//! Reads an order from outside, and refuses one that `strip` and `marked` could not have made.

use serde::Deserialize;
use serde_json::{Value, json};

use super::shape::{self, Fault};
use super::{MOST_ORDER_BYTES, Order, Refusal, grammar, relations};
use crate::trace;

/// Parsed JSON takes many times the memory of its text.
const MOST_ELEMENTS: usize = 300_000;
/// Below what `serde_json` reads, so that the draft still parses inside an answer.
const MOST_DEPTH: usize = 100;
const SEND_A_TRACE: &str =
    "Send only a stripped trace: `wield build FILE --source NAME` makes and sends one.";

pub(super) fn read(bytes: &[u8]) -> Result<Order, Refusal> {
    let census = Census::of(bytes);
    if bytes.len() > MOST_ORDER_BYTES {
        return Err(too_large(&format!("is over {} MB", MOST_ORDER_BYTES >> 20)));
    } else if census.elements > MOST_ELEMENTS {
        return Err(too_large(&format!("has more than {MOST_ELEMENTS} parts")));
    } else if census.depth > MOST_DEPTH {
        return Err(too_large(&format!("is nested more than {MOST_DEPTH} levels deep")));
    }
    // A syntax error gives a position, and none of the text.
    let json: Value = serde_json::from_slice(bytes)
        .map_err(|error| not_a_trace(&format!("is not JSON ({error})")))?;
    // The earlier of the two would go unchecked.
    let has_twins = count_members(&json) != census.members;
    let json = if json.get("trace").is_some() { json } else { into_order(json) };
    identify(&json["trace"])?;
    if has_twins {
        return Err(not_a_trace("has an object with the same member twice"));
    }
    shape::check(&json, &grammar::ORDER).map_err(refusal)?;
    // Each text has passed by now, so serde may quote it.
    let order = Order::deserialize(&json)
        .map_err(|error| not_a_trace(&format!("is a damaged trace ({error})")))?;
    relations::check(&order.trace).map_err(refusal)?;
    Ok(order)
}

pub(super) fn too_large(cause: &str) -> Refusal {
    Refusal::TooLarge(format!(
        "The trace {cause}, which is more than a registry takes. Record only the task itself, or \
         build without --source."
    ))
}

fn into_order(trace: Value) -> Value {
    let mut order = json!({});
    order["trace"] = trace;
    order
}

fn identify(trace: &Value) -> Result<(), Refusal> {
    let has = |member: &str| trace.get(member).is_some();
    let cause = match () {
        () if trace["kind"] == trace::KIND && trace["format"] == trace::FORMAT => return Ok(()),
        () if trace["kind"] == trace::KIND => {
            return Err(Refusal::NotStripped(format!(
                "The trace is not of format {}. Use the same version of Wield at both ends.",
                trace::FORMAT
            )));
        }
        () if has("log") => "is a HAR, which holds cookies and every value",
        () if has("constants") => "is a side file, which holds the values and must stay with you",
        () if has("requests") && !has("kind") => "is a raw recording, which holds every value",
        () => "is no trace",
    };
    Err(not_a_trace(cause))
}

fn not_a_trace(cause: &str) -> Refusal {
    Refusal::NotStripped(format!("The body {cause}. {SEND_A_TRACE}"))
}

fn refusal(fault: Fault) -> Refusal {
    match fault {
        Fault::Unfit { place, cause } => Refusal::NotStripped(format!(
            "The trace may still hold a value: {place} {cause}. {SEND_A_TRACE}"
        )),
        Fault::TooMany { place, most } => too_large(&format!("has more than {most} in {place}")),
    }
}

/// What the punctuation of a JSON text tells before it is parsed.
#[derive(Default)]
struct Census {
    members: usize,
    elements: usize,
    depth: usize,
}

impl Census {
    fn of(json: &[u8]) -> Self {
        let (mut census, mut depth, mut is_in_string) = (Self::default(), 0_usize, false);
        let mut bytes = json.iter();
        while let Some(byte) = bytes.next() {
            match byte {
                b'"' => is_in_string = !is_in_string,
                b'\\' => _ = bytes.next(),
                _ if is_in_string => {}
                b':' => census.members += 1,
                b',' => census.elements += 1,
                b'[' | b'{' => (depth, census.elements) = (depth + 1, census.elements + 1),
                b']' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            census.depth = census.depth.max(depth);
        }
        census
    }
}

fn count_members(json: &Value) -> usize {
    match json {
        Value::Object(members) => members.values().map(|it| 1 + count_members(it)).sum(),
        Value::Array(elements) => elements.iter().map(count_members).sum(),
        _ => 0,
    }
}
