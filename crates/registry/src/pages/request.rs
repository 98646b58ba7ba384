//! `/request`: the form to ask for a site, and the sites that are most wanted.

use askama::Template;
use axum::extract::{Form, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use serde::Deserialize;
use url::form_urlencoded::byte_serialize;
use wield_trust::Scope;

use super::answers::page;
use super::text::{Show, about_field, counted};
use super::visit::Visit;
use crate::host::host_of;
use crate::site_requests::{SiteRequest, WantedSite};
use crate::{Actor, Registry, Result};

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Typed {
    url: String,
    task: String,
}

#[derive(Deserialize)]
pub(super) struct Sent {
    sent: Option<String>,
}

#[derive(Default, Template)]
#[template(path = "request.html")]
struct RequestPage {
    typed: Typed,
    /// Why what was typed is not taken.
    refusal: Option<String>,
    /// The site that was just asked for, with its count.
    sent: Option<(String, i64)>,
    wanted: Vec<WantedSite>,
}

pub(super) async fn form(
    State(registry): State<Registry>,
    Query(Sent { sent }): Query<Sent>,
) -> Result<Response> {
    let wanted = registry.wanted_sites(&Scope::Public, false).await?;
    let mut form = RequestPage { wanted, ..RequestPage::default() };
    if let Some(site) = sent.as_deref().and_then(host_of) {
        let mut connection = registry.database.connection().await?;
        let count = connection.times_requested(&Scope::Public, &site).await?;
        form.sent = count.map(|count| (site, count));
    }
    Ok(page(StatusCode::OK, &form))
}

pub(super) async fn send(
    State(registry): State<Registry>,
    visit: Visit,
    Form(typed): Form<Typed>,
) -> Result<Response> {
    visit.refuse_other_sites()?;
    let request = SiteRequest { url: typed.url.clone(), task: typed.task.clone() };
    match registry.request_site(&Actor::Anonymous, &Scope::Public, &request).await {
        // So that a reload does not count again.
        Ok((site, _)) => {
            let site: String = byte_serialize(site.as_bytes()).collect();
            Ok(Redirect::to(&format!("/request?sent={site}")).into_response())
        }
        Err(error) => {
            // What was typed is kept even while the database is away.
            let wanted = registry.wanted_sites(&Scope::Public, false).await.unwrap_or_default();
            let refusal = Some(error.message_for_caller().to_owned());
            Ok(page(error.status(), &RequestPage { typed, refusal, sent: None, wanted }))
        }
    }
}

impl RequestPage {
    fn fault_of(&self, field: &str) -> Option<String> {
        about_field(self.refusal.as_ref()?, field)
    }

    fn other_fault(&self) -> Option<&str> {
        let is_of_field = self.fault_of("url").or_else(|| self.fault_of("task")).is_some();
        self.refusal.as_deref().filter(|_| !is_of_field)
    }
}
