//! Drives one run of the interpreter, with the extension as its way to the site and the person.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};
use wield_engine::{
    Outcome, Outgoing, PlannedWrite, Progress, RequestId, Response, Run, Source, bot_checks,
};
use wield_home::log::LoggedRequest;
use wield_recipe::{ErrorCode, Failure, SentWrite, limits};

use super::agent::Caller;
use super::bodies::Bodies;
use super::extension::Channel;
use super::native::{Reply, ToExtension, WriteToAllow};
use super::worker::Worker;
use crate::{Job, RunState, WaitsFor};

pub(super) struct Drive<'a> {
    job: &'a Job,
    caller: &'a Caller,
    pub channel: Channel<'a>,
    pub run: Worker,
    state: RunState,
    deadline: Instant,
    /// Of the run's own time, while it waits for the person.
    time_left: Duration,
    asked: HashMap<RequestId, Asked>,
    bodies: Bodies,
    /// Of the allowed writes that are still to go.
    summaries: VecDeque<Option<String>>,
    /// The reads that have met a bot check. Only the first is tried again, until it gets through.
    challenged: Vec<RequestId>,
    has_shown_check: bool,
    is_stopping: bool,
}

struct Asked {
    at: Instant,
    is_write: bool,
    tries: u8,
    logged: LoggedRequest,
}

impl<'a> Drive<'a> {
    pub fn new(job: &'a Job, caller: &'a Caller, channel: Channel<'a>, run: Run) -> Self {
        Self {
            job,
            caller,
            channel,
            run: Worker::new(run),
            state: RunState::default(),
            deadline: Instant::now() + limits::RUN_TIME,
            time_left: Duration::ZERO,
            asked: HashMap::new(),
            bodies: Bodies::default(),
            summaries: VecDeque::new(),
            challenged: Vec::new(),
            has_shown_check: false,
            is_stopping: false,
        }
    }

    pub async fn finish(&mut self) -> Result<Outcome, Failure> {
        loop {
            match self.run.with(Run::poll).await? {
                Progress::Done(outcome) => return Ok(outcome),
                Progress::Ask(plan) => self.ask_to_allow(plan).await,
                Progress::Send(requests) => {
                    for request in requests {
                        self.send(request).await?;
                    }
                }
            }
            while !self.take_reply().await? {}
        }
    }

    /// Says whether the interpreter has something new to go on.
    async fn take_reply(&mut self) -> Result<bool, Failure> {
        let reply = tokio::select! {
            reply = timeout_at(self.deadline, self.channel.next()) => reply,
            () = self.caller.stop.cancelled(), if !self.is_stopping => {
                self.channel.send(&ToExtension::Stop { run: self.channel.run });
                self.is_stopping = true;
                return Ok(false);
            }
        };
        let Ok(reply) = reply else {
            return Err(self.run.with(|run| run.out_of_time()).await);
        };
        match reply {
            Reply::Response { request, status, headers, body } => {
                let body = self.bodies.finish(request, body)?;
                let response = Response { status, headers, body, took: Duration::ZERO };
                return self.take_response(request, response).await;
            }
            Reply::Piece(piece) => self.bodies.add(piece),
            Reply::Allowed {} => {
                self.wait_for(WaitsFor::Site).await;
                return Ok(true);
            }
            Reply::Checked {} => {
                self.wait_for(WaitsFor::Site).await;
                self.challenged.first().copied().map_or(Ok(()), |first| self.send_again(first))?;
            }
            Reply::Failed(failure) => return Err(self.settle_last_write(failure).await),
            Reply::Warmed {} | Reply::Status(_) | Reply::Lesson(_) | Reply::Capture { .. } => {}
        }
        Ok(false)
    }

    async fn take_response(
        &mut self,
        id: RequestId,
        mut response: Response,
    ) -> Result<bool, Failure> {
        self.channel.note_logged(id);
        let Some(asked) = self.asked.get(&id) else { return Ok(false) };
        response.took = asked.at.elapsed();
        if let (true, Some(write)) = (asked.is_write, self.state.writes.last_mut()) {
            write.status = Some(response.status);
            self.caller.tell(&self.state).await;
        } else if bot_checks::vendor_of(&response).is_some() {
            if self.keep_trying(id, asked.tries).await? {
                return Ok(false);
            }
        } else if self.challenged.first() == Some(&id) {
            let others = std::mem::take(&mut self.challenged);
            others.into_iter().skip(1).try_for_each(|other| self.send_again(other))?;
        }
        self.run.handle(id, response).await.map(|()| true)
    }

