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
mod tenure;
mod termination;
mod worker;

use std::sync::Arc;
use std::time::Duration;

use tokio::task::JoinSet;
use tokio::time::{sleep, timeout};
use wield_home::Home;
use wield_recipe::Failure;

use crate::socket::Listener;
use crate::{handover, stdio};
use extension::Extension;
pub use lesson::{Heard, Lesson, Teacher};
use runner::Runner;
use tenure::Tenure;
pub use tenure::{Fate, Installation};

/// For an extension that is about to load itself afresh.
const TIME_TO_RELOAD: Duration = Duration::from_secs(10);
/// For agents to take their last answers.
const TIME_TO_LEAVE: Duration = Duration::from_secs(2);

/// Serves until the browser lets go, or until an upgrade. The extension then starts the next bridge.
pub async fn serve(home: Home, installed: Installation, teacher: Teacher) -> Result<(), Failure> {
    let Installation { version, extension_build, fate } = installed;
    let (input, output) = stdio::streams();
    let (own_lessons, asked) = tokio::sync::mpsc::channel(1);
    let Some((extension, listen)) =
        Extension::greet(&home, &extension_build, input, output, own_lessons).await
    else {
        return Ok(());
    };
    let mut listen = std::pin::pin!(listen);
    if extension.will_reload {
        handover::announce(&home, &extension.profile);
        if timeout(TIME_TO_RELOAD, &mut listen).await.is_ok() {
            return Ok(());
        }
    }
    let tenure = Arc::new(Tenure::new(home.clone(), extension.profile.clone(), fate)?);
    home.log_abandoned_requests();
    // The socket exists only while an extension is behind it.
    let listener = Listener::bind(&home)?;
    handover::finish(&home, &extension.profile);
    tenure.look();
    let runner = Runner::new(home, Arc::clone(&extension), teacher, Arc::clone(&tenure), version);
    let runner = Arc::new(runner);
    let mut agents = JoinSet::new();
    let serve_agents = async {
        let mut over = std::pin::pin!(tenure.over());
        let no_run = loop {
            tokio::select! {
                no_run = &mut over => break no_run,
                accepted = listener.accept() => match accepted {
                    Ok(stream) => drop(agents.spawn(agent::serve(stream, Arc::clone(&runner)))),
                    // Another user, or no file descriptor is free just now.
                    Err(_) => sleep(Duration::from_millis(20)).await,
                },
                Some(_) = agents.join_next() => {}
            }
        };
        tenure.closing.cancel();
        timeout(TIME_TO_LEAVE, async { while agents.join_next().await.is_some() {} }).await.ok();
        if tenure.look() != Fate::Removed {
            // Its answer comes after the log lines of the last runs.
            runner.status().await;
        }
        no_run
    };
    let mut _no_run = None;
    tokio::select! {
        () = &mut listen => {}
        // When the person logs out, the browser is being ended too, and has lines to hand over.
        () = termination::requested() => drop(timeout(Duration::from_millis(200), listen).await),
        no_run = serve_agents => _no_run = no_run,
        () = lesson::serve_popup(Arc::clone(&runner), asked) => {}
    }
    drop(listener);
    extension.log_unanswered();
    Ok(())
}
