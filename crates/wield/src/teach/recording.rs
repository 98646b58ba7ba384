//! The first stages of a lesson: the recording, and naming what it shows.

use std::sync::Arc;

use wield_bridge::WaitsFor;
use wield_bridge::host::Heard;
use wield_builder::{Capture, Examples, Stripped, Wishes};
use wield_home::Home;
use wield_recipe::{ErrorCode, Failure, json};

use super::messages::{Pairs, Said, TraceView, View, pairs_of};
use super::window::{Window, out_of_turn};
use super::{Draft, Task, in_background, own, traces};
use crate::service::Service;

/// More would make the window slow, and the file has it all.
const MOST_SHOWN_BYTES: usize = 200 * 1024;

/// A stored recording, with what the person wants made of it.
pub struct Source {
    pub stripped: Arc<Stripped>,
    home: Home,
    task: Task,
    /// What whoever asked wants typed, as opposed to what this recording suggests.
    asked: Examples,
    is_instance: bool,
    pub leaves: Leaves,
}

/// What stays in the home when the lesson ends.
#[derive(Clone, Copy, PartialEq)]
pub enum Leaves {
    /// Someone who has no terminal could neither use the files nor delete them.
    Nothing,
    Trace,
    /// For `wield build`.
    TraceAndSideFile,
}

impl Source {
    pub fn stored(home: &Home, id: &str, task: Task, is_instance: bool) -> Result<Self, Failure> {
        let stripped = Arc::new(traces::load(home, id)?);
        let (asked, leaves) = (task.examples.clone(), Leaves::TraceAndSideFile);
        Ok(Self { stripped, home: home.clone(), task, asked, is_instance, leaves })
    }

    pub async fn record_once(window: &mut Window<'_>, task: Task) -> Result<Self, Failure> {
        let capture = capture(window, &task, None).await?;
        let mut source = Self::strip(&window.service.home, capture, task).await?;
        source.leaves = Leaves::TraceAndSideFile;
        Ok(source)
    }

    /// Until a recording is stored, or the person gives up.
    pub async fn record(window: &mut Window<'_>, task: Task) -> Result<Self, Failure> {
        let mut problem = None;
        loop {
            let capture = capture(window, &task, problem.as_deref()).await?;
            match Self::strip(&window.service.home, capture, task.clone()).await {
                Ok(source) => return Ok(source),
                Err(failure) => problem = Some(failure.message),
            }
        }
    }

    async fn strip(home: &Home, capture: Vec<u8>, mut task: Task) -> Result<Self, Failure> {
        let home = home.clone();
        // All of it in there, so that the files go even if the lesson ends meanwhile.
        in_background(move || {
            let stripped = Arc::new(wield_builder::strip(parse(capture)?, &task.examples)?);
            let asked = task.examples.clone();
            if asked.is_empty() {
                task.examples = stripped.suggested_examples();
            }
            let source =
                Self { stripped, home, task, asked, is_instance: false, leaves: Leaves::Nothing };
            traces::store(&source.home, &source.stripped).map(|()| source)
        })
        .await
    }

    /// The person has been shown a draft, so the side file ends with the lesson.
    pub fn note_served(&mut self) {
        if self.leaves == Leaves::TraceAndSideFile {
            self.leaves = Leaves::Trace;
        }
    }

    /// Asks for the task's name and examples until they give a draft.
    pub async fn name(&mut self, window: &mut Window<'_>) -> Result<Draft, Failure> {
        let mut id = self.task.id.as_ref().map(ToString::to_string).unwrap_or_default();
        let mut problem = None;
        loop {
            let view = View::Name {
                trace: self.trace_view(),
                task: self.task.task.as_deref().unwrap_or_default(),
                description: self.task.description.as_deref().unwrap_or_default(),
                id: &id,
                examples: pairs_of(&self.task.examples),
                can_record: !self.task.url.is_empty(),
                problem: problem.as_deref(),
            };
            window.show(&view).await?;
            window.lesson.wait_for(WaitsFor::Confirmation).await;
            match window.hear().await? {
                Said::Build { task, description, id: typed, examples } => {
                    id = typed;
                    (self.task.task, self.task.description) = (given(&task), given(&description));
                    match self.build_as(&window.service, &id, examples).await {
                        Ok(draft) => return Ok(draft),
                        Err(failure) => problem = Some(failure.message),
                    }
                }
                Said::RecordAgain => {
                    let task = Task { examples: self.asked.clone(), ..self.task.clone() };
                    (*self, problem) = (Self::record(window, task).await?, None);
                }
                _ => return Err(out_of_turn()),
            }
        }
    }

