//! Starts the syncs that are due, each as a process of its own: no run waits for one, and
//! `wield-mcp` never holds its memory.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use tokio::process::Command;
use tokio::sync::Notify;
use tokio::time::sleep;
use wield_catalog::sync::Schedule;
use wield_home::{Home, Source, env};

use crate::install;

/// It keeps the look off the way of the call that woke the process.
const AFTER_A_CALL: Duration = Duration::from_secs(1);

/// Returns at once. What goes wrong shows in `wield status`.
pub fn start_due() {
    if let (Some(schedule), Ok(home)) = (Schedule::from_env(), Home::locate()) {
        start(&home, schedule);
    }
}

/// Keeps the sources fresh. With none, no timer repeats.
#[derive(Clone, Default)]
pub struct Upkeep(Arc<Notify>);

impl Upkeep {
    /// Now, and for as long as this process lives.
    pub fn start() -> Self {
        let upkeep = Self::default();
        if let (Some(schedule), Ok(home)) = (Schedule::from_env(), Home::locate()) {
            tokio::spawn(upkeep.clone().keep_going(home, schedule));
        }
        upkeep
    }

    /// For whenever the process is awake anyway, as a first source may have been added.
    pub fn look_soon(&self) {
        self.0.notify_one();
    }

    async fn keep_going(self, home: Home, schedule: Schedule) {
        loop {
            let wait = start(&home, schedule);
            if wait.is_none() {
                self.0.notified().await;
            }
            sleep(wait.unwrap_or(AFTER_A_CALL)).await;
        }
    }
}

/// Gives the time until it should look again, if there is a source.
fn start(home: &Home, schedule: Schedule) -> Option<Duration> {
    let wait_after_starting =
        |source: Source| match schedule.wait(&home.sync_state(&source.name), Timestamp::now()) {
            Duration::ZERO => {
                spawn(home, &source.name);
                schedule.interval
            }
            wait => wait.min(schedule.interval),
        };
    // Nothing tells this process when the file has been mended.
    let Ok(sources) = home.sources() else { return Some(schedule.interval) };
    sources.into_iter().map(wait_after_starting).min()
}

fn spawn(home: &Home, source: &str) -> Option<()> {
    let mut command = Command::new(install::program().ok()?);
    command.args(["source", "sync", source, "--if-due"]).env(env::HOME, home.root());
    restore_network(&mut command, home, source);
    wield_system::process::spawn_detached(command.as_std_mut()).ok()
}

/// Gives `command` the source's remembered variables, unless this process has its own.
pub fn restore_network(command: &mut Command, home: &Home, source: &str) {
    let remembered = home.access(source).unwrap_or_default().network;
    let is_unset = |names: &[&str]| names.iter().all(|name| env::text(name).is_none());
    let proxy = is_unset(&env::PROXY).then_some([&env::PROXY[..], &env::NO_PROXY]);
    let authorities = is_unset(&env::AUTHORITIES).then_some(&env::AUTHORITIES[..]);
    for name in proxy.into_iter().flatten().chain(authorities).flatten() {
        command.envs(remembered.get_key_value(*name));
    }
}

/// To be remembered for a source, since AI apps start their servers with a bare environment.
pub fn network_variables() -> BTreeMap<String, String> {
    let proxy = env::PROXY.into_iter().chain(env::NO_PROXY).map(|name| (name, env::text(name)));
    // A background sync starts in another folder.
    let absolute = |list: String| {
        let paths = std::env::split_paths(&list).filter_map(|path| std::path::absolute(path).ok());
        std::env::join_paths(paths).ok()?.into_string().ok()
    };
    let authorities = env::AUTHORITIES.map(|name| (name, env::text(name).and_then(absolute)));
    proxy.chain(authorities).filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
}
