//! Waits for a run on the command line.

use wield_bridge::{RunHandle, WaitsFor};
use wield_recipe::{ErrorCode, Failure};

use crate::signals;

/// Says when it is the person's turn. If they stop it, the error says which writes went out.
pub async fn attend<T>(handle: &RunHandle, run: impl Future<Output = T>) -> Result<T, Failure> {
    let mut changes = handle.state.subscribe();
    let prompts = async {
        while changes.changed().await.is_ok() {
            match changes.borrow_and_update().waits_for {
                WaitsFor::Allow => eprintln!("Waiting for you to allow this in Wield's window."),
                WaitsFor::BotCheck => eprintln!("Click or scroll once in the site's tab."),
                WaitsFor::Start => eprintln!("Press \"Start recording\" in Wield's window."),
                WaitsFor::Recording => eprintln!("Recording. Do the task once, then press Done."),
                WaitsFor::Confirmation => eprintln!("Try and confirm it in Wield's window."),
                WaitsFor::Site => {}
            }
        }
    };
    let stopped_twice = async {
        // Until then a signal simply ends the program, as there is nothing to tell.
        handle.asked().await;
        signals::stop_requested().await;
        let again = signals::stop_requested();
        handle.stop.cancel();
        eprintln!(
            "Stopping. A write that has left gets its answer, unless you press Ctrl-C again."
        );
        again.await;
    };
    tokio::select! {
        outcome = run => return Ok(outcome),
        () = stopped_twice => {}
        () = prompts => {}
    }
    Err(handle.explain(Failure::new(ErrorCode::Cancelled, "The run was stopped.")))
}
