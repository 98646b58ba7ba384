//! Teaching: from a task that the person shows once to a recipe of their own.
//!
//! A lesson is one session in the extension's teaching window. The bridge's process [`hold`]s it,
//! so that it needs no terminal. Other processes can only ask for one, with an [`Order`].

mod asking;
mod draft;
mod messages;
pub mod own;
mod recording;
pub mod traces;
mod trial;
mod verifying;
mod window;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use serde::Deserialize;
use serde_json::{Value, json};
use wield_bridge::host::Lesson;
use wield_recipe::{ErrorCode, Failure};

use crate::binding;
use crate::service::Service;
pub use asking::{learn, record};
pub use draft::Draft;
use messages::View;
pub use messages::{Order, Task};
use recording::{Leaves, Source};
use verifying::Verdict;
use window::Window;

pub fn hold(order: Value, lesson: Lesson<'_>) -> BoxFuture<'_, Result<Value, Failure>> {
    if let Ok(order) = binding::window::Order::deserialize(&order) {
        return binding::window::hold(order, lesson).boxed();
    }
    let held = async {
        let order = serde_json::from_value(order).map_err(|_| {
            let message = "The browser runs another version of Wield. The person restarts it.";
            Failure::new(ErrorCode::BrowserNotConnected, message)
        })?;
        let service = Service::open().inspect_err(|failure| {
            if lesson.is_from_popup() {
                lesson.show(&View::Failed { message: &failure.message });
            }
        })?;
        let mut window = Window::new(lesson, service);
        let outcome = follow(order, &mut window).await;
        if let Err(failure) = &outcome {
            window.show_last(&View::Failed { message: &failure.message });
        }
        outcome
    };
    held.boxed()
}

async fn follow(order: Order, window: &mut Window<'_>) -> Result<Value, Failure> {
    let saved = match order {
        Order::Record(task) => {
            let source = Source::record_once(window, task).await?;
            window.show_last(&View::Recorded { trace: source.trace_view() });
            return Ok(json!(source.stripped.trace.id));
        }
        Order::Teach(task) => {
            let mut source = Source::record(window, task).await?;
            let draft = source.name(window).await?;
            confirm_or_rename(window, source, draft).await?
        }
        Order::Build { trace, task, instance } => {
            let mut source = Source::stored(&window.service.home, &trace, task, instance)?;
            let draft = source.build(&window.service).await?;
            confirm_or_rename(window, source, draft).await?
        }
        Order::Confirm(draft) => match verifying::verify(window, draft, None).await? {
            Verdict::Saved(saved) => saved,
            Verdict::Back => return Err(window::out_of_turn()),
        },
    };
    window.show_last(&View::Saved(&saved));
    Ok(json!(saved))
}

async fn confirm_or_rename(
    window: &mut Window<'_>,
    mut source: Source,
    mut draft: Draft,
) -> Result<own::Saved, Failure> {
    loop {
        match verifying::verify(window, draft, Some(&mut source)).await? {
            Verdict::Saved(saved) => {
                source.leaves = Leaves::Trace;
                return Ok(saved);
            }
            Verdict::Back => draft = source.name(window).await?,
        }
    }
}

/// On another thread, so that the bridge's runs go on.
async fn in_background<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, Failure> + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|_| {
        let message = "Wield failed on this recording through a fault of its own. Report it.";
        Err(Failure::new(ErrorCode::BuildFailed, message))
    })
}
