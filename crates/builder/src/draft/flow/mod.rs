//! What each request depends on: the examples, and earlier answers.

mod tokens;
mod values;

use std::collections::{BTreeSet, HashMap};

use super::effect::{self, Effect};
use crate::fuel;
use crate::names::{self, QUERY_WORDS};
use crate::trace::{Body, Node, Part, Place, Request, Sighting, Slot, Tag, Trace};
pub(super) use tokens::Token;

pub(super) struct Flow<'a> {
    pub trace: &'a Trace,
    pub effects: Vec<Effect>,
    /// The examples that each request depends on, by itself or through earlier answers.
    pub examples: Vec<BTreeSet<&'a str>>,
    /// What each request takes from earlier answers.
    pub sources: Vec<Vec<Source<'a>>>,
    /// By position, the latest first.
    sightings: HashMap<&'a Tag, Vec<(usize, &'a Sighting)>>,
    first_sent: HashMap<&'a Tag, usize>,
    /// The examples that some request carries.
    sent: BTreeSet<&'a str>,
    /// The request to send for each one's answer, which may be a redirect's start.
    starts: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Source<'a> {
    /// The value that it gives.
    pub node: &'a Node,
    pub request: usize,
    pub sighting: &'a Sighting,
    pub pick: Pick<'a>,
    pub span: Span,
}

/// How much around the sighted value is taken.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Span {
    Value,
    /// The object that it is a member of.
    Holder,
    /// The list that its row is in.
    List,
}

/// Which row of a list.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Pick<'a> {
    /// The one whose label at this place is the example.
    Named(&'a str, &'a Place),
    First,
    /// The one at the recorded position, if there is a list at all.
    AsRecorded,
}

impl<'a> Flow<'a> {
    pub fn of(trace: &'a Trace) -> Self {
        let mut flow = Self {
            trace,
            effects: (0..trace.requests.len()).map(|at| effect::of(trace, at)).collect(),
            examples: Vec::new(),
            sources: Vec::new(),
            sightings: HashMap::new(),
            first_sent: HashMap::new(),
            sent: trace.requests.iter().flat_map(Request::examples).collect(),
            starts: (0..trace.requests.len()).collect(),
        };
        for (at, request) in trace.requests.iter().enumerate() {
            let mut sources = Vec::new();
            roots(request).into_iter().for_each(|slot| flow.follow(at, slot, &mut sources));
            values::drop_chance_picks(&mut sources);
            let mut examples: BTreeSet<&str> = request.examples().into_iter().collect();
            for source in &sources {
                examples.extend(&flow.examples[source.request]);
                if let Pick::Named(example, _) = source.pick {
                    examples.insert(example);
                }
            }
            if flow.starts[at] != at {
                examples.extend(&flow.examples[flow.starts[at]]);
            }
            let to = request.leads_to.filter(|to| *to > at && *to < trace.requests.len());
            if let Some(to) = to.filter(|_| !examples.is_empty() && !flow.is_detour(at)) {
                flow.starts[to] = flow.starts[at];
            }
            flow.examples.push(examples);
            flow.sources.push(sources);
            flow.note(at, request);
        }
        flow
    }

    fn note(&mut self, at: usize, request: &'a Request) {
        for slot in request.leaves().iter().filter(|slot| !names::is_paging(slot.name)) {
            self.first_sent.entry(&slot.node.tag).or_insert(at);
        }
        for sighting in request.answer.sightings.iter().rev().filter(|_| self::is_ok(request)) {
            let known = self.sightings.entry(&sighting.tag).or_default();
            fuel::spend(known.len() / 8);
            known.insert(0, (at, sighting));
        }
    }

    /// It only redirects to an address that has the examples, as search forms do.
    pub fn is_detour(&self, at: usize) -> bool {
        let Some(to) = self.trace.requests[at].leads_to.filter(|to| *to < self.effects.len())
        else {
            return false;
        };
        let (own, target) = (self.trace.requests[at].examples(), &self.trace.requests[to]);
        let leaves = target.leaves();
        let searches =
            leaves.iter().any(|it| it.node.holds_example() && names::says(it.name, QUERY_WORDS));
        !own.is_empty()
            && own == target.examples()
            && self.effects[to] == Effect::Read
            && (self.effects[at] == Effect::Read
                || self.effects[at] == Effect::Doubtful && searches)
    }

    /// Whether a redirect that depends on the examples led to it.
    pub fn is_redirected_to(&self, at: usize) -> bool {
        self.starts[at] != at
    }

    pub fn source_of(&self, at: usize, node: &Node) -> Option<Source<'a>> {
        fuel::spend(self.sources[at].len() / 4);
        self.sources[at].iter().find(|source| std::ptr::eq(source.node, node)).copied()
    }

    pub fn seen_before(
        &self,
        at: usize,
        tag: &Tag,
    ) -> impl Iterator<Item = (usize, &'a Sighting)> + use<'a, '_> {
        let all = self.sightings.get(tag).into_iter().flatten().copied();
        all.inspect(|_| fuel::spend(20)).filter(move |(answer, _)| *answer < at)
    }

    pub fn start_of(&self, answer: usize) -> usize {
        self.starts[answer]
    }

    /// The example that is one of the labels of the sighting's row, and that label's place.
    pub fn named(&self, seen: &'a Sighting) -> Option<(&'a str, &'a Place)> {
        let mut labels = seen.row.iter().flat_map(|row| &row.labels);
        labels.find_map(|(place, tag)| {
            Some((self.trace.examples.iter().find(|it| it.folded == *tag)?.name.as_str(), place))
        })
    }
}

pub(super) fn is_ok(request: &Request) -> bool {
    request.status.is_some_and(|status| status < 400)
}

fn roots(request: &Request) -> Vec<Slot<'_>> {
    let mut roots = request.leaves();
    if let Some(Body::Json(node)) = &request.body {
        roots.retain(|slot| slot.part != Part::Body);
        roots.push(Slot { part: Part::Body, name: "", node });
    }
    roots
}
