//! `/review`: the queue, and the page on which a maintainer decides on one submission.

use askama::Template;
use axum::extract::{Form, Path, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use similar::ChangeTag;
use wield_recipe::format::Effect;
use wield_recipe::{Problem, Recipe, Severity};
use wield_trust::Scope;

use super::answers::{no_such_page, page};
use super::aside;
use super::conduct::Conduct;
use super::difference::Difference;
use super::labels::Label;
use super::origins::{Destination, is_named_by_id};
use super::sessions::Session;
use super::text::{Show, about_field, counted};
use super::visit::Visit;
use crate::public_versions::Version;
use crate::site_requests::WantedSite;
use crate::submissions::{Decision, Review, State as Stage, Submission};
use crate::{Admission, Candidate, Error, Registry, Result};

#[derive(Template)]
#[template(path = "queue.html")]
struct QueuePage {
    session: Session,
    submissions: Vec<Submission>,
    wanted: Vec<WantedSite>,
}

#[derive(Template)]
#[template(path = "submission.html")]
struct SubmissionPage {
    session: Session,
    submission: Submission,
    recipe: Recipe,
    /// What it is compared with.
    base: Option<Version>,
    /// The recipe's listed and revoked versions, newest first.
    versions: Vec<Version>,
    home: Destination,
    /// Where other recipes of its site run, if not at `home`.
    other_homes: Vec<String>,
    conduct: Conduct,
    difference: Difference,
    problems: Vec<Problem>,
    /// As typed, after a decision that was not taken.
    note: String,
    refusal: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Decided {
    #[serde(default)]
    token: String,
    sha256: String,
    decision: Decision,
    #[serde(default)]
    note: String,
}

pub(super) fn is_submission_id(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub(super) async fn queue(State(registry): State<Registry>, session: Session) -> Result<Response> {
    let mut submissions = registry.open_submissions().await?;
    submissions.sort_by_key(|submission| submission.state != Stage::InReview);
    let wanted = registry.wanted_sites(&Scope::Public, true).await?;
    Ok(page(StatusCode::OK, &QueuePage { session, submissions, wanted }))
}

pub(super) async fn submission(
    State(registry): State<Registry>,
    session: Session,
    Path(id): Path<String>,
) -> Result<Response> {
    let submission = find(&registry, &id).await?;
    show(&registry, session, submission, None).await
}

pub(super) async fn bytes(
    State(registry): State<Registry>,
    _: Session,
    Path(id): Path<String>,
) -> Result<String> {
    Ok(find(&registry, &id).await?.body)
}

pub(super) async fn decide(
    State(registry): State<Registry>,
    visit: Visit,
    session: Session,
    Path(id): Path<String>,
    Form(Decided { token, sha256, decision, note }): Form<Decided>,
) -> Result<Response> {
    visit.refuse_other_sites()?;
    session.check_form_token(&token)?;
    let (submission, note) = (find(&registry, &id).await?, note.replace("\r\n", "\n"));
    let review = Review { sha256, decision, note: note.clone() };
    match registry.review(&session.actor(), &id, review).await {
        Ok(_) => Ok(Redirect::to(&format!("/review/{id}")).into_response()),
        Err(error) => show(&registry, session, submission, Some((note, error))).await,
    }
}

async fn find(registry: &Registry, id: &str) -> Result<Submission> {
    if is_submission_id(id) { registry.submission(id).await } else { Err(no_such_page()) }
}

async fn show(
    registry: &Registry,
    session: Session,
    submission: Submission,
    refused: Option<(String, Error)>,
) -> Result<Response> {
    let mut snapshot = registry.database.snapshot().await?;
    let versions = snapshot.versions_of(&submission.recipe).await?;
    // Once it is listed, it is still compared with what it followed.
    let is_other =
        |it: &Version| submission.state != Stage::Listed || it.entry.version < submission.version;
    let base = versions.iter().find(|it| it.revoked.is_none() && is_other(it)).cloned();
    let base_body = match &base {
        Some(base) => Some(snapshot.body_of(base).await?),
        None => None,
    };
    let homes = snapshot.homes_beside(&submission.recipe).await?;
    drop(snapshot);
    let (note, error) = refused.unzip();
    let status = error.as_ref().map_or(StatusCode::OK, Error::status);
    let refusal = error.as_ref().map(|error| error.message_for_caller().to_owned());
    let render = move || {
        let candidate = Candidate::read(submission.body.as_bytes())?;
        let mut conduct = Conduct::of(&candidate);
        if let Some(body) = &base_body {
            conduct.compare_with(&Conduct::of(&Candidate::read(body.as_bytes())?));
        }
        let home = Destination::home_of(&candidate.recipe);
        let others = homes.iter().filter(|it| **it != home);
        let mut other_homes: Vec<String> = others.map(ToString::to_string).collect();
        other_homes.sort();
        let review = SubmissionPage {
            difference: Difference::between(base_body.as_deref(), &candidate.body),
            problems: Recipe::lint(&candidate.body),
            recipe: candidate.recipe,
            note: note.unwrap_or_default(),
            session,
            submission,
            base,
            versions,
            home,
            other_homes,
            conduct,
            refusal,
        };
        Ok(page(status, &review))
    };
    aside(render).await?
}

impl SubmissionPage {
    fn labels(&self) -> [Label; 3] {
        let (effect, login) = (self.recipe.effect, self.recipe.requires_login);
        [self.submission.state.label(), Label::effect(effect), Label::login(login)]
    }

    fn note_fault(&self) -> Option<String> {
        about_field(self.refusal.as_ref()?, "note")
    }
}
