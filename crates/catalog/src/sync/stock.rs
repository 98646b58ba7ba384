//! Gathers the recipes that an edition pins, and lays them out as a generation.
//!
//! A download waits in the folder `incoming` until a sync succeeds, so that the next one goes on
//! where a broken one stopped. Whatever is found there or in the old generation is verified again.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use wield_home::{SourceFiles, bulk, files, read_signed};
use wield_recipe::{ErrorCode, Failure, RecipeId};
use wield_trust::{PinnedVersion, Signed, sha256};

use super::download::Download;
use super::edition::{Edition, refusal};
use crate::sources::documents::{Listing, Refused};

pub(super) const INCOMING: &str = "incoming";

const CONNECTIONS: usize = 4;
/// For all downloads together, so that a slow host cannot hold the source's lock for good.
const MOST_TIME: Duration = Duration::from_secs(30 * 60);
const MOST_PAUSES: usize = 5;
const LONGEST_PAUSE_SECONDS: u32 = 60;

pub(super) struct Stock<'a> {
    carried_over: Vec<(Wanted<'a>, PathBuf)>,
    new: Vec<(Wanted<'a>, PathBuf)>,
    incoming: PathBuf,
}

struct Wanted<'a> {
    listing: &'a Listing,
    id: &'a RecipeId,
    pin: PinnedVersion,
}

impl<'a> Stock<'a> {
    pub fn survey(edition: &'a Edition, old: Option<&SourceFiles>, cache: &Path) -> Self {
        let incoming = cache.join(INCOMING);
        let (mut carried_over, mut new) = (Vec::new(), Vec::new());
        for listing in &edition.listings {
            for entry in &listing.entries {
                for pin in entry.pins() {
                    let wanted = Wanted { listing, id: &entry.id, pin };
                    match old.map(|old| wanted.path_in(old)).filter(|path| wanted.is_at(path)) {
                        Some(path) => carried_over.push((wanted, path)),
                        None => {
                            let path = incoming.join(wanted.file_name());
                            new.push((wanted, path));
                        }
                    }
                }
            }
        }
        Self { carried_over, new, incoming }
    }

    /// How many the old generation lacks.
    pub fn missing(&self) -> usize {
        self.new.len()
    }

    pub fn fetch(&self, download: &Download, url: &str) -> Result<(), Failure> {
        files::create_dir(&self.incoming)?;
        let (next, deadline) = (AtomicUsize::new(0), Instant::now() + MOST_TIME);
        let take_turns = || {
            while let Some((wanted, path)) = self.new.get(next.fetch_add(1, Ordering::Relaxed)) {
                if !wanted.is_at(path) {
                    let signed = wanted.fetch(download, deadline)?;
                    let checked = wanted.listing.check(&wanted.pin, &signed);
                    checked.map_err(|why| refusal(url, &Refused::of(wanted.id)(why)))?;
                    bulk::write_signed(path, &signed)?;
                }
            }
            Ok(())
        };
        let work = || take_turns().inspect_err(|_| next.store(self.new.len(), Ordering::Relaxed));
        thread::scope(|scope| {
            // With fewer threads it is only slower.
            let helpers: Vec<_> = (1..CONNECTIONS.min(self.new.len()))
                .filter_map(|_| thread::Builder::new().spawn_scoped(scope, work).ok())
                .collect();
            let own = work();
            let join = |helper: thread::ScopedJoinHandle<_>| {
                helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
            };
            helpers.into_iter().map(join).fold(own, Result::and)
        })
    }

    pub fn lay_out(&self, generation: &SourceFiles) -> Result<(), Failure> {
        for (wanted, path) in self.carried_over.iter().chain(&self.new) {
            bulk::link_signed(path, &wanted.path_in(generation))?;
        }
        let new: Vec<&Path> = self.new.iter().map(|(_, path)| path.as_path()).collect();
        bulk::flush(&generation.folder, &new)
    }
}

impl Wanted<'_> {
    fn path_in(&self, generation: &SourceFiles) -> PathBuf {
        generation.recipe(self.listing.scope(), self.id, self.pin.version)
    }

    fn file_name(&self) -> String {
        sha256(format!("{} {} {}", self.listing.scope(), self.id, self.pin.version))
    }

    fn is_at(&self, path: &Path) -> bool {
        self.listing.check(&self.pin, &read_signed(path)).is_ok()
    }

    /// It waits when it is told to, and tries a second connection, since a kept one may be dead.
    fn fetch(&self, download: &Download, deadline: Instant) -> Result<Signed, Failure> {
        let (mut pauses, mut has_reconnected) = (0, false);
        while Instant::now() < deadline {
            let failure = match download.recipe(self.listing.scope(), self.id, self.pin.version) {
                Ok(signed) => return Ok(signed),
                Err(failure) => failure,
            };
            match (failure.code, failure.retry_after_seconds.unwrap_or(1)) {
                (ErrorCode::NetworkError, _) if !has_reconnected => has_reconnected = true,
                (ErrorCode::RateLimited, seconds @ ..=LONGEST_PAUSE_SECONDS)
                    if pauses < MOST_PAUSES =>
                {
                    pauses += 1;
                    thread::sleep(Duration::from_secs(seconds.into()));
                }
                _ => return Err(failure),
            }
        }
        let message = "The registry is too slow to send all recipes in half an hour. Try again: \
                       the next sync goes on where this one stopped.";
        Err(Failure::new(ErrorCode::NetworkError, message))
    }
}
