//! The bridge's end of the window in which the person binds an instance.
//! `extension/bind/messages.d.ts` mirrors its messages.
//!
//! Each order travels as a lesson of one exchange. The window itself belongs to the extension, so it
//! outlasts the agent that asked for it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wield_bridge::host::{Heard, Lesson};
use wield_recipe::{ErrorCode, Failure, Instance, RecipeId, SiteId};

use crate::cli::usage;
use crate::service::Service;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// The only one that the socket may give. It has no address, so no agent can suggest one.
    OfferBinding {
        site: SiteId,
        name: String,
    },
    ListSoftware {},
    /// It lasts until the extension replies, and so keeps an upgrade from closing the window.
    KeepWindow {},
    /// `replaces` is the address that the window said would go.
    Bind {
        instance: Instance,
        allow_http: bool,
        replaces: Option<String>,
    },
}

#[derive(Serialize)]
#[serde(tag = "stage", rename_all = "snake_case")]
enum View {
    BindOffer { software: Software, name: String },
    BindAnswer { software: Vec<Software>, problem: Option<String> },
}

#[derive(Serialize)]
struct Software {
    id: SiteId,
    name: String,
    /// It helps to find the base of a page's address.
    login_url: Option<String>,
}

pub async fn hold(order: Order, mut lesson: Lesson<'_>) -> Result<Value, Failure> {
    let outcome = match order {
        Order::OfferBinding { site, name } => return offer(site, name, lesson).await,
        _ if !lesson.is_from_popup() => {
            let message = "Only the person binds a site, in Wield's window or in a terminal.";
            return Err(Failure::new(ErrorCode::SiteNotAdded, message));
        }
        Order::KeepWindow {} => {
            lesson.show(&View::BindAnswer { software: Vec::new(), problem: None });
            return lesson.hear().await.map(|_| json!(null));
        }
        Order::ListSoftware {} => with_service(|service| Ok(software(service, None))).await,
        Order::Bind { instance, allow_http, replaces } => {
            let bound = with_service(move |it| bind(it, instance, allow_http, replaces)).await;
            bound.map(|()| Vec::new())
        }
    };
    let problem = outcome.as_ref().err().map(|failure| failure.message.clone());
    lesson.show(&View::BindAnswer { software: outcome.unwrap_or_default(), problem });
    Ok(json!(null))
}

/// Gives what the extension did about it.
async fn offer(site: SiteId, name: String, mut lesson: Lesson<'_>) -> Result<Value, Failure> {
    let view = with_service(move |service| {
        let is_taken = service.instances()?.iter().any(|it| it.site == site && it.name == name);
        if is_taken || !super::may_be_offered(&name) {
            let message = "The window is offered only for a name that is free and well formed.";
            return Err(Failure::new(ErrorCode::InvalidParams, message));
        }
        // The browser does not see an AI app's `WIELD_RECIPES_DIR`.
        let known = software(service, Some(&site)).pop();
        let unknown = || Software { name: site.to_string(), id: site, login_url: None };
        Ok(View::BindOffer { software: known.unwrap_or_else(unknown), name })
    });
    lesson.show(&view.await?);
    Ok(match lesson.hear().await? {
        Heard::Message(outcome) => outcome,
        Heard::Capture(_) => json!(null),
    })
}

fn bind(
    service: &Service,
    instance: Instance,
    allow_http: bool,
    replaces: Option<String>,
) -> Result<(), Failure> {
    let new = super::check(instance, allow_http)?;
    let is_same = |it: &Instance| (&it.site, &it.name, &it.url) == (&new.site, &new.name, &new.url);
    super::change(service, |instances| {
        // It keeps its further origins, which the window could not give back.
        if instances.iter().any(is_same) {
            return Ok(());
        }
        match super::put(instances, new.clone()) {
            Some(old) if Some(&old.url) != replaces.as_ref() => {
                Err(usage(format!("{} was bound to {} meanwhile.", old.site, old.url)))
            }
            _ => Ok(()),
        }
    })
}

/// The self-hosted software that has recipes, or `only` that one.
fn software(service: &Service, only: Option<&SiteId>) -> Vec<Software> {
    let mut catalog = service.catalog();
    let ids = catalog.ids().filter(|id| only.is_none_or(|site| site.as_str() == id.site()));
    let one_of_each: BTreeMap<&str, &RecipeId> = ids.map(|id| (id.site(), id)).collect();
    let ids: Vec<RecipeId> = one_of_each.into_values().cloned().collect();
    let described = ids.iter().filter_map(|id| {
        let loaded = catalog.preview(id.as_str()).ok()?;
        let site = &loaded.recipe.site;
        site.instance.then(|| Software {
            id: site.id.clone(),
            name: site.name.clone(),
            login_url: site.login_url.clone(),
        })
    });
    described.collect()
}

/// On another thread, so that the bridge's runs go on while it reads or waits for the home's lock.
async fn with_service<T: Send + 'static>(
    work: impl FnOnce(&Service) -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    let done = tokio::task::spawn_blocking(|| work(&Service::open()?)).await;
    done.unwrap_or_else(|_| {
        let message = "Wield failed through a fault of its own. Report it.";
        Err(Failure::new(ErrorCode::SetupFailed, message))
    })
}
