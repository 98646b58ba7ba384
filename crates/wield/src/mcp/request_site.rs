//! The tool `request_site` is `wield site request` in a process of its own. So it can have the
//! proxy and the certificates that the source was added with, and the server's thread stays free.

use std::process::Stdio;
use std::time::Duration;

use serde_json::Value;
use tokio::process::Command;
use tokio::time::timeout;
use wield_home::{Home, env};
use wield_recipe::{ErrorCode, Failure};
use wield_registry::Wish;

use crate::commands::site_request::addressees;
use crate::{background_sync, install};

/// The command gives up on the registries well before this.
const MOST_TIME: Duration = Duration::from_secs(30);

pub async fn request(home: &Home, wish: &Wish, agent: &str) -> Result<Value, Failure> {
    let failed = |cause: String| {
        let message = format!("`wield site request` {cause}. The person can run it in a terminal.");
        Failure::new(ErrorCode::SetupFailed, message)
    };
    let agent = format!("--agent={}", wield_recipe::text::shorten(agent, 80).replace('\0', " "));
    let mut command = Command::new(install::program()?);
    command.args(["site", "request", "--json", &agent, "--", &wish.site, &wish.task]);
    command.env(env::HOME, home.root()).stdin(Stdio::null()).kill_on_drop(true);
    // An agent must not be able to send it anywhere.
    command.env_remove(env::API_KEY);
    if let Some(source) = addressees(home)?.first() {
        background_sync::restore_network(&mut command, home, &source.name);
    }
    let output = timeout(MOST_TIME, command.output()).await;
    let output = output.map_err(|_| failed("did not end".into()))?;
    let output = output.map_err(|error| failed(format!("did not start: {error}")))?;
    serde_json::from_slice(&output.stdout)
        .map_err(|_| failed(format!("ended with {}", output.status)))
}
