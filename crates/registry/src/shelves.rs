//! Signed documents in memory, so that a read needs no database.
//!
//! A read looks at the database's generation if nobody has for [`STALE_AT_MOST`], and a change is
//! acknowledged only that long after its commit. So what was acknowledged shows on every replica.

use std::collections::HashMap;
use std::io::Write;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock};
use std::time::{Duration, Instant};

use axum::body::Bytes;
use axum::http::HeaderValue;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Deserialize;
use serde_json::json;
use tokio::sync::OnceCell;
use wield_recipe::RecipeId;
use wield_trust::{Scope, Signed, sha256};

use crate::lock::locked;
use crate::{Error, ErrorKind, Registry, Result};

pub(crate) const STALE_AT_MOST: Duration = Duration::from_millis(25);
/// After this the database counts as away, and what is in memory is served.
const LOOK_TIME: Duration = Duration::from_secs(2);
/// About 20,000 recipes. Others are read from the database each time.
const MOST_RECIPE_BYTES: usize = 64 << 20;

pub(crate) struct Document {
    pub body: Bytes,
    pub signature: HeaderValue,
    pub etag: HeaderValue,
    gzipped: OnceLock<Bytes>,
}

#[derive(Default)]
pub(crate) struct Shelves {
    head: Mutex<Head>,
    looking: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Head {
    looked: Option<Instant>,
    is_database_away: bool,
    generation: Option<i64>,
    /// By the scope's name.
    shelves: HashMap<String, Arc<Shelf>>,
}

/// What one scope serves until its sequence changes. Each part is at least that new.
struct Shelf {
    sequence: u64,
    first_seen: Instant,
    parts: [OnceCell<Arc<Document>>; 3],
    /// The next shelf takes them over, unless a version or a key was withdrawn.
    recipes: Arc<Mutex<Recipes>>,
    withdrawals: u64,
}

#[derive(Clone, Copy)]
pub(crate) enum Part {
    KeyList,
    Index,
    Policy,
}

#[derive(Default)]
struct Recipes {
    documents: HashMap<(RecipeId, u32), Arc<Document>>,
    bytes: usize,
}

impl Document {
    pub fn new(Signed { body, signature }: Signed) -> Arc<Self> {
        Arc::new(Self {
            etag: etag_of(&signature),
            signature: signature.try_into().expect("a signature is ASCII"),
            body: body.into_bytes().into_boxed_slice().into(),
            gzipped: OnceLock::new(),
        })
    }

    pub async fn gzipped(self: &Arc<Self>) -> Result<Bytes> {
        if let Some(gzipped) = self.gzipped.get() {
            return Ok(gzipped.clone());
        }
        let document = Arc::clone(self);
        let compress = move || {
            let gzip = || {
                let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
                let written = encoder.write_all(&document.body).and_then(|()| encoder.finish());
                written.expect("memory takes every byte").into()
            };
            document.gzipped.get_or_init(gzip).clone()
        };
        Ok(tokio::task::spawn_blocking(compress).await?)
    }
}

/// Of a signature, since that changes with the body and with the key.
pub(crate) fn etag_of(text: &str) -> HeaderValue {
    format!("\"{}\"", &sha256(text)[..32]).try_into().expect("it is hex")
}

impl Registry {
    pub(crate) async fn document(&self, part: Part, scope: &Scope) -> Result<Arc<Document>> {
        let place = &self.shelf(scope).await?.parts[part as usize];
        if let Some(document) = place.get() {
            return Ok(Arc::clone(document));
        }
        let load = async || {
            let mut snapshot = self.database.snapshot().await?;
            let signed = match part {
                Part::KeyList => snapshot.signed_key_list().await,
                Part::Index => snapshot.signed_index(scope).await,
                Part::Policy => snapshot.signed_policy(scope).await,
            };
            signed.map(Document::new)
        };
        Box::pin(place.get_or_try_init(load)).await.cloned()
    }

