//! Ends the bridges of a home, which would go on writing to it.

use std::time::Duration;

use tokio::time::{sleep, timeout};
use wield_bridge::Client;
use wield_home::Home;

const TIME_TO_END: Duration = Duration::from_secs(5);

/// Their process ids, as they give them on the home's own sockets.
pub async fn of(home: &Home) -> Vec<Option<u32>> {
    Client::new(home.clone()).browsers().await.iter().map(|one| one.bridge_pid).collect()
}

pub async fn stop(home: &Home, bridges: &[Option<u32>]) -> Result<(), String> {
    bridges.iter().flatten().copied().filter(|pid| is_bridge(*pid)).for_each(end);
    let gone = async {
        while !of(home).await.is_empty() || bridges.iter().flatten().any(|pid| lingers(*pid)) {
            sleep(Duration::from_millis(25)).await;
        }
    };
    let stuck = "A browser still runs Wield's bridge, and must be closed.";
    timeout(TIME_TO_END, gone).await.map_err(|_| stuck.to_owned())
}

/// From inside a container, the same number is another process.
fn is_bridge(pid: u32) -> bool {
    !cfg!(target_os = "linux") || lingers(pid)
}

/// As far as the system shows it. A bridge closes its socket before it writes its last lines.
fn lingers(pid: u32) -> bool {
    let words = std::fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    words.split(|byte| *byte == 0).next().is_some_and(|program| program.ends_with(b"/bin/bridge"))
}

#[cfg(unix)]
fn end(pid: u32) {
    use rustix::process::{Pid, Signal, kill_process};
    if let Some(pid) = pid.try_into().ok().and_then(Pid::from_raw) {
        kill_process(pid, Signal::TERM).ok();
    }
}

#[cfg(windows)]
fn end(pid: u32) {
    std::process::Command::new("taskkill").args(["/F", "/PID", &pid.to_string()]).output().ok();
}
