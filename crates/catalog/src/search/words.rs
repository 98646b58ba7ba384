//! Brings the words of queries and recipes into one form.

use std::collections::HashSet;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

const LONGEST_WORD_BYTES: usize = 60;

static STOP_WORDS: LazyLock<HashSet<String>> =
    LazyLock::new(|| include_str!("stop-words.txt").split_whitespace().map(fold).collect());

/// The stems of each line of `synonyms.txt`.
static SYNONYMS: LazyLock<Vec<HashSet<String>>> = LazyLock::new(|| {
    let group = |line| split(line).flat_map(|word| stems(&word)).collect();
    include_str!("synonyms.txt").lines().map(group).collect()
});

/// The words that carry meaning, folded.
pub(super) fn split(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c))
        .filter(|word| (2..=LONGEST_WORD_BYTES).contains(&word.len()))
        .map(fold)
        .filter(|word| !STOP_WORDS.contains(word))
}

/// "München", "Muenchen" and "munchen" become the same.
fn fold(word: &str) -> String {
    let plain: String = word.to_lowercase().nfkd().filter(|c| !is_combining_mark(*c)).collect();
    plain.replace('ß', "ss").replace("ae", "a").replace("oe", "o").replace("ue", "u")
}

/// Its stem in both languages, since neither a query nor a keyword says which it is in.
pub(super) fn stems(word: &str) -> [String; 2] {
    [Algorithm::English, Algorithm::German]
        .map(|language| Stemmer::create(language).stem(word).into())
}

pub(super) fn synonym_stems(word: &str) -> impl Iterator<Item = String> {
    let own = stems(word);
    let groups = SYNONYMS.iter().filter(move |group| own.iter().any(|stem| group.contains(stem)));
    groups.flatten().cloned()
}

/// The known ends of a German compound: both of "Fehlersuche", one of "Fahrradsuche".
pub(super) fn compound_parts(word: &str, is_known: impl Fn(&str) -> bool) -> Vec<&str> {
    const SHORTEST_PART: usize = 3;
    /// With nothing to confirm the other half, a short part is most often chance.
    const SHORTEST_LONE_PART: usize = 5;
    let cuts = SHORTEST_PART..=word.len().saturating_sub(SHORTEST_PART);
    let halves: Vec<(&str, &str)> = cuts.filter_map(|at| word.split_at_checked(at)).collect();
    if let Some((head, tail)) = halves.iter().find(|(head, tail)| is_known(head) && is_known(tail))
    {
        return vec![head, tail];
    }
    let parts = halves.iter().flat_map(|(head, tail)| [*head, *tail]);
    let lone = parts.filter(|part| part.len() >= SHORTEST_LONE_PART && is_known(part));
    lone.max_by_key(|part| part.len()).into_iter().collect()
}
