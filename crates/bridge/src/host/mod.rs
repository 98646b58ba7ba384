//! The bridge process: the browser on standard input and output, agents on a socket.

mod agent;
mod bodies;
mod drive;
mod extension;
mod framing;
mod lesson;
mod native;
mod runner;
mod slots;
mod sources;
mod termination;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use wield_home::Home;
use wield_recipe::Failure;

use crate::socket::Listener;
use crate::stdio;
use extension::Extension;
pub use lesson::{Heard, Lesson, Teacher};
use runner::Runner;

/// Serves until the browser lets go. `extension_build` names the extension that belongs to this
/// program, so that another one can load itself afresh.
pub async fn serve(home: Home, extension_build: &str, teacher: Teacher) -> Result<(), Failure> {
    let (input, output) = stdio::streams();
    let (own_lessons, asked) = tokio::sync::mpsc::channel(1);
    let Some((extension, listen)) =
        Extension::greet(&home, extension_build, input, output, own_lessons).await
    else {
        return Ok(());
    };
    home.log_abandoned_requests();
    // The socket exists only while an extension is behind it.
    let listener = Listener::bind(&home)?;
    let runner = Arc::new(Runner::new(home, Arc::clone(&extension), teacher));
    let mut agents = JoinSet::new();
    let accept = async {
        loop {
            tokio::select! {
                accepted = listener.accept() => match accepted {
                    Ok(stream) => drop(agents.spawn(agent::serve(stream, Arc::clone(&runner)))),
                    // Another user, or no file descriptor is free just now.
                    Err(_) => sleep(Duration::from_millis(20)).await,
                },
                Some(_) = agents.join_next() => {}
            }
        }
    };
    let mut listen = std::pin::pin!(listen);
    tokio::select! {
        () = &mut listen => {}
        // When the person logs out, the browser is being ended too, and has lines to hand over.
        () = termination::requested() => drop(timeout(Duration::from_millis(200), listen).await),
        () = accept => {}
        () = lesson::serve_popup(Arc::clone(&runner), asked) => {}
    }
    drop(listener);
    extension.log_unanswered();
    Ok(())
}
