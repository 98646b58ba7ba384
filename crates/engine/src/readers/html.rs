//! Parses a page as a browser does, a piece at a time, so that a hostile one can be stopped.

use html5ever::tendril::TendrilSink;
use html5ever::{ParseOpts, parse_document};
use scraper::{Html, HtmlTreeSink};
use url::Url;
use wield_recipe::limits;

use super::meter::{self, Meter};
use super::{Look, Unreadable};
use crate::Response;

/// One tag can make the parser reopen hundreds of elements, so pieces are small.
const PIECE_BYTES: usize = 1024;
/// The parser looks through the open elements at each tag. Real pages stay under a tenth of this.
const MOST_TAGS_TIMES_DEPTH: usize = 50_000_000;

pub(super) fn parse(text: &str, response: &Response, meter: &Meter) -> Result<Html, Unreadable> {
    match Look::of(text) {
        Look::WebPage | Look::Markup => {}
        Look::Empty | Look::Text if response.content_type().contains("html") => {}
        look => return Err(look.instead_of("HTML")),
    }
    let mut parser = parse_document(HtmlTreeSink::new(Html::new_document()), ParseOpts::default());
    if is_piece_of_a_table(text) {
        parser.process("<table>".into());
    }
    let (mut rest, mut seen, mut nodes, mut depth, mut work) = (text, 0, 0, 0, 0);
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(rest.ceil_char_boundary(PIECE_BYTES));
        parser.process(piece.into());
        meter.check_time()?;

        let document = parser.tokenizer.sink.sink.0.borrow();
        let all = document.tree.nodes();
        let added = all.len() - std::mem::replace(&mut seen, all.len());
        for (age, node) in all.rev().take(added).enumerate() {
            nodes += 1 + node.value().as_element().map_or(0, |element| element.attrs.len());
            // Some of them are enough to see how deep the page goes.
            if age % 32 == 0 {
                let here = node.ancestors().count();
                depth = if age == 0 { here } else { depth.max(here) };
            }
        }
        work += depth * piece.matches('<').count();
        if depth > limits::MARKUP_NESTING {
            return Err(meter::too_deep(limits::MARKUP_NESTING));
        } else if work > MOST_TAGS_TIMES_DEPTH {
            return Err(Unreadable::Beyond("work for a page with so many tags so deep".to_owned()));
        } else if nodes > limits::MARKUP_NODES {
            return Err(meter::too_many_nodes());
        }
    }
    Ok(parser.finish())
}

/// Sites send rows for a script to add to a table. Outside one, the parser drops their tags.
fn is_piece_of_a_table(text: &str) -> bool {
    let mut start = text.trim_start();
    while let Some((_, rest)) = start.strip_prefix("<!--").and_then(|rest| rest.split_once("-->")) {
        start = rest.trim_start();
    }
    let name =
        start.strip_prefix('<').and_then(|tag| tag.split(|c: char| !c.is_alphanumeric()).next());
    let parts = ["tr", "td", "th", "tbody", "thead", "tfoot"];
    name.is_some_and(|name| parts.iter().any(|part| name.eq_ignore_ascii_case(part)))
}

pub(super) fn base_url(document: &Html, url: &str) -> Option<Url> {
    let own = Url::parse(url).ok()?;
    let elements = document.tree.values().filter_map(|node| node.as_element());
    let mut bases = elements.filter(|element| element.name() == "base");
    let declared = bases.find_map(|base| base.attr("href")).and_then(|href| own.join(href).ok());
    Some(declared.unwrap_or(own))
}
