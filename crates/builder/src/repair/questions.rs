//! What only the person can decide.

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::Value;
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure};

/// By a question's `about`: the number of an option, from 1, or 0 for none of them.
pub type Picks = IndexMap<String, usize>;

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Question {
    /// As in `search.rows.title`.
    pub about: String,
    pub text: String,
    pub options: Vec<Choice>,
}

#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Choice {
    /// A path or selector.
    pub place: String,
    /// Today's first values there. They are the site's text, and what may be a secret has none.
    pub samples: Vec<String>,
}

impl Choice {
    pub(super) fn new(place: String, values: &[Value]) -> Self {
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let shown = values.iter().filter(|it| !it.is_object() && !super::names::is_secret(&place));
        Self { samples: shown.map(|value| shorten(&text(value), 60)).collect(), place }
    }
}

pub(super) enum Answer<T> {
    Picked(T),
    NoneOfThem,
    Awaited(Question),
}

impl Question {
    pub(super) fn new(about: &str, old_place: &str, options: Vec<Choice>) -> Self {
        let text = format!("`{about}` was read from `{old_place}`. Where is it now?");
        Self { about: about.to_owned(), text, options }
    }

    /// `meanings` has one for each option.
    pub(super) fn answer<T>(self, picks: &Picks, meanings: Vec<T>) -> Result<Answer<T>, Failure> {
        match picks.get(&self.about) {
            None => Ok(Answer::Awaited(self)),
            Some(0) => Ok(Answer::NoneOfThem),
            Some(number) => {
                meanings.into_iter().nth(number - 1).map(Answer::Picked).ok_or_else(|| {
                    let (about, most) = (&self.about, self.options.len());
                    let message =
                        format!("`{about}` has no option {number}. Pick from 0 to {most}.");
                    Failure::new(ErrorCode::InvalidUsage, message)
                })
            }
        }
    }
}
