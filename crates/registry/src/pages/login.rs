//! Logging in to the review pages and out, and the cookie between the two.

use askama::Template;
use axum::extract::{Form, FromRequestParts, State};
use axum::http::StatusCode;
use axum::http::header::{COOKIE, SET_COOKIE};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;

use super::Pages;
use super::answers::page;
use super::review::is_submission_id;
use super::sessions::{SESSION_TIME, Session};
use super::visit::Visit;
use crate::{ErrorKind, Registry, Result, Time};

const COOKIE_NAME: &str = "wield_review";

#[derive(Template)]
#[template(path = "login.html")]
struct LoginPage<'a> {
    /// The submission to go on to, if any.
    next: &'a str,
    refusal: Option<&'a str>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct LogIn {
    key: String,
    next: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct LogOut {
    token: String,
}

/// Whoever has none is shown the login form.
impl FromRequestParts<Pages> for Session {
    type Rejection = Response;

    async fn from_request_parts(parts: &mut Parts, pages: &Pages) -> Result<Self, Response> {
        let lines = parts.headers.get_all(COOKIE).iter();
        let secret =
            lines.flat_map(|line| line.as_bytes().split(|byte| *byte == b';')).find_map(|pair| {
                str::from_utf8(pair).ok()?.trim().strip_prefix(COOKIE_NAME)?.strip_prefix('=')
            });
        if let Some(secret) = secret {
            let found = pages.registry.session(secret, Time::now()).await;
            if let Some(session) = found.map_err(IntoResponse::into_response)? {
                return Ok(session);
            }
        }
        let next = parts.uri.path().split('/').nth(2).filter(|id| is_submission_id(id));
        let (status, refusal) = match parts.method.is_safe() {
            true => (StatusCode::OK, None),
            false => (StatusCode::FORBIDDEN, Some("You are not logged in, so nothing was done.")),
        };
        Err(page(status, &LoginPage { next: next.unwrap_or_default(), refusal }))
    }
}

pub(super) async fn log_in(
    State(registry): State<Registry>,
    visit: Visit,
    Form(LogIn { key, next }): Form<LogIn>,
) -> Result<Response> {
    visit.refuse_other_sites()?;
    let next = if is_submission_id(&next) { next.as_str() } else { "" };
    match registry.start_session(&key).await {
        Ok(secret) => {
            let to = Redirect::to(format!("/review/{next}").trim_end_matches('/'));
            Ok(([(SET_COOKIE, cookie(&visit, &secret, SESSION_TIME.as_secs()))], to)
                .into_response())
        }
        Err(error) if error.kind == ErrorKind::Unavailable => Err(error),
        Err(error) => {
            Ok(page(StatusCode::FORBIDDEN, &LoginPage { next, refusal: Some(&error.message) }))
        }
    }
}

pub(super) async fn log_out(
    State(registry): State<Registry>,
    visit: Visit,
    session: Session,
    Form(LogOut { token }): Form<LogOut>,
) -> Result<Response> {
    visit.refuse_other_sites()?;
    session.check_form_token(&token)?;
    registry.end_session(&session).await?;
    Ok(([(SET_COOKIE, cookie(&visit, "", 0))], Redirect::to("/review")).into_response())
}

fn cookie(visit: &Visit, secret: &str, seconds: u64) -> String {
    let secure = if visit.is_https { "; Secure" } else { "" };
    format!(
        "{COOKIE_NAME}={secret}; Path=/review; Max-Age={seconds}; HttpOnly; SameSite=Strict{secure}"
    )
}
