//! Takes an agent's job, and tells the extension of it.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::timeout;
use wield_engine::{Demand, Exchange, Outcome, Run, cut};
use wield_home::files::Stamp;
use wield_home::log::LogKind;
use wield_home::{Home, read_signed, signed_stamp};
use wield_recipe::{ErrorCode, Failure, Recipe, Target, limits};

use super::agent::Caller;
use super::drive::Drive;
use super::extension::{Channel, Extension};
use super::lesson::Teacher;
use super::native::{ExtensionStatus, Reply, ToExtension};
use super::slots::Slots;
use super::sources::{Snapshot, Watch};
use super::tenure::Tenure;
use crate::messages::{BrowserStatus, Job, RunOutput, Trace};

const MOST_PARSED_RECIPES: usize = 32;
const STATUS_TIME: Duration = Duration::from_millis(1400);

pub(super) struct Runner {
    home: Home,
    extension: Arc<Extension>,
    pub teacher: Teacher,
    pub tenure: Arc<Tenure>,
    version: String,
    state: Mutex<State>,
}

/// Where the person has asked for a draft to be tried.
pub(super) struct Granted {
    pub lesson: u64,
    pub target: Target,
}

#[derive(Default)]
struct State {
    /// By their text.
    parsed: HashMap<String, Arc<Recipe>>,
    /// The index that the extension has.
    index: [Stamp; 2],
    slots: Slots,
    sources: Watch,
}

struct Prepared {
    recipe: Arc<Recipe>,
    target: Target,
    trust_sha256: String,
    lesson: Option<u64>,
}

impl Runner {
    pub fn new(
        home: Home,
        extension: Arc<Extension>,
        teacher: Teacher,
        tenure: Arc<Tenure>,
        version: String,
    ) -> Self {
        Self { home, extension, teacher, tenure, version, state: Mutex::default() }
    }

    pub fn profile(&self) -> &str {
        &self.extension.profile
    }

    /// Fills `exchanges` if the job asks for a trace.
    pub async fn run(
        &self,
        job: Job,
        granted: Option<Granted>,
        caller: &Caller,
        exchanges: &mut Vec<Exchange>,
    ) -> Result<RunOutput, Failure> {
        let prepared = self.prepare(&job, granted)?;
        let Prepared { recipe, target, .. } = &prepared;
        let (params, now) = (job.params.clone(), jiff::Timestamp::now());
        let mut run = Run::start(Arc::clone(recipe), target.clone(), params, now)?;
        let is_traced = job.trace != Trace::Off;
        if is_traced {
            run.keep_trace(job.trace == Trace::Bodies);
        }
        let channel = self.begin(&job, &prepared, Some(run.demand()));
        let mut drive = Drive::new(&job, caller, channel, run);
        let outcome = drive.finish().await;
        drive.channel.error = outcome.as_ref().err().map(|failure| failure.code);
        if is_traced {
            *exchanges = drive.run.with(Run::take_trace).await;
        }
        // The extension knows that a login is missing, and the recipe knows where to log in.
        let Outcome { mut output, truncated, .. } =
            outcome.map_err(|failure| match failure.code {
                ErrorCode::LoginRequired => wield_engine::login_required(&recipe.site, target),
                _ => failure,
            })?;
        let omitted = job.most_output_bytes.map(|most| cut::to_fit(&mut output, most));
        Ok(RunOutput { output, truncated, omitted: omitted.unwrap_or_default() })
    }

    pub async fn warm(&self, job: Job) -> Result<(), Failure> {
        let mut channel = self.begin(&job, &self.prepare(&job, None)?, None);
        channel.send(&ToExtension::Warm { run: channel.run });
        match timeout(limits::RUN_TIME, channel.next()).await {
            Ok(Reply::Failed(failure)) => Err(failure),
            _ => Ok(()),
        }
    }

    pub async fn status(&self) -> BrowserStatus {
        let ExtensionStatus { keys, sources, problem, paused, sites } = (self.ask_status().await)
            .unwrap_or_else(|problem| ExtensionStatus {
                problem: Some(problem),
                ..Default::default()
            });
        BrowserStatus {
            id: self.extension.profile.clone(),
            name: self.extension.browser.clone(),
            bridge_version: self.version.clone(),
            bridge_pid: Some(std::process::id()),
            keys,
            sources,
            paused,
            sites,
            problem,
        }
    }

    async fn ask_status(&self) -> Result<ExtensionStatus, String> {
        self.extension.mismatch().map_or(Ok(()), Err)?;
        // The extension reports a damaged `trust.json` itself.
        self.look().ok();
        let mut channel = self.extension.channel();
        channel.send(&ToExtension::Status { run: channel.run });
        match timeout(STATUS_TIME, channel.next()).await {
            Ok(Reply::Status(status)) => Ok(status),
            _ => Err("The extension does not answer. Restart the browser.".into()),
        }
    }

    pub fn channel(&self) -> Result<Channel<'_>, Failure> {
        self.check_protocol().map(|()| self.extension.channel())
    }

    fn check_protocol(&self) -> Result<(), Failure> {
        let problem = self.extension.mismatch();
        problem.map_or(Ok(()), |problem| Err(Failure::new(ErrorCode::BrowserNotConnected, problem)))
    }

    fn prepare(&self, job: &Job, granted: Option<Granted>) -> Result<Prepared, Failure> {
        self.check_protocol()?;
        let recipe = self.parse(&job.signed.body)?;
        let Snapshot { trust_sha256, instances } = self.look()?;
        let (lesson, target) = match granted {
            Some(Granted { lesson, target }) => (Some(lesson), target),
            None => (None, Target::resolve(&recipe.site, job.instance.as_deref(), &instances)?),
        };
        // The log is the person's proof, so nothing is sent that could not be put in it.
        self.home.log(LogKind::Site).check_writable()?;
        Ok(Prepared { recipe, target, trust_sha256, lesson })
    }

    fn begin(&self, job: &Job, prepared: &Prepared, demand: Option<Demand>) -> Channel<'_> {
        self.send_index_if_changed();
        let channel = self.extension.channel();
        let (slot, signed) = self.state().slots.place(&job.signed);
        channel.hold(&ToExtension::Begin {
            run: channel.run,
            recipe: &job.recipe,
            slot,
            signed,
            source: job.source.as_deref(),
            instance: prepared.target.instance.as_deref(),
            agent: &job.agent_name(),
            trust_sha256: &prepared.trust_sha256,
            pacing: job.pacing,
            demand,
            close_tab: job.close_tab,
            lesson: prepared.lesson,
        });
        channel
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

    fn look(&self) -> Result<Snapshot, Failure> {
        self.state().sources.look(&self.home, || self.extension.send(&ToExtension::SourcesChanged))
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
