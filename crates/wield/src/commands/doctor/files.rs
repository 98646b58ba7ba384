//! The checks that need no browser.

use std::collections::HashSet;
use std::process::Stdio;
use std::time::Duration;

use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::process::Command;
use wield_catalog::CachedSource;
use wield_home::log::LogKind;

use super::{AGENT, Finding};
use crate::mcp::client::McpClient;
use crate::service::sources::expiry_warning;
use crate::service::{Service, warnings_of};
use crate::{install, mcp};

/// What a sync's error says when waiting will not mend it.
const KEY_REFUSED: &str = "The registry does not accept the API key";

pub fn home(service: &Service) -> Finding {
    service.home.log(LogKind::Site).check_writable().map_err(|failure| failure.message)?;
    Ok(format!("{} is set up, and its logs can be written", service.home.root().display()))
}

pub fn signatures(service: &Service) -> Finding {
    let mut catalog = service.catalog();
    if let Some(refused) = catalog.verify_signed().pop() {
        return Err(refused.message);
    }
    let key = format!("this install's key {}, for local and dev", service.key.id());
    Ok(match catalog.sources() {
        [] => format!("enforced; trusts only {key}"),
        _ => format!("enforced; trusts {key}, and the root of each source"),
    })
}

/// One for each source. It uses no network.
pub fn sources(service: &Service) -> Vec<Finding> {
    let check = |cached: &CachedSource| {
        let name = &cached.source.name;
        cached.verify().map_err(|failure| failure.message)?;
        let failed = service.home.sync_state(name).error;
        let is_locked_out = failed.as_ref().is_some_and(|error| error.contains(KEY_REFUSED));
        let failed =
            failed.map(|error| format!(" Its last sync failed: {error}")).unwrap_or_default();
        match cached.expired() {
            Some(since) => Err(expiry_warning(name, since) + &failed),
            None if is_locked_out => Err(format!("{name} needs a new API key.{failed}")),
            None => Ok(format!("{name}: the cache is whole and has not expired.{failed}")),
        }
    };
    service.catalog().sources().iter().map(check).collect()
}

pub fn recipes(service: &Service) -> Finding {
    let catalog = service.catalog();
    let unsigned: Vec<&str> = catalog.unsigned().map(|loaded| loaded.recipe.id.as_str()).collect();
    let signed = catalog.signed_ids().collect::<HashSet<_>>().len();
    let counts = format!("{signed} signed, {} unsigned", unsigned.len());
    match warnings_of(&catalog.problems()).as_slice() {
        [] if unsigned.is_empty() => Ok(counts),
        [] => Ok(format!("{counts}: {}", unsigned.join(", "))),
        broken => Err(format!("{counts}; mend or remove {}", broken.join("; "))),
    }
}

pub async fn mcp_server(service: &Service) -> Finding {
    let call =
        async { McpClient::start(&service.home, AGENT).await?.call(mcp::STATUS, json!({})).await };
    call.await.map(|_| "starts, and answers a call".to_owned()).map_err(|failure| failure.message)
}

/// Starts the bridge as a browser would, with an empty environment, and waits for its hello.
pub async fn bridge(service: &Service) -> Finding {
    let launcher = service.home.bridge_launcher();
    let hello = async {
        let mut command = Command::new(&launcher);
        command.env_clear().stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut bridge = command.spawn()?;
        let mut output = bridge.stdout.take().ok_or(std::io::ErrorKind::BrokenPipe)?;
        output.read_exact(&mut [0; 4]).await
    };
    let cause = match tokio::time::timeout(Duration::from_secs(5), hello).await {
        Ok(Ok(_)) => return Ok("starts, and greets".to_owned()),
        Ok(Err(error)) => error.to_string(),
        Err(_) => "it is silent".to_owned(),
    };
    Err(format!(
        "{} does not start ({cause}). Keep Wield and its home on a disk that may run programs, \
         then run `wield setup`.",
        launcher.display()
    ))
}

pub fn extension(service: &Service) -> Finding {
    let folder = service.home.extension_dir();
    match install::changed_extension_files(&service.home).first() {
        None => Ok(format!("{} is as Wield wrote it", folder.display())),
        Some(name) => Err(format!(
            "{} is missing or was changed. Run `wield setup`, then restart the browser.",
            folder.join(name).display()
        )),
    }
}
