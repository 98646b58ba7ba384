//! Chooses the answers to outline. Parsing all of a large recording would take seconds.

use memchr::memmem;
use percent_encoding::percent_decode_str;
use wield_recipe::format::Method;

use super::sift::Sent;
use super::{Secrets, Wanted};
use crate::trace::{Format, Request};
use crate::{Examples, names};

/// Bytes of JSON. Without examples, any answer may turn out to matter.
const BUDGET_WITH_EXAMPLES: usize = 3 << 20;
const BUDGET_WITHOUT: usize = 48 << 20;
const COST_OF_MARKUP: usize = 3;
/// The last requests of the task, and so many sources of their tokens, are never left out.
const ALWAYS: usize = 4;

/// A script that holds a token, or that answers a search as JSONP does.
pub(super) fn is_needed(script: &Sent, wanted: &Wanted, secrets: &Secrets) -> bool {
    let query = script.url.query_pairs().map(|(_, value)| value);
    let is_withheld = |text: &&str| wanted.is_withheld(text) && !script.url.as_str().contains(text);
    query.into_iter().any(|value| secrets.given.contains(&&*value) && value.len() > 2)
        || wanted
            .telling_after(script.position)
            .into_iter()
            .filter(is_withheld)
            .any(|it| holds(script, it))
}

/// Marks the others as skipped.
pub(super) fn to_outline(
    sent: &[&Sent],
    requests: &mut [Request],
    wanted: &Wanted,
    secrets: &Secrets,
    examples: &Examples,
) -> Vec<usize> {
    let given: Vec<String> = secrets.given.iter().map(|text| names::fold(text)).collect();
    let mut seeds: Vec<usize> = (0..sent.len()).filter(|at| carries(sent[*at], &given)).collect();
    if seeds.is_empty() {
        let lists = |at: &usize| secrets.given.iter().any(|text| holds(sent[*at], text));
        let changes = |at: &usize| sent[*at].method != Method::Get && sent[*at].times < 3;
        seeds =
            (0..sent.len()).rev().filter(|at| changes(at) || lists(at)).take(2 * ALWAYS).collect();
        seeds.reverse();
    }
    seeds.extend(seeds.is_empty().then(|| sent.len().saturating_sub(1)));

    let mut forced: Vec<usize> = seeds.iter().rev().take(ALWAYS).copied().collect();
    for seed in forced.clone().into_iter().filter(|seed| *seed < sent.len()) {
        forced.extend(requests[seed].leads_to);
        let tokens = wanted.telling_after(sent[seed].position.saturating_sub(1)).into_iter();
        for token in tokens.filter(|token| is_sent_by(sent[seed], token)).take(ALWAYS) {
            forced.extend((0..seed).rev().filter(|at| holds(sent[*at], token)).take(2));
        }
    }

    let distance = |at: usize| {
        let next = seeds.partition_point(|seed| *seed < at);
        let around = &seeds[next.saturating_sub(1)..seeds.len().min(next + 1)];
        around.iter().map(|seed| seed.abs_diff(at)).min()
    };
    let mut order: Vec<usize> = (0..sent.len()).rev().collect();
    order.sort_by_key(|at| (!forced.contains(at), distance(*at)));
    let mut budget = if examples.is_empty() { BUDGET_WITHOUT } else { BUDGET_WITH_EXAMPLES };
    order.retain(|at| {
        let body = sent[*at].captured.response_body.as_deref().unwrap_or_default();
        let cost = body.len() * if body.trim_start().starts_with('<') { COST_OF_MARKUP } else { 1 };
        let is_kept = forced.contains(at) || cost <= budget;
        if is_kept {
            budget = budget.saturating_sub(cost);
        } else {
            requests[*at].answer.format = Format::Skipped;
        }
        is_kept
    });
    order
}

fn carries(sent: &Sent, given: &[String]) -> bool {
    let body = sent.captured.request_body.as_deref().unwrap_or_default();
    let text = format!(
        "{} {}",
        &sent.url[url::Position::BeforePath..],
        &body[..body.floor_char_boundary(1 << 16)]
    );
    let text = names::fold(&percent_decode_str(&text).decode_utf8_lossy());
    given.iter().any(|one| text.contains(one))
}

fn is_sent_by(sent: &Sent, text: &str) -> bool {
    let headers = sent.captured.request_headers.iter().map(|(_, value)| value.as_str());
    let mut places =
        headers.chain([sent.url.as_str()]).chain(sent.captured.request_body.as_deref());
    places.any(|place| percent_decode_str(place).decode_utf8_lossy().contains(text))
}

fn holds(sent: &Sent, text: &str) -> bool {
    let body = sent.captured.response_body.as_deref().unwrap_or_default();
    memmem::find(body.as_bytes(), text.as_bytes()).is_some()
}
