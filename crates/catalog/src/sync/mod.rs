//! Keeps the caches of sources current, and changes the list of sources.
//!
//! A sync fetches and verifies everything into a new generation, holding only that source's lock.
//! Then, under the home's lock, one write of `sources.json` puts the generation in force.

mod adding;
mod download;
mod edition;
mod holding;
mod schedule;
mod stock;
mod synced;
mod waiting;

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Deserialize;
use wield_home::{Access, Home, Source, SyncLock, SyncState, Validators, files};
use wield_recipe::{ErrorCode, Failure, RecipeId};

pub use adding::Candidate;
pub use holding::Moved;
pub use schedule::Schedule;
pub use synced::Synced;

use crate::remote::{self, Remote, registry_error};
use crate::sources::Sources;
use download::Download;
use edition::{Edition, Texts, refusal};
use stock::{INCOMING, Stock};

pub struct Syncer {
    home: Home,
    built_in: HashSet<RecipeId>,
    /// Who asks, for the log.
    agent: String,
    on_wait: fn(&str),
}

/// One sync of one source.
struct Round<'a> {
    /// What `sources.json` holds, if the source is there.
    before: Option<&'a Source>,
    /// With the anchor to check against.
    source: &'a Source,
    access: &'a Access,
    /// Stores `access` along with the source.
    is_adding: bool,
    /// Reads every cached recipe, even if the registry has nothing new.
    mends: bool,
}

impl Syncer {
    /// `built_in` are the texts of the built-in recipes.
    pub fn new(home: &Home, built_in: &[&str], agent: &str) -> Self {
        #[derive(Deserialize)]
        struct Named {
            id: RecipeId,
        }
        let id_of = |text: &&str| serde_json::from_str(text).ok().map(|Named { id }| id);
        let built_in = built_in.iter().filter_map(id_of).collect();
        Self { home: home.clone(), built_in, agent: agent.to_owned(), on_wait: |_| {} }
    }

    fn sync_locked(&self, name: &str, mends: bool, lock: &SyncLock) -> Result<Synced, Failure> {
        let home = &self.home;
        let source = &remote::named(&home.sources()?, name)?.clone();
        let mut state = SyncState { attempted: Some(Timestamp::now()), ..home.sync_state(name) };
        home.save_sync_state(name, &state, lock)?;
        let mut validators = state.validators.clone();
        let outcome = home.access(name).and_then(|access| {
            let round =
                Round { before: Some(source), source, access: &access, is_adding: false, mends };
            self.run(&round, &mut validators)
        });
        match &outcome {
            // No failure is counted, so that public revocations come at the usual pace.
            Ok(Synced { shut_out: Some(failure), .. }) => {
                let error = Some(format!("Only the public part was synced. {failure}"));
                state = SyncState { failures: 0, error, validators, ..state };
            }
            Ok(_) => state = succeeded(state.attempted, validators),
            Err(failure) => {
                state.failures = state.failures.saturating_add(1);
                state.error = Some(failure.message.clone());
            }
        }
        let _home_lock = home.lock()?;
        if home.sources()?.iter().all(|source| source.name != name) {
            files::remove(&home.source_cache(name))?;
            return Err(overtaken(name));
        }
        home.save_sync_state(name, &state, lock).and(outcome)
    }

    fn run(&self, round: &Round, validators: &mut Validators) -> Result<Synced, Failure> {
        let Round { source, access, .. } = round;
        if let (Some(organisation), None) = (&source.anchor.organisation, &access.api_key) {
            return Err(registry_error(format!(
                "The API key for {organisation} is missing. Give it again with: wield source add \
                 {} --api-key",
                source.url
            )));
        }
        let download = Download::new(Remote::at(&self.home, &source.url, access, &self.agent)?);
        // A sync that was killed may have left the extension on the generation before.
        self.home.renew_trusted_sources(&self.home.lock()?)?;
        self.sweep(round)?;
        let stored = round.before.and_then(|before| {
            let texts = Texts::read(&before.anchor, &self.home.source_files(before));
            Edition::verify(texts, &before.anchor, None).ok()
        });
        let stored = stored.as_ref();
        let outcome = match self.attempt(round, &download, stored, validators) {
            // A rotation or a revocation may have fallen between two requests.
            Err(Failure {
                code: ErrorCode::RecipeUnsigned | ErrorCode::RecipeNotFound, ..
            }) => {
                *validators = Validators::default();
                self.attempt(round, &download, stored, validators)
            }
            outcome => outcome,
        };
        let mut failure = match outcome {
            Err(failure) if download.is_shut_out() && round.before.is_some() => failure,
            outcome => return outcome,
        };
        failure.message += &format!(
            " If you have left the organisation, run `wield source remove {}`.",
            source.name
        );
        if round.is_adding || stored.is_none() {
            return Err(failure);
        }
        // Public revocations still arrive, while the stored policy verifies under the new key list.
        validators.organisation_index = None;
        match self.attempt(round, &download, stored, validators) {
            Ok(synced) => Ok(Synced { shut_out: Some(failure), ..synced }),
            Err(_) => Err(failure),
        }
    }

