//! Drives the interpreter with the extension as its way to the site.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};
use wield_engine::{Exchange, Outcome, Outgoing, Progress, RequestId, Response, Run, Source, cut};
use wield_home::files::Stamp;
use wield_home::log::{LogKind, LoggedRequest};
use wield_home::{Home, read_signed, signed_stamp};
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure, Recipe, Target, limits};

use super::extension::{Channel, Extension};
use super::native::{Body, Reply, ToExtension};
use super::worker::Worker;
use crate::messages::{BrowserStatus, Job, RunOutput, Trace};

const MOST_PARSED_RECIPES: usize = 32;
const STATUS_TIME: Duration = Duration::from_millis(1400);

pub(super) struct Runner {
    home: Home,
    extension: Arc<Extension>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// By their text.
    parsed: HashMap<String, Arc<Recipe>>,
    /// The index that the extension has.
    index: [Stamp; 2],
    /// By run. The extension logs each request, unless it goes away first.
    unanswered: HashMap<u64, HashMap<RequestId, LoggedRequest>>,
}

/// A job that the extension has been told of.
struct Begun<'a> {
    runner: &'a Runner,
    channel: Channel<'a>,
}

impl Runner {
    pub fn new(home: Home, extension: Arc<Extension>) -> Self {
        Self { home, extension, state: Mutex::default() }
    }

    /// Fills `exchanges` if the job asks for a trace.
    pub async fn run(
        &self,
        mut job: Job,
        exchanges: &mut Vec<Exchange>,
    ) -> Result<RunOutput, Failure> {
        let (recipe, target, mut begun) = self.begin(&job)?;
        let (params, now) = (job.params.take(), jiff::Timestamp::now());
        let mut run = Run::start(Arc::clone(&recipe), target.clone(), params, now)?;
        let is_traced = job.trace != Trace::Off;
        if is_traced {
            run.keep_trace(job.trace == Trace::Bodies);
        }
        let mut worker = Worker::new(run);
        let outcome = begun.drive(&job, &mut worker).await;
        if is_traced {
            *exchanges = worker.with(Run::take_trace).await;
        }
        // The extension knows that a login is missing, and the recipe knows where to log in.
        let Outcome { mut output, truncated, .. } =
            outcome.map_err(|failure| match failure.code {
                ErrorCode::LoginRequired => wield_engine::login_required(&recipe.site, &target),
                _ => failure,
            })?;
        let omitted = job.most_output_bytes.map(|most| cut::to_fit(&mut output, most));
        Ok(RunOutput { output, truncated, omitted: omitted.unwrap_or_default() })
    }

    pub async fn warm(&self, job: Job) -> Result<(), Failure> {
        let (_, _, mut begun) = self.begin(&job)?;
        self.extension.send(&ToExtension::Warm { run: begun.channel.run });
        match timeout(limits::RUN_TIME, begun.channel.next()).await {
            Ok(Reply::Failed(failure)) => Err(failure),
            _ => Ok(()),
        }
    }

    pub async fn status(&self) -> BrowserStatus {
        let mut status = BrowserStatus {
            name: self.extension.browser.clone(),
            bridge_version: env!("CARGO_PKG_VERSION").to_owned(),
            bridge_pid: Some(std::process::id()),
            keys: Vec::new(),
            problem: self.extension.mismatch(),
        };
        if status.problem.is_none() {
            let mut channel = self.extension.channel();
            self.extension.send(&ToExtension::Status { run: channel.run });
            (status.keys, status.problem) = match timeout(STATUS_TIME, channel.next()).await {
                Ok(Reply::Status { keys, problem }) => (keys, problem),
                _ => {
                    (Vec::new(), Some("The extension does not answer. Restart the browser.".into()))
                }
            };
        }
        status
    }

    /// For when the extension has gone: whatever it was asked to send may have left.
    pub fn log_unanswered(&self) {
        let runs = std::mem::take(&mut self.state().unanswered);
        for request in runs.into_values().flat_map(HashMap::into_values) {
            self.extension.log(request);
        }
    }

