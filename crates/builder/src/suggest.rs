//! Offers what the person typed as examples.

use wield_recipe::Failure;
use wield_recipe::text::shorten;

use crate::names::{self, FIELD_WORDS, QUERY_WORDS};
use crate::{Examples, Stripped};

impl Stripped {
    /// What the person typed and the site then used, under names that suit a param.
    pub fn suggested_examples(&self) -> Examples {
        let mut examples = Examples::new();
        for (field, value) in &self.side.typed {
            if !examples.values().any(|known| known == value) {
                let name = names::unique(&param_name(field), |it| examples.contains_key(it));
                examples.insert(name, value.clone());
            }
        }
        examples
    }

    pub(crate) fn with_suggestions(&self, mut failure: Failure, given: &Examples) -> Failure {
        let mut suggested = self.suggested_examples();
        suggested.retain(|_, value| !given.values().any(|known| known == value));
        let shown = suggested
            .iter()
            .take(5)
            .map(|(name, value)| format!("{name}={:?}", shorten(value, 60)));
        if !suggested.is_empty() && failure.message.contains("example") {
            failure.message += &format!(" You typed: {}.", shown.collect::<Vec<_>>().join(", "));
        }
        failure
    }
}

/// `field_summary` and `wpSummary` both give `summary`.
fn param_name(field: &str) -> String {
    let words = names::words(field);
    let telling = words
        .iter()
        .rfind(|word| names::is_in(FIELD_WORDS, word) || names::is_in("text from to", word));
    match (telling, names::snake(field)) {
        _ if names::says(field, QUERY_WORDS) => "query".to_owned(),
        (Some(word), _) if words.len() > 2 || names::known_words(&words[0]).is_none() => {
            word.clone()
        }
        (_, name) if name.is_empty() || words.len() > 3 => "value".to_owned(),
        (_, name) => name,
    }
}
