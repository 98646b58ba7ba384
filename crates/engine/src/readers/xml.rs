//! Parses XML into the tree that selectors run on. Prefixes are dropped, and no entity that a
//! document defines is expanded.

use ego_tree::NodeId;
use html5ever::{Attribute, QualName, ns};
use quick_xml::Reader;
use quick_xml::escape::{resolve_html5_entity, unescape_with};
use quick_xml::events::{BytesStart, Event};
use scraper::node::{Element, Text};
use scraper::{Html, Node};
use wield_recipe::limits;

use super::meter::{self, Meter};
use super::{Look, Unreadable};
use crate::Response;

pub(super) fn parse(text: &str, response: &Response, meter: &Meter) -> Result<Html, Unreadable> {
    match Look::of(text) {
        Look::Markup => {}
        Look::WebPage if response.content_type().contains("xml") => {}
        look => return Err(look.instead_of("XML")),
    }
    let mut reader = Reader::from_str(text);
    // Feeds in the wild have a bare `&` in their links.
    reader.config_mut().allow_dangling_amp = true;
    let document = Html::new_document();
    let mut builder = Builder { open: vec![document.tree.root().id()], document, nodes: 0, meter };
    loop {
        let broken = |at: u64| {
            let before = text.bytes().take(usize::try_from(at).unwrap_or(usize::MAX));
            let line = before.filter(|byte| *byte == b'\n').count() + 1;
            Unreadable::NotA {
                expected: "XML",
                found: format!("markup that breaks at line {line}"),
            }
        };
        let event = reader.read_event().map_err(|_| broken(reader.error_position()))?;
        let is_sound = match event {
            Event::Start(tag) => builder.open(&tag)?,
            Event::Empty(tag) => builder.open(&tag)? && builder.open.pop().is_some(),
            Event::End(_) => builder.open.pop().is_some(),
            Event::Text(text) => builder.text(&text.xml10_content())?,
            Event::CData(text) => builder.text(&text.xml10_content())?,
            Event::GeneralRef(name) => builder.text(&unescaped(&format!("&{};", &*name)))?,
            Event::Eof if builder.open.len() == 1 && builder.nodes > 0 => {
                return Ok(builder.document);
            }
            Event::Eof => false,
            _ => true,
        };
        if !is_sound {
            return Err(broken(reader.buffer_position()));
        }
    }
}

struct Builder<'a> {
    document: Html,
    /// The document, and the elements that are not closed yet.
    open: Vec<NodeId>,
    nodes: usize,
    meter: &'a Meter,
}

/// Its methods give `false` for what is not well-formed.
impl Builder<'_> {
    fn open(&mut self, tag: &BytesStart) -> Result<bool, Unreadable> {
        if self.open.len() > limits::MARKUP_NESTING {
            return Err(meter::too_deep(limits::MARKUP_NESTING));
        }
        if self.open.len() == 1 && self.nodes > 0 {
            return Ok(false);
        }
        let local =
            |name: &str| QualName::new(None, ns!(), name.rsplit(':').next().unwrap_or(name).into());
        let mut attributes = Vec::new();
        // The check for a repeated name is quadratic.
        for attribute in tag.attributes().with_checks(false) {
            let Ok(attribute) = attribute else { return Ok(false) };
            self.count()?;
            let name: &str = attribute.key.as_ref();
            if !name.starts_with("xmlns:") {
                let value = unescaped(&attribute.value).as_str().into();
                attributes.push(Attribute { name: local(name), value });
            }
        }
        let element = Node::Element(Element::new(local(tag.name().as_ref()), attributes));
        self.count()?;
        let id = self.parent().map(|mut parent| parent.append(element).id());
        self.open.extend(id);
        Ok(true)
    }

    fn text(&mut self, text: &str) -> Result<bool, Unreadable> {
        if self.open.len() == 1 {
            return Ok(text.trim().is_empty());
        }
        let Some(mut parent) = self.parent() else { return Ok(false) };
        if let Some(mut last) = parent.last_child()
            && let Node::Text(earlier) = last.value()
        {
            earlier.text.push_slice(text);
            return Ok(true);
        }
        parent.append(Node::Text(Text { text: text.into() }));
        self.count().map(|()| true)
    }

    fn parent(&mut self) -> Option<ego_tree::NodeMut<'_, Node>> {
        self.document.tree.get_mut(*self.open.last()?)
    }

    fn count(&mut self) -> Result<(), Unreadable> {
        self.nodes += 1;
        if self.nodes > limits::MARKUP_NODES {
            return Err(meter::too_many_nodes());
        }
        self.meter.check_time()
    }
}

/// Feeds also use HTML's names, such as `&nbsp;`. An entity that is not known stays as it is.
fn unescaped(text: &str) -> String {
    let mut pieces = text.split('&');
    let mut plain = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_at(piece.find(';').map_or(0, |end| end + 1));
        let entity = format!("&{name}");
        plain.extend([
            unescape_with(&entity, resolve_html5_entity).as_deref().unwrap_or(&entity),
            rest,
        ]);
    }
    plain
}
