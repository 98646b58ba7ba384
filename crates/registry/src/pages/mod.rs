//! The pages, rendered here and with no script. Each query of theirs names the public scope.

mod answers;
mod conduct;
mod difference;
mod labels;
mod layout;
mod listing;
mod login;
mod origins;
mod recipe;
mod request;
mod review;
mod sending;
mod sessions;
mod sites;
mod text;
mod versions;
mod visit;

use axum::Router;
use axum::extract::FromRef;
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::{IntoResponse, Redirect};
use axum::routing::{get, post};
use tokio::sync::Semaphore;

use crate::{Registry, Result};
pub(crate) use answers::Area;
use listing::LatestListing;

const STYLE: &[u8] = include_bytes!("../../templates/style.css");
const ICON: &[u8] = include_bytes!("../../templates/icon.png");

#[derive(Clone)]
struct Pages {
    registry: Registry,
    listing: LatestListing,
}

impl FromRef<Pages> for Registry {
    fn from_ref(pages: &Pages) -> Self {
        pages.registry.clone()
    }
}

pub(crate) fn router<S>(registry: Registry) -> Router<S> {
    Router::new()
        .route("/", get(async || Redirect::to("/sites")))
        .route("/sites", get(sites::all))
        .route("/sites/{site}", get(sites::one))
        .route("/sites/{site}/{name}", get(recipe::latest))
        .route("/sites/{site}/{name}/{version}", get(recipe::version))
        .route("/request", get(request::form).post(request::send))
        .route("/review", get(review::queue))
        .route("/review/login", get(async || Redirect::to("/review")).post(login::log_in))
        .route("/review/logout", post(login::log_out))
        .route("/review/{id}", get(review::submission).post(review::decide))
        .route("/review/{id}/bytes", get(review::bytes))
        .route("/assets/style.css", get(async || asset("text/css; charset=utf-8", STYLE)))
        .route("/assets/icon.png", get(async || asset("image/png", ICON)))
        .with_state(Pages { registry, listing: LatestListing::default() })
}

fn asset(kind: &'static str, bytes: &'static [u8]) -> impl IntoResponse {
    ([(CONTENT_TYPE, kind), (CACHE_CONTROL, "max-age=600")], bytes)
}

/// For work that grows with what others wrote. It keeps off the threads that serve signed reads,
/// and only two run at once, which bounds their memory.
async fn aside<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Result<T> {
    static AT_ONCE: Semaphore = Semaphore::const_new(2);
    let turn = AT_ONCE.acquire().await;
    let in_turn = move || {
        let _turn = turn;
        work()
    };
    Ok(tokio::task::spawn_blocking(in_turn).await?)
}