    async fn build_as(
        &mut self,
        service: &Service,
        id: &str,
        examples: Pairs,
    ) -> Result<Draft, Failure> {
        let invalid = |cause: String| Failure::new(ErrorCode::InvalidParams, cause + ".");
        let count = examples.len();
        self.task.examples = Examples::from_iter(examples);
        self.task.id = given(id).map(|id| id.parse()).transpose().map_err(invalid)?;
        if self.task.examples.len() < count {
            return Err(invalid("Two examples had the same name. Give each its own".into()));
        }
        self.build(service).await
    }

    pub async fn build(&mut self, service: &Service) -> Result<Draft, Failure> {
        let draft = self.build_with(service, Vec::new()).await?;
        let id = draft.recipe()?.id.clone();
        if self.task.id.is_some() || own::replaced_by(service, &id).is_none_or(|old| old.is_own) {
            return Ok(draft);
        }
        // The built-in recipe is likely the more general, so only a chosen id hides it.
        self.task.id = format!("{id}-own").parse().ok();
        self.build_with(service, Vec::new()).await
    }

    pub async fn build_with(
        &self,
        service: &Service,
        fields: Pairs<Option<String>>,
    ) -> Result<Draft, Failure> {
        let (stripped, Task { task, description, id, examples, .. }) =
            (Arc::clone(&self.stripped), self.task.clone());
        let mut wishes = Wishes::default();
        (wishes.id, wishes.task, wishes.description) = (id, task, description);
        (wishes.instance, wishes.bound) = (self.is_instance, service.instances()?);
        wishes.fields = fields.into_iter().collect();
        in_background(move || wield_builder::build(&stripped, &examples, &wishes).map(Draft::from))
            .await
    }

    pub fn trace_view(&self) -> TraceView {
        let mut text = traces::text_of(&self.stripped.trace);
        let is_cut = text.len() > MOST_SHOWN_BYTES;
        text.truncate(text.floor_char_boundary(MOST_SHOWN_BYTES));
        let path = traces::trace_path(&self.home, &self.stripped.trace.id).display().to_string();
        TraceView { text, is_cut, path }
    }
}

impl Drop for Source {
    fn drop(&mut self) {
        match self.leaves {
            Leaves::Nothing => traces::delete(&self.home, &self.stripped.trace.id),
            Leaves::Trace => traces::delete_side(&self.home, &self.stripped.trace.id),
            Leaves::TraceAndSideFile => {}
        }
    }
}

fn given(text: &str) -> Option<String> {
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}

async fn capture(
    window: &mut Window<'_>,
    task: &Task,
    problem: Option<&str>,
) -> Result<Vec<u8>, Failure> {
    task.check().map_err(|cause| Failure::new(ErrorCode::InvalidParams, cause + "."))?;
    let examples = pairs_of(&task.examples);
    window
        .show(&View::Start { url: &task.url, task: task.task.as_deref(), examples, problem })
        .await?;
    window.lesson.wait_for(WaitsFor::Start).await;
    let Said::Recording = window.hear().await? else { return Err(out_of_turn()) };
    window.lesson.wait_for(WaitsFor::Recording).await;
    match window.lesson.hear().await? {
        Heard::Capture(capture) => Ok(capture),
        Heard::Message(_) => Err(out_of_turn()),
    }
}

/// Serde's own message would quote the capture.
fn parse(mut capture: Vec<u8>) -> Result<Capture, Failure> {
    json::mend_lone_surrogates(&mut capture);
    serde_json::from_slice(&capture).map_err(|_| out_of_turn())
}
