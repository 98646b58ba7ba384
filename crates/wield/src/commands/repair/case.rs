//! The recipe under repair: how it is run and recorded, and where the mended one goes.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde_json::{Value, json};
use wield_bridge::{Job, RunHandle, Trace};
use wield_builder::repair::{Mending, Repair};
use wield_builder::{Examples, Recording, Wishes};
use wield_catalog::LoadedRecipe;
use wield_engine::{Exchange, verify};
use wield_recipe::format::Effect;
use wield_recipe::{ErrorCode, Failure, Instance, Target};
use wield_trust::{Context, Scope};

use super::RepairArgs;
use crate::cli::usage;
use crate::commands::attend::attend;
use crate::commands::build::{self, write_file};
use crate::commands::{AGENT, own};
use crate::install::shell_word;
use crate::progress;
use crate::render::terminal;
use crate::report::Report;
use crate::service::{Service, job_of};
use crate::teach::own::Verified;
use crate::teach::{self, Draft, Order, Task, traces};

pub struct Case {
    service: Service,
    loaded: LoadedRecipe,
    target: Target,
    instance: Option<Instance>,
    params: Value,
    out: Option<PathBuf>,
    /// The trace whose side file goes once the recipe is mended.
    recorded: OnceCell<String>,
}

impl Case {
    pub fn open(args: &RepairArgs) -> Result<(Self, Repair), Failure> {
        let service = Service::open()?;
        let loaded = service.catalog().load(&args.id)?;
        let (recipe, bound) = (&loaded.recipe, service.instances()?);
        let verified: Option<Verified> = match loaded.is_own {
            true => wield_catalog::own::note(&service.home, recipe)?,
            false => None,
        };
        let named = |name: Option<&String>| recipe.site.instance_named(name?, &bound);
        let confirmed_on = named(verified.as_ref().and_then(|it| it.instance.as_ref()));
        let wanted =
            args.instance.clone().or(confirmed_on.map(|it| recipe.site.name_of(it, &bound)));
        let target = Target::resolve(&recipe.site, wanted.as_deref(), &bound)?;
        let (params, shape) = match verified {
            Some(Verified { params, shape, .. }) => (params, Some(shape)),
            None => (verify::example_params(recipe, Timestamp::now())?, None),
        };
        let repair = Repair::new(&loaded.signed.body, shape, target.clone(), params.clone());
        let (instance, out) = (named(target.instance.as_ref()).cloned(), args.out.clone());
        Ok((
            Self { service, loaded, target, instance, params, out, recorded: OnceCell::new() },
            repair,
        ))
    }

    /// Today's answers, up to the first write. The recipe is signed for this run, in scope `dev`.
    pub async fn look(&self, repair: &Repair) -> Result<Vec<Exchange>, Failure> {
        let Some(text) = repair.to_run()? else { return Ok(Vec::new()) };
        let (service, id) = (&self.service, &self.loaded.recipe.id);
        let mut job = match self.loaded.signed.body == text {
            true => job_of(&self.loaded, AGENT),
            false => {
                Job::new(id.as_str(), service.key.sign(Context::Recipe, Scope::Dev, text), AGENT)
            }
        };
        let handle = RunHandle::default();
        (job.params, job.instance) = (self.params.clone(), self.target.instance.clone());
        (job.trace, job.pacing) = (Trace::Bodies, service.catalog().pacing_at(id, &self.target));
        let (ran, exchanges) =
            attend(&handle, service.browser.run_watched(&job, Effect::Read, &handle)).await?;
        let is_about_answers = |failure: &Failure| {
            use ErrorCode::{SiteChanged, SiteError, UnexpectedStatus};
            matches!(failure.code, SiteChanged | SiteError | UnexpectedStatus)
                && exchanges.iter().any(|exchange| exchange.response.is_some())
        };
        match ran {
            Err(failure) if !is_about_answers(&failure) => Err(failure),
            _ => Ok(exchanges),
        }
    }

