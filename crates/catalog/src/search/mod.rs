//! Ranks recipes for a sentence in German or English, with no model and no network.
//!
//! Each word of the query scores by the best field that it is found in, times how rare it is.
//! Words that no recipe knows are taken for arguments, such as a place, and cost nothing.

mod words;

use std::collections::{HashMap, HashSet};

use wield_recipe::RecipeId;
use wield_trust::IndexEntry;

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

/// It keeps only the entries' ids and words, so that a large catalog takes little memory.
#[derive(Default)]
pub struct Search {
    ids: Vec<RecipeId>,
    /// The place of each stem in `postings`.
    stems: HashMap<String, usize>,
    /// For each stem, the entries that hold it, with the weight of their best field.
    postings: Vec<Vec<(u32, f32)>>,
    /// Unstemmed, for mending typos and splitting compounds. Each with the places of its stems.
    vocabulary: HashMap<String, [usize; 2]>,
}

#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Found {
    /// Best first.
    pub ids: Vec<RecipeId>,
    /// Whether the first is far enough ahead of other sites to prepare for.
    pub is_clear: bool,
}

#[derive(Clone, Copy, Default)]
struct Score {
    total: f32,
    words: usize,
}

impl Search {
    pub fn new<'a>(entries: impl IntoIterator<Item = &'a IndexEntry>) -> Self {
        let mut search = Self::default();
        entries.into_iter().for_each(|entry| search.add(entry));
        search
    }

    pub(crate) fn add(&mut self, entry: &IndexEntry) {
        let position = self.ids.len() as u32;
        self.ids.push(entry.id.clone());
        let fields = [
            (entry.task.as_str(), TASK),
            (entry.id.as_str(), NAMES),
            (&entry.site_name, NAMES),
            (&entry.description, DESCRIPTION),
        ];
        let keywords = entry.keywords.iter().map(|keyword| (keyword.as_str(), KEYWORDS));
        for (text, weight) in fields.into_iter().chain(keywords) {
            for word in words::split(text) {
                for stem in self.learn(word) {
                    match self.postings[stem].last_mut() {
                        Some((last, best)) if *last == position => *best = best.max(weight),
                        _ => self.postings[stem].push((position, weight)),
                    }
                }
            }
        }
    }

    /// Gives the places of the word's stems.
    fn learn(&mut self, word: String) -> [usize; 2] {
        *self.vocabulary.entry(word).or_insert_with_key(|word| {
            words::stems(word).map(|stem| {
                *self.stems.entry(stem).or_insert_with(|| {
                    self.postings.push(Vec::new());
                    self.postings.len() - 1
                })
            })
        })
    }

    pub fn find(&self, query: &str, limit: usize) -> Found {
        let mut scores: HashMap<usize, Score> = HashMap::new();
        let mut seen = HashSet::new();
        for word in words::split(query).take(MOST_QUERY_WORDS).filter(|w| seen.insert(w.clone())) {
            for (reading, certainty) in self.readings(&word) {
                let hits = self.hits(&reading);
                let rarity = (1.0 + self.ids.len() as f32 / hits.len() as f32).ln();
                for (position, weight) in hits {
                    let score = scores.entry(position).or_default();
                    score.total += weight * rarity * certainty;
                    score.words += 1;
                }
            }
        }
        let mut ranked: Vec<(&RecipeId, Score)> =
            scores.into_iter().map(|(position, score)| (&self.ids[position], score)).collect();
        ranked.sort_by(|a, b| b.1.total.total_cmp(&a.1.total).then_with(|| a.0.cmp(b.0)));
        let Some(&(first, best)) = ranked.first() else {
            return Found::default();
        };
        let rival = ranked.iter().find(|(id, _)| id.site() != first.site());
        // One shared word, such as "search", is no reason to open a site.
        let is_clear = best.words >= 2
            && rival.is_none_or(|(_, score)| best.total >= CLEAR_LEAD * score.total);
        let kept = ranked.iter().take_while(|(_, score)| score.total >= LEAST_SHARE * best.total);
        Found { ids: kept.take(limit).map(|(id, _)| (*id).clone()).collect(), is_clear }
    }

    /// The entries that hold `word` or a synonym, each with its best weight.
    fn hits(&self, word: &str) -> HashMap<usize, f32> {
        let own = words::stems(word).into_iter().map(|stem| (stem, 1.0));
        let mut hits: HashMap<usize, f32> = HashMap::new();
        for (stem, likeness) in own.chain(words::synonym_stems(word).map(|stem| (stem, SYNONYM))) {
            for (position, weight) in
                self.stems.get(&stem).into_iter().flat_map(|at| &self.postings[*at])
            {
                let best = hits.entry(*position as usize).or_default();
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
        let meant = self.vocabulary.keys().filter(is_slip).min();
        let parts = match meant {
            Some(meant) => vec![meant.as_str()],
            None => words::compound_parts(word, is_known),
        };
        parts.into_iter().map(|part| (part.to_owned(), GUESS)).collect()
    }
}
