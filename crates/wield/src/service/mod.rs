//! Find, run and status, as both the command line and MCP give them.

mod run;
pub mod sources;
mod status;

use std::sync::{Mutex, MutexGuard, PoisonError};

use serde_json::{Value, json};
use wield_bridge::{Client, Job};
use wield_catalog::{Binding, Catalog, Clash, FileProblem, LoadedRecipe};
use wield_home::files::Stamp;
use wield_home::{Home, env};
use wield_recipe::format::Effect;
use wield_recipe::{Failure, Instance, Target};
use wield_trust::SigningKey;

pub use run::RunRequest;

use crate::install;

pub const USUAL_MATCHES: usize = 5;
pub const MOST_MATCHES: usize = 50;

const NO_MATCH: &str = "No recipe fits. Try the site's name with a word or two for the task. \
    If there is none, the person can show the task once: call teach, or run `wield record URL`. \
    Or ask for a recipe: call request_site, or run `wield site request URL TASK`.";
/// Under a policy that forbids drafts.
const NO_MATCH_OR_TEACHING: &str = "No recipe fits. Try the site's name with a word or two for the \
    task. Or ask for a recipe: call request_site, or run `wield site request URL TASK`.";

pub struct Service {
    pub home: Home,
    pub key: SigningKey,
    pub browser: Client,
    key_stamp: Stamp,
    catalog: Mutex<Catalog>,
}

pub struct Matches {
    pub json: Value,
    /// The best match, if it is clear and ready to run.
    pub worth_warming: Option<(Job, Effect)>,
}

impl Service {
    pub fn open() -> Result<Self, Failure> {
        let home = Home::locate()?;
        let key = install::ensure(&home)?;
        let catalog = Catalog::new(home.clone(), key.clone(), env::path(env::RECIPES_DIR));
        Ok(Self {
            key,
            key_stamp: Stamp::of(&home.key_path()),
            browser: Client::new(home.clone()),
            catalog: Mutex::new(catalog),
            home,
        })
    }

    /// False once the home was deleted or its key replaced.
    pub fn is_current(&self) -> bool {
        self.key_stamp == Stamp::of(&self.home.key_path())
    }

    /// The catalog as it is on disk now.
    pub fn catalog(&self) -> MutexGuard<'_, Catalog> {
        let mut catalog = self.catalog.lock().unwrap_or_else(PoisonError::into_inner);
        catalog.refresh();
        catalog
    }

    pub fn find(&self, query: &str, limit: usize, agent: &str) -> Result<Matches, Failure> {
        let instances = self.instances()?;
        let mut catalog = self.catalog();
        catalog.check_sources()?;
        let found = catalog.find(query, limit.clamp(1, MOST_MATCHES));
        let mut warnings = warnings_of(&catalog.problems());
        warnings.extend(catalog.sources().iter().filter_map(|one| Some(one.problem()?.message)));
        let (mut matches, mut worth_warming) = (Vec::new(), None);
        for (rank, id) in found.ids.iter().enumerate() {
            let loaded = match catalog.load(id.as_str()) {
                Ok(loaded) => loaded,
                Err(failure) => {
                    warnings.push(failure.message);
                    continue;
                }
            };
            warnings.extend(passed_over_warning(&catalog, &loaded));
            let mut described = describe(&loaded, &instances);
            let target = Target::resolve(&loaded.recipe.site, None, &instances).ok();
            match (run::permit(&catalog, &loaded, target.as_ref()), target) {
                (Err(refusal), _) => described["refused"] = refusal.message.into(),
                (Ok(()), Some(target)) if rank == 0 && found.is_clear => {
                    let mut job = job_of(&loaded, agent);
                    (job.instance, job.pacing) = (target.instance, catalog.pacing_of(id.site()));
                    worth_warming = Some((job, loaded.recipe.effect));
                }
                _ => {}
            }
            matches.push(described);
        }
        let mut json = json!({"ok": true, "matches": matches});
        if matches.is_empty() {
            let may_teach = catalog.policies().forbidder_of_unsigned().is_none();
            json["hint"] = if may_teach { NO_MATCH } else { NO_MATCH_OR_TEACHING }.into();
        }
        add_warnings(&mut json, warnings);
        Ok(Matches { json, worth_warming })
    }

    /// Why `loaded` would be refused if it ran now, at the usual instance.
    pub fn refusal_of(&self, loaded: &LoadedRecipe) -> Result<Option<Failure>, Failure> {
        let target = Target::resolve(&loaded.recipe.site, None, &self.instances()?).ok();
        Ok(run::permit(&self.catalog(), loaded, target.as_ref()).err())
    }

    /// As the extension sees them: the person's own, and those of their organisations.
    pub fn bindings(&self) -> Result<Vec<Binding>, Failure> {
        let own = self.home.trust_file()?.0.instances;
        Ok(self.catalog().policies().bindings(own))
    }

    pub fn instances(&self) -> Result<Vec<Instance>, Failure> {
        Ok(self.bindings()?.into_iter().map(|binding| binding.instance).collect())
    }
}

pub fn job_of(loaded: &LoadedRecipe, agent: &str) -> Job {
    let mut job = Job::new(loaded.recipe.id.as_str(), loaded.signed.clone(), agent);
    job.source = loaded.source().map(str::to_owned);
    job
}

/// Enough to call `run`.
pub fn describe(loaded: &LoadedRecipe, instances: &[Instance]) -> Value {
    let recipe = &loaded.recipe;
    let mut json = json!({
        "id": recipe.id,
        "task": recipe.task,
        "description": recipe.description,
        "effect": recipe.effect,
        "requires_login": recipe.requires_login,
        "params": recipe.params,
    });
    if recipe.site.instance {
        let bound = instances.iter().filter(|instance| instance.site == recipe.site.id);
        json["instances"] = bound.map(|one| json!({"name": one.name, "url": one.url})).collect();
    }
    if loaded.unsigned_file.is_some() {
        json["unsigned"] = true.into();
    }
    if loaded.is_own {
        json["own"] = true.into();
    }
    if let Some(provenance) = &loaded.provenance {
        json["source"] = provenance.source.as_str().into();
        json["scope"] = json!(provenance.scope);
        if provenance.is_degraded {
            json["degraded"] = true.into();
        }
    }
    json
}

/// If colleagues may run their organisation's recipe under this id, and the person does not.
fn passed_over_warning(catalog: &Catalog, loaded: &LoadedRecipe) -> Option<String> {
    if loaded.is_own || loaded.unsigned_file.is_some() {
        return None;
    }
    catalog.clash_of(&loaded.recipe.id).filter(Clash::passes_over_private).map(|it| it.message)
}

/// A folder of stray JSON files must not flood an agent.
pub fn warnings_of(problems: &[FileProblem]) -> Vec<String> {
    const MOST: usize = 5;
    let shown = problems.iter().take(MOST).map(|one| format!("{}: {}", one.file, one.message));
    let more = problems.len().saturating_sub(MOST);
    shown
        .chain((more > 0).then(|| format!("`wield status` lists {more} more such files.")))
        .collect()
}

fn add_warnings(json: &mut Value, warnings: Vec<String>) {
    if !warnings.is_empty() {
        json["warnings"] = warnings.into();
    }
}

/// The `warnings` of a result.
pub fn warnings_in(json: &Value) -> Vec<String> {
    let warnings = json["warnings"].as_array().into_iter().flatten();
    warnings.filter_map(|warning| Some(warning.as_str()?.to_owned())).collect()
}
