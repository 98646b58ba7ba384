//! The signed reads.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Path, State};
use axum::http::header::{
    ACCEPT_ENCODING, AUTHORIZATION, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_TYPE, ETAG,
    IF_NONE_MATCH, VARY,
};
use axum::http::request::Parts;
use axum::http::{HeaderMap, HeaderName, HeaderValue, Method, StatusCode};
use axum::response::Response;
use wield_recipe::RecipeId;
use wield_recipe::text::shorten;
use wield_trust::Scope;

use super::caller::Caller;
use crate::shelves::{Document, Part, etag_of};
use crate::versions::no_such_recipe;
use crate::{ErrorKind, Registry, Result};

static SIGNATURE: HeaderName = HeaderName::from_static("wield-signature");
const RECIPE_ROUTE: &str = "/v1/recipes/{site}/{name}/{version}";
/// Compressing pays only for an index.
const LEAST_GZIPPED_BYTES: usize = 16 * 1024;

pub(super) async fn keys(State(registry): State<Registry>, asked: HeaderMap) -> Result<Response> {
    whole(&registry, Part::KeyList, &Scope::Public, &asked).await
}

pub(super) async fn index(
    State(registry): State<Registry>,
    caller: Caller,
    asked: HeaderMap,
) -> Result<Response> {
    let scope = caller.readable_scope()?;
    if scope == Scope::Public {
        return whole(&registry, Part::Index, &scope, &asked).await;
    }
    // A member holds the public part too, and is to learn from one request that nothing is new.
    let document = registry.document(Part::Index, &scope).await?;
    let public = registry.settled_public_sequence().await?;
    answer(&document, &etag_of(&format!("{:?} {public}", document.etag)), &scope, &asked).await
}

pub(super) async fn policy(
    State(registry): State<Registry>,
    caller: Caller,
    asked: HeaderMap,
) -> Result<Response> {
    whole(&registry, Part::Policy, &caller.readable_scope()?, &asked).await
}

pub(super) async fn recipe(
    State(registry): State<Registry>,
    caller: Caller,
    Path(path): Path<(String, String, String)>,
    asked: HeaderMap,
) -> Result<Response> {
    let (wanted, scope) = (version_at(path)?, caller.readable_scope()?);
    if scope != Scope::Public {
        let mut connection = registry.database.connection().await?;
        if let Some(signed) = connection.signed_recipe(&scope, &wanted.0, wanted.1).await? {
            let document = Document::new(signed);
            return answer(&document, &document.etag, &scope, &asked).await;
        }
    }
    public_recipe(&registry, &wanted, &scope, &asked).await
}

/// What nearly every request is. It is answered before the router, to save that work.
pub(super) enum PublicRead {
    Whole(&'static str, Part),
    Recipe((RecipeId, u32)),
}

impl PublicRead {
    pub fn of(request: &Parts) -> Option<Self> {
        if request.method != Method::GET || request.headers.contains_key(AUTHORIZATION) {
            return None;
        }
        Some(match request.uri.path() {
            "/v1/keys" => Self::Whole("/v1/keys", Part::KeyList),
            "/v1/index" => Self::Whole("/v1/index", Part::Index),
            path => {
                let (id, version) = path.strip_prefix("/v1/recipes/")?.rsplit_once('/')?;
                Self::Recipe((id.parse().ok()?, version.parse().ok()?))
            }
        })
    }

    /// With its route.
    pub async fn answer(&self, registry: &Registry, asked: &HeaderMap) -> (&str, Result<Response>) {
        let public = &Scope::Public;
        match self {
            Self::Whole(route, part) => (route, whole(registry, *part, public, asked).await),
            Self::Recipe(it) => (RECIPE_ROUTE, public_recipe(registry, it, public, asked).await),
        }
    }
}

async fn whole(
    registry: &Registry,
    part: Part,
    scope: &Scope,
    asked: &HeaderMap,
) -> Result<Response> {
    let document = registry.document(part, scope).await?;
    answer(&document, &document.etag, scope, asked).await
}

/// `scope` is the caller's.
async fn public_recipe(
    registry: &Registry,
    wanted: &(RecipeId, u32),
    scope: &Scope,
    asked: &HeaderMap,
) -> Result<Response> {
    let found = registry.public_recipe(wanted).await?;
    let document = found.ok_or_else(|| no_such_recipe(scope, &wanted.0, Some(wanted.1)))?;
    answer(&document, &document.etag, scope, asked).await
}

pub(super) fn version_at(
    (site, name, version): (String, String, String),
) -> Result<(RecipeId, u32)> {
    let bad = |cause: String| ErrorKind::BadRequest.because(cause + ".");
    let id = format!("{site}/{name}").parse().map_err(bad)?;
    let no_number =
        |_| format!("{:?} is no version: write a number, such as 1", shorten(&version, 30));
    Ok((id, version.parse().map_err(no_number).map_err(bad)?))
}

async fn answer(
    document: &Arc<Document>,
    etag: &HeaderValue,
    scope: &Scope,
    asked: &HeaderMap,
) -> Result<Response> {
    // Even a recipe is asked for again: it may be revoked, or signed by a newer key.
    let caching = if *scope == Scope::Public { "no-cache" } else { "private, no-store" };
    let mut response = Response::new(Body::empty());
    let headers = response.headers_mut();
    headers.reserve(8);
    headers.insert(ETAG, etag.clone());
    headers.insert(CACHE_CONTROL, HeaderValue::from_static(caching));
    headers.insert(VARY, HeaderValue::from_static("authorization, accept-encoding"));
    // A proxy that compresses makes the tag weak.
    let is_known = |tag: &str| tag == "*" || tag.trim_start_matches("W/") == etag;
    if listed_in(asked, IF_NONE_MATCH).any(is_known) {
        *response.status_mut() = StatusCode::NOT_MODIFIED;
        return Ok(response);
    }
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(&SIGNATURE, document.signature.clone());
    let mut body = document.body.clone();
    if body.len() >= LEAST_GZIPPED_BYTES && listed_in(asked, ACCEPT_ENCODING).any(wants_gzip) {
        headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
        body = document.gzipped().await?;
    }
    *response.body_mut() = body.into();
    Ok(response)
}

fn listed_in(headers: &HeaderMap, name: HeaderName) -> impl Iterator<Item = &str> {
    let lines = headers.get_all(name).into_iter().filter_map(|line| line.to_str().ok());
    lines.flat_map(|line| line.split(',')).map(str::trim)
}

fn wants_gzip(coding: &str) -> bool {
    let (name, quality) = coding.split_once(';').unwrap_or((coding, ""));
    let quality = quality.trim().strip_prefix("q=").and_then(|number| number.parse().ok());
    name.trim().eq_ignore_ascii_case("gzip") && quality != Some(0.0)
}