    /// For a read that has met a bot check. Says whether there is a try left.
    async fn keep_trying(&mut self, id: RequestId, tries: u8) -> Result<bool, Failure> {
        if !self.challenged.contains(&id) {
            self.challenged.push(id);
        }
        match tries {
            3.. => return Ok(false),
            _ if self.challenged[0] != id => {}
            1 => self.send_again(id)?,
            _ if self.has_shown_check => return Ok(false),
            _ => {
                self.has_shown_check = true;
                self.channel.send(&ToExtension::ShowCheck { run: self.channel.run });
                self.wait_for(WaitsFor::BotCheck).await;
            }
        }
        Ok(true)
    }

    /// The extension says `write_unconfirmed` of every write that may have left.
    async fn settle_last_write(&mut self, failure: Failure) -> Failure {
        let is_unsent = failure.code != ErrorCode::WriteUnconfirmed;
        if self.state.writes.pop_if(|write| is_unsent && write.status.is_none()).is_some() {
            self.caller.tell(&self.state).await;
        }
        failure
    }

    async fn ask_to_allow(&mut self, plan: Vec<PlannedWrite>) {
        self.state.planned_writes = plan.len();
        self.summaries = plan.iter().map(|write| write.summary.clone()).collect();
        self.wait_for(WaitsFor::Allow).await;
        let mut params = self.job.params.clone();
        params.sort_all_objects();
        let params = wield_trust::sha256(params.to_string());
        let describe = |write: PlannedWrite| WriteToAllow {
            intent: wield_trust::sha256(json!([params, write.step, write.item]).to_string()),
            step: write.step,
            summary: write.summary,
            holes: Value::Object(write.holes).to_string(),
            placeholders: write.placeholders,
        };
        let writes = plan.into_iter().map(describe).collect();
        let demand = self.run.with(|run| run.demand()).await;
        self.channel.send(&ToExtension::Ask { run: self.channel.run, writes, demand });
    }

    async fn wait_for(&mut self, what: WaitsFor) {
        let now = Instant::now();
        if what == WaitsFor::Site {
            self.deadline = now + self.time_left;
        } else {
            self.time_left = self.deadline.saturating_duration_since(now);
            self.deadline = now + limits::PERSON_TIME;
        }
        self.state.waits_for = what;
        self.caller.tell(&self.state).await;
    }

    async fn send(&mut self, outgoing: Outgoing) -> Result<(), Failure> {
        let Outgoing { id: request, step, shown, is_write, source, .. } = outgoing;
        let (run, mut url) = (self.channel.run, shown.url);
        let message = match source {
            Source::Holes(holes) => {
                let holes = Value::Object(holes).to_string();
                ToExtension::Fetch { run, request, step: &step, holes }
            }
            Source::RedirectOf(after) => {
                // The site chose this query, and may have put a token in it.
                url.truncate(url.find('?').unwrap_or(url.len()));
                ToExtension::Follow { run, request, after }
            }
        };
        let logged = LoggedRequest {
            recipe: Some(self.job.recipe.clone()),
            agent: self.job.agent_name(),
            method: shown.method.to_string(),
            url: url.clone(),
            note: Some("may have been sent; the browser went away".to_owned()),
            ..LoggedRequest::default()
        };
        self.channel.note_under_way(request, &logged)?;
        if is_write && matches!(message, ToExtension::Fetch { .. }) {
            let (step, summary) = (step.clone(), self.summaries.pop_front().flatten());
            let write = SentWrite { step, method: shown.method, url, summary, status: None };
            self.state.writes.push(write);
            self.caller.tell(&self.state).await;
        }
        self.asked.insert(request, Asked { at: Instant::now(), is_write, tries: 1, logged });
        self.channel.hold(&message);
        Ok(())
    }

    fn send_again(&mut self, request: RequestId) -> Result<(), Failure> {
        let Some(asked) = self.asked.get_mut(&request) else { return Ok(()) };
        (asked.at, asked.tries) = (Instant::now(), asked.tries + 1);
        self.channel.note_under_way(request, &asked.logged)?;
        self.channel.send(&ToExtension::Again { run: self.channel.run, request });
        Ok(())
    }
}
