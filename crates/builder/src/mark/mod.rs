//! Finds the examples in a trace's requests, however the site encoded them. It needs the side file.

mod graphql;
mod spellings;

use std::collections::HashSet;

use serde_json::Value;
use wield_recipe::Failure;

use crate::look::Look;
use crate::trace::{Atom, Content, Encoding, Example, Node, Part, Piece, Request, Tag, Use};
use crate::{Examples, SideFile, Stripped, build_failed, names};
use spellings::Spelling;

const MOST_EXAMPLES: usize = 20;

impl Stripped {
    /// The trace that drafting takes: each example is marked where a request carries it.
    pub fn marked(&self, examples: &Examples) -> Result<Self, Failure> {
        check(examples)?;
        let Self { mut trace, mut side } = self.clone();
        let mut examples: Vec<(&String, &str)> =
            examples.iter().map(|(name, it)| (name, it.trim())).collect();
        let mut described = Vec::new();
        for (name, text) in &examples {
            let (value, look) = spellings::as_param(text);
            let folded = side.key.tag(&names::fold(text));
            described.push(Example { name: (*name).clone(), tag: side.keep(&value), folded, look });
        }
        // "tomato" must not take a piece out of "tomato soup".
        examples.sort_by_key(|(_, text)| std::cmp::Reverse(text.len()));
        let mut read = HashSet::new();
        for request in &mut trace.requests {
            graphql::lift_examples(request, &examples, &mut side);
            for (name, text) in &examples {
                let rivals: Vec<&str> = examples
                    .iter()
                    .filter(|it| it.1 == *text && it.0 != *name)
                    .map(|it| it.0.as_str())
                    .collect();
                Marker {
                    name,
                    rivals,
                    spellings: spellings::of(name, text),
                    side: &mut side,
                    read: &read,
                }
                .mark(request);
            }
            read.extend(
                request
                    .answer
                    .sightings
                    .iter()
                    .filter(|it| !it.kin.is_empty())
                    .map(|it| it.tag.clone()),
            );
        }
        for example in &described {
            let mut leaves = trace.requests.iter().flat_map(Request::leaves);
            let is_it = |atom: &Atom| atom.look == Look::Secret && atom.tag == example.tag;
            if leaves.any(|slot| slot.node.atoms().any(is_it)) {
                return Err(build_failed(format!(
                    "The example `{}` is a token or a password, and a recipe never holds \
                         one. Leave it out.",
                    example.name
                )));
            }
        }
        trace.examples = described;
        Ok(Self { trace, side })
    }
}

fn check(examples: &Examples) -> Result<(), Failure> {
    if examples.len() > MOST_EXAMPLES {
        return Err(build_failed(format!(
            "A recipe is built from at most {MOST_EXAMPLES} examples. Give fewer."
        )));
    }
    for (name, value) in examples {
        let shown = wield_recipe::text::shorten(name, 60);
        if !names::is_identifier(name) || name.len() > 60 {
            return Err(build_failed(format!(
                "{shown:?} cannot name a param. Use letters, digits and `_`, as in query=tomato."
            )));
        } else if value.trim().is_empty() {
            return Err(build_failed(format!(
                "The example `{shown}` is empty. Give the value that you typed or picked."
            )));
        } else if names::is_password(name) && name != "pin" {
            return Err(build_failed(format!(
                "A recipe never holds a password, so `{shown}` cannot be a param. Log in \
                     first, and record only the task."
            )));
        }
    }
    Ok(())
}

struct Marker<'a> {
    name: &'a str,
    /// The other examples with the same value.
    rivals: Vec<&'a str>,
    spellings: Vec<Spelling>,
    side: &'a mut SideFile,
    /// Values that earlier answers had under the names that they are sent with.
    read: &'a HashSet<Tag>,
}