    fn begin(&self, job: &Job) -> Result<(Arc<Recipe>, Target, Begun<'_>), Failure> {
        if let Some(problem) = self.extension.mismatch() {
            return Err(Failure::new(ErrorCode::BrowserNotConnected, problem));
        }
        let recipe = self.parse(&job.signed.body)?;
        let (trust, trust_sha256) = self.home.trust_file()?;
        let target = Target::resolve(&recipe.site, job.instance.as_deref(), &trust.instances)?;
        // The log is the person's proof, so nothing is sent that could not be put in it.
        self.home.log(LogKind::Site).check_writable()?;
        self.send_index_if_changed();
        let channel = self.extension.channel();
        self.extension.send(&ToExtension::Begin {
            run: channel.run,
            recipe: &job.recipe,
            signed: &job.signed,
            instance: target.instance.as_deref(),
            agent: &agent_name(job),
            trust_sha256: &trust_sha256,
            close_tab: job.close_tab,
        });
        Ok((recipe, target, Begun { runner: self, channel }))
    }

    fn parse(&self, body: &str) -> Result<Arc<Recipe>, Failure> {
        if let Some(recipe) = self.state().parsed.get(body) {
            return Ok(Arc::clone(recipe));
        }
        let recipe = Arc::new(Recipe::parse(body).map_err(|invalid| {
            Failure::new(ErrorCode::RecipeInvalid, format!("The recipe is not valid: {invalid}."))
        })?);
        let parsed = &mut self.state().parsed;
        if parsed.len() >= MOST_PARSED_RECIPES {
            parsed.clear();
        }
        parsed.insert(body.to_owned(), Arc::clone(&recipe));
        Ok(recipe)
    }

    fn send_index_if_changed(&self) {
        let path = self.home.local_index();
        let stamp = signed_stamp(&path);
        if std::mem::replace(&mut self.state().index, stamp) != stamp {
            self.extension.send(&ToExtension::Index { signed: &read_signed(&path) });
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Begun<'_> {
    async fn drive(&mut self, job: &Job, run: &mut Worker) -> Result<Outcome, Failure> {
        let deadline = Instant::now() + limits::RUN_TIME;
        let mut sent_at = HashMap::new();
        loop {
            match run.with(Run::poll).await? {
                Progress::Done(outcome) => return Ok(outcome),
                Progress::Send(requests) => {
                    sent_at.extend(requests.iter().map(|request| (request.id, Instant::now())));
                    requests.into_iter().for_each(|request| self.send(job, request));
                }
            }
            match timeout_at(deadline, self.channel.next()).await {
                Ok(Reply::Response { request, status, headers, body }) => {
                    self.mark_answered(request);
                    let took = sent_at.get(&request).map(Instant::elapsed).unwrap_or_default();
                    run.handle(request, Response { status, headers, body: bytes_of(body), took })
                        .await?;
                }
                Ok(Reply::Failed(failure)) => return Err(failure),
                Ok(Reply::Warmed {} | Reply::Status { .. }) => {}
                Err(_) => return Err(run.with(|run| run.out_of_time()).await),
            }
        }
    }

    fn send(&self, job: &Job, outgoing: Outgoing) {
        let (run, request) = (self.channel.run, outgoing.id);
        let mut url = outgoing.shown.url;
        self.runner.extension.send(&match outgoing.source {
            Source::Holes(holes) => {
                let holes = Value::Object(holes).to_string();
                ToExtension::Fetch { run, request, step: &outgoing.step, holes }
            }
            Source::RedirectOf(after) => {
                // The site chose this query, and may have put a token in it.
                url.truncate(url.find('?').unwrap_or(url.len()));
                ToExtension::Follow { run, request, after }
            }
        });
        let logged = LoggedRequest {
            recipe: Some(job.recipe.clone()),
            agent: agent_name(job),
            method: outgoing.shown.method.to_string(),
            url,
            note: Some("may have been sent; the browser went away".to_owned()),
            ..LoggedRequest::default()
        };
        self.runner.state().unanswered.entry(run).or_default().insert(request, logged);
    }

    fn mark_answered(&self, request: RequestId) {
        self.runner.state().unanswered.entry(self.channel.run).or_default().remove(&request);
    }
}

impl Drop for Begun<'_> {
    fn drop(&mut self) {
        self.runner.state().unanswered.remove(&self.channel.run);
    }
}

fn agent_name(job: &Job) -> String {
    shorten(&job.agent, 80)
}

fn bytes_of(body: Body) -> Vec<u8> {
    match body {
        Body::Text(text) => text.into_bytes(),
        Body::Base64(encoded) => BASE64_STANDARD.decode(encoded).unwrap_or_default(),
    }
}
