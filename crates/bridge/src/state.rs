//! How far a run has got. The agent's end keeps it, so that it can say which writes went out even
//! if the bridge dies.

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure, SentWrite};

/// For watching a run, and for stopping it so that its result still says what was written.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct RunHandle {
    pub state: watch::Sender<RunState>,
    /// No more writes leave. One that has left gets its answer.
    pub stop: CancellationToken,
}

impl RunHandle {
    /// Completes once the person has been asked to allow writes.
    pub async fn asked(&self) {
        self.state.subscribe().wait_for(|state| state.planned_writes > 0).await.ok();
    }

    pub fn explain(&self, failure: Failure) -> Failure {
        self.state.borrow().explain(failure)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct RunState {
    pub waits_for: WaitsFor,
    /// How many the person was asked to allow.
    pub planned_writes: usize,
    /// Each is listed before it can leave.
    pub writes: Vec<SentWrite>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum WaitsFor {
    #[default]
    Site,
    Allow,
    BotCheck,
    /// In a lesson: for the person to start the recording.
    Start,
    /// For them to do the task.
    Recording,
    /// For them to try the draft and confirm it.
    Confirmation,
}

impl RunState {
    /// Says in `failure` which writes went out. With an answer missing, it is `write_unconfirmed`.
    fn explain(&self, mut failure: Failure) -> Failure {
        let Some(last) = self.writes.last() else { return failure };
        if last.status.is_none() && failure.code != ErrorCode::WriteUnconfirmed {
            let cause = match failure.code {
                ErrorCode::BrowserNotConnected => "the browser went away".to_owned(),
                ErrorCode::Cancelled => "the run was cancelled".to_owned(),
                ErrorCode::LimitExceeded => "the run's time was up".to_owned(),
                code => code.to_string(),
            };
            let message = format!("No answer to a write had come when {cause}.");
            failure = Failure::new(ErrorCode::WriteUnconfirmed, message);
        }
        let is_refused = |write: &SentWrite| write.status.is_some_and(|status| status > 303);
        let cause = match failure.message.rsplit_once(". ") {
            // That advice is for a run that has changed nothing.
            Some((cause, advice))
                if advice.contains("again") && !self.writes.iter().all(is_refused) =>
            {
                format!("{cause}.")
            }
            _ => failure.message,
        };
        let advice = match failure.code {
            ErrorCode::WriteUnconfirmed => {
                "The last may or may not have taken effect. Do not run this again until the person \
                 has checked on the site."
            }
            _ => "Before this runs again, check on the site what took effect.",
        };
        let listed: Vec<String> = self.writes.iter().map(describe).collect();
        failure.message = format!(
            "{cause} Writes that went out, {} of {}: {}. {advice}",
            listed.len(),
            self.planned_writes,
            listed.join("; ")
        );
        Failure { writes: self.writes.clone(), ..failure }
    }
}

fn describe(write: &SentWrite) -> String {
    let SentWrite { method, url, summary, status, .. } = write;
    let about = summary.as_ref().map_or(String::new(), |it| format!(" {:?}", shorten(it, 80)));
    let outcome = status.map_or("no answer".to_owned(), |status| format!("status {status}"));
    format!("{method} {}{about} ({outcome})", shorten(url, 120))
}
