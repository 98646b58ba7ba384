//! Whether two names mean the same. A name is kept as tags, since a site may name things by data.

use serde::{Deserialize, Serialize};

use super::profile::{Key, Tag};

/// They wrap or decorate a name, and say nothing of what it names.
const FILLERS: &str = "at attr attribute attributes box card cell class col column container css \
    data datetime detail details edge edges el element entry entries field fields grid hit hits \
    html in info inner is item items js list listing meta metadata node nodes obj object of on \
    pagination paging pager payload properties props record records response result results row \
    rows sc search str string table text the to ui val value values web wrap wrapper x";
/// The first word of each stands for the others.
const SYNONYMS: [&str; 14] = [
    "name title headline heading subject label caption",
    "url link href permalink uri",
    "id identifier uid pk",
    "author user creator by byline poster writer reporter",
    "login username handle",
    "description desc summary excerpt snippet teaser abstract blurb",
    "total count num",
    "created creation",
    "updated modified changed",
    "state status",
    "image img picture photo thumbnail thumb src",
    "quantity qty",
    "assignee assigned",
    "next after",
];
/// Beside another word, they only say what kind of value it is.
const WEAK: [&str; 5] = ["name", "date", "time", "timestamp", "cursor"];

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Name {
    spelled: Tag,
    meant: Vec<Tag>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    Other,
    /// The new name says nothing: it is generated, or there is none.
    Mute,
    /// They share a word, as `price` and `old_price` do.
    Related,
    Synonym,
    /// But for case, separators and wrappers.
    Equal,
}

impl Name {
    /// `None` if it says nothing.
    pub fn of(text: &str, key: &Key) -> Option<Self> {
        let mut spelled = words(text);
        spelled.retain(|word| FILLERS.split(' ').all(|filler| filler != word));
        // `comment_count` is `comments`, but `total_pages` is not `page`.
        let is_counted =
            |word: &&String| spelled.len() > 1 && ["count", "num"].contains(&word.as_str());
        let mut meant: Vec<&str> =
            spelled.iter().filter(|it| !is_counted(it)).map(|it| meaning(it)).collect();
        if meant.iter().any(|word| !WEAK.contains(word)) {
            meant.retain(|word| !WEAK.contains(word));
        }
        // The link to the next page is the next page.
        if meant.contains(&"next") {
            meant.retain(|word| !["url", "page"].contains(word));
        }
        let mut meant: Vec<Tag> = meant.into_iter().map(|word| key.tag(word)).collect();
        meant.sort_unstable();
        meant.dedup();
        (!meant.is_empty()).then(|| Self { spelled: key.tag(&spelled.concat()), meant })
    }

    pub fn all<'a>(texts: impl IntoIterator<Item = &'a String>, key: &Key) -> Vec<Self> {
        texts.into_iter().filter_map(|text| Self::of(text, key)).take(6).collect()
    }
}

pub(super) fn likeness(old: &[Name], new: &[Name]) -> Likeness {
    let pairs = old.iter().flat_map(|old| new.iter().map(move |new| (old, new)));
    let each = pairs.map(|(old, new)| match () {
        () if old.spelled == new.spelled => Likeness::Equal,
        () if old.meant == new.meant => Likeness::Synonym,
        () if old.meant.iter().any(|word| new.meant.contains(word)) => Likeness::Related,
        () => Likeness::Other,
    });
    each.max().unwrap_or(if new.is_empty() { Likeness::Mute } else { Likeness::Other })
}

/// In lower case, and without those that a tool generated.
pub(super) fn words(text: &str) -> Vec<String> {
    let mut words = Vec::new();
    for chunk in text.split(|sign: char| !sign.is_alphanumeric()).filter(|it| !is_generated(it)) {
        let mut previous = 'a';
        words.push(String::new());
        for sign in chunk.chars() {
            if sign.is_uppercase() && previous.is_lowercase() {
                words.push(String::new());
            }
            words.last_mut().into_iter().for_each(|word| word.extend(sign.to_lowercase()));
            previous = sign;
        }
    }
    words.retain(|word| !word.is_empty());
    words
}

/// Digits at the end alone, as in `address2`, are a person's doing.
fn is_generated(chunk: &str) -> bool {
    let stem = chunk.trim_end_matches(|sign: char| sign.is_ascii_digit());
    stem.contains(|sign: char| sign.is_ascii_digit()) || stem.len() < chunk.len() && stem.len() < 4
}

fn meaning(word: &str) -> &str {
    let singular = word.strip_suffix('s').filter(|it| it.len() > 2 && !it.ends_with(['s', 'u']));
    let word = singular.unwrap_or(word);
    let group = SYNONYMS.iter().find(|group| group.split(' ').any(|synonym| synonym == word));
    group.and_then(|group| group.split(' ').next()).unwrap_or(word)
}

/// Whether a value under this name may be a secret.
pub(super) fn is_secret(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    guards_forms(&text)
        || ["token", "secret", "password", "session", "key", "auth_", "jwt"]
            .iter()
            .any(|it| text.contains(it))
}

/// Whether it names a token against forged requests.
pub(super) fn guards_forms(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["csrf", "xsrf", "nonce", "authenticity", "forgery", "verification"]
        .iter()
        .any(|it| text.contains(it))
}