impl Marker<'_> {
    fn mark(&mut self, request: &mut Request) {
        self.mark_segments(request);
        // A short value, such as 1, stands in many places by chance.
        let is_short = self.spellings[0].text.len() < 4;
        let slots = request.leaves();
        let holders = slots
            .iter()
            .filter(|slot| slot.node.atom().is_some_and(|atom| self.is_whole(atom).is_some()));
        let best = holders.map(|slot| self.fitness(slot.part, slot.name)).max();
        let mut is_marked = false;
        request.edit_leaves(&mut |part, name, node| {
            let fitness = self.fitness(part, name);
            let is_contested = is_short || !self.rivals.is_empty();
            let is_passed_over = is_contested
                && (fitness == 0 || best.is_some_and(|best| fitness < best))
                || !self.rivals.is_empty() && is_marked
                || part == Part::Header && !names::says(name, "x hx");
            if !is_passed_over {
                // A text that is only sent back may hold the example by chance.
                let is_sent_back =
                    best.is_some() && part == Part::Body && self.read.contains(&node.tag);
                is_marked |= self.mark_node(
                    node,
                    part,
                    is_sent_back || is_short && (best.is_some() || fitness < 3),
                );
            }
        });
    }

    /// How well a place suits this example, from 0.
    fn fitness(&self, part: Part, place: &str) -> u8 {
        let is_named = |name: &str| {
            let words = names::words(name);
            names::words(place).iter().any(|word| words.contains(word))
        };
        match part {
            _ if is_named(self.name) && !names::says(place, "size per") => 4,
            _ if names::is_paging(self.name) => {
                if names::is_paging(place) {
                    3
                } else {
                    0
                }
            }
            _ if self.rivals.iter().any(|rival| is_named(rival)) => 0,
            _ if names::is_paging(place) && !names::is_in("from start", place)
                || names::says(place, "v version submit") =>
            {
                0
            }
            Part::Header => 0,
            Part::Path => 3,
            _ if names::is_id(place) || names::says(place, "q query search filter") => 3,
            _ => 2,
        }
    }

    /// `alice/garden`, as two segments.
    fn mark_segments(&mut self, request: &mut Request) {
        let segments: Vec<_> =
            self.spellings[0].text.split('/').map(|it| self.side.key.tag(it)).collect();
        let mut windows = request.path.windows(segments.len());
        let found = windows.position(|nodes| nodes.iter().map(|it| &it.tag).eq(&segments));
        if let Some(start) = found.filter(|_| segments.len() > 1) {
            let piece = self.used(vec![Encoding::Segments]);
            let node = Node {
                tag: self.side.key.tag(&self.spellings[0].text),
                content: Content::Text(vec![piece]),
            };
            request.path.splice(start..start + segments.len(), [node]);
        }
    }

    fn is_whole(&self, atom: &Atom) -> Option<&Spelling> {
        let mut spellings = self.spellings.iter().filter(|_| atom.look != Look::Secret);
        spellings.find(|spelling| self.side.key.tag(&spelling.text) == atom.tag)
    }

    fn mark_node(&mut self, node: &mut Node, part: Part, only_whole: bool) -> bool {
        let whole = node.atom().and_then(|atom| self.is_whole(atom));
        if let Some(piece) = whole.map(|spelling| self.used(spelling.encodings.clone())) {
            node.pieces_mut()[0] = piece;
            return true;
        }
        let (Content::Text(pieces) | Content::Base64(pieces), false) =
            (&mut node.content, only_whole)
        else {
            return false;
        };
        let text_of = |piece: &Piece| match piece {
            Piece::Atom(atom) => self.side.constant(&atom.tag).unwrap_or("x").to_owned(),
            Piece::Example(_) => "0".to_owned(),
        };
        let (all, before): (String, _) = (pieces.iter().map(text_of).collect(), pieces.len());
        let escape = escape_in(&all, part);
        *pieces = std::mem::take(pieces)
            .into_iter()
            .flat_map(|it| self.split(it, escape.as_ref()))
            .collect();
        pieces.len() > before
    }

    fn split(&mut self, piece: Piece, escape: Option<&Encoding>) -> Vec<Piece> {
        let Piece::Atom(atom) = &piece else { return vec![piece] };
        let is_closed = atom.look.is_withheld()
            || matches!(
                atom.look,
                Look::GraphqlQuery | Look::GraphqlMutation | Look::Uuid | Look::Id | Look::Now(_)
            );
        let Some(text) = self.side.constant(&atom.tag).filter(|_| !is_closed).map(str::to_owned)
        else {
            return vec![piece];
        };
        let Some((mut range, mut encodings)) = spellings::find(&self.spellings, &text, escape)
        else {
            return vec![piece];
        };
        if encodings.last() == Some(&Encoding::InsideJson)
            && text[..range.start].ends_with('"')
            && text[range.end..].starts_with('"')
            && !text[..range.start].ends_with("\\\"")
        {
            encodings.pop();
            encodings.push(Encoding::Json);
            range = range.start - 1..range.end + 1;
        }
        let mut constant = |text: &str| {
            (!text.is_empty()).then(|| {
                Piece::Atom(Atom { tag: self.side.keep(text), look: Look::Text, word: None })
            })
        };
        let (before, after) = (constant(&text[..range.start]), constant(&text[range.end..]));
        let later = after.map(|after| self.split(after, escape)).unwrap_or_default();
        before.into_iter().chain([self.used(encodings)]).chain(later).collect()
    }

    fn used(&self, encodings: Vec<Encoding>) -> Piece {
        Piece::Example(Use { example: self.name.to_owned(), encodings })
    }
}

/// How any value must be escaped to stand inside `text`, whether or not the example needed it.
fn escape_in(text: &str, part: Part) -> Option<Encoding> {
    let start = text.trim_start();
    let is_query = text.contains('=') && (text.contains(['&', '?'])) && !text.contains(' ');
    match start.chars().next()? {
        '{' | '[' if serde_json::from_str::<Value>(text).is_ok() || start.starts_with("{\"") => {
            Some(Encoding::InsideJson)
        }
        '<' if text.trim_end().ends_with('>') => Some(Encoding::Xml),
        _ if part != Part::Path && is_query => Some(Encoding::Url),
        _ => None,
    }
}
