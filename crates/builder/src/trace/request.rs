use serde::{Deserialize, Serialize};
use wield_recipe::Origin;
use wield_recipe::format::Method;

use super::{Answer, Tag, is_default};
use crate::capture::Kind;
use crate::fuel;
use crate::look::Look;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Request {
    pub kind: Kind,
    /// Since the first request.
    pub ms: u64,
    /// How often the person had clicked or pressed Enter by then.
    #[serde(default, skip_serializing_if = "is_default")]
    pub gestures: usize,
    /// How often the page sent it.
    pub times: usize,
    /// Of the tab.
    pub page: Origin,
    pub method: Method,
    pub origin: Origin,
    /// A trailing slash is an empty segment.
    pub path: Vec<Node>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub query: Members,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub headers: Members,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Body>,
    /// Whether it had cookies, or would be allowed them.
    pub has_credentials: bool,
    pub status: Option<u16>,
    /// The request that its redirect caused.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub leads_to: Option<usize>,
    pub answer: Answer,
}

/// A name that might be a value is a placeholder.
pub(crate) type Members = Vec<(String, Node)>;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Body {
    Json(Node),
    Form(Members),
    Multipart(Members),
    Text(Node),
    /// It holds a file, or is too large, so no recipe can send it.
    Unusable,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Node {
    /// Of the whole value.
    pub tag: Tag,
    #[serde(flatten)]
    pub content: Content,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Content {
    Text(Vec<Piece>),
    /// The text whose base64 was sent.
    Base64(Vec<Piece>),
    /// A number, a boolean or `null` in JSON.
    Literal(Piece),
    Object(Members),
    Array(Vec<Node>),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Piece {
    Example(Use),
    Atom(Atom),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Atom {
    pub tag: Tag,
    pub look: Look,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub word: Option<String>,
}

/// One place where a request carries an example.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Use {
    pub example: String,
    /// In the order in which they turn the example into what was sent.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub encodings: Vec<Encoding>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Encoding {
    Lower,
    Upper,
    SpacesAs(char),
    /// By this strftime.
    Date(String),
    UnixSeconds,
    UnixMillis,
    Hundredths,
    /// The site counts its pages from 0.
    FromZero,
    DecimalComma,
    /// As several segments of a path.
    Segments,
    Url,
    Xml,
    /// With its quotes.
    Json,
    InsideJson,
    DoubledQuotes,
    Base64,
}

/// Where a value stands in a request.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Part {
    Path,
    Query,
    Header,
    Body,
}

#[derive(Clone, Copy)]
pub(crate) struct Slot<'a> {
    pub part: Part,
    /// That of the nearest member. It is empty in a path.
    pub name: &'a str,
    pub node: &'a Node,
}

impl Request {
    /// Each value that holds no other.
    pub fn leaves(&self) -> Vec<Slot<'_>> {
        fuel::spend(5);
        let mut leaves = Vec::new();
        self.path.iter().for_each(|node| node.collect(Part::Path, "", &mut leaves));
        for (part, members) in [(Part::Query, &self.query), (Part::Header, &self.headers)] {
            members.iter().for_each(|(name, node)| node.collect(part, name, &mut leaves));
        }
        match &self.body {
            Some(Body::Json(node) | Body::Text(node)) => node.collect(Part::Body, "", &mut leaves),
            Some(Body::Form(members) | Body::Multipart(members)) => {
                members.iter().for_each(|(name, node)| node.collect(Part::Body, name, &mut leaves));
            }
            Some(Body::Unusable) | None => {}
        }
        leaves
    }

    pub fn edit_leaves(&mut self, edit: &mut impl FnMut(Part, &str, &mut Node)) {
        self.path.iter_mut().for_each(|node| node.edit(Part::Path, "", edit));
        for (part, members) in [(Part::Query, &mut self.query), (Part::Header, &mut self.headers)] {
            members.iter_mut().for_each(|(name, node)| node.edit(part, name, edit));
        }
        match &mut self.body {
            Some(Body::Json(node) | Body::Text(node)) => node.edit(Part::Body, "", edit),
            Some(Body::Form(members) | Body::Multipart(members)) => {
                members.iter_mut().for_each(|(name, node)| node.edit(Part::Body, name, edit));
            }
            Some(Body::Unusable) | None => {}
        }
    }

    /// The names of the examples that it carries itself.
    pub fn examples(&self) -> Vec<&str> {
        let leaves = self.leaves().into_iter();
        let mut names: Vec<&str> = leaves.flat_map(|slot| slot.node.examples()).collect();
        names.sort_unstable();
        names.dedup();
        names
    }

    /// The name of what a JSON-RPC request calls.
    pub fn called(&self) -> Option<&Node> {
        self.body_member("params").and(self.body_member("method"))
    }

    /// JSON-RPC's `id` only pairs a request with its answer.
    pub fn is_call_number(&self, node: &Node) -> bool {
        self.called().and(self.body_member("id")).is_some_and(|id| std::ptr::eq(id, node))
    }

    fn body_member(&self, name: &str) -> Option<&Node> {
        let Some(Body::Json(body)) = &self.body else { return None };
        fuel::spend(body.members().len());
        body.members().iter().find(|(own, _)| own == name).map(|(_, node)| node)
    }

    pub fn carries(&self, tag: &Tag) -> bool {
        let holds = |node: &Node| node.tag == *tag || node.atoms().any(|atom| atom.tag == *tag);
        self.leaves().iter().any(|slot| holds(slot.node))
    }
}

