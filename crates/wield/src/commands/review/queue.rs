//! A registry's submissions, as a maintainer's key reaches them.

use serde_json::Value;
use wield_catalog::remote::{self, Need, Remote, not_as_a_registry};
use wield_home::{Home, Source};
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure};

use super::submission::{Submission, is_id};
use crate::cli::usage;
use crate::commands::AGENT;

const WHOLE_ID: usize = 24;

pub struct Queue {
    pub source: Source,
    registry: Remote,
}

impl Queue {
    pub fn open(home: &Home, wanted: Option<&str>, scopes: &[&str]) -> Result<Self, Failure> {
        let (source, registry) = remote::connect(home, wanted, Need::Scope(scopes), AGENT)?;
        Ok(Self { source, registry: registry.quoting_in_full() })
    }

    /// Oldest first.
    pub fn waiting(&self) -> Result<Vec<Submission>, Failure> {
        let answer = self.registry.get("/v1/submissions")?;
        let listed = answer["submissions"].as_array();
        let listed = listed.ok_or_else(|| not_as_a_registry("it lists no submissions"))?;
        listed.iter().map(Submission::read).collect()
    }

    /// The one whose id starts so, and its text, which has the hash that the submission names.
    pub fn fetch(&self, start: &str) -> Result<(Submission, String), Failure> {
        let id = self.complete(&start.trim().to_lowercase())?;
        let answer = self.registry.get(&format!("/v1/submissions/{id}"))?;
        let submission = Submission::read(&answer["submission"])?;
        if submission.id != id {
            return Err(not_as_a_registry("it is about another submission"));
        }
        let text = answer["body"].as_str().unwrap_or_default();
        submission.check_bytes(text)?;
        Ok((submission, text.to_owned()))
    }

    /// Gives the submission as it stands afterwards.
    pub fn post(&self, to: &Submission, gate: &str, json: &Value) -> Result<Submission, Failure> {
        let answer = self.registry.post(&format!("/v1/submissions/{}/{gate}", to.id), json)?;
        Submission::read(&answer["submission"])
    }

    /// It asks even for a whole id, so that a key that is no maintainer's fails before a run.
    fn complete(&self, start: &str) -> Result<String, Failure> {
        if !is_id(start) {
            let quoted = shorten(start, 60);
            return Err(usage(format!(
                "{quoted:?} is no submission's id. `wield review list` has them."
            )));
        }
        let mut ids: Vec<String> = self.waiting()?.into_iter().map(|one| one.id).collect();
        ids.retain(|id| id.starts_with(start));
        match ids.as_slice() {
            [only] => Ok(only.clone()),
            [] if start.len() >= WHOLE_ID => Ok(start.to_owned()),
            [] => Err(Failure::new(
                ErrorCode::RegistryError,
                format!(
                    "No waiting submission's id starts with {start}. `wield review list` has them. \
                     One that is listed or rejected takes its whole id."
                ),
            )),
            several => Err(usage(format!(
                "{} ids start with {start}. Give more of it: {}",
                several.len(),
                shorten(&several.join(", "), 300)
            ))),
        }
    }
}
