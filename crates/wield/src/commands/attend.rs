//! Waits for a run on the command line.

use std::time::Duration;

use wield_bridge::{RunHandle, WaitsFor};
use wield_recipe::{ErrorCode, Failure};

use crate::progress::Progress;
use crate::report::tell;
use crate::signals;

const FOR_THE_SITE: &str = "Waiting for the site";
/// Under npm, a Ctrl-C arrives from the terminal and again from each launcher.
const ONE_KEY_PRESS: Duration = Duration::from_millis(300);

/// Says when it is the person's turn. If they stop it, the error says which writes went out.
pub async fn attend<T>(handle: &RunHandle, run: impl Future<Output = T>) -> Result<T, Failure> {
    let mut changes = handle.state.subscribe();
    let progress = Progress::start(FOR_THE_SITE);
    let prompts = async {
        while changes.changed().await.is_ok() {
            let prompt = prompt(changes.borrow_and_update().waits_for);
            progress.set(if prompt.is_some() { "Waiting for you" } else { FOR_THE_SITE });
            prompt.into_iter().for_each(tell);
        }
    };
    let stopped_twice = async {
        // Until then a signal simply ends the program, as there is nothing to tell.
        handle.asked().await;
        signals::stop_requested().await;
        handle.stop.cancel();
        tokio::time::sleep(ONE_KEY_PRESS).await;
        let again = signals::stop_requested();
        tell("Stopping. A write that has left gets its answer, unless you press Ctrl-C again.");
        again.await;
    };
    tokio::select! {
        outcome = run => return Ok(outcome),
        () = stopped_twice => {}
        () = prompts => {}
    }
    Err(handle.explain(Failure::new(ErrorCode::Cancelled, "The run was stopped.")))
}

fn prompt(waits_for: WaitsFor) -> Option<&'static str> {
    Some(match waits_for {
        WaitsFor::Allow => "Waiting for you to allow this in Wield's window.",
        WaitsFor::BotCheck => "Click or scroll once in the site's tab.",
        WaitsFor::Start => "Press \"Start recording\" in Wield's window.",
        WaitsFor::Recording => "Recording. Do the task once, then press Done.",
        WaitsFor::Confirmation => "Try and confirm it in Wield's window.",
        WaitsFor::Site => return None,
    })
}
