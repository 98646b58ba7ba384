//! What an organisation's admin does without the operator.

use axum::body::Bytes;
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::Response;
use serde::Deserialize;
use serde_json::json;

use super::answers::{JsonBody, ok, with_status};
use super::caller::Caller;
use crate::{NewApiKey, Permission, Registry, Result, read_rules};

const USUAL_AUDIT_ENTRIES: u32 = 100;
const MOST_AUDIT_ENTRIES: u32 = 1000;

pub(super) async fn me(caller: Caller) -> Result<Response> {
    Ok(ok(json!({"key": caller.key()?})))
}

#[derive(Deserialize)]
pub(super) struct PolicyOptions {
    #[serde(default)]
    allow_http: bool,
}

pub(super) async fn set_policy(
    State(registry): State<Registry>,
    caller: Caller,
    Query(options): Query<PolicyOptions>,
    body: Bytes,
) -> Result<Response> {
    let organisation = caller.administered()?;
    let rules = read_rules(&body, options.allow_http)?;
    registry.set_rules(&caller.actor(), organisation, &rules).await?;
    Ok(ok(json!({"organisation": organisation, "policy": rules})))
}

pub(super) async fn api_keys(State(registry): State<Registry>, caller: Caller) -> Result<Response> {
    Ok(ok(json!({"keys": registry.api_keys(Some(caller.administered()?)).await?})))
}

pub(super) async fn create_api_key(
    State(registry): State<Registry>,
    caller: Caller,
    JsonBody(wanted): JsonBody<NewApiKey>,
) -> Result<Response> {
    let organisation = Some(caller.administered()?);
    let (key, secret) = registry.create_api_key(&caller.actor(), organisation, wanted).await?;
    Ok(with_status(StatusCode::CREATED, json!({"key": key, "secret": secret})))
}

pub(super) async fn revoke_api_key(
    State(registry): State<Registry>,
    caller: Caller,
    Path(id): Path<String>,
) -> Result<Response> {
    let organisation = Some(caller.administered()?);
    Ok(ok(json!({"key": registry.revoke_api_key(&caller.actor(), organisation, &id).await?})))
}

#[derive(Deserialize)]
pub(super) struct AuditPage {
    before: Option<i64>,
    limit: Option<u32>,
}

pub(super) async fn audit(
    State(registry): State<Registry>,
    caller: Caller,
    Query(AuditPage { before, limit }): Query<AuditPage>,
) -> Result<Response> {
    let scope = caller.with(&[Permission::Admin, Permission::Review])?.scope();
    let limit = limit.unwrap_or(USUAL_AUDIT_ENTRIES).min(MOST_AUDIT_ENTRIES);
    Ok(ok(json!({"entries": registry.audit_log(Some(&scope), before, limit).await?})))
}
