//! Ranks recipes for a sentence in German or English, with no model and no network.
//!
//! Each word of the query scores by the best field that it is found in, times how rare it is.
//! Words that no recipe knows are taken for arguments, such as a place, and cost nothing.

mod words;

use std::collections::{HashMap, HashSet};

use wield_trust::IndexEntry;

use crate::Found;

const TASK: f32 = 3.0;
const NAMES: f32 = 3.0;
const KEYWORDS: f32 = 2.5;
const DESCRIPTION: f32 = 1.0;

const SYNONYM: f32 = 0.8;
const GUESS: f32 = 0.6;

const MOST_QUERY_WORDS: usize = 40;
/// Shorter words are one slip away from too many others.
const SHORTEST_MENDED: usize = 5;
/// A match with less than this share of the best score is noise.
const LEAST_SHARE: f32 = 0.25;
/// How far the best match must lead every other site's to count as clear.
const CLEAR_LEAD: f32 = 1.5;

pub(crate) struct Search {
    entries: Vec<IndexEntry>,
    /// For each stem, the entries that hold it, with the weight of their best field.
    postings: HashMap<String, HashMap<usize, f32>>,
    /// Unstemmed, for mending typos and splitting compounds.
    vocabulary: HashSet<String>,
}

#[derive(Clone, Copy, Default)]
struct Score {
    total: f32,
    words: usize,
}

impl Search {
    pub fn new(entries: Vec<IndexEntry>) -> Self {
        let mut postings: HashMap<String, HashMap<usize, f32>> = HashMap::new();
        let mut vocabulary = HashSet::new();
        for (position, entry) in entries.iter().enumerate() {
            let fields = [
                (entry.task.as_str(), TASK),
                (entry.id.as_str(), NAMES),
                (&entry.site_name, NAMES),
                (&entry.description, DESCRIPTION),
            ];
            let keywords = entry.keywords.iter().map(|keyword| (keyword.as_str(), KEYWORDS));
            for (text, weight) in fields.into_iter().chain(keywords) {
                for word in words::split(text) {
                    for stem in words::stems(&word) {
                        let best = postings.entry(stem).or_default().entry(position).or_default();
                        *best = best.max(weight);
                    }
                    vocabulary.insert(word);
                }
            }
        }
        Self { entries, postings, vocabulary }
    }

    pub fn find(&self, query: &str, limit: usize) -> Found {
        let mut scores: HashMap<usize, Score> = HashMap::new();
        let mut seen = HashSet::new();
        for word in words::split(query).take(MOST_QUERY_WORDS).filter(|w| seen.insert(w.clone())) {
            for (reading, certainty) in self.readings(&word) {
                let hits = self.hits(&reading);
                let rarity = (1.0 + self.entries.len() as f32 / hits.len() as f32).ln();
                for (position, weight) in hits {
                    let score = scores.entry(position).or_default();
                    score.total += weight * rarity * certainty;
                    score.words += 1;
                }
            }
        }
        let mut ranked: Vec<(&IndexEntry, Score)> =
            scores.into_iter().map(|(position, score)| (&self.entries[position], score)).collect();
        ranked.sort_by(|a, b| b.1.total.total_cmp(&a.1.total).then_with(|| a.0.id.cmp(&b.0.id)));
        let Some(&(first, best)) = ranked.first() else {
            return Found { entries: Vec::new(), is_clear: false };
        };
        let rival = ranked.iter().find(|(entry, _)| entry.id.site() != first.id.site());
        // One shared word, such as "search", is no reason to open a site.
        let is_clear = best.words >= 2
            && rival.is_none_or(|(_, score)| best.total >= CLEAR_LEAD * score.total);
        let kept = ranked.iter().take_while(|(_, score)| score.total >= LEAST_SHARE * best.total);
        Found { entries: kept.take(limit).map(|(entry, _)| (*entry).clone()).collect(), is_clear }
    }

    /// The entries that hold `word` or a synonym, each with its best weight.
    fn hits(&self, word: &str) -> HashMap<usize, f32> {
        let own = words::stems(word).into_iter().map(|stem| (stem, 1.0));
        let mut hits: HashMap<usize, f32> = HashMap::new();
        for (stem, likeness) in own.chain(words::synonym_stems(word).map(|stem| (stem, SYNONYM))) {
            for (position, weight) in self.postings.get(&stem).into_iter().flatten() {
                let best = hits.entry(*position).or_default();
                *best = best.max(weight * likeness);
            }
        }
        hits
    }

    /// The word itself if it is known; else the parts of a compound, or the word that was meant.
    fn readings(&self, word: &str) -> Vec<(String, f32)> {
        let is_known = |word: &str| !self.hits(word).is_empty();
        if is_known(word) {
            return vec![(word.to_owned(), 1.0)];
        }
        let is_slip = |known: &&String| {
            known.len().max(word.len()) >= SHORTEST_MENDED
                && known.len().abs_diff(word.len()) <= 1
                && strsim::osa_distance(known, word) == 1
        };
        let meant = self.vocabulary.iter().filter(is_slip).min();
        let parts = match meant {
            Some(meant) => vec![meant.as_str()],
            None => words::compound_parts(word, is_known),
        };
        parts.into_iter().map(|part| (part.to_owned(), GUESS)).collect()
    }
}
