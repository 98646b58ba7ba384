//! The routes by which recipes, and wishes for them, come in.

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::Response;
use serde::Deserialize;
use serde_json::json;
use wield_recipe::{Problem, Severity};

use super::answers::{JsonBody, ok, with_status};
use super::caller::Caller;
use super::signed::version_at;
use crate::site_requests::SiteRequest;
use crate::submissions::{LiveRun, Review};
use crate::{Admission, Candidate, Permission, Registry, Result, Withdrawal};

const MAINTAINERS: &[Permission] = &[Permission::Review, Permission::Verify];
const MOST_WARNINGS: usize = 20;

pub(super) async fn publish(
    State(registry): State<Registry>,
    caller: Caller,
    body: Bytes,
) -> Result<Response> {
    let scope = caller.with(&[Permission::Publish])?.scope();
    let (candidate, linted) = Candidate::examine(body.into()).await?;
    let Candidate { recipe, sha256, .. } = &candidate;
    let mut answer = json!({
        "recipe": recipe.id, "version": recipe.version, "sha256": sha256, "scope": scope,
        "warnings": warnings(&linted),
    });
    let added =
        registry.publish(&caller.actor(), &scope, Admission::Published, [Ok(candidate)]).await?;
    answer["is_new"] = (added > 0).into();
    Ok(with_status(if added > 0 { StatusCode::CREATED } else { StatusCode::OK }, answer))
}

#[derive(Deserialize)]
pub(super) struct Revocation {
    #[serde(default)]
    reason: String,
}

pub(super) async fn revoke(
    State(registry): State<Registry>,
    caller: Caller,
    Path(path): Path<(String, String, String)>,
    Query(Revocation { reason }): Query<Revocation>,
) -> Result<Response> {
    let scope = caller.with(&[Permission::Admin, Permission::Review])?.scope();
    let (id, version) = version_at(path)?;
    let withdrawal = Withdrawal { scope: &scope, id: &id, version: Some(version), reason: &reason };
    let revoked = registry.revoke(&caller.actor(), withdrawal).await?;
    Ok(ok(json!({"recipe": id, "scope": scope, "revoked": revoked})))
}

pub(super) async fn submit(
    State(registry): State<Registry>,
    caller: Caller,
    body: Bytes,
) -> Result<Response> {
    let (candidate, linted) = Candidate::examine(body.into()).await?;
    let submission = registry.submit(&caller.actor(), &candidate, &linted).await?;
    Ok(ok(json!({"submission": submission.for_anyone(), "warnings": warnings(&linted)})))
}

pub(super) async fn submissions(
    State(registry): State<Registry>,
    caller: Caller,
) -> Result<Response> {
    caller.with(MAINTAINERS)?;
    Ok(ok(json!({"submissions": registry.open_submissions().await?})))
}

pub(super) async fn submission(
    State(registry): State<Registry>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Response> {
    let submission = registry.submission(&id).await?;
    let is_maintainer = caller.with(MAINTAINERS).is_ok();
    let shown = if is_maintainer { json!(submission) } else { submission.for_anyone() };
    Ok(ok(json!({"submission": shown, "body": submission.body})))
}

pub(super) async fn review(
    State(registry): State<Registry>,
    caller: Caller,
    Path(id): Path<String>,
    JsonBody(review): JsonBody<Review>,
) -> Result<Response> {
    caller.with(&[Permission::Review])?;
    Ok(ok(json!({"submission": registry.review(&caller.actor(), &id, review).await?})))
}

pub(super) async fn record_run(
    State(registry): State<Registry>,
    caller: Caller,
    Path(id): Path<String>,
    JsonBody(run): JsonBody<LiveRun>,
) -> Result<Response> {
    caller.with(MAINTAINERS)?;
    Ok(ok(json!({"submission": registry.record_run(&caller.actor(), &id, run).await?})))
}

pub(super) async fn request_site(
    State(registry): State<Registry>,
    caller: Caller,
    JsonBody(request): JsonBody<SiteRequest>,
) -> Result<Response> {
    let (site, count) = registry.request_site(&caller.actor(), &caller.scope(), &request).await?;
    let organisation = caller.0.and_then(|key| key.organisation);
    Ok(ok(json!({"site": site, "count": count, "organisation": organisation})))
}

pub(super) async fn wanted_sites(
    State(registry): State<Registry>,
    caller: Caller,
) -> Result<Response> {
    let with_tasks = caller.with(&[Permission::Read, Permission::Review]).is_ok();
    Ok(ok(json!({"requests": registry.wanted_sites(&caller.readable_scope()?, with_tasks).await?})))
}

fn warnings(linted: &[Problem]) -> Vec<String> {
    let warnings = linted.iter().filter(|problem| problem.severity == Severity::Warning);
    warnings.take(MOST_WARNINGS).map(Problem::to_string).collect()
}
