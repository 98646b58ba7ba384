//! Picks the requests that carry the task.

use wield_recipe::format::Method;

use super::chores;
use super::effect::{self, Effect};
use super::flow::{Flow, Pick, Source, is_ok};
use super::{paging, writes};
use crate::capture::Kind;
use crate::fuel;
use crate::look::Look;
use crate::names::{self, QUERY_WORDS};
use crate::trace::{Answer, Example, Format, List, Request, Trace};

/// A longer pause between two requests is the person's doing.
const PAUSE_MS: u64 = 1000;
/// The last ones count.
const MOST_CANDIDATES: usize = 300;

pub(super) struct Task {
    /// Its answer is the result.
    pub main: usize,
    /// Empty for a read.
    pub writes: Vec<usize>,
    /// Those that are left out, though they look like no chore of the page's.
    pub other_writes: Vec<usize>,
    /// The request for the second page, if the person turned to it.
    pub second_page: Option<usize>,
}

impl Task {
    pub fn ends_with_a_write(&self) -> bool {
        self.writes.last() == Some(&self.main)
    }
}

pub(super) fn task(flow: &Flow) -> Option<Task> {
    let trace = flow.trace;
    // A cURL command has no answer.
    let is_unanswered = trace.requests.iter().all(|it| it.status.is_none());
    let is_usable = |at: &usize| {
        let request = &trace.requests[*at];
        let is_wanted = request.kind != Kind::Asset || !request.examples().is_empty();
        is_wanted
            && !flow.is_redirected_to(*at)
            && !flow.is_detour(*at)
            && (is_unanswered || worked(flow, *at))
    };
    let usable: Vec<usize> = (0..trace.requests.len()).filter(is_usable).collect();
    let (reads, writes): (Vec<usize>, Vec<usize>) =
        usable.iter().partition(|at| flow.effects[**at] == Effect::Read);
    let turns = turns(trace);
    let best_read = best_read(flow, &reads, &turns);
    let (writes, other_writes) = writes::meant(flow, &writes, best_read, &turns);
    if let Some(last) = writes.last().copied() {
        // Some searches are started by one request, and answered to the next.
        let brings_hits = |at: &usize| {
            flow.sources[*at].iter().any(|source| source.request == last)
                && finds(flow, *at, trace.examples.iter())
        };
        let main = best_read.filter(brings_hits).unwrap_or(last);
        return Some(Task { main, writes, other_writes, second_page: None });
    }
    let best = best_read?;
    let earlier_page = |later: &usize| {
        let mut earlier = reads.iter().copied().take_while(|at| at < later);
        earlier.find(|at| paging::are_pages(&trace.requests[*at], &trace.requests[*later]))
    };
    let main = std::iter::successors(Some(best), earlier_page).last()?;
    let mut later = reads.iter().copied().filter(|at| *at > main);
    let second_page =
        later.find(|at| paging::are_pages(&trace.requests[main], &trace.requests[*at]));
    Some(Task { main, writes, other_writes, second_page })
}

/// A page that moves on at once may never see the answer to its write.
fn worked(flow: &Flow, at: usize) -> bool {
    let (request, landing) =
        (&flow.trace.requests[at], &flow.trace.requests[flow.trace.landing(at)]);
    match flow.effects[at] {
        Effect::Read => is_ok(landing),
        _ => is_ok(request) || request.status.is_none() && flow.trace.saw_the_page,
    }
}

/// For each request, how many things the person had done by then.
fn turns(trace: &Trace) -> Vec<usize> {
    let (mut turn, mut last_ms) = (0, 0);
    let turn_of = |request: &Request| {
        if request.times < 3 || request.kind == Kind::Page {
            // A blank page is a frame or a redirect.
            let is_new_page = request.kind == Kind::Page
                && (richness(&request.answer) > 0 || request.method != Method::Get);
            turn += usize::from(is_new_page || request.ms > last_ms + PAUSE_MS);
            last_ms = request.ms;
        }
        if trace.saw_the_page { request.gestures } else { turn }
    };
    trace.requests.iter().map(turn_of).collect()
}

pub(super) fn is_repeat(a: &Request, b: &Request) -> bool {
    a.origin == b.origin
        && a.leaves().iter().map(|it| &it.node.tag).eq(b.leaves().iter().map(|it| &it.node.tag))
}

