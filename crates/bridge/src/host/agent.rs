//! The bridge's end of one socket. Its calls are its own: their ids mean nothing to another
//! agent, and they end when it does.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::{FutureExt, StreamExt};
use tokio::task::{AbortHandle, JoinSet};
use tokio_util::codec::{FramedRead, LinesCodec};
use tokio_util::sync::CancellationToken;
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure};

use super::lesson;
use super::runner::Runner;
use super::tenure::Tenure;
use crate::messages::{FromBridge, ToBridge, Trace, agent_name, to_line};
use crate::stdio::Outbox;
use crate::{PROTOCOL, RunHandle, RunState, socket};

/// Room for the largest recipe and the largest params, escaped.
const LONGEST_LINE: usize = 4 * 1024 * 1024;

pub(super) async fn serve(stream: socket::Accepted, runner: Arc<Runner>) {
    // A program that has installed an upgrade says so by connecting.
    runner.tenure.look();
    let (reader, writer) = socket::split(stream);
    let outbox = Outbox::spawn(writer);
    let send = |message: FromBridge| outbox.send(to_line(&message));
    send(FromBridge::Hello { protocol: PROTOCOL, profile: runner.profile().to_owned() });
    let mut lines = FramedRead::new(reader, LinesCodec::new_with_max_length(LONGEST_LINE));
    let mut calls = Calls::new(Arc::clone(&runner.tenure));
    let mut closing = std::pin::pin!(runner.tenure.closing.cancelled());
    let mut is_greeted = false;
    let reason = loop {
        let line = tokio::select! {
            line = lines.next() => line,
            Some(answer) = calls.next_answer() => {
                send(answer);
                continue;
            }
            () = &mut closing => {
                while let Some(Some(answer)) = calls.next_answer().now_or_never() {
                    send(answer);
                }
                return outbox.deliver(Vec::new()).await;
            }
        };
        let message = match line {
            None => return,
            Some(Err(error)) => break error.to_string(),
            Some(Ok(line)) => serde_json::from_str(&line),
        };
        let (runner, outbox) = (Arc::clone(&runner), outbox.clone());
        let stop = CancellationToken::new();
        match message {
            Err(error) => break shorten(&error.to_string(), 200),
            Ok(ToBridge::Hello { protocol: PROTOCOL }) => is_greeted = true,
            Ok(ToBridge::Hello { .. }) => break format!("this bridge speaks protocol {PROTOCOL}"),
            Ok(_) if !is_greeted => break "the first message must be a hello".to_owned(),
            Ok(ToBridge::Cancel { id }) => calls.cancel(id),
            Ok(ToBridge::Stop { id }) => calls.stop(id),
            Ok(ToBridge::Run { id, job }) => calls.start(id, stop.clone(), async move {
                let (is_traced, mut exchanges) = (job.trace != Trace::Off, Vec::new());
                let caller = Caller { listener: Listener::Agent { id, outbox }, stop };
                let result = runner.run(job, None, &caller, &mut exchanges).await;
                Ok(match result {
                    result if is_traced => FromBridge::Traced { id, exchanges, result },
                    result => FromBridge::Ran { id, result: result? },
                })
            }),
            Ok(ToBridge::Lesson { id, order, agent }) => {
                calls.start(id, stop.clone(), async move {
                    let caller = Caller { listener: Listener::Agent { id, outbox }, stop };
                    let result =
                        lesson::hold(&runner, order, &agent_name(&agent), None, &caller).await?;
                    Ok(FromBridge::Taught { id, result })
                })
            }
            Ok(ToBridge::Warm { id, job }) => calls.start(id, stop, async move {
                runner.warm(job).await.map(|()| FromBridge::Warmed { id })
            }),
            Ok(ToBridge::Status { id }) => calls.start_at_once(id, stop, async move {
                Ok(FromBridge::Status { id, status: runner.status().await })
            }),
        }
    };
    send(FromBridge::Goodbye { reason });
}

/// Whoever waits for one run.
pub(super) struct Caller {
    listener: Listener,
    pub stop: CancellationToken,
}

enum Listener {
    Agent { id: u64, outbox: Outbox },
    Bridge(RunHandle),
}

impl Caller {
    /// For what the bridge starts itself.
    pub fn nobody() -> Self {
        Self { listener: Listener::Bridge(RunHandle::default()), stop: CancellationToken::new() }
    }

    /// Says which writes went out. An agent's end does that by itself.
    pub fn explain(&self, failure: Failure) -> Failure {
        match &self.listener {
            Listener::Agent { .. } => failure,
            Listener::Bridge(handle) => handle.explain(failure),
        }
    }

    /// Once this completes, the caller learns of it even if the bridge is killed.
    pub async fn tell(&self, state: &RunState) {
        let state = state.clone();
        match &self.listener {
            Listener::Agent { id, outbox } => {
                outbox.deliver(to_line(&FromBridge::State { id: *id, state })).await;
            }
            Listener::Bridge(handle) => drop(handle.state.send_replace(state)),
        }
    }
}

/// Dropping it ends every call.
struct Calls {
    tenure: Arc<Tenure>,
    tasks: JoinSet<Result<FromBridge, Failure>>,
    handles: HashMap<u64, (AbortHandle, CancellationToken)>,
}

impl Calls {
    fn new(tenure: Arc<Tenure>) -> Self {
        Self { tenure, tasks: JoinSet::new(), handles: HashMap::new() }
    }

    /// No upgrade comes between its start and its answer.
    fn start(
        &mut self,
        id: u64,
        stop: CancellationToken,
        call: impl Future<Output = Result<FromBridge, Failure>> + Send + 'static,
    ) {
        let (tenure, call) = (Arc::clone(&self.tenure), Box::pin(call));
        self.start_at_once(id, stop, async move {
            let _admission = tenure.admit().await;
            call.await
        });
    }

    fn start_at_once(
        &mut self,
        id: u64,
        stop: CancellationToken,
        call: impl Future<Output = Result<FromBridge, Failure>> + Send + 'static,
    ) {
        self.cancel(id);
        self.handles.insert(id, (self.tasks.spawn(call), stop));
    }

    fn stop(&self, id: u64) {
        if let Some((_, stop)) = self.handles.get(&id) {
            stop.cancel();
        }
    }

    fn cancel(&mut self, id: u64) {
        if let Some((handle, _)) = self.handles.remove(&id) {
            handle.abort();
        }
    }

    /// `None` while there is no call.
    async fn next_answer(&mut self) -> Option<FromBridge> {
        loop {
            let (task, outcome) = match self.tasks.join_next_with_id().await? {
                Ok(finished) => finished,
                Err(panic) => {
                    let message =
                        "Wield failed on this recipe through a fault of its own. Report it.";
                    (panic.id(), Err(Failure::new(ErrorCode::RecipeInvalid, message)))
                }
            };
            // A cancelled call has no handle left, and gets no answer.
            if let Some((id, _)) =
                self.handles.extract_if(|_, (handle, _)| handle.id() == task).next()
            {
                return Some(outcome.unwrap_or_else(|error| FromBridge::Failed { id, error }));
            }
        }
    }
}
