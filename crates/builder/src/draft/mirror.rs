//! A page may save a change by sending back all that it read. As constants, that would undo what
//! others have changed since, so the recipe reads it anew and changes only its own part.

use std::collections::BTreeMap;

use super::chores;
use super::effect::Effect;
use super::flow::{Flow, Pick, Source, Span};
use super::request::Writer;
use crate::names;
use crate::placeholder::As;
use crate::trace::{Content, Kinship, Node, Piece, Place, Sighting, Slot};

const LEAST_MEMBERS: usize = 3;

/// The list or object of an earlier answer that `node` is a changed copy of.
pub(super) fn original<'a>(flow: &Flow<'a>, at: usize, node: &'a Node) -> Option<Source<'a>> {
    let mut votes: BTreeMap<(usize, String), Vec<&Sighting>> = BTreeMap::new();
    let mut vote = |place: String, answer: usize, seen: &'a Sighting| {
        votes.entry((answer, place)).or_default().push(seen)
    };
    let (count, span) = match &node.content {
        Content::Array(elements) => {
            let rows = elements
                .iter()
                .filter_map(identity)
                .flat_map(|(name, id)| namesakes(flow, at, name, id));
            for (answer, seen) in rows.filter(|(_, seen)| holder(seen) == Some("")) {
                seen.row.iter().for_each(|row| vote(format!("{:?}", row.list), answer, seen));
            }
            (elements.len(), Span::List)
        }
        Content::Object(members) => {
            for (answer, seen) in
                members.iter().flat_map(|(name, node)| namesakes(flow, at, name, node))
            {
                let row = seen.row.as_ref().map(|row| (&row.list, row.index));
                holder(seen)
                    .into_iter()
                    .for_each(|path| vote(format!("{row:?} {path}"), answer, seen));
            }
            (members.len(), Span::Holder)
        }
        _ => return None,
    };
    let is_copy = |seen: &[&Sighting]| match span {
        Span::List => seen[0]
            .row
            .as_ref()
            .is_some_and(|row| row.of == seen.len() && count <= row.of + 1 && count > 1),
        // More members than the page sent would be refused.
        _ => seen.len() >= LEAST_MEMBERS && seen.len() * 2 >= count && seen[0].is_sent_whole,
    };
    let copies = votes.into_iter().filter(|(_, seen)| is_copy(seen));
    let ((answer, _), seen) = copies.max_by_key(|((answer, _), seen)| (seen.len(), *answer))?;
    let pick = match (span, &seen[0].row) {
        (Span::Holder, Some(row))
            if row.of > 1 || flow.examples[flow.start_of(answer)].is_empty() =>
        {
            flow.named(seen[0]).map(|(example, place)| Pick::Named(example, place))?
        }
        _ => Pick::AsRecorded,
    };
    Some(Source { node, request: flow.start_of(answer), sighting: seen[0], pick, span })
}

fn namesakes<'a>(
    flow: &Flow<'a>,
    at: usize,
    name: &str,
    node: &Node,
) -> Vec<(usize, &'a Sighting)> {
    let is_read = |answer: usize| {
        flow.effects[flow.start_of(answer)] == Effect::Read
            && !chores::is_polling(&flow.trace.requests[answer])
    };
    let seen = flow.seen_before(at, &node.tag);
    seen.filter(|(answer, seen)| seen.kin.get(name) == Some(&Kinship::Same) && is_read(*answer))
        .collect()
}

/// The member by which an element is known.
fn identity(element: &Node) -> Option<(&str, &Node)> {
    let ids = element
        .members()
        .iter()
        .filter(|(name, _)| names::is_id(name) || names::is_in("name title text", name));
    let shortest = ids.min_by_key(|(name, _)| (!names::is_id(name), name.len()));
    shortest
        .filter(|(name, _)| names::is_identifier(name))
        .map(|(name, node)| (name.as_str(), node))
}