fn best_read(flow: &Flow, reads: &[usize], turns: &[usize]) -> Option<usize> {
    let trace = flow.trace;
    let covered = |at: usize| {
        let is_filtered = |example: &Example| filtered_list(trace.answer_to(at), example).is_some();
        let worth = |example: &Example| match flow.examples[at].contains(&*example.name) {
            true => 3,
            false => 2 * usize::from(is_filtered(example)),
        };
        trace.examples.iter().map(worth).sum::<usize>()
    };
    let most = reads.iter().map(|at| covered(*at)).max()?;
    let mut fitting: Vec<usize> = reads.iter().copied().filter(|at| covered(*at) == most).collect();
    fitting.drain(..fitting.len().saturating_sub(MOST_CANDIDATES));
    let is_again = |at: usize| {
        let is_earlier = |it: &usize| {
            turns[*it] < turns[at] && is_repeat(&trace.requests[*it], &trace.requests[at])
        };
        trace.requests[at].kind != Kind::Page && fitting.iter().any(is_earlier)
    };
    let is_news = |at: &&usize| {
        richness(trace.answer_to(**at)) > if trace.examples.is_empty() { 10 } else { 3 }
            && !is_again(**at)
    };
    let last_turn = fitting.iter().filter(is_news).map(|at| turns[*at]).max();
    let score = |at: &usize| {
        let (request, answer) = (&trace.requests[*at], trace.answer_to(*at));
        let searched = trace.examples.iter().filter(|it| is_search(flow, *at, it));
        let finds = finds(flow, *at, searched.clone());
        let echoes = trace
            .examples
            .iter()
            .any(|it| answer.fields.iter().any(|field| field.holds(&it.folded) > 0));
        let bonuses = [
            (finds, 200),
            (
                request
                    .leaves()
                    .iter()
                    .any(|it| it.node.holds_example() && it.node.pieces().len() == 1),
                50,
            ),
            (echoes && searched.count() == 0, 30),
            (builds_on_a_lookup(flow, *at, &fitting, turns), 250),
            (Some(turns[*at]) == last_turn && is_news(&at), 110),
            (
                answer.format == Format::Json,
                if answer.lists.is_empty() && trace.examples.is_empty() { 0 } else { 25 },
            ),
            (chores::only_suggests(request), -220),
            (chores::is_chore(trace, *at), -60),
            (chores::is_polling(request) || request.times > 2 && trace.examples.is_empty(), -150),
            (request.origin != request.page && trace.examples.is_empty(), -60),
        ];
        richness(answer)
            + bonuses.iter().filter(|(holds, _)| *holds).map(|(_, worth)| worth).sum::<i32>()
    };
    fitting.iter().copied().max_by_key(score).filter(|_| most > 0 || trace.examples.is_empty())
}

/// From 0 to 100.
fn richness(answer: &Answer) -> i32 {
    let lists = answer.lists.iter().filter(|list| !list.is_aside && !list.columns.is_empty());
    let of_list =
        lists.map(|list| 10 + 2 * list.rows.min(10) + 3 * list.columns.len().min(8)).max();
    let text: usize = answer.fields.iter().map(|field| field.length).sum();
    (of_list.unwrap_or(0) + 2 * answer.fields.len().min(13) + (text / 40).min(20)) as i32
}

/// It takes one id from an answer that depends on an example, and is not one of a request a row.
fn builds_on_a_lookup(flow: &Flow, at: usize, reads: &[usize], turns: &[usize]) -> bool {
    let own = flow.trace.requests[at].examples();
    let mut lookups = flow.sources[at].iter().filter(|source| {
        // Until the person acts, the page has picked the row by itself.
        matches!(source.pick, Pick::Named(..)) && turns[at] > turns[source.request]
            || flow.examples[source.request].iter().any(|it| !own.contains(it))
    });
    let row_of =
        |source: &Source| source.sighting.row.as_ref().map(|row| (source.request, row.index));
    richness(flow.trace.answer_to(at)) > 3
        && lookups.any(|source| {
            let mut others = reads
                .iter()
                .flat_map(|other| &flow.sources[*other])
                .inspect(|_| fuel::spend(2))
                .filter(|it| it.sighting.place == source.sighting.place);
            let is_one_of_many = others
                .any(|other| other.request == source.request && row_of(other) != row_of(source));
            let is_detail = source.sighting.row.is_none()
                && richness(flow.trace.answer_to(source.request))
                    > richness(flow.trace.answer_to(at));
            !is_one_of_many && !is_detail
        })
}

/// Whether the example is words to look for, and not the name of one thing.
pub(super) fn is_search(flow: &Flow, at: usize, example: &Example) -> bool {
    let request = &flow.trace.requests[at];
    let leaves = request.leaves();
    let mut slots =
        leaves.iter().filter(|slot| slot.node.examples().any(|name| name == example.name));
    let searches =
        effect::verbs(request).iter().any(|word| names::is_in("search find suche suchen", word));
    let is_asked =
        slots.any(|slot| names::says(slot.name, QUERY_WORDS) || searches && !slot.name.is_empty());
    let is_direct = request.examples().contains(&&*example.name);
    let has_its_hits = |source: &Source| {
        source.sighting.look == Look::Array && is_search(flow, source.request, example)
    };
    is_asked
        || flow.sources[at].iter().any(has_its_hits)
        || names::says(&example.name, QUERY_WORDS)
            && (is_direct || !flow.examples[at].contains(&*example.name))
}

/// In what share of its rows a list has the example.
pub(super) fn held(list: &List, example: &Example) -> u8 {
    list.columns.iter().map(|column| column.holds(&example.folded)).max().unwrap_or(0)
}

/// The list that the page itself narrowed down to the example.
pub(super) fn filtered_list<'a>(answer: &'a Answer, example: &Example) -> Option<&'a List> {
    let lists = answer
        .lists
        .iter()
        .filter(|list| list.rows > 1 && !list.is_aside && held(list, example) > 0);
    lists.rev().max_by_key(|list| list.share)
}

/// Most rows of one of its lists have one of these examples.
pub(super) fn finds<'a>(
    flow: &Flow,
    at: usize,
    mut examples: impl Iterator<Item = &'a Example>,
) -> bool {
    let lists = || flow.trace.answer_to(at).lists.iter().filter(|list| !list.is_aside);
    examples.any(|it| lists().any(|list| held(list, it) >= 50))
}
