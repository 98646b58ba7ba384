//! Drafts a recipe from a stripped trace. Nothing of it is stored or logged.

use axum::body::{Body, to_bytes};
use axum::http::header::RETRY_AFTER;
use axum::response::{IntoResponse, Response};
use serde_json::json;
use tokio::sync::Semaphore;
use wield_builder::remote::{self, MOST_ORDER_BYTES, Refusal};

use super::answers::ok;
use super::caller::Caller;
use crate::{ErrorKind, Permission, Result};

/// The first bounds the bodies in memory, and the second the cores in use.
static RECEIVING: Semaphore = Semaphore::const_new(8);
static DRAFTING: Semaphore = Semaphore::const_new(2);

pub(super) async fn build(caller: Caller, body: Body) -> Result<Response> {
    caller.with(&[Permission::Build])?;
    let Ok(_place) = RECEIVING.try_acquire() else {
        let message = "The registry is drafting as many recipes as it can. Try again in 5 s.";
        return Ok(([(RETRY_AFTER, 5)], ErrorKind::RateLimited.because(message)).into_response());
    };
    let order = to_bytes(body, MOST_ORDER_BYTES).await.map_err(|_| {
        ErrorKind::TooLarge.because(format!(
            "The body is over {} MB, or broke off. Send only a stripped trace of the task itself, \
             and never a HAR.",
            MOST_ORDER_BYTES >> 20
        ))
    })?;
    // The thread holds it, since that goes on when the caller hangs up.
    let turn = DRAFTING.acquire().await;
    let draft = move || {
        let _turn = turn;
        remote::draft(&order).map(|draft| ok(json!({"draft": draft})))
    };
    // A panic's own words may quote the trace.
    let Ok(drafted) = tokio::task::spawn_blocking(draft).await else {
        let message = "Drafting failed through a fault of Wield's own. Report it.";
        return Err(ErrorKind::Unavailable.because(message));
    };
    drafted.map_err(|refusal| match refusal {
        Refusal::NotStripped(message) => ErrorKind::BadRequest.because(message),
        Refusal::TooLarge(message) => ErrorKind::TooLarge.because(message),
        Refusal::NoRecipe(message) => ErrorKind::RecipeInvalid.because(message),
    })
}
