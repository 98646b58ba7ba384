//! A submission, as a registry tells of it.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;
use wield_catalog::remote::not_as_a_registry;
use wield_recipe::{Failure, RecipeId};

use crate::render::terminal;

#[derive(Deserialize)]
pub struct Submission {
    /// Safe in a route and in a terminal.
    pub id: String,
    pub recipe: RecipeId,
    pub version: u32,
    pub sha256: String,
    pub state: State,
    pub submitted: Timestamp,
    /// The reviewer's.
    #[serde(default)]
    pub note: String,
    /// A listed version that leaves no room for this one.
    pub overtaken_by: Option<u32>,
    /// All that the registry said.
    #[serde(skip)]
    pub json: Value,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    InReview,
    Approved,
    Listed,
    Rejected,
}

impl Submission {
    pub fn read(json: &Value) -> Result<Self, Failure> {
        match Self::deserialize(json) {
            Ok(submission) if is_id(&submission.id) => {
                Ok(Self { json: json.clone(), ..submission })
            }
            Ok(_) => Err(not_as_a_registry("a submission's id is not hexadecimal")),
            Err(error) => Err(not_as_a_registry(&format!("a submission is unreadable ({error})"))),
        }
    }

    pub fn check_bytes(&self, text: &str) -> Result<(), Failure> {
        if wield_trust::sha256(text) != self.sha256 {
            return Err(not_as_a_registry(
                "the submission's hash is not that of the recipe's bytes",
            ));
        }
        Ok(())
    }

    /// The three gates, and how far it has come. Safe for a terminal.
    pub fn progress(&self) -> String {
        let Self { id, recipe, version, sha256, note, .. } = self;
        let (state, review, run) = match self.state {
            State::InReview => ("is in review", "next", "to come"),
            State::Approved => ("is approved", "passed", "next"),
            State::Listed => ("is listed", "passed", "passed"),
            State::Rejected => ("is rejected", "FAILED", "not run"),
        };
        let mut lines = vec![
            format!("Version {version} of {recipe} {state}: submission {id}"),
            format!("SHA-256 {sha256}"),
            "  1. passed   Automated checks of its format and its origins".to_owned(),
            format!("  2. {review:8} A maintainer's review"),
            format!("  3. {run:8} A maintainer's live run of exactly these bytes in a browser"),
        ];
        lines.extend((!note.is_empty()).then(|| format!("The reviewer's note: {note}")));
        lines.extend(self.obstacle());
        lines.iter().map(|line| terminal::line(line) + "\n").collect()
    }

    pub fn obstacle(&self) -> Option<String> {
        let taken = self.overtaken_by?;
        Some(format!("It can no longer be listed, since version {taken} is taken. Reject it."))
    }
}

/// Or the start of one.
pub fn is_id(text: &str) -> bool {
    (1..=64).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
