//! The routes. `openapi.json` describes them.

mod answers;
mod building;
mod caller;
mod limits;
mod metrics;
mod organisation;
mod publishing;
mod server;
mod signed;

use std::sync::Arc;

use axum::Router;
use axum::extract::{DefaultBodyLimit, FromRef};
use axum::middleware::from_fn_with_state;
use axum::routing::{delete, get, post};

use crate::Registry;
use limits::Limiter;
pub use limits::Limits;
use metrics::Metrics;
pub use server::{Listener, Server};

/// The largest recipe, saved as UTF-16.
const MOST_BODY_BYTES: usize = wield_recipe::limits::RECIPE_FILE_BYTES;

/// What every handler can reach.
#[derive(Clone)]
pub(crate) struct App {
    pub registry: Registry,
    pub metrics: Arc<Metrics>,
    limiter: Arc<Limiter>,
}

impl FromRef<App> for Registry {
    fn from_ref(app: &App) -> Self {
        app.registry.clone()
    }
}

fn router(app: App) -> Router {
    Router::new()
        .route("/v1/keys", get(signed::keys))
        .route("/v1/index", get(signed::index))
        .route("/v1/policy", get(signed::policy).put(organisation::set_policy))
        .route("/v1/recipes", post(publishing::publish))
        .route(
            "/v1/recipes/{site}/{name}/{version}",
            get(signed::recipe).delete(publishing::revoke),
        )
        .route("/v1/submissions", get(publishing::submissions).post(publishing::submit))
        .route("/v1/submissions/{id}", get(publishing::submission))
        .route("/v1/submissions/{id}/review", post(publishing::review))
        .route("/v1/submissions/{id}/run", post(publishing::record_run))
        .route("/v1/requests", get(publishing::wanted_sites).post(publishing::request_site))
        .route("/v1/build", post(building::build))
        .route("/v1/me", get(organisation::me))
        .route("/v1/api-keys", get(organisation::api_keys).post(organisation::create_api_key))
        .route("/v1/api-keys/{id}", delete(organisation::revoke_api_key))
        .route("/v1/audit", get(organisation::audit))
        .route("/healthz", get(metrics::health))
        .route("/metrics", get(metrics::metrics))
        .route("/openapi.json", get(answers::openapi))
        .merge(crate::pages::router(app.registry.clone()))
        .fallback(answers::no_such_route)
        .layer(DefaultBodyLimit::max(MOST_BODY_BYTES))
        .layer(from_fn_with_state(app.clone(), server::around_each_request))
        .with_state(app)
}
