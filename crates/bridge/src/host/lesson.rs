//! Carries a lesson between whoever asked for it, the teaching window and a [`Teacher`]. The
//! bridge does not know what they say to each other.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::task::JoinSet;
use tokio::time::timeout;
use wield_engine::Exchange;
use wield_recipe::{ErrorCode, Failure, Target, limits};

use super::agent::Caller;
use super::extension::Channel;
use super::native::{OwnLesson, Reply, ToExtension};
use super::runner::{Granted, Runner};
use crate::{Job, RunOutput, RunState, WaitsFor};

/// It is held in memory several times over while it is stripped.
const MOST_CAPTURE_BYTES: usize = 256 * 1024 * 1024;

/// Holds the lesson that an order asks for. What it gives goes to whoever asked.
pub type Teacher = for<'a> fn(Value, Lesson<'a>) -> BoxFuture<'a, Result<Value, Failure>>;

/// One session in the teaching window. Dropping it ends that, and any recording.
pub struct Lesson<'a> {
    runner: &'a Runner,
    channel: Channel<'a>,
    caller: &'a Caller,
    agent: &'a str,
    ticket: Option<&'a str>,
}

pub enum Heard {
    Message(Value),
    /// JSON, with the site's secrets in it.
    Capture(Vec<u8>),
}

/// `ticket` is the extension's own, if the person started the lesson in the popup.
pub(super) async fn hold(
    runner: &Runner,
    order: Value,
    agent: &str,
    ticket: Option<&str>,
    caller: &Caller,
) -> Result<Value, Failure> {
    let channel = runner.channel()?;
    (runner.teacher)(order, Lesson { runner, channel, caller, agent, ticket }).await
}

/// Holds the lessons that start in the popup. The window shows how each ends.
pub(super) async fn serve_popup(runner: Arc<Runner>, mut asked: mpsc::Receiver<OwnLesson>) {
    let mut lessons = JoinSet::new();
    while let Some(OwnLesson { order, ticket }) = asked.recv().await {
        while lessons.try_join_next().is_some() {}
        let runner = Arc::clone(&runner);
        lessons.spawn(async move {
            let _admission = runner.tenure.admit().await;
            hold(&runner, order, "popup", Some(&ticket), &Caller::nobody()).await.ok();
        });
    }
    std::future::pending().await
}

impl Lesson<'_> {
    /// The first view opens the window.
    pub fn show(&self, view: &impl Serialize) {
        let view = serde_json::to_value(view).expect("views have only string keys");
        let (run, agent, ticket) = (self.channel.run, self.agent, self.ticket);
        self.channel.send(&ToExtension::Lesson { run, agent, ticket, view });
    }

    /// Then only the window can say how it ended.
    pub fn is_from_popup(&self) -> bool {
        self.ticket.is_some()
    }

    /// Fails if the window is refused, closed or left alone for too long.
    pub async fn hear(&mut self) -> Result<Heard, Failure> {
        let mut capture = Vec::new();
        loop {
            match timeout(limits::LESSON_SILENCE, self.channel.next()).await.map_err(silence)? {
                Reply::Lesson(message) => return Ok(Heard::Message(message)),
                Reply::Capture { text, .. } if capture.len() + text.len() > MOST_CAPTURE_BYTES => {
                    let message = "The recording is too large. Record a shorter task.";
                    return Err(Failure::new(ErrorCode::LimitExceeded, message));
                }
                Reply::Capture { text, last } => {
                    capture.extend(text.as_bytes());
                    if last {
                        return Ok(Heard::Capture(capture));
                    }
                }
                Reply::Failed(failure) => return Err(failure),
                _ => {}
            }
        }
    }

    /// Tells whoever asked for the lesson.
    pub async fn wait_for(&self, waits_for: WaitsFor) {
        self.caller.tell(&RunState { waits_for, ..RunState::default() }).await;
    }

    /// Runs a draft at a place that need not be bound. The extension refuses unless the person has
    /// just asked for that in this lesson's window. Whoever asked for the lesson learns nothing.
    pub async fn try_draft(
        &self,
        mut job: Job,
        target: Target,
    ) -> (Result<RunOutput, Failure>, Vec<Exchange>) {
        job.agent = self.agent.to_owned();
        let granted = Some(Granted { lesson: self.channel.run, target });
        let (caller, mut exchanges) = (Caller::nobody(), Vec::new());
        let result = self.runner.run(job, granted, &caller, &mut exchanges).await;
        (result.map_err(|failure| caller.explain(failure)), exchanges)
    }
}

fn silence(_: tokio::time::error::Elapsed) -> Failure {
    let minutes = limits::LESSON_SILENCE.as_secs() / 60;
    let message = format!(
        "Wield's teaching window got no answer for {minutes} minutes, so no recipe was saved. \
         Start again when the person is at their browser."
    );
    Failure::new(ErrorCode::Cancelled, message)
}
