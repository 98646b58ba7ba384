use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use tokio::sync::Mutex;
use tokio::time::{sleep, timeout};
use wield_engine::Exchange;
use wield_home::Home;
use wield_recipe::format::Effect;
use wield_recipe::{ErrorCode, Failure, limits};

use crate::connection::{Connection, OpenError};
use crate::messages::{BrowserStatus, FromBridge, Job, RunOutput, ToBridge};
use crate::{PROTOCOL, socket};

/// Long enough for an extension that is starting again, and short enough to say within two
/// seconds that there is none.
const WAIT_FOR_BRIDGE: Duration = Duration::from_millis(1400);
const LOOK_AGAIN_AFTER: Duration = Duration::from_millis(25);
const HANDSHAKE_TIME: Duration = Duration::from_secs(1);
const STATUS_TIME: Duration = Duration::from_millis(1700);
/// The bridge ends a run on time by itself. This is for a bridge that has stopped.
const GRACE: Duration = Duration::from_secs(5);

const NOT_CONNECTED: &str = "No browser is connected to Wield. The person opens their browser with \
    Wield's extension switched on (`wield setup` installs it), or runs `wield browser`. \
    `wield doctor` shows what is missing.";
const STUCK: &str = "The browser does not answer Wield. The person restarts the browser.";

/// Reaches whichever browser is connected to a home, and finds it again after a restart.
pub struct Client {
    home: Home,
    current: Mutex<Option<Arc<Connection>>>,
}

impl Client {
    pub fn new(home: Home) -> Self {
        Self { home, current: Mutex::new(None) }
    }

    /// A read starts over, once, if the bridge goes away under it. Dropping the future cancels.
    pub async fn run(&self, job: &Job, effect: Effect) -> Result<RunOutput, Failure> {
        self.run_traced(job, effect).await.0
    }

    /// As [`Client::run`], with the exchanges that [`Job::trace`] asks for.
    pub async fn run_traced(
        &self,
        job: &Job,
        effect: Effect,
    ) -> (Result<RunOutput, Failure>, Vec<Exchange>) {
        let mut trace = Vec::new();
        let attempts = async {
            for _ in 0..if effect == Effect::Read { 2 } else { 1 } {
                let connection = self.wait_for_bridge().await?;
                match connection.call(|id| ToBridge::Run { id, job: job.clone() }).await {
                    Some(FromBridge::Ran { result, .. }) => return Ok(result),
                    Some(FromBridge::Failed { error, .. }) => return Err(error),
                    Some(FromBridge::Traced { result, exchanges, .. }) => {
                        trace = exchanges;
                        return result;
                    }
                    _ => {}
                }
            }
            Err(not_connected("The browser went away during the run. Try again once it is open."))
        };
        let result = timeout(limits::RUN_TIME + GRACE, attempts).await;
        (result.unwrap_or_else(|_| Err(not_connected(STUCK))), trace)
    }

    /// Has the job's tab opened, if a browser is there. A failure is left for the run to report.
    pub async fn warm(&self, job: Job) {
        if let Ok(connection) = self.connect().await {
            timeout(limits::RUN_TIME, connection.call(|id| ToBridge::Warm { id, job })).await.ok();
        }
    }

    /// Asks each connected browser's extension. Runs go to the first.
    pub async fn browsers(&self) -> Vec<BrowserStatus> {
        let paths = socket::list(&self.home);
        join_all(paths.iter().map(|path| status_of(path))).await.into_iter().flatten().collect()
    }

    /// What to tell someone for whom [`Client::browsers`] found none.
    pub fn no_browser() -> Failure {
        not_connected(NOT_CONNECTED)
    }

    async fn wait_for_bridge(&self) -> Result<Arc<Connection>, Failure> {
        let mut failure = None;
        let keep_trying = async {
            loop {
                match self.connect().await {
                    Ok(connection) => return connection,
                    Err(last) => failure = Some(last),
                }
                sleep(LOOK_AGAIN_AFTER).await;
            }
        };
        let connection = timeout(WAIT_FOR_BRIDGE, keep_trying).await;
        connection.map_err(|_| failure.unwrap_or_else(|| not_connected(STUCK)))
    }

    async fn connect(&self) -> Result<Arc<Connection>, Failure> {
        let mut current = self.current.lock().await;
        let mut failure = Self::no_browser();
        for path in socket::list(&self.home) {
            if let Some(connection) = current.as_ref().filter(|open| open.is_open_to(&path)) {
                return Ok(Arc::clone(connection));
            }
            match timeout(HANDSHAKE_TIME, Connection::open(&path)).await {
                Ok(Ok(connection)) => return Ok(Arc::clone(current.insert(Arc::new(connection)))),
                Ok(Err(OpenError::Protocol(theirs))) => failure = not_connected(mismatch(theirs)),
                Ok(Err(OpenError::Unreachable)) => {}
                Err(_) => failure = not_connected(STUCK),
            }
        }
        Err(failure)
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
            Ok(connection) => match connection.call(|id| ToBridge::Status { id }).await? {
                FromBridge::Status { status, .. } => Some(status),
                _ => None,
            },
            Err(OpenError::Protocol(theirs)) => troubled(mismatch(theirs)),
            Err(OpenError::Unreachable) => None,
        }
    };
    timeout(STATUS_TIME, ask).await.unwrap_or_else(|_| troubled(STUCK.to_owned()))
}

fn mismatch(theirs: u32) -> String {
    let (age, fix) = if theirs < PROTOCOL {
        ("an older", "runs `wield setup` and restarts the browser")
    } else {
        ("a newer", "restarts this AI app, or upgrades the Wield that it starts")
    };
    format!("The browser runs {age} Wield (protocol {theirs}, not {PROTOCOL}). The person {fix}.")
}

fn not_connected(message: impl Into<String>) -> Failure {
    Failure::new(ErrorCode::BrowserNotConnected, message)
}
