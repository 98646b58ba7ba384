//! The regular expressions that recipes hold.

use std::str::FromStr;

use regex::{Regex, RegexBuilder};

use crate::text::shorten;

/// Parsing takes memory before the compiler's own limit applies: kilobytes for each `\w`.
const SOURCE_BYTES: usize = 2048;
/// Room for `\w{40}`, where `\w` is every letter of Unicode.
const COMPILED_BYTES: usize = 2 << 20;

/// A regular expression that picks one piece out of each match: the first group, or the whole
/// match if it has no group.
#[derive(Clone, Debug)]
pub struct Pattern(Regex);

impl Pattern {
    pub fn as_str(&self) -> &str {
        self.0.as_str()
    }

    /// `None` if nothing matches, or if the first group takes no part in the match.
    pub fn first<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.all(text).next().flatten()
    }

    /// One item for each match: `None` where the first group takes no part in it.
    pub fn all<'t>(&self, text: &'t str) -> impl Iterator<Item = Option<&'t str>> {
        let group = usize::from(self.0.captures_len() > 1);
        self.0.captures_iter(text).map(move |found| found.get(group).map(|piece| piece.as_str()))
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(source: &str) -> Result<Self, String> {
        let invalid =
            |why| format!("the pattern `{}` {why}", shorten(source, 80).replace('\n', " "));
        if source.len() > SOURCE_BYTES {
            return Err(invalid(format!("is longer than {SOURCE_BYTES} bytes")));
        }
        let compiled = RegexBuilder::new(source).size_limit(COMPILED_BYTES).build();
        compiled.map(Self).map_err(|error| invalid(explain(&error)))
    }
}

fn explain(error: &regex::Error) -> String {
    let regex::Error::Syntax(drawing) = error else {
        return "is too large: use `+` for a counted repetition, or `[a-z]` for `\\w`".to_owned();
    };
    let reason = drawing.lines().last().unwrap_or_default().trim_start_matches("error: ");
    format!("is not valid: {reason} (patterns have no look-around and no backreferences)")
}
