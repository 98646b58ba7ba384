//! The three gates before a public recipe is listed: automated checks, a maintainer's review, and
//! a live run in a browser. Each is about exactly the bytes with one SHA-256.

mod live_run;

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wield_recipe::{InvalidRecipe, Problem, RecipeId};
use wield_trust::Scope;

use crate::change::{Change, millis};
use crate::database::{Connection, json_text};
use crate::error::short_text;
use crate::{Actor, Admission, Candidate, ErrorKind, Registry, Result, Time, keys};
pub(crate) use live_run::LiveRun;

const MOST_OPEN: i64 = 1000;

/// The column for `Submission::overtaken_by`.
macro_rules! overtaken_by { () => { "(SELECT MAX(versions.version) FROM versions
    WHERE submissions.state IN ('in_review', 'approved') AND versions.scope = 'public'
    AND versions.id = submissions.recipe AND versions.version >= submissions.version
    AND (versions.sha256 <> submissions.sha256 OR versions.revoked IS NOT NULL)) AS overtaken_by" }; }

/// Lint only warns of these, but others are to trust a public recipe with each origin that it lists.
pub fn bars_from_public(problem: &Problem) -> bool {
    // Where lint stopped listing, it may have stopped short of one.
    ["unused_origin", "foreign_host", "too_many_problems"].contains(&problem.rule)
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Submission {
    /// It cannot be guessed, and lets its holder read the submission.
    pub id: String,
    pub recipe: RecipeId,
    pub version: u32,
    pub sha256: String,
    pub state: State,
    pub submitted: Time,
    pub submitter: String,
    pub reviewed: Option<Time>,
    pub reviewer: Option<String>,
    /// The reviewer's.
    pub note: String,
    pub ran: Option<Time>,
    pub runner: Option<String>,
    #[serde(deserialize_with = "json_text")]
    pub run: Option<LiveRun>,
    /// Of an open one: a version that was listed meanwhile, so that this one cannot be.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overtaken_by: Option<u32>,
    /// Empty in a list.
    #[serde(default, skip_serializing)]
    pub body: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    InReview,
    /// It waits for its live run.
    Approved,
    Listed,
    Rejected,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Review {
    pub sha256: String,
    pub decision: Decision,
    #[serde(default)]
    pub note: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Decision {
    Approve,
    Reject,
}

impl Submission {
    /// Whoever has a listed recipe's bytes can ask for its submission, so it names nobody.
    pub fn for_anyone(&self) -> Value {
        let mut json = json!(self);
        if let Some(members) = json.as_object_mut() {
            members.retain(|name, _| !["submitter", "reviewer", "runner"].contains(&name.as_str()));
        }
        if self.state == State::Listed {
            json["note"] = "".into();
        }
        json
    }
}

impl Registry {
    /// The first gate. Bytes that were submitted before give that submission, as it stands.
    pub(crate) async fn submit(
        &self,
        actor: &Actor,
        candidate: &Candidate,
        linted: &[Problem],
    ) -> Result<Submission> {
        let problems: Vec<Problem> =
            linted.iter().filter(|one| bars_from_public(one)).cloned().collect();
        if !problems.is_empty() {
            let message = format!("The recipe cannot be public: {}.", InvalidRecipe { problems });
            return Err(ErrorKind::RecipeInvalid.because(message));
        }
        let Candidate { recipe, body, sha256, .. } = candidate;
        // Lint reads only so many, and repeats could push an unused one past its end.
        if recipe.site.origins.len() > recipe.steps.len() + 1 {
            let message = "The recipe cannot be public: site.origins: lists more than its steps \
                can use. List each origin once.";
            return Err(ErrorKind::RecipeInvalid.because(message));
        }
        let mut change = self.change(actor).await?;
        let earlier = change.submission_of(sha256).await?;
        // Its publisher is to get the note, whatever has become of the version.
        let is_rejected = earlier.as_ref().is_some_and(|one| one.state == State::Rejected);
        let is_new = is_rejected || change.is_new_version(&Scope::Public, candidate).await?;
        if let Some(earlier) = earlier {
            return Ok(earlier);
        }
        if !is_new {
            let message = format!("Version {} of {} is listed already.", recipe.version, recipe.id);
            return Err(ErrorKind::Conflict.because(message));
        }
        if change.count_open_submissions().await? >= MOST_OPEN {
            let message =
                "The review queue is full. Try again when the maintainers have caught up.";
            return Err(ErrorKind::Conflict.because(message));
        }
        let id = keys::random::<12>()?;
        let sql = "INSERT INTO submissions (id, recipe, version, sha256, state, submitted,
            submitter, note, body) VALUES ($1, $2, $3, $4, 'in_review', $5, $6, '', $7)";
        let values =
            json!([id, recipe.id, recipe.version, sha256, change.now.0, change.actor, body]);
        change.run(sql, values).await?;
        finish(change, &id, "submission.create").await
    }

    /// The second gate. An approval can be taken back until the recipe is listed.
    pub(crate) async fn review(
        &self,
        actor: &Actor,
        id: &str,
        review: Review,
    ) -> Result<Submission> {
        let note = short_text("note", &review.note, 2000)?;
        let (state, action) = match review.decision {
            Decision::Approve => (State::Approved, "submission.approve"),
            Decision::Reject if note.is_empty() => {
                return Err(ErrorKind::BadRequest.because("note: tell the publisher why."));
            }
            Decision::Reject => (State::Rejected, "submission.reject"),
        };
        let candidate = match state {
            State::Approved => Some(self.candidate_of(id).await?),
            _ => None,
        };
        let mut change = self.change(actor).await?;
        let submission = change.submission_with(id, &review.sha256).await?;
        if submission.state == State::Listed {
            let message = "It is listed already. To take it back, revoke it.";
            return Err(ErrorKind::Conflict.because(message));
        }
        if let Some(candidate) = candidate {
            change.is_new_version(&Scope::Public, &candidate).await?;
        }
        let sql = "UPDATE submissions SET state = $1, reviewed = $2, reviewer = $3, note = $4
            WHERE id = $5";
        let values = json!([state, change.now.0, change.actor, note, id]);
        change.run(sql, values).await?;
        finish(change, id, action).await
    }

    /// The third gate, after which the recipe is listed.
    pub(crate) async fn record_run(
        &self,
        actor: &Actor,
        id: &str,
        mut run: LiveRun,
    ) -> Result<Submission> {
        let candidate = self.candidate_of(id).await?;
        let mut change = self.change(actor).await?;
        let submission = change.submission_with(id, &run.sha256).await?;
        match submission.state {
            State::Approved => {}
            State::Listed => return Ok(submission),
            State::InReview | State::Rejected => {
                let message = "No maintainer has approved it, and the review comes before the run.";
                return Err(ErrorKind::Conflict.because(message));
            }
        }
        run.check_against(&candidate.recipe)?;
        change.add_version(&Scope::Public, &candidate, Admission::Reviewed).await?;
        let sql = "UPDATE submissions SET state = 'listed', ran = $1, runner = $2, run = $3
            WHERE id = $4";
        let values = json!([change.now.0, change.actor, run, id]);
        change.run(sql, values).await?;
        finish(change, id, "submission.run").await
    }

    async fn candidate_of(&self, id: &str) -> Result<Candidate> {
        Ok(Candidate::examine(self.submission(id).await?.body.into()).await?.0)
    }

    /// After a flood: deletes the submissions of the last `time` that nobody has reviewed.
    pub async fn clear_queue(&self, time: Duration) -> Result<u64> {
        let mut change = self.change(&Actor::Operator).await?;
        let sql = "DELETE FROM submissions WHERE state = 'in_review' AND submitted >= $1";
        let since = change.now.0 - millis(time);
        let deleted = change.run(sql, json!([since])).await?;
        change.audit(&Scope::Public, "queue.clear", &deleted.to_string(), "").await?;
        change.commit().await.map(|()| deleted)
    }

    /// Oldest first, without their bodies.
    pub(crate) async fn open_submissions(&self) -> Result<Vec<Submission>> {
        let sql = concat!(
            "SELECT id, recipe, version, sha256, state, submitted, submitter, reviewed, reviewer,
            note, ran, runner, run, ",
            overtaken_by!(),
            " FROM submissions WHERE state IN ('in_review', 'approved') ORDER BY submitted"
        );
        self.database.connection().await?.all(sql, json!([])).await
    }

    pub(crate) async fn submission(&self, id: &str) -> Result<Submission> {
        self.database.connection().await?.submission(id).await
    }
}

async fn finish(mut change: Change, id: &str, action: &str) -> Result<Submission> {
    let submission = change.submission(id).await?;
    let Submission { recipe, version, sha256, note, .. } = &submission;
    let (subject, detail) = (format!("{recipe}/{version}"), format!("sha256 {sha256} {note}"));
    change.audit(&Scope::Public, action, &subject, detail.trim_end()).await?;
    change.commit().await.map(|()| submission)
}

impl Connection {
    pub async fn count_open_submissions(&mut self) -> Result<i64> {
        let sql = "SELECT COUNT(*) FROM submissions WHERE state IN ('in_review', 'approved')";
        Ok(self.number(sql, json!([])).await?.unwrap_or(0))
    }

    pub async fn submission_of(&mut self, sha256: &str) -> Result<Option<Submission>> {
        self.first("SELECT * FROM submissions WHERE sha256 = $1", json!([sha256])).await
    }

    async fn submission(&mut self, id: &str) -> Result<Submission> {
        let sql = concat!("SELECT *, ", overtaken_by!(), " FROM submissions WHERE id = $1");
        let found = self.first(sql, json!([id])).await?;
        let message = "There is no such submission. Its id is in the answer of `wield publish`.";
        found.ok_or_else(|| ErrorKind::NotFound.because(message))
    }

    async fn submission_with(&mut self, id: &str, sha256: &str) -> Result<Submission> {
        let submission = self.submission(id).await?;
        if submission.sha256 != sha256 {
            let message = "sha256: is not that of the submitted bytes. Fetch the submission again.";
            return Err(ErrorKind::Conflict.because(message));
        }
        Ok(submission)
    }
}