/// The path of the object that has the sighted member.
pub(super) fn holder(seen: &Sighting) -> Option<&str> {
    let Place::Path(path) = &seen.place else { return None };
    let rest = path
        .strip_suffix(&seen.name)
        .or_else(|| path.strip_suffix(&format!("\"{}\"", seen.name)))?;
    Some(rest.trim_end_matches('.'))
}

impl Writer<'_, '_> {
    /// `read` gives the original.
    pub(super) fn changed_copy(&mut self, slot: Slot, source: Source, read: String) -> String {
        let Content::Array(elements) = &slot.node.content else {
            let changes = self.changes(slot, None);
            return if changes == "{}" { read } else { format!("merge({read}, {changes})") };
        };
        let (mut each, mut added) = ("@".to_owned(), Vec::new());
        for node in elements {
            let (flow, slot) = (self.steps.flow, Slot { node, ..slot });
            let is_there = |(name, id): &(&str, &Node)| {
                namesakes(flow, self.at, name, id)
                    .iter()
                    .any(|it| flow.start_of(it.0) == source.request)
            };
            match identity(node).filter(is_there) {
                None => added.extend(self.literal(slot)),
                Some((name, id)) if node.holds_example() => {
                    let Some(id) = self.literal(Slot { name, node: id, ..slot }) else { continue };
                    each = format!(
                        "if({name} == {id}, merge(@, {}), {each})",
                        self.changes(slot, Some(name))
                    );
                }
                Some(_) => {}
            }
        }
        let kept = match each.as_str() {
            "@" => read,
            _ => format!(
                "(let $params = params in map(&{}, {read}))",
                each.replace("params.", "$params.")
            ),
        };
        let is_first_new = elements.first().is_some_and(Node::holds_example) && each == "@";
        match added.join(", ") {
            added if added.is_empty() => kept,
            added if is_first_new => format!("[[{added}], {kept}][]"),
            added => format!("[{kept}, [{added}]][]"),
        }
    }

    /// The members that hold an example, or else those that differ from what was read.
    fn changes(&mut self, slot: Slot, but: Option<&str>) -> String {
        let members = slot.node.members().iter().filter(|(name, _)| Some(name.as_str()) != but);
        let is_new =
            |name: &str, node: &Node| namesakes(self.steps.flow, self.at, name, node).is_empty();
        let mut changed: Vec<_> = members
            .clone()
            .filter(|(name, node)| node.holds_example() && is_new(name, node))
            .collect();
        if changed.is_empty() && slot.node.holds_example() {
            let is_value = |name: &str, node: &Node| {
                !node.pieces().is_empty() && !name.starts_with(['$', '_'])
            };
            changed =
                members.filter(|(name, node)| is_value(name, node) && is_new(name, node)).collect();
        }
        self.object(slot, changed)
    }

    fn object(&mut self, slot: Slot, members: Vec<&(String, Node)>) -> String {
        let members = members.into_iter().filter_map(|(name, node)| {
            let key = if names::is_identifier(name) { name.clone() } else { format!("\"{name}\"") };
            Some(format!("{key}: {}", self.literal(Slot { name, node, ..slot })?))
        });
        format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
    }

    /// Any value as an expression. `None` for a secret, which no expression may read.
    fn literal(&mut self, slot: Slot) -> Option<String> {
        if let Some(expression) = self.typed(slot) {
            return Some(expression);
        }
        Some(match &slot.node.content {
            Content::Object(members) if members.is_empty() => "`{}`".to_owned(),
            Content::Array(nodes) if nodes.is_empty() => "`[]`".to_owned(),
            Content::Object(members) => self.object(slot, members.iter().collect()),
            Content::Array(nodes) => {
                let elements = nodes.iter().filter_map(|node| self.literal(Slot { node, ..slot }));
                format!("[{}]", elements.collect::<Vec<_>>().join(", "))
            }
            Content::Literal(Piece::Atom(atom)) => {
                format!("`{}`", self.constant(slot, atom, As::Json))
            }
            Content::Base64(pieces) => format!("base64({})", self.joined(slot, pieces)?),
            _ => self.joined(slot, slot.node.pieces())?,
        })
    }
}
