//! Keeps one agent's large answer from holding up the others.

use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::Semaphore;
use wield_engine::{RequestId, Response, Run};
use wield_recipe::Failure;

/// Reading less than this takes no longer than changing threads does.
const LIGHT_BYTES: usize = 64 * 1024;

/// Each may take hundreds of megabytes.
static HEAVY_AT_ONCE: Semaphore = Semaphore::const_new(1);

/// A run that moves to another thread once it has been given much to read.
pub(super) struct Worker {
    run: Arc<Mutex<Run>>,
    received: usize,
}

impl Worker {
    pub fn new(run: Run) -> Self {
        Self { run: Arc::new(Mutex::new(run)), received: 0 }
    }

    pub async fn handle(&mut self, id: RequestId, response: Response) -> Result<(), Failure> {
        self.received += response.body.len();
        self.with(move |run| run.handle(id, &response)).await
    }

    pub async fn with<T: Send + 'static>(
        &mut self,
        work: impl FnOnce(&mut Run) -> T + Send + 'static,
    ) -> T {
        let run = Arc::clone(&self.run);
        let work = move || work(&mut run.lock().unwrap_or_else(PoisonError::into_inner));
        if self.received <= LIGHT_BYTES {
            return work();
        }
        let turn = HEAVY_AT_ONCE.acquire().await;
        let finished = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            work()
        });
        finished.await.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }
}
