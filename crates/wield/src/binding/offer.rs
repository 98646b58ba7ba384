//! Turns an agent's `site_not_added` into a question for the person, who may have no terminal.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;
use tokio::time::timeout;
use wield_bridge::{CallError, RunHandle};
use wield_recipe::format::Site;
use wield_recipe::text::did_you_mean;
use wield_recipe::{Failure, Instance, SiteId};

use super::window::Order;
use crate::service::Service;

/// The extension answers without waiting for the person. This is for a browser that has stopped.
const PATIENCE: Duration = Duration::from_secs(5);
const BUTTON: &str = "\"Add\" under Wield's button in the browser's toolbar";

/// What the extension did.
#[derive(Deserialize)]
#[serde(tag = "outcome", rename_all = "snake_case")]
enum Offered {
    Opened,
    Open,
    OpenForAnother,
    Declined,
    Paused,
    TooMany,
    NoAnswer,
    /// With the reason, such as a pin to a profile that is not open.
    #[serde(skip)]
    Failed(String),
}

/// Gives the `failure` of a run back. If the window can mend it, that opens and the message says so.
pub async fn after(
    mut failure: Failure,
    service: &Service,
    recipe: &str,
    instance: Option<String>,
    agent: &str,
) -> Failure {
    let loaded = service.catalog().load(recipe);
    let (Ok(loaded), Ok(mut bound)) = (loaded, service.instances()) else { return failure };
    let site = &loaded.recipe.site;
    bound.retain(|one| site.is_served_by(one));
    let offered = match missing(site, instance.as_deref(), &bound) {
        Some((id, name)) => Some(open(service, id, name, agent).await.unwrap_or(Offered::NoAnswer)),
        None => None,
    };
    let way = way_of(offered);
    failure.message = if bound.is_empty() {
        let named = instance.map_or("", |_| " --name NAME");
        format!(
            "Wield does not know where the person's {} is. {way} In a terminal, they can bind it \
             with: {}",
            site.name,
            site.ways_to_bind(named)
        )
    } else {
        format!("{}. {way}", failure.message.trim_end_matches('.'))
    };
    failure
}

/// The binding with which the same call would work. A slip of the agent's troubles nobody.
fn missing<'a>(
    site: &'a Site,
    wanted: Option<&'a str>,
    bound: &[Instance],
) -> Option<(&'a SiteId, &'a str)> {
    let (of, name) = Instance::split_name(wanted.unwrap_or(Instance::DEFAULT_NAME));
    let mut ids = std::iter::once(&site.id).chain(&site.compatible);
    let id = ids.find(|id| of.is_none_or(|of| of == id.as_str()))?;
    let is_slip = !did_you_mean(name, bound.iter().map(|it| it.name.as_str())).is_empty();
    (super::may_be_offered(name) && !is_slip).then_some((id, name))
}

/// `None` if no browser can show it.
async fn open(service: &Service, site: &SiteId, name: &str, agent: &str) -> Option<Offered> {
    let pin = service.home.pin_of(site.as_str(), Some(name)).ok()?;
    let order = json!(Order::OfferBinding { site: site.clone(), name: name.to_owned() });
    let handle = RunHandle::default();
    let answer = timeout(PATIENCE, service.browser.lesson(order, agent, pin, &handle)).await;
    match answer.ok()? {
        Ok(outcome) => serde_json::from_value(outcome).ok(),
        Err(CallError::NoBrowser) => None,
        Err(error) => Some(Offered::Failed(Failure::from(error).message)),
    }
}

fn way_of(offered: Option<Offered>) -> String {
    let window = "in their browser, where they give its address and confirm it. Tell them so, and \
                  make the same call again once they have.";
    let cause = match offered {
        Some(Offered::Opened) => return format!("Wield has opened a window {window}"),
        Some(Offered::Open) => return format!("Wield's window is still open {window}"),
        Some(Offered::NoAnswer) => {
            return "No browser answers. Once theirs is open with Wield's extension, the same call \
                    opens a window that asks them."
                .to_owned();
        }
        Some(Offered::Failed(reason)) => {
            return format!("No window could ask them. {}.", reason.trim_end_matches('.'));
        }
        Some(Offered::OpenForAnother) => {
            "Wield's window is asking them about another instance of it. "
        }
        Some(Offered::Declined) => {
            "They have declined to give its address, so do not try again unless they want it. "
        }
        Some(Offered::Paused) => "They have paused Wield, so it opens no window to ask. ",
        Some(Offered::TooMany) => "They have been asked about several sites, so no window opens. ",
        None => "",
    };
    format!("{cause}They can add it with {BUTTON}.")
}
