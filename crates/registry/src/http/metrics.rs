//! `/healthz`, and `/metrics` in Prometheus's text format. Neither names anything private.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::extract::State;
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use serde::Deserialize;
use serde_json::json;
use wield_trust::Scope;

use super::App;
use super::answers::ok;
use crate::health::{Outcome, Tally};
use crate::lock::locked;
use crate::{Registry, Result};

const BUCKET_SECONDS: [f64; 7] = [0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10.0];

#[derive(Default)]
pub(crate) struct Metrics {
    /// By the route's pattern, so that no label holds a caller's text.
    routes: Mutex<BTreeMap<String, Route>>,
    pub checks: Arc<Tally>,
}

#[derive(Default)]
struct Route {
    by_status: BTreeMap<u16, u64>,
    buckets: [u64; BUCKET_SECONDS.len()],
    seconds: f64,
}

#[derive(Default)]
struct Exposition(String);

impl Metrics {
    pub fn count_request(&self, route: &str, status: StatusCode, took: Duration) {
        let mut routes = locked(&self.routes);
        let route = match routes.get_mut(route) {
            Some(route) => route,
            None => routes.entry(route.to_owned()).or_default(),
        };
        *route.by_status.entry(status.as_u16()).or_default() += 1;
        route.seconds += took.as_secs_f64();
        for (count, most) in route.buckets.iter_mut().zip(BUCKET_SECONDS) {
            *count += u64::from(took.as_secs_f64() <= most);
        }
    }

    fn write_requests(&self, out: &mut Exposition) {
        let routes = locked(&self.routes);
        out.family("requests_total", "counter", "Requests that this replica has answered.");
        for (name, route) in routes.iter() {
            for (status, count) in &route.by_status {
                out.sample(
                    "requests_total",
                    &format!(r#"route="{name}",status="{status}""#),
                    count,
                );
            }
        }
        out.family("request_seconds", "histogram", "How long an answer took to begin.");
        for (name, route) in routes.iter() {
            let (label, all) =
                (format!(r#"route="{name}""#), route.by_status.values().sum::<u64>());
            for (count, most) in route.buckets.iter().zip(BUCKET_SECONDS) {
                out.sample("request_seconds_bucket", &format!(r#"{label},le="{most}""#), count);
            }
            out.sample("request_seconds_bucket", &format!(r#"{label},le="+Inf""#), all);
            out.sample("request_seconds_sum", &label, route.seconds);
            out.sample("request_seconds_count", &label, all);
        }
    }
}

impl Exposition {
    fn family(&mut self, name: &str, kind: &str, help: &str) {
        let name = format!("wield_registry_{name}");
        writeln!(self.0, "# HELP {name} {help}\n# TYPE {name} {kind}").ok();
    }

    fn sample(&mut self, name: &str, labels: &str, value: impl Display) {
        let labels = if labels.is_empty() { String::new() } else { format!("{{{labels}}}") };
        writeln!(self.0, "wield_registry_{name}{labels} {value}").ok();
    }

    fn gauge(&mut self, name: &str, help: &str, value: impl Display) {
        self.family(name, "gauge", help);
        self.sample(name, "", value);
    }
}

pub(super) async fn health(State(registry): State<Registry>) -> Result<Response> {
    registry.database.connection().await?.number("SELECT id FROM state", json!([])).await?;
    Ok(ok(json!({"version": env!("CARGO_PKG_VERSION")})))
}

pub(super) async fn metrics(State(app): State<App>) -> Response {
    let mut out = Exposition::default();
    app.metrics.write_requests(&mut out);
    out.family("checks_total", "counter", "Health checks that this replica has made.");
    for outcome in Outcome::ALL {
        let count = app.metrics.checks.of(outcome);
        out.sample("checks_total", &format!(r#"outcome="{outcome}""#), count);
    }
    let is_up = write_stored(&app.registry, &mut out).await.is_ok();
    out.gauge("database_up", "Whether the database answers.", u8::from(is_up));
    ([(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], out.0).into_response()
}

async fn write_stored(registry: &Registry, out: &mut Exposition) -> Result<()> {
    #[derive(Deserialize)]
    struct Row {
        health: String,
        count: i64,
    }
    let keys_expire = registry.key_list().await?.expires.as_second();
    out.gauge("key_list_expiry_timestamp_seconds", "When the key list expires.", keys_expire);
    let mut connection = registry.database.connection().await?;
    let expires = connection.issuer(&Scope::Public).await?.expires.timestamp().as_second();
    out.gauge("index_expiry_timestamp_seconds", "When the public index expires.", expires);
    let open = connection.count_open_submissions().await?;
    out.gauge("open_submissions", "Submissions that wait for a review or a run.", open);
    let sql = "SELECT health, COUNT(*) AS count FROM versions
        WHERE scope = 'public' AND revoked IS NULL GROUP BY health";
    let rows: Vec<Row> = connection.all(sql, json!([])).await?;
    out.family("public_versions", "gauge", "Public versions that are not revoked.");
    for Row { health, count } in rows {
        out.sample("public_versions", &format!(r#"health="{health}""#), count);
    }
    Ok(())
}
