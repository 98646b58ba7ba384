//! The end of set-up: waiting for the extension, and a run through it.

use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, sleep};
use wield_recipe::{ErrorCode, Failure};

use super::Voice;
use crate::commands::doctor::{Trial, connection};
use crate::progress::Progress;
use crate::render::terminal;
use crate::service::Service;

const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(200);
/// An extension that was just restored or upgraded loads itself again, and a run then fails.
const TIME_TO_SETTLE: Duration = Duration::from_secs(10);

/// Gives the browser's name, or else what is wrong with one that has connected.
pub async fn wait(
    service: &Service,
    patience: Duration,
    voice: Voice,
) -> Result<String, Option<String>> {
    let _progress = Progress::start("Waiting for the extension");
    let (started, mut told) = (Instant::now(), None);
    loop {
        let connected = service.browser.browsers().await;
        if let Some(first) = connected.first() {
            match connection(service, &connected) {
                Ok(_) => return Ok(first.name.clone()),
                Err(fault) if told.as_ref() != Some(&fault) => {
                    voice.tell(&terminal::line(&fault));
                    told = Some(fault);
                }
                Err(_) => {}
            }
        }
        if started.elapsed() >= patience {
            return Err(told);
        }
        sleep(LOOK_AGAIN_AFTER).await;
    }
}

/// Searches the demo's shop, which is opened on loopback for this, and gives the output.
pub async fn run(service: &Service) -> Result<Value, Failure> {
    let started = Instant::now();
    loop {
        let outcome = Trial::open(service, "wield-setup").await?.run().await;
        let may_pass = outcome.as_ref().is_err_and(|it| it.code == ErrorCode::BrowserNotConnected);
        if !may_pass || started.elapsed() > TIME_TO_SETTLE {
            return outcome;
        }
        sleep(LOOK_AGAIN_AFTER).await;
    }
}
