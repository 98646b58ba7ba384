use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use wield_trust::Scope;

use crate::change::Change;
use crate::database::Database;
use crate::shelves::Shelves;
use crate::{Actor, Admission, Candidate, ErrorKind, Result, files, keys};

/// Where a registry keeps what it has.
#[derive(Clone)]
pub struct Place {
    /// The root key, and the SQLite database if there is no other.
    pub data: PathBuf,
    /// PostgreSQL's. It may hold a password.
    pub database_url: Option<String>,
}

#[derive(Clone)]
pub struct Registry(Arc<Shared>);

pub struct Shared {
    pub(crate) place: Place,
    pub(crate) database: Database,
    pub(crate) shelves: Shelves,
    /// This process's changes wait here, and so hold no connection while they do.
    pub(crate) turn: Arc<tokio::sync::Mutex<()>>,
}

impl Place {
    fn sqlite_file(&self) -> PathBuf {
        self.data.join("registry.db")
    }

    pub(crate) fn root_key_file(&self) -> PathBuf {
        self.data.join("root-key.json")
    }

    pub(crate) fn holds(&self, file: &Path) -> bool {
        let real = |path: &Path| path.canonicalize().ok();
        let own = [self.sqlite_file(), self.root_key_file()];
        real(file).is_some_and(|file| own.iter().any(|one| real(one).as_ref() == Some(&file)))
    }
}

impl Registry {
    /// Of an index or a policy, until the operator chooses another.
    pub const USUAL_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

    /// One that exists. A slip in a path must not make a second registry.
    pub async fn open(place: Place) -> Result<Self> {
        let absent = ErrorKind::NotFound.because(match place.database_url {
            Some(_) => "That database holds no registry. `wield registry serve` makes one.".into(),
            None => format!(
                "{} holds no registry. Check --data, or add --database if it uses PostgreSQL. \
                 `wield registry serve` makes a new one.",
                place.data.display()
            ),
        });
        if place.database_url.is_none() && !place.sqlite_file().exists() {
            return Err(absent);
        }
        let registry = Self::connect(place).await?;
        if registry.is_founded().await? { Ok(registry) } else { Err(absent) }
    }

    /// On first use it makes the keys, and lists `catalog`.
    pub async fn open_or_found(place: Place, catalog: &[&str]) -> Result<Self> {
        files::create_private_dir(&place.data)?;
        // Its operator has most likely forgotten --database, and would serve under new keys.
        if place.database_url.is_none()
            && place.root_key_file().exists()
            && !place.sqlite_file().exists()
        {
            return Err(ErrorKind::Conflict.because(format!(
                "{} has a root key but no SQLite database. Add --database if that registry uses \
                 PostgreSQL, restore a backup, or choose another --data for a new one.",
                place.data.display()
            )));
        }
        let registry = Self::connect(place).await?;
        if !registry.is_founded().await? {
            registry.found(catalog).await?;
        }
        Ok(registry)
    }

    pub(crate) async fn connect(place: Place) -> Result<Self> {
        let database = match &place.database_url {
            Some(url) => Database::postgres(url).await?,
            None => Database::sqlite(&place.sqlite_file()).await?,
        };
        Ok(Self(Arc::new(Shared {
            place,
            database,
            shelves: Shelves::default(),
            turn: Arc::default(),
        })))
    }

    async fn is_founded(&self) -> Result<bool> {
        let mut connection = self.database.connection().await?;
        Ok(connection.number("SELECT id FROM state", json!([])).await?.is_some())
    }

    async fn found(&self, catalog: &[&str]) -> Result<()> {
        let Some(mut change) = Change::first(self, &Actor::Operator).await? else {
            // Another replica was quicker.
            return Ok(());
        };
        keys::make_first(&mut change, &self.place).await?;
        for text in catalog {
            let candidate = Candidate::read(text.as_bytes())?;
            change.add_version(&Scope::Public, &candidate, Admission::BuiltIn).await?;
        }
        change.commit().await
    }

    /// Waits for the statements under way.
    pub async fn close(&self) {
        self.database.close().await;
    }
}

impl Deref for Registry {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}
