//! Looks at an answer's values, and reports only tags and looks.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use url::Url;

use super::tally::Tally;
use crate::look::Look;
use crate::names;
use crate::side::Key;
use crate::strip::{Secrets, Wanted, is_named_secret};
use crate::trace::{Field, LinkPart, Place, Row, Sighting, Tag};

const MOST_SIGHTINGS: usize = 2000;
const MOST_PER_VALUE: usize = 4;
const LONGEST_LABEL: usize = 200;

pub(crate) struct Scout<'a> {
    key: Key,
    pub wanted: &'a Wanted,
    pub secrets: &'a Secrets<'a>,
    /// Of the request that this answers.
    pub position: usize,
    pub url: &'a Url,
    /// The page says that its language writes 1.234,5.
    pub has_decimal_comma: bool,
    pub sightings: Vec<Sighting>,
    counts: HashMap<(Tag, String), usize>,
}

/// Where a value stands.
pub(super) struct Spot<'a> {
    pub name: &'a str,
    /// The names around it.
    pub context: &'a str,
    pub look: Look,
}

impl<'a> Scout<'a> {
    pub fn new(
        key: Key,
        wanted: &'a Wanted,
        secrets: &'a Secrets,
        position: usize,
        url: &'a Url,
    ) -> Self {
        Self {
            key,
            wanted,
            secrets,
            position,
            url,
            has_decimal_comma: false,
            sightings: Vec::new(),
            counts: HashMap::new(),
        }
    }

    pub(super) fn wants(&self, text: &str) -> bool {
        self.sightings.len() < MOST_SIGHTINGS && self.wanted.after(self.position, text).is_some()
    }

    pub(super) fn has_sighted(&self, text: &str) -> bool {
        let tag = self.key.tag(text);
        self.sightings
            .iter()
            .any(|seen| seen.tag == tag && seen.row.is_none() && seen.in_link.is_none())
    }

    /// Notes `text` if a later request may have it from here. `locate` runs only then.
    pub(super) fn sight(
        &mut self,
        text: &str,
        spot: Spot,
        locate: impl FnOnce(&Self) -> Option<(Place, Option<Row>)>,
    ) -> Option<&mut Sighting> {
        let want = self.wanted.after(self.position, text).filter(|_| self.wants(text))?;
        let (tag, kin) = (self.key.tag(text), want.kin(spot.name, spot.context));
        let is_telling = text.len() >= 3
            && spot.look != Look::Boolean
            && spot.look != Look::Null
            && names::known_words(text).is_none_or(|words| words.len() < text.len());
        let is_id = names::is_id(spot.name) && !text.is_empty();
        if kin.is_empty() && !is_telling && !is_id {
            return None;
        }
        let alike = self.counts.entry((tag.clone(), spot.name.to_owned())).or_default();
        *alike += 1;
        if *alike > MOST_PER_VALUE {
            return None;
        }
        let (place, row) = locate(self)?;
        let name =
            if self.secrets.is_plain(spot.name) { spot.name.to_owned() } else { String::new() };
        let is_secret =
            is_named_secret(spot.name, text) && text.len() >= 6 && names::is_secret(spot.name);
        let look = if is_secret { Look::Secret } else { spot.look };
        self.sightings.push(Sighting {
            tag,
            name,
            place,
            look,
            in_link: None,
            row,
            kin,
            is_sent_whole: false,
            is_telling,
            is_hidden: false,
        });
        self.sightings.last_mut()
    }

    /// Notes the parts of a link that a later request carries. `differs` says whether a part
    /// varies among the link's like.
    pub(super) fn sight_link(
        &mut self,
        link: &str,
        differs: impl Fn(&LinkPart, &str) -> bool,
        locate: impl Fn(&Self) -> Option<(Place, Option<Row>)>,
    ) {
        for (part, before, value) in self.parts_of(link) {
            if !self.wants(&value) || !differs(&part, &value) {
                continue;
            }
            let (name, context) = match &part {
                LinkPart::Segment(_) => ("id", before.as_str()),
                LinkPart::Query(name) if self.secrets.is_plain(name) => (name.as_str(), ""),
                LinkPart::Query(_) => continue,
            };
            let spot = Spot { name, context, look: Look::of_text(&value) };
            if let Some(seen) = self.sight(&value, spot, &locate) {
                seen.in_link = Some(part);
            }
        }
    }

    /// Each with the segment before it, and its value.
    pub(super) fn parts_of(&self, link: &str) -> Vec<(LinkPart, String, String)> {
        let Ok(url) = self.url.join(link) else { return Vec::new() };
        let decode = |segment: &str| percent_decode_str(segment).decode_utf8_lossy().into_owned();
        let segments: Vec<String> = url.path().split('/').map(decode).collect();
        let in_path = segments.windows(2).rev().enumerate().map(|(from_end, pair)| {
            (LinkPart::Segment(from_end + 1), pair[0].clone(), pair[1].clone())
        });
        let in_query = url.query_pairs().into_owned();
        let in_query = in_query.map(|(name, value)| (LinkPart::Query(name), String::new(), value));
        in_path.chain(in_query).filter(|(.., value)| !value.is_empty()).collect()
    }

    pub(super) fn tag(&self, text: &str) -> Tag {
        self.key.tag(text)
    }

    pub(super) fn label(&self, text: &str) -> Option<Tag> {
        let folded = (text.len() <= LONGEST_LABEL).then(|| names::fold(text))?;
        (!folded.is_empty()).then(|| self.key.tag(&folded))
    }

    /// A field that is in no list.
    pub(super) fn single(
        &self,
        name: &str,
        place: Place,
        text: &str,
        is_markup: bool,
    ) -> Option<Field> {
        let mut tally = Tally::new(is_markup);
        tally.add_text(text, self);
        tally.finish(name, place, 1)
    }
}