    pub(crate) async fn public_recipe(
        &self,
        wanted: &(RecipeId, u32),
    ) -> Result<Option<Arc<Document>>> {
        let shelf = self.shelf(&Scope::Public).await?;
        if let Some(document) = locked(&shelf.recipes).documents.get(wanted) {
            return Ok(Some(Arc::clone(document)));
        }
        let load = async {
            let mut connection = self.database.connection().await?;
            connection.signed_recipe(&Scope::Public, &wanted.0, wanted.1).await
        };
        let Some(document) = Box::pin(load).await?.map(Document::new) else { return Ok(None) };
        let mut recipes = locked(&shelf.recipes);
        if recipes.bytes < MOST_RECIPE_BYTES {
            recipes.bytes += document.body.len();
            recipes.documents.insert(wanted.clone(), Arc::clone(&document));
        }
        Ok(Some(document))
    }

    /// The public sequence, once every replica serves at least that.
    pub(crate) async fn settled_public_sequence(&self) -> Result<u64> {
        let shelf = self.shelf(&Scope::Public).await?;
        if let Some(rest) = STALE_AT_MOST.checked_sub(shelf.first_seen.elapsed()) {
            tokio::time::sleep(rest).await;
        }
        Ok(shelf.sequence)
    }

    async fn shelf(&self, scope: &Scope) -> Result<Arc<Shelf>> {
        let asked = Instant::now();
        if !self.head().is_fresh(asked) {
            Box::pin(self.look(asked)).await?;
        }
        let found = self.head().shelves.get(&scope.to_string()).cloned();
        found.ok_or_else(|| Error::damaged(format!("{scope} is missing")))
    }

    async fn look(&self, asked: Instant) -> Result<()> {
        let _alone = match self.shelves.looking.try_lock() {
            Ok(alone) => alone,
            Err(_) if self.head().is_database_away => return Ok(()),
            Err(_) => self.shelves.looking.lock().await,
        };
        if self.head().is_fresh(asked) {
            return Ok(());
        }
        let started = Instant::now();
        let too_slow = || Err(ErrorKind::Unavailable.because("The database does not answer."));
        let read = tokio::time::timeout(LOOK_TIME, self.read_head()).await;
        let mut head = self.head();
        match read.unwrap_or_else(|_| too_slow()) {
            Ok(()) => (head.looked, head.is_database_away) = (Some(started), false),
            Err(error) if head.shelves.is_empty() => return Err(error),
            Err(_) => (head.looked, head.is_database_away) = (Some(Instant::now()), true),
        }
        Ok(())
    }

    async fn read_head(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Row {
            scope: String,
            sequence: u64,
            withdrawals: u64,
        }
        let mut connection = self.database.connection().await?;
        let generation = connection.number("SELECT generation FROM state", json!([])).await?;
        if generation == self.head().generation {
            return Ok(());
        }
        let sql = "SELECT scope, sequence, withdrawals FROM scopes";
        let rows = connection.all(sql, json!([])).await?;
        let mut head = self.head();
        for Row { scope, sequence, withdrawals } in rows {
            let old = head.shelves.get(&scope);
            if old.is_none_or(|old| old.sequence != sequence) {
                let kept = old.filter(|old| old.withdrawals == withdrawals);
                let recipes = kept.map(|old| Arc::clone(&old.recipes)).unwrap_or_default();
                let (first_seen, parts) = (Instant::now(), Default::default());
                let shelf = Shelf { sequence, first_seen, parts, recipes, withdrawals };
                head.shelves.insert(scope, Arc::new(shelf));
            }
        }
        head.generation = generation;
        Ok(())
    }

    fn head(&self) -> MutexGuard<'_, Head> {
        locked(&self.shelves.head)
    }
}

impl Head {
    fn is_fresh(&self, asked: Instant) -> bool {
        self.looked.is_some_and(|looked| asked < looked + STALE_AT_MOST)
    }
}