    /// Gives the flag with which another `wield repair` takes the same recording.
    pub async fn take_recording(
        &self,
        repair: &mut Repair,
        file: Option<&Path>,
    ) -> Result<String, Failure> {
        self.check_destination(&[])?;
        let (home, recipe) = (&self.service.home, &self.loaded.recipe);
        let members = self.params.as_object().into_iter().flatten();
        let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let examples: Examples = members.map(|(name, value)| (name.clone(), text(value))).collect();
        let stripped = match file.map(build::read).transpose()? {
            Some(Recording::Raw(capture)) => {
                progress::during("Taking the secrets out of the recording", || {
                    wield_builder::strip(capture, &examples)
                })?
            }
            Some(Recording::Trace(trace)) => traces::with_side(home, trace)?,
            None => {
                let start = Task::at(
                    &self.target.absolute(recipe.site.start_path.as_deref().unwrap_or("/")),
                );
                let (task, id) = (Some(recipe.task.clone()), Some(recipe.id.clone()));
                let (task, handle) =
                    (Task { task, id, examples: examples.clone(), ..start }, RunHandle::default());
                attend(&handle, teach::record(&self.service, task, AGENT, &handle)).await??
            }
        };
        let mut wishes = Wishes::default();
        (wishes.id, wishes.instance) = (Some(recipe.id.clone()), recipe.site.instance);
        // The builder looks for the base path among the instances of the recipe's own site.
        let as_own = |instance| Instance { site: recipe.site.id.clone(), ..instance };
        wishes.bound.extend(self.instance.clone().map(as_own));
        let built = progress::during("Drafting the requests", || {
            wield_builder::build(&stripped, &examples, &wishes)
        })?;
        if let Some(Instance { url, .. }) =
            built.instance.as_ref().filter(|it| it.url != self.target.url)
        {
            let message = format!(
                "The recording is of {url}, and the recipe runs on {}. Record the task there.",
                self.target.url
            );
            return Err(Failure::new(ErrorCode::BuildFailed, message));
        }
        repair.take_requests(&built.recipe, built.notes)?;
        self.recorded.set(stripped.trace.id.clone()).ok();
        let path =
            file.map_or_else(|| traces::trace_path(home, &stripped.trace.id), Path::to_owned);
        Ok(format!(" --recording {}", shell_word(&path.to_string_lossy())))
    }

    /// A file of the person's own folder would run in the mended recipe's place.
    fn check_destination(&self, changes: &[String]) -> Result<(), Failure> {
        let Some(file) = self.loaded.unsigned_file.as_ref().filter(|_| self.out.is_none()) else {
            return Ok(());
        };
        let (id, file) = (&self.loaded.recipe.id, shell_word(&file.to_string_lossy()));
        let changes: String = changes.iter().map(|change| format!(" {change}")).collect();
        Err(usage(format!(
            "{id} needs mending, and comes from a file, which Wield does not overwrite unasked.{changes} \
             Add --out {file}, or name another file."
        )))
    }

    pub fn sound(&self, mut notes: Vec<String>) -> Report {
        let recipe = &self.loaded.recipe;
        let mut shown =
            format!("{} fits the site's answers. There is nothing to mend.\n", recipe.id);
        if recipe.effect == Effect::Write {
            notes.push(format!(
                "If the write itself fails, run `wield repair {} --record`.",
                recipe.id
            ));
        }
        shown += &listed("Note: ", &notes);
        let json = json!({"ok": true, "recipe": recipe.id, "version": recipe.version, "changes": [], "notes": notes});
        Report::new(json, shown)
    }

    pub async fn finish(
        self,
        Mending { recipe: text, changes, notes, .. }: Mending,
        as_json: bool,
    ) -> Result<Report, Failure> {
        self.check_destination(&changes)?;
        let difference = listed("- ", &changes) + &listed("Note: ", &notes);
        let (instance, params) = (self.instance, Some(self.params));
        let draft = Draft {
            text,
            instance,
            changes: changes.clone(),
            notes: notes.clone(),
            params,
            ..Draft::default()
        };
        let report = match &self.out {
            None => {
                eprint!("{}", if as_json { "" } else { &difference });
                own::learn(&self.service, Order::Confirm(draft)).await?
            }
            Some(out) => {
                write_file(out, &draft.text)?;
                let (recipe, path) = (draft.recipe()?, out.to_string_lossy());
                let file = terminal::line(&shell_word(&path));
                let shown = format!(
                    "{difference}Wrote {file}: {}, version {}.\nTo try it and keep it as your own: wield confirm {file}\n",
                    recipe.id, recipe.version
                );
                Report::new(
                    json!({"ok": true, "recipe": recipe.id, "version": recipe.version, "file": path}),
                    shown,
                )
            }
        };
        self.recorded.get().into_iter().for_each(|id| traces::delete_side(&self.service.home, id));
        Ok(report.with_member("changes", changes.into()).with_member("notes", notes.into()))
    }
}

fn listed(prefix: &str, sentences: &[String]) -> String {
    sentences.iter().map(|sentence| format!("{prefix}{}\n", terminal::line(sentence))).collect()
}
