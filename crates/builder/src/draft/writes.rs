//! Picks the writes that the person meant.

use wield_recipe::format::Method;

use super::effect::{self, Effect};
use super::flow::Flow;
use super::{choose, chores};
use crate::capture::Kind;
use crate::trace::{Format, Request};

/// The last ones count. A recipe has room for far fewer.
const MOST_CANDIDATES: usize = 100;
/// They end a task, with no value of their own.
const FINISHES: &str = "send submit checkout publish confirm deploy apply commit pay senden";

/// Those of the task, and those that are left out although they may be part of it.
pub(super) fn meant(
    flow: &Flow,
    writes: &[usize],
    read: Option<usize>,
    turns: &[usize],
) -> (Vec<usize>, Vec<usize>) {
    let (trace, examples) = (flow.trace, &flow.examples);
    let writes = &writes[writes.len().saturating_sub(MOST_CANDIDATES)..];
    let is_plausible = |at: &usize| match trace.examples.is_empty() {
        true => (!trace.saw_the_page || turns[*at] > 0) && trace.requests[*at].times < 3,
        false => !examples[*at].is_empty(),
    };
    let is_chore = |at: &usize| {
        chores::is_chore(trace, *at)
            || only_goes_on(flow, *at)
            || read.is_some_and(|read| trails(flow, *at, read, turns))
    };
    let (chores, mut meant): (Vec<usize>, Vec<usize>) =
        writes.iter().copied().filter(is_plausible).partition(is_chore);
    // A calendar's events are no analytics.
    let is_explained = |at: &usize| match trace.examples.is_empty() {
        true => read.is_some() || !meant.is_empty(),
        false => examples[*at]
            .iter()
            .all(|name| read.iter().chain(&meant).any(|other| examples[*other].contains(name))),
    };
    let unexplained = chores.iter().copied().rfind(|at| !is_explained(at));
    meant.extend(unexplained);
    meant.sort_unstable();
    if trace.examples.is_empty() {
        let last_turn = meant.last().map(|at| turns[*at]);
        meant.retain(|at| Some(turns[*at]) == last_turn);
    }

    // Of a text that the page kept saving, the last counts.
    let is_outdated = |at: usize| {
        let mut later =
            meant.iter().filter(|other| **other > at && examples[at].is_subset(&examples[**other]));
        later.any(|other| does_the_same(&trace.requests[at], &trace.requests[*other]))
    };
    // Such as dropping a draft once the text is saved.
    let is_tidying = |at: usize| {
        let is_part_of = |other: &usize| {
            examples[at].len() < examples[*other].len() && examples[at].is_subset(&examples[*other])
        };
        meant.iter().any(|other| is_part_of(other) && turns[*other] == turns[at])
    };
    let kept: Vec<usize> =
        meant.iter().copied().filter(|at| !is_outdated(*at) && !is_tidying(*at)).collect();
    let finishes = |at: &usize| {
        kept.first().is_some_and(|first| first < at)
            && effect::says(&trace.requests[*at], FINISHES)
            && !is_outdated(*at)
    };
    let may_be_meant = |at: &usize| {
        let (request, answer) = (&trace.requests[*at], trace.answer_to(*at));
        let brings_markup = request.kind == Kind::Fetch
            && answer.format == Format::Html
            && flow.effects[*at] == Effect::Doubtful;
        let mut unasked = writes.iter().filter(|it| trace.saw_the_page && turns[**it] == 0);
        !unasked.any(|it| choose::is_repeat(&trace.requests[*it], request))
            && !brings_markup
            && (request.method != Method::Get || request.leads_to.is_some())
    };
    let deliberate = writes
        .iter()
        .copied()
        .filter(|at| kept.contains(at) || !is_chore(at) && !is_outdated(*at) && may_be_meant(at));
    deliberate.partition(|at| kept.contains(at) || finishes(at))
}

/// The page sent it by itself beside a read: a mark that something was opened, or a note of a search.
fn trails(flow: &Flow, at: usize, read: usize, turns: &[usize]) -> bool {
    let (trace, request, answer) = (flow.trace, &flow.trace.requests[at], flow.trace.answer_to(at));
    let is_unnamed = request.method == Method::Post && !effect::names_a_change(request);
    let is_same_turn = turns[read] == turns[at];
    let marks = trace.saw_the_page && request.body.is_none() && read < at && is_same_turn;
    let searched = trace.examples.iter().filter(|it| choose::is_search(flow, read, it));
    let reports = flow.effects[at] == Effect::Doubtful
        && answer.format != Format::Html
        && answer.lists.is_empty()
        && answer.fields.len() <= 2
        && flow.sources[at].is_empty()
        && (is_same_turn || !trace.saw_the_page)
        && choose::finds(flow, read, searched);
    is_unnamed && (marks || reports)
}

/// All that it carries is the address that an earlier answer said to go to.
fn only_goes_on(flow: &Flow, at: usize) -> bool {
    let (request, sources) = (&flow.trace.requests[at], &flow.sources[at]);
    let are_links = !sources.is_empty() && sources.iter().all(|it| it.sighting.look.is_link());
    flow.effects[at] == Effect::Doubtful
        && request.leads_to.is_some()
        && request.examples().is_empty()
        && are_links
}

fn does_the_same(a: &Request, b: &Request) -> bool {
    (a.method, &a.origin) == (b.method, &b.origin)
        && a.path.iter().map(|node| &node.tag).eq(b.path.iter().map(|node| &node.tag))
        && effect::verbs(a) == effect::verbs(b)
}
