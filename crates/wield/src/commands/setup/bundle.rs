//! `wield setup --bundle`, for a person with no terminal. Installing the bundle was their consent,
//! and the agent's first answers lead them through the rest.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};
use wield_bridge::browsers::Leads;
use wield_home::Home;
use wield_recipe::{ErrorCode, Failure};

use super::changes::{Action, Change, Place};
use super::plan::Plan;
use super::receipt::Receipt;
use super::selection::Selection;
use super::{NO_BROWSER, steps, this_computer};
use crate::service::Service;
use crate::{install, mcp};

/// Goes over the answers of the MCP server.
#[derive(Default)]
pub struct Guide {
    has_connected: AtomicBool,
}

pub async fn serve() -> Result<(), Failure> {
    // A fault is for the first answer to explain. A server that does not start explains nothing.
    Home::locate().and_then(|home| connect_browsers(&home)).ok();
    mcp::serve_guided(Some(Guide::default())).await
}

/// Only the first set-up takes a browser from another home, or the two would take turns.
fn connect_browsers(home: &Home) -> Result<Plan, Failure> {
    let computer = this_computer()?;
    let mut plan = Plan::draw_up(&computer, home, &Selection::browsers())?;
    let has_connected = Receipt::read(home)?.has_connected;
    for change in plan.changes.iter_mut().filter(|_| has_connected) {
        if let Place::Browser(signpost) = &change.place
            && let Leads::Elsewhere(other) = signpost.leads(&computer, home)
            && other.exists()
        {
            change.leave_alone(format!("it is set up for another Wield, {}.", other.display()));
        }
    }
    if plan.changes.iter().any(|change| change.action != Action::UpToDate) {
        install::ensure(home)?;
        plan.carry_out(&computer, home)?;
    }
    Ok(plan)
}

impl Guide {
    /// Until a browser has connected once, every answer has the steps. After that, only those that
    /// fail for want of one.
    pub async fn lead(&self, answer: &mut Value, service: impl FnOnce() -> Option<Arc<Service>>) {
        let is_refused = answer["error"]["code"] == json!(ErrorCode::BrowserNotConnected);
        let is_absent = answer["browser"]["connected"] == false;
        if self.has_connected.load(Ordering::Relaxed) && !is_refused && !is_absent {
            return;
        }
        let Some(service) = service() else { return };
        let home = &service.home;
        if !service.browser.browsers().await.is_empty() {
            self.has_connected.store(true, Ordering::Relaxed);
            Receipt::change(home, |receipt| receipt.has_connected = true).ok();
            return;
        }
        let has_connected = Receipt::read(home).is_ok_and(|receipt| receipt.has_connected);
        self.has_connected.store(has_connected, Ordering::Relaxed);
        let advice = || Value::from(advice(home, has_connected).unwrap_or_else(|it| it.message));
        if is_refused {
            answer["error"]["message"] = advice();
        } else if is_absent {
            answer["browser"]["fix"] = advice();
        } else if let Some(members) = answer.as_object_mut().filter(|_| !has_connected) {
            members.shift_insert(1, "setup".to_owned(), advice());
        }
    }
}

/// It looks again, since the person may have installed a browser on the last advice.
fn advice(home: &Home, has_connected: bool) -> Result<String, Failure> {
    let plan = connect_browsers(home)?;
    let obstacles = plan.obstacles.iter().map(|obstacle| obstacle.message.clone());
    let notes: Vec<String> =
        obstacles.chain(plan.changes.iter().filter_map(Change::complaint)).collect();
    let (browsers, notes) = (plan.open_browsers(), notes.join(" "));
    if browsers.is_empty() {
        let cause = if notes.is_empty() { format!("{NO_BROWSER}.") } else { notes };
        return Ok(format!(
            "Wield needs a browser, and none can connect. Tell the person: {cause}"
        ));
    }
    let opening = match has_connected {
        true => {
            "No browser is connected to Wield. The person opens theirs, or restarts it. If \
                 Wield's extension is gone from it, give them these steps"
        }
        false => {
            "Wield cannot run anything until the person has added its extension to their \
                  browser, once. Give them these steps with the exact path, and try again when \
                  they are done"
        }
    };
    let names: Vec<&str> = browsers.iter().map(|kind| kind.name).collect();
    let [first, second, third] = steps::to_load_extension(&browsers, &this_computer()?, home);
    let text = format!(
        "{opening}. In {}:\n1. {first}\n2. {second}\n3. {third}\n{notes}",
        names.join(" or ")
    );
    Ok(text.trim_end().to_owned())
}