impl Node {
    pub fn pieces(&self) -> &[Piece] {
        match &self.content {
            Content::Text(pieces) | Content::Base64(pieces) => pieces,
            Content::Literal(piece) => std::slice::from_ref(piece),
            Content::Object(_) | Content::Array(_) => &[],
        }
    }

    pub fn members(&self) -> &[(String, Node)] {
        match &self.content {
            Content::Object(members) => members,
            _ => &[],
        }
    }

    pub fn pieces_mut(&mut self) -> &mut [Piece] {
        match &mut self.content {
            Content::Text(pieces) | Content::Base64(pieces) => pieces,
            Content::Literal(piece) => std::slice::from_mut(piece),
            Content::Object(_) | Content::Array(_) => &mut [],
        }
    }

    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.pieces().iter().filter_map(|piece| match piece {
            Piece::Atom(atom) => Some(atom),
            Piece::Example(_) => None,
        })
    }

    /// The atom that is all of it.
    pub fn atom(&self) -> Option<&Atom> {
        self.atoms().next().filter(|_| self.pieces().len() == 1)
    }

    pub fn examples(&self) -> impl Iterator<Item = &str> {
        self.pieces().iter().filter_map(|piece| match piece {
            Piece::Example(used) => Some(used.example.as_str()),
            Piece::Atom(_) => None,
        })
    }

    pub fn holds_example(&self) -> bool {
        let mut leaves = Vec::new();
        self.collect(Part::Body, "", &mut leaves);
        leaves.iter().any(|slot| slot.node.examples().next().is_some())
    }

    fn edit(&mut self, part: Part, name: &str, edit: &mut impl FnMut(Part, &str, &mut Node)) {
        match &mut self.content {
            Content::Object(members) => {
                members.iter_mut().for_each(|(name, node)| node.edit(part, name, edit));
            }
            Content::Array(nodes) => nodes.iter_mut().for_each(|node| node.edit(part, name, edit)),
            _ => edit(part, name, self),
        }
    }

    fn collect<'a>(&'a self, part: Part, name: &'a str, leaves: &mut Vec<Slot<'a>>) {
        fuel::spend(2 + self.pieces().len());
        match &self.content {
            Content::Object(members) => {
                members.iter().for_each(|(name, node)| node.collect(part, name, leaves));
            }
            Content::Array(nodes) => nodes.iter().for_each(|node| node.collect(part, name, leaves)),
            _ => leaves.push(Slot { part, name, node: self }),
        }
    }
}
