//! Runs that outlast one call. Some AI apps give up on a call after 60 seconds, so a slow run
//! answers `pending` first, and the client's next call joins it.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};
use tokio_util::task::AbortOnDropHandle;
use wield_recipe::{ErrorCode, Failure};

use crate::service::RunRequest;

/// Leaves room under the 45 seconds that a call may take.
const ANSWER_WITHIN: Duration = Duration::from_secs(40);
/// How long after its start a run that nobody came back for is kept.
const KEEP_FOR: Duration = Duration::from_secs(5 * 60);

type Outcome = Result<Value, Failure>;

#[derive(Default)]
pub struct Runs {
    open: Mutex<Vec<Arc<OpenRun>>>,
    count: AtomicU64,
}

/// Dropping it cancels the run.
struct OpenRun {
    id: String,
    request: RunRequest,
    started: Instant,
    outcome: Shared<BoxFuture<'static, Outcome>>,
}

impl Runs {
    pub async fn start_or_join(
        &self,
        request: RunRequest,
        run: impl Future<Output = Outcome> + Send + 'static,
    ) -> Outcome {
        let same = self.open().iter().find(|open| open.request == request).cloned();
        let open = same.unwrap_or_else(|| {
            let task = AbortOnDropHandle::new(tokio::spawn(run));
            let crashed =
                || Err(Failure::new(ErrorCode::Cancelled, "The run broke off. Try again."));
            let open = Arc::new(OpenRun {
                id: format!(
                    "{:x}-{}",
                    std::process::id(),
                    self.count.fetch_add(1, Ordering::Relaxed)
                ),
                request,
                started: Instant::now(),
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
                           cancelled or is too old. Call run with the recipe and params again.";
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
        let message = format!(
            "The run is still waiting for the site to answer. Call run with {{\"run_id\": \"{id}\"}} \
             to go on waiting."
        );
        let error = json!({"code": ErrorCode::Pending, "message": message, "run_id": id});
        Ok(json!({"ok": false, "error": error, "run_id": id}))
    }

    fn close(&self, run: &Arc<OpenRun>) {
        self.open().retain(|open| !Arc::ptr_eq(open, run));
    }

    fn open(&self) -> MutexGuard<'_, Vec<Arc<OpenRun>>> {
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|run| run.started.elapsed() < KEEP_FOR);
        open
    }
}

struct Waiter<'a> {
    runs: &'a Runs,
    run: Arc<OpenRun>,
    /// The client has been told to call again.
    will_return: bool,
}

impl Drop for Waiter<'_> {
    /// A cancelled call ends the run, unless another call waits for it too.
    fn drop(&mut self) {
        const THIS_AND_THE_LIST: usize = 2;
        if !self.will_return && Arc::strong_count(&self.run) <= THIS_AND_THE_LIST {
            self.runs.close(&self.run);
        }
    }
}