    /// The generation before the one in force stays until now, for the runs that had begun.
    fn sweep(&self, Round { before, source, .. }: &Round) -> Result<(), Failure> {
        let cache = self.home.source_cache(&source.name);
        let in_force = before.map(|before| self.home.source_files(before).folder);
        let kept =
            [Some(cache.join(INCOMING)), Some(self.home.sync_state_file(&source.name)), in_force];
        let found = std::fs::read_dir(&cache).into_iter().flatten().flatten().map(|it| it.path());
        found
            .filter(|path| !kept.contains(&Some(path.clone())))
            .try_for_each(|it| files::remove(&it))
    }

    fn attempt(
        &self,
        round: &Round,
        download: &Download,
        stored: Option<&Edition>,
        validators: &mut Validators,
    ) -> Result<Synced, Failure> {
        let (home, source) = (&self.home, round.source);
        let texts = Texts::fetch(download, &source.anchor, stored.map(|it| &it.texts), validators)?;
        let fetched = texts.map(|texts| Edition::verify(texts, &source.anchor, stored));
        let fetched = fetched.transpose().map_err(|refused| refusal(&source.url, &refused))?;
        let Some(edition) = fetched.as_ref().or(stored.filter(|_| round.mends)) else {
            return Ok(Synced::default());
        };

        let cache = home.source_cache(&source.name);
        let old = round.before.map(|before| home.source_files(before));
        let stock = Stock::survey(edition, old.as_ref(), &cache);
        let mut next = Source { anchor: edition.anchor.clone(), ..source.clone() };
        let is_as_stored = stored.is_some_and(|stored| stored.texts == edition.texts);
        let changed = !is_as_stored || stock.missing() > 0 || round.before != Some(&next);
        if changed {
            stock.fetch(download, &source.url)?;
            next.generation = next.generation.wrapping_add(1);
            let generation = home.source_files(&next);
            edition.write(&generation)?;
            stock.lay_out(&generation)?;
        }
        if changed || round.is_adding {
            self.switch(round, next)?;
            files::remove(&cache.join(INCOMING))?;
        }
        let new_root = round.before.is_some_and(|before| before.anchor.root != edition.anchor.root);
        let news = stored.map(|stored| Synced::between(stored, edition)).unwrap_or_default();
        Ok(Synced { changed, fetched: stock.missing(), new_root, ..news })
    }

    fn switch(&self, round: &Round, next: Source) -> Result<(), Failure> {
        let (home, name) = (&self.home, &round.source.name);
        let lock = home.lock()?;
        let mut sources = home.sources()?;
        match sources.iter_mut().find(|source| source.name == *name) {
            Some(present) if Some(&*present) == round.before => *present = next,
            None if round.before.is_none() => sources.push(next),
            _ => return Err(overtaken(name)),
        }
        // An earlier source of this name may have left its ids behind.
        if round.before.is_none() {
            home.save_holders(&Sources::of(home, home.sources()?)?.0.holders, &lock)?;
        }
        let (mut all, _) = Sources::of(home, sources.clone())?;
        all.settle(&self.built_in);
        home.save_holders(&all.holders, &lock)?;
        if round.is_adding {
            home.save_access(name, round.access.clone(), &lock)?;
        }
        home.save_sources(sources, &lock)?;
        home.renew_trusted_sources(&lock)
    }
}

fn succeeded(attempted: Option<Timestamp>, validators: Validators) -> SyncState {
    SyncState { attempted, synced: Some(Timestamp::now()), failures: 0, error: None, validators }
}

fn overtaken(name: &str) -> Failure {
    let message = format!("The source {name} was changed or removed during its sync. Try again.");
    Failure::new(ErrorCode::Cancelled, message)
}
