//! Follows an id or a form's field back to the answer that had it.

use wield_hosts::secret_names;

use super::{Flow, Pick, Source, Span};
use crate::draft::effect::Effect;
use crate::draft::mirror;
use crate::draft::{choose, chores};
use crate::look::Look;
use crate::names;
use crate::trace::{Atom, Content, Format, Kinship, Part, Place, Row, Sighting, Slot};

impl<'a> Flow<'a> {
    /// An array or object that an answer had as a whole is followed as a whole.
    pub(super) fn follow(&self, at: usize, slot: Slot<'a>, into: &mut Vec<Source<'a>>) {
        let is_paging = names::is_paging(slot.name) && !names::is_in("from start", slot.name)
            || secret_names::is_cursor(slot.name)
                && !names::is_id(slot.name)
                && self.effects[at] == Effect::Read;
        let is_secret = slot.node.atoms().any(|atom| atom.look == Look::Secret);
        if self.trace.requests[at].is_call_number(slot.node) {
            return;
        }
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
            && (!is_dependent && !writes || chores::is_chore(self.trace, start));
        if is_endpoint || is_side_effect || chores::is_polling(&self.trace.requests[start]) {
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
        let are_hits = !writes && is_new && seen.is_telling && seen.look == Look::Array;
        let is_saved = writes && kin == Some(Kinship::Same) && slot.part == Part::Body;
        // As a token, it stays out of the log.
        let is_in_address = matches!(slot.part, Part::Path | Part::Query);
        let names_a_thing =
            is_named_id && is_dependent || seen.row.is_some() || seen.in_link.is_some();
        if is_in_address && !names_a_thing && atom.is_some_and(|it| it.look == Look::Opaque) {
            return None;
        }
        let is_fixed_word = seen.is_hidden && seen.look == Look::Word;

        match (is_dependent, &seen.row, self.named(seen)) {
            _ if slot.name == "if-match" => (seen.name == "etag").then_some((5, Pick::AsRecorded)),
            // Only the id that a write gave is worth sending that write for.
            _ if self.effects[start] != Effect::Read && !(is_dependent && writes) => {
                (is_id && is_new && seen.is_telling && seen.row.is_none())
                    .then_some((1, Pick::AsRecorded))
            }
            (true, None, _) if is_saved && !is_fixed_word => Some((5, Pick::AsRecorded)),
            (true, Some(row), _) if is_saved && row.of == 1 => Some((4, Pick::AsRecorded)),
            (_, _, Some((example, place))) if *place != seen.place || seen.in_link.is_some() => {
                let is_sent = self.sent.contains(example);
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
            (true, None, _) if is_id || are_hits => Some((2, Pick::AsRecorded)),
            (true, Some(row), _)
                if is_id && !self.is_idle_lookup(at, start) && !self.is_menu(answer, row) =>
            {
                Some((2, Pick::First))
            }
            (false, None, _) => {
                let is_fresh =
                    seen.is_hidden && seen.is_telling && !is_fixed_word && !seen.look.is_link()
                        || names::is_digest(slot.name)
                        || seen.look.is_date() && matches!(seen.place, Place::Element { .. });
                let is_whole = seen.is_telling && matches!(seen.look, Look::Array | Look::Object);
                let is_own_id = is_id
                    && is_new
                    && (is_random || is_number && (seen.is_telling || !seen.is_hidden));
                let is_setting = !is_fixed_word && self.shows_what_is_saved(answer, at);
                (is_saved && (is_fresh || is_whole || is_setting) || is_own_id)
                    .then_some((1, Pick::AsRecorded))
            }
            _ => None,
        }
    }

    /// As a page of settings does, although no example names them.
    fn shows_what_is_saved(&self, answer: usize, at: usize) -> bool {
        let (read, write) = (&self.trace.requests[answer], &self.trace.requests[at]);
        let is_same_path =
            read.path.iter().map(|it| &it.tag).eq(write.path.iter().map(|it| &it.tag));
        match &read.answer.form {
            Some(form) => form.is_filled_in,
            None => is_same_path && read.answer.format == Format::Json,
        }
    }

    /// The text that was there before the person added to it.
    pub fn text_before<'s>(&self, at: usize, slot: Slot<'s>, atom: &Atom) -> Option<Source<'s>>
    where
        'a: 's,
    {
        let is_same = |(answer, seen): &(usize, &Sighting)| {
            self.effects[self.starts[*answer]] == Effect::Read
                && seen.is_telling
                && seen.row.is_none()
                && seen.kin.get(slot.name) == Some(&Kinship::Same)
        };
        let mut seen = self
            .seen_before(at, &atom.tag)
            .filter(|_| slot.part == Part::Body && slot.node.holds_example());
        let (answer, sighting) = seen.find(is_same)?;
        Some(Source {
            node: slot.node,
            request: self.starts[answer],
            sighting,
            pick: Pick::AsRecorded,
            span: Span::Value,
        })
    }

    /// It is the same whatever the examples are.
    fn is_menu(&self, answer: usize, row: &Row) -> bool {
        let mut lists = self.trace.requests[answer].answer.lists.iter();
        lists.find(|list| list.place == row.list).is_some_and(|list| {
            list.is_aside && self.trace.examples.iter().all(|it| choose::held(list, it) == 0)
        })
    }

    /// A request that carries all of a list's examples itself did not need that list.
    fn is_idle_lookup(&self, at: usize, list: usize) -> bool {
        let own = self.trace.requests[at].examples();
        self.examples[list].iter().all(|name| own.contains(name))
    }
}

/// Where one member says by its name that it takes the row picked, a small number in another
/// matches a further row of that name by chance.
pub(super) fn drop_chance_picks(sources: &mut Vec<Source>) {
    let is_sure = |it: &Source| it.sighting.is_telling || !it.sighting.kin.is_empty();
    let picked_by = |it: &Source| match it.pick {
        Pick::Named(example, _) => Some(example.to_owned()),
        _ => None,
    };
    let sure: Vec<String> = sources.iter().filter(|it| is_sure(it)).filter_map(picked_by).collect();
    sources.retain(|it| is_sure(it) || picked_by(it).is_none_or(|name| !sure.contains(&name)));
}
