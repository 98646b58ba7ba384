//! The values that requests carry, which earlier answers are searched for.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use aho_corasick::AhoCorasick;
use indexmap::IndexSet;
use serde_json::Value;

use crate::names;
use crate::side::Key;
use crate::trace::{Kinship, Tag};

const MOST_ECHOES: usize = 200;
const MOST_NAMES: usize = 16;
/// A shorter echo counts only as a whole text.
const LEAST_ECHO_BYTES: usize = 3;

#[derive(Default)]
pub(crate) struct Wanted {
    values: HashMap<String, Want>,
    /// The name and length of each array and object, since spelling one out is costly.
    containers: HashSet<(String, usize)>,
    names: HashSet<String>,
    echoes: IndexSet<String>,
    echo_tags: Vec<Tag>,
    /// How many of the first the person gave.
    given: usize,
    echo_finder: Option<AhoCorasick>,
}

#[derive(Default)]
pub(crate) struct Want {
    /// The position of the last request that carries it.
    last: usize,
    /// The first few, each as the trace has it and as it was. In a path, that is the segment before.
    names: Vec<(String, String)>,
    /// All of them, by their letters alone. Many members are empty, `0` or `false`.
    by_spelling: HashMap<String, BTreeSet<String>>,
    pub is_withheld: bool,
}

impl Wanted {
    pub(super) fn note(
        &mut self,
        text: &str,
        position: usize,
        names: Option<(&str, &str)>,
        is_withheld: bool,
    ) {
        let want = self.values.entry(text.to_owned()).or_default();
        (want.last, want.is_withheld) = (want.last.max(position), want.is_withheld || is_withheld);
        let Some((in_trace, name)) = names else { return };
        let pair = (in_trace.to_owned(), name.to_owned());
        if want.names.len() < MOST_NAMES && !want.names.contains(&pair) {
            want.names.push(pair);
        }
        if !in_trace.is_empty() {
            self.names.insert(in_trace.to_owned());
            want.by_spelling.entry(names::joined(name)).or_default().insert(in_trace.to_owned());
        }
    }

    pub(super) fn note_container(&mut self, name: &str, value: &Value) {
        self.containers.extend(length(value).map(|length| (name.to_owned(), length)));
    }

    pub(super) fn note_echo(&mut self, text: &str) {
        if (LEAST_ECHO_BYTES..=200).contains(&text.len()) {
            self.echoes.insert(names::fold(text));
        }
    }

    /// What the person gave comes first, and then what the last requests carried.
    pub(super) fn look_for_echoes(&mut self, given: &[&str], key: Key) {
        let carried = std::mem::take(&mut self.echoes).into_iter().rev();
        let all = given.iter().map(|text| names::fold(text)).chain(carried);
        self.echoes = all.filter(|text| !text.is_empty()).take(MOST_ECHOES).collect();
        self.given = self
            .echoes
            .iter()
            .filter(|it| given.iter().any(|text| names::fold(text) == **it))
            .count();
        self.echo_tags = self.echoes.iter().map(|text| key.tag(text)).collect();
        self.echo_finder = AhoCorasick::new(&self.echoes).ok();
    }

    pub fn echoes_in(&self, text: &str) -> Vec<&Tag> {
        let folded = names::fold(&text[..text.floor_char_boundary(4096)]);
        let found = self.echo_finder.iter().flat_map(|it| it.find_overlapping_iter(&folded));
        let found = found.filter(|it| it.len() >= LEAST_ECHO_BYTES || it.len() == folded.len());
        let mut tags: Vec<&Tag> =
            found.map(|it| &self.echo_tags[it.pattern().as_usize()]).collect();
        tags.sort_unstable();
        tags.dedup();
        tags
    }

    pub fn echoes_given(&self, text: &str) -> bool {
        self.given > 0 && !text.is_empty() && self.has_given(self.echoes_in(text))
    }

    pub fn has_given<'a>(&self, tags: impl IntoIterator<Item = &'a Tag>) -> bool {
        tags.into_iter().any(|tag| self.echo_tags[..self.given].contains(tag))
    }

    /// If a request after `position` carries it.
    pub fn after(&self, position: usize, text: &str) -> Option<&Want> {
        self.values.get(text).filter(|want| want.last > position)
    }

    pub fn may_want(&self, name: &str, container: &Value) -> bool {
        !self.containers.is_empty()
            && length(container).is_some_and(|it| self.containers.contains(&(name.to_owned(), it)))
    }

    pub fn has_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    pub fn is_withheld(&self, text: &str) -> bool {
        self.values.get(text).is_some_and(|want| want.is_withheld)
    }

    /// The secrets and long ids that requests after `position` carry, which are worth a search
    /// through any text.
    pub fn telling_after(&self, position: usize) -> Vec<&str> {
        let is_long_id = |text: &str, want: &Want| {
            (8..=128).contains(&text.len())
                && text.contains(|c: char| c.is_ascii_digit())
                && want.names.iter().any(|(_, name)| names::is_id(name) || names::is_digest(name))
        };
        let telling = self.values.iter().filter(|(text, want)| {
            want.last > position && (want.is_withheld || is_long_id(text, want))
        });
        let mut telling: Vec<_> =
            telling.map(|(text, want)| (!want.is_withheld, want.last, text.as_str())).collect();
        telling.sort_unstable();
        telling.into_iter().map(|(.., text)| text).take(32).collect()
    }
}

impl Want {
    pub fn kin(&self, found: &str, context: &str) -> BTreeMap<String, Kinship> {
        let related =
            self.names.iter().filter(|(_, name)| names::are_related(name, found, context));
        let related = related.map(|(in_trace, _)| (in_trace.clone(), Kinship::Related));
        let same = self.by_spelling.get(&names::joined(found)).into_iter().flatten();
        related.chain(same.map(|name| (name.clone(), Kinship::Same))).collect()
    }
}

fn length(value: &Value) -> Option<usize> {
    value.as_array().map(Vec::len).or_else(|| value.as_object().map(|members| members.len()))
}
