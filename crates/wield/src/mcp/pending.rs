//! Runs that outlast one call. Some AI apps give up on a call after 60 seconds, so a slow run
//! answers `pending` first, and the client's next call joins it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;
use wield_bridge::{RunHandle, WaitsFor};
use wield_recipe::{ErrorCode, Failure};

use crate::service::RunRequest;
use crate::teach::Task;

/// Leaves room under the 45 seconds that a call may take.
const ANSWER_WITHIN: Duration = Duration::from_secs(40);
/// How long a result that nobody came back for is kept.
const KEEP_FOR: Duration = Duration::from_secs(5 * 60);
/// Once a write has gone out, starting over costs more than a stale result does.
const KEEP_WRITTEN_FOR: Duration = Duration::from_secs(60 * 60);

type Outcome = Result<Value, Failure>;

/// The same call again joins the first.
#[derive(PartialEq)]
pub enum Request {
    Run(RunRequest),
    Teach(Task),
}

#[derive(Default)]
pub struct Runs {
    open: Mutex<Vec<Arc<OpenRun>>>,
    count: AtomicU64,
    /// For when the client closes its end.
    pub gone: CancellationToken,
}

/// Dropping it cancels the run.
struct OpenRun {
    id: String,
    request: Request,
    handle: RunHandle,
    ended: Arc<OnceLock<Instant>>,
    outcome: Shared<BoxFuture<'static, Outcome>>,
}

impl Runs {
    pub async fn start_or_join<Run: Future<Output = Outcome> + Send + 'static>(
        &self,
        request: Request,
        start: impl FnOnce(RunHandle) -> Run,
    ) -> Outcome {
        let same = self.open().iter().find(|open| open.request == request).cloned();
        let open = same.unwrap_or_else(|| {
            let (handle, ended) = (RunHandle::default(), Arc::new(OnceLock::new()));
            let run = stopping_when(self.gone.clone(), handle.clone(), start(handle.clone()));
            let (end, last) = (Arc::clone(&ended), handle.clone());
            let task = tokio::spawn(run.inspect(move |_| _ = end.set(Instant::now())));
            let task = AbortOnDropHandle::new(task);
            let crashed =
                move || Err(last.explain(Failure::new(ErrorCode::Cancelled, "The run broke off.")));
            let open = Arc::new(OpenRun {
                id: format!(
                    "{:x}-{}",
                    std::process::id(),
                    self.count.fetch_add(1, Ordering::Relaxed)
                ),
                request,
                handle,
                ended,
                outcome: task
                    .map(move |joined| joined.unwrap_or_else(|_| crashed()))
                    .boxed()
                    .shared(),
            });
            self.open().push(Arc::clone(&open));
            open
        });
        self.wait(open).await
    }

    pub async fn resume(&self, id: &str) -> Outcome {
        let open = self.open().iter().find(|open| open.id == id).cloned().ok_or_else(|| {
            let message = "run_id: no such run is open. Its result was delivered, or it was \
                           cancelled or is too old. To start anew, call run with the recipe and \
                           params; a write would then be sent again.";
            Failure::new(ErrorCode::InvalidParams, message)
        })?;
        self.wait(open).await
    }

    async fn wait(&self, run: Arc<OpenRun>) -> Outcome {
        let mut waiter = Waiter { runs: self, run, will_return: false };
        if let Ok(outcome) = timeout(ANSWER_WITHIN, waiter.run.outcome.clone()).await {
            self.close(&waiter.run);
            return outcome;
        }
        waiter.will_return = true;
        let id = &waiter.run.id;
        let waits_for = waiter.run.handle.state.borrow().waits_for;
        let what = match waits_for {
            WaitsFor::Site => "the site to answer",
            WaitsFor::Allow => "the person to press Allow or Deny in Wield's window. Tell them so",
            WaitsFor::BotCheck => {
                "the person to click or scroll once in the site's tab. Tell them so"
            }
            WaitsFor::Start => {
                "the person to press Start recording in Wield's window. Tell them so"
            }
            WaitsFor::Recording => "the person to do the task once and press Done",
            WaitsFor::Confirmation => "the person to try and save the recipe in Wield's window",
        };
        let message = format!(
            "The run is still waiting for {what}. Call run with {{\"run_id\": \"{id}\"}} to go \
             on waiting."
        );
        let error = json!({
            "code": ErrorCode::Pending,
            "message": message,
            "run_id": id,
            "waits_for": waits_for,
        });
        Ok(json!({"ok": false, "error": error, "run_id": id}))
    }

    fn close(&self, run: &Arc<OpenRun>) {
        self.open().retain(|open| !Arc::ptr_eq(open, run));
    }

    fn open(&self) -> MutexGuard<'_, Vec<Arc<OpenRun>>> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|run| {
            let has_written = !run.handle.state.borrow().writes.is_empty();
            if run.handle.stop.is_cancelled() && !has_written {
                return false;
            }
            let kept_for = if has_written { KEEP_WRITTEN_FOR } else { KEEP_FOR };
            run.ended.get().is_none_or(|ended| ended.elapsed() < kept_for)
        });
        open
    }
}

/// A client that has closed its end may still read an answer, but gets no write.
async fn stopping_when(
    gone: CancellationToken,
    handle: RunHandle,
    run: impl Future<Output = Outcome>,
) -> Outcome {
    let stop = async {
        tokio::join!(gone.cancelled(), handle.asked());
        handle.stop.cancel();
        std::future::pending().await
    };
    tokio::select! {
        outcome = run => outcome,
        never = stop => never,
    }
}

struct Waiter<'a> {
    runs: &'a Runs,
    run: Arc<OpenRun>,
    /// The client has been told to call again.
    will_return: bool,
}

impl Drop for Waiter<'_> {
    /// A cancelled call ends the run, unless another call waits for it too. An app also cancels
    /// when it tires of waiting, so the outcome of writes is kept for its retry to find.
    fn drop(&mut self) {
        const THIS_AND_THE_LIST: usize = 2;
        if self.will_return || Arc::strong_count(&self.run) > THIS_AND_THE_LIST {
            return;
        }
        if self.run.handle.state.borrow().planned_writes > 0 {
            self.run.handle.stop.cancel();
        } else {
            self.runs.close(&self.run);
        }
    }
}
