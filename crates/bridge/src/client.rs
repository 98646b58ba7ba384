use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::Value;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use wield_engine::Exchange;
use wield_home::{Home, Pin};
use wield_recipe::format::Effect;
use wield_recipe::{Failure, limits};

use crate::call_error::{STUCK, mismatch, not_connected};
use crate::connection::{Connection, OpenError};
use crate::messages::{BrowserStatus, FromBridge, Job, RunOutput, ToBridge};
use crate::profiles::{Choice, Profiles};
use crate::{CallError, RunHandle, RunState, WaitsFor, handover, socket};

/// Long enough for an extension that is starting again, and short enough to say within two
/// seconds that there is none.
const WAIT_FOR_BRIDGE: Duration = Duration::from_millis(1400);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(25);
const STATUS_TIME: Duration = Duration::from_millis(1700);
/// The bridge ends a run on time by itself. This is for a bridge that has stopped.
const GRACE: Duration = Duration::from_secs(5);

/// Reaches the browsers that are connected to a home, and finds them again after a restart.
pub struct Client {
    home: Home,
    profiles: Profiles,
}

impl Client {
    pub fn new(home: Home) -> Self {
        Self { profiles: Profiles::new(home.clone()), home }
    }

    /// If the bridge goes away under it, a run starts over once, unless the person has been asked
    /// to allow a write. An upgrade does not count. Dropping the future cancels.
    pub async fn run(&self, job: &Job, effect: Effect) -> Result<RunOutput, Failure> {
        self.run_watched(job, effect, &RunHandle::default()).await.0
    }

    /// As [`Client::run`], with the exchanges that [`Job::trace`] asks for.
    pub async fn run_watched(
        &self,
        job: &Job,
        effect: Effect,
        handle: &RunHandle,
    ) -> (Result<RunOutput, Failure>, Vec<Exchange>) {
        let mut trace = Vec::new();
        let attempts = async {
            let mut choice = Choice::for_job(&self.home, job, effect)?;
            let mut losses = 0;
            while losses < 2 {
                let connection = self.wait_for_bridge(&choice).await?;
                if let Some(output) = attempt(&connection, job, handle, &mut trace).await? {
                    return Ok(output);
                }
                if handle.state.borrow().planned_writes > 0 {
                    break;
                }
                losses += u8::from(!handover::is_under_way(&self.home));
                if effect == Effect::Write {
                    choice = Choice::Same(connection.profile.clone());
                }
                handle.state.send_replace(RunState::default());
            }
            Err(not_connected("The browser went away during the run. Try again once it is open."))
        };
        (attempts.await.map_err(|failure| handle.explain(failure)), trace)
    }

    /// Waits for the person to finish a lesson in the pinned profile, or else in the one that
    /// connected last. Dropping the future withdraws the window.
    pub async fn lesson(
        &self,
        order: Value,
        agent: &str,
        pin: Option<Pin>,
        handle: &RunHandle,
    ) -> Result<Value, CallError> {
        let choice = pin.map_or(Choice::Any, Choice::Pinned);
        loop {
            let (connection, order) = (self.wait_for_bridge(&choice).await?, order.clone());
            let mut call =
                connection.call(|id| ToBridge::Lesson { id, order, agent: agent.into() });
            loop {
                match call.next().await {
                    Some(FromBridge::State { state, .. }) => drop(handle.state.send_replace(state)),
                    Some(FromBridge::Taught { result, .. }) => return Ok(result),
                    Some(FromBridge::Failed { error, .. }) => return Err(error.into()),
                    _ => break,
                }
            }
            // A bridge that leaves for an upgrade has not begun the lesson.
            if !handover::is_under_way(&self.home) {
                break;
            }
        }
        Err(not_connected(
            "The browser went away before the person had finished, so no recipe was saved. Start \
             again once it is open.",
        )
        .into())
    }

    /// Has the job's tab opened, if a browser is there. A failure is left for the run to report.
    pub async fn warm(&self, job: Job, effect: Effect) {
        let Ok(choice) = Choice::for_job(&self.home, &job, effect) else { return };
        if let Ok(connection) = self.profiles.connect(&choice).await {
            let mut call = connection.call(|id| ToBridge::Warm { id, job });
            timeout(limits::RUN_TIME, call.next()).await.ok();
        }
    }

