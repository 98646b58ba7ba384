//! Follows each value that a request carries back to where the page had it from.

use std::collections::{BTreeSet, HashMap};

use wield_hosts::secret_names;

use super::effect::{self, Effect};
use super::mirror;
use crate::look::Look;
use crate::names::{self, QUERY_WORDS};
use crate::trace::{
    Atom, Body, Content, Kinship, Node, Part, Place, Request, Sighting, Slot, Stored, Tag, Trace,
};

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

pub(super) enum Token<'a> {
    Page(&'a Stored),
    Answer(usize, &'a Sighting),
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
            starts: (0..trace.requests.len()).collect(),
        };
        for (at, request) in trace.requests.iter().enumerate() {
            let mut sources = Vec::new();
            roots(request).into_iter().for_each(|slot| flow.follow(at, slot, &mut sources));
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
            self.sightings.entry(&sighting.tag).or_default().insert(0, (at, sighting));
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
        self.sources[at].iter().find(|source| std::ptr::eq(source.node, node)).copied()
    }

    pub fn seen_before(
        &self,
        at: usize,
        tag: &Tag,
    ) -> impl Iterator<Item = (usize, &'a Sighting)> + use<'a, '_> {
        let all = self.sightings.get(tag).into_iter().flatten().copied();
        all.filter(move |(answer, _)| *answer < at)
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

    /// An array or object that an answer had as a whole is followed as a whole.
    fn follow(&self, at: usize, slot: Slot<'a>, into: &mut Vec<Source<'a>>) {
        let is_paging = names::is_paging(slot.name) && !names::is_in("from start", slot.name)
            || secret_names::is_cursor(slot.name)
                && !names::is_id(slot.name)
                && self.effects[at] == Effect::Read;
        let is_secret = slot.node.atoms().any(|atom| atom.look == Look::Secret);
        if !slot.node.holds_example() && !is_paging && !is_secret {
            let seen = self.seen_before(at, &slot.node.tag).filter(|(_, it)| {
                it.is_telling || it.kin.contains_key(slot.name) || names::is_id(&it.name)
            });
            let found = seen.take(24).filter_map(|(answer, sighting)| {
                let (strength, pick) = self.judge(at, slot, answer, sighting)?;
                let source = Source {
                    node: slot.node,
                    request: self.starts[answer],
                    sighting,
                    pick,
                    span: Span::Value,
                };
                Some(((strength, sighting.kin.get(slot.name)), source))
            });
            let found: Vec<_> = found.collect();
            if let Some((_, source)) = found.into_iter().rev().max_by_key(|(strength, _)| *strength)
            {
                return into.push(source);
            }
        }
        let original = (self.effects[at] != Effect::Read)
            .then(|| mirror::original(self, at, slot.node))
            .flatten();
        into.extend(original);
        match &slot.node.content {
            Content::Object(members) => {
                let open =
                    members.iter().filter(|(_, node)| original.is_none() || node.holds_example());
                open.for_each(|(name, node)| self.follow(at, Slot { name, node, ..slot }, into));
            }
            Content::Array(nodes) if original.is_none() => {
                nodes.iter().for_each(|node| self.follow(at, Slot { node, ..slot }, into))
            }
            _ => {}
        }
    }

    /// Whether the value came from this place, and how sure that is.
    fn judge(
        &self,
        at: usize,
        slot: Slot<'a>,
        answer: usize,
        seen: &'a Sighting,
    ) -> Option<(u8, Pick<'a>)> {
        let (start, request) = (self.starts[answer], &self.trace.requests[at]);
        let (writes, is_dependent) =
            (self.effects[at] != Effect::Read, !self.examples[start].is_empty());
        let atom = slot.node.atom();
        let is_endpoint = slot.part == Part::Path
            && atom.is_some_and(|it| it.word.is_some() && it.look == Look::Word);
        let is_side_effect = self.effects[start] != Effect::Read
            && (!is_dependent || !writes || effect::is_chore(self.trace, start));
        if is_endpoint || is_side_effect || effect::is_polling(&self.trace.requests[start]) {
            return None;
        }
        let kin = seen.kin.get(slot.name).copied();
        let is_new = self.first_sent.get(&seen.tag).is_none_or(|first| *first > answer);
        let is_random =
            atom.is_some_and(|it| matches!(it.look, Look::Uuid | Look::Id | Look::Opaque));
        let is_number = atom.is_some_and(|it| matches!(it.look, Look::Digits | Look::Integer));
        let is_named_id = names::is_id(&seen.name)
            && !matches!(seen.look, Look::Boolean | Look::Null | Look::Empty);
        // A small number may have been sent before as something else.
        let is_id = (slot.part != Part::Header || kin.is_some() || is_random)
            && (is_new
                && (is_random
                    || seen.is_telling && (is_named_id || kin == Some(Kinship::Related)))
                || is_named_id && kin.is_some() && (is_new || is_number && !seen.is_telling));
        let is_saved = writes && kin == Some(Kinship::Same) && slot.part == Part::Body;
        let is_fixed_word = seen.is_hidden && seen.look == Look::Word;

        match (is_dependent, &seen.row, self.named(seen)) {
            (true, None, _) if is_saved && !is_fixed_word => Some((5, Pick::AsRecorded)),
            (true, Some(row), _) if is_saved && row.of == 1 => Some((4, Pick::AsRecorded)),
            (_, _, Some((example, place))) if *place != seen.place || seen.in_link.is_some() => {
                let is_sent = self.trace.requests.iter().any(|it| it.examples().contains(&example));
                let is_likely = is_new
                    && slot.part != Part::Header
                    && (kin.is_some() || is_named_id || seen.is_telling);
                let is_chosen = if request.examples().contains(&example) {
                    is_id && is_new
                } else {
                    is_id || is_likely && (!is_sent || is_dependent)
                };
                (is_saved || is_chosen).then_some((3, Pick::Named(example, place)))
            }
            (true, None, _) if is_id => Some((2, Pick::AsRecorded)),
            (true, Some(_), _) if is_id && !self.is_idle_lookup(at, start) => {
                Some((2, Pick::First))
            }
            (false, None, _) => {
                let is_fresh =
                    seen.is_hidden && seen.is_telling && !is_fixed_word && !seen.look.is_link()
                        || names::is_digest(slot.name);
                let is_whole = seen.is_telling && matches!(seen.look, Look::Array | Look::Object);
                let is_own_id = is_id
                    && is_new
                    && (is_random || is_number && (seen.is_telling || !seen.is_hidden));
                (is_saved && (is_fresh || is_whole) || is_own_id).then_some((1, Pick::AsRecorded))
            }
            _ => None,
        }
    }

    /// A request that carries all of a list's examples itself did not need that list.
    fn is_idle_lookup(&self, at: usize, list: usize) -> bool {
        let own = self.trace.requests[at].examples();
        self.examples[list].iter().all(|name| own.contains(name))
    }

    /// The page's storage costs no request, so it comes first where it is sure to be readable.
    pub fn token(&self, at: usize, name: &str, atom: &Atom) -> Option<Token<'a>> {
        let request = &self.trace.requests[at];
        let stored = |is_certain: bool| {
            let mut all = self.trace.stored.iter().filter(|it| it.origin == request.page.as_str());
            all.find(|it| it.tag == atom.tag && it.is_certain == is_certain).map(Token::Page)
        };
        let in_answer = || {
            let seen = self
                .seen_before(at, &atom.tag)
                .filter(|(_, it)| it.row.is_none() && it.in_link.is_none());
            let usable = seen.map(|(answer, it)| (self.starts[answer], it));
            // A write that is no part of the task may have been a login.
            let usable = usable.filter(|(start, _)| {
                let is_harmless = self.effects[*start] == Effect::Read
                    || self.trace.requests[*start].body.is_none()
                    || !self.examples[*start].is_empty();
                is_harmless && !self.trace.requests[*start].carries(&atom.tag)
            });
            let rank = |(start, seen): &(usize, &Sighting)| {
                let is_needed = self.sources[at].iter().any(|source| source.request == *start);
                let needs_more =
                    !self.examples[*start].iter().all(|it| self.examples[at].contains(it));
                (
                    self.effects[*start] == Effect::Read,
                    is_needed,
                    !needs_more,
                    *start,
                    seen.kin.get(name).copied(),
                    !matches!(seen.place, Place::Pattern(_)),
                )
            };
            let best = usable.collect::<Vec<_>>().into_iter().rev().max_by_key(rank);
            best.map(|(start, seen)| Token::Answer(start, seen))
        };
        stored(true).or_else(in_answer).or_else(|| stored(false))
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