    /// Asks each connected browser's extension. Reads of a site with no pin go to the first.
    pub async fn browsers(&self) -> Vec<BrowserStatus> {
        loop {
            let paths = socket::list(&self.home);
            let all = join_all(paths.iter().map(|path| status_of(path))).await;
            if !handover::is_under_way(&self.home) && socket::list(&self.home) == paths {
                return all.into_iter().flatten().collect();
            }
            handover::wait(&self.home).await;
        }
    }

    /// What to tell someone for whom [`Client::browsers`] found none.
    pub fn no_browser() -> Failure {
        CallError::NoBrowser.into()
    }

    /// [`Client::no_browser`], or the likelier cause if the extension went missing in an upgrade.
    pub fn absence(&self) -> Failure {
        self.cause_of_absence().into()
    }

    fn cause_of_absence(&self) -> CallError {
        if handover::has_failed(&self.home) {
            return not_connected(handover::FAILED).into();
        }
        CallError::NoBrowser
    }

    /// It waits an upgrade out.
    async fn wait_for_bridge(&self, choice: &Choice) -> Result<Arc<Connection>, CallError> {
        // A profile that comes back from an upgrade during the look must not be overlooked.
        let rivals = || matches!(choice, Choice::Only { .. }).then(|| socket::list(&self.home));
        loop {
            let before = rivals();
            match self.look_for_bridge(choice).await {
                _ if handover::is_under_way(&self.home) => handover::wait(&self.home).await,
                Ok(_) if rivals() != before => {}
                Err(CallError::NoBrowser) => return Err(self.cause_of_absence()),
                outcome => return outcome,
            }
        }
    }

    async fn look_for_bridge(&self, choice: &Choice) -> Result<Arc<Connection>, CallError> {
        let is_busy = || self.home.in_use().is_ok_and(|in_use| in_use.exclude_now().is_none());
        let (mut deadline, mut last) = (Instant::now() + WAIT_FOR_BRIDGE, None);
        while Instant::now() < deadline {
            let error = match timeout_at(deadline, self.profiles.connect(choice)).await {
                Ok(Err(error)) if error.may_pass() => error,
                Ok(outcome) => return outcome,
                Err(_) => break,
            };
            // It leaves as soon as its calls are done, and the next one then needs the whole time.
            if error.is_older_bridge() && is_busy() {
                deadline = Instant::now() + WAIT_FOR_BRIDGE;
            }
            last = Some(error);
            sleep(LOOK_AGAIN_AFTER).await;
        }
        Err(last.unwrap_or_else(|| not_connected(STUCK).into()))
    }
}

/// `None` if the bridge goes away.
async fn attempt(
    connection: &Connection,
    job: &Job,
    handle: &RunHandle,
    trace: &mut Vec<Exchange>,
) -> Result<Option<RunOutput>, Failure> {
    let mut call = connection.call(|id| ToBridge::Run { id, job: job.clone() });
    let mut is_stopping = false;
    loop {
        let waits_for_site = handle.state.borrow().waits_for == WaitsFor::Site;
        let patience = if waits_for_site { limits::RUN_TIME } else { limits::PERSON_TIME };
        let answer = tokio::select! {
            answer = timeout(patience + GRACE, call.next()) => answer,
            () = handle.stop.cancelled(), if !is_stopping => {
                call.stop();
                is_stopping = true;
                continue;
            }
        };
        match answer.map_err(|_| not_connected(STUCK))? {
            Some(FromBridge::State { state: latest, .. }) => {
                drop(handle.state.send_replace(latest))
            }
            Some(FromBridge::Ran { result, .. }) => return Ok(Some(result)),
            Some(FromBridge::Failed { error, .. }) => return Err(error),
            Some(FromBridge::Traced { result, exchanges, .. }) => {
                *trace = exchanges;
                return result.map(Some);
            }
            _ => return Ok(None),
        }
    }
}

async fn status_of(path: &Path) -> Option<BrowserStatus> {
    let troubled = |problem: String| {
        Some(BrowserStatus {
            name: "A browser".into(),
            problem: Some(problem),
            ..Default::default()
        })
    };
    let ask = async {
        match Connection::open(path).await {
            Ok(connection) => match connection.call(|id| ToBridge::Status { id }).next().await? {
                FromBridge::Status { status, .. } => Some(status),
                _ => None,
            },
            Err(OpenError::Protocol(theirs)) => troubled(mismatch(theirs)),
            Err(OpenError::Unreachable) => None,
        }
    };
    timeout(STATUS_TIME, ask).await.unwrap_or_else(|_| troubled(STUCK.to_owned()))
}
