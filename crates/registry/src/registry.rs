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

    /// Whether `file` is, or would be, one of the registry's own.
    pub(crate) fn holds(&self, file: &Path) -> bool {
        let file = file.canonicalize().unwrap_or_else(|_| file.to_owned());
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        let is_own =
            ["registry.db", "registry.lock", "root-key."].iter().any(|it| name.starts_with(it));
        is_own && files::folder_of(&file).canonicalize().ok() == self.data.canonicalize().ok()
    }

    pub(crate) fn lies_in(&self, folder: &Path) -> bool {
        let real = self.data.canonicalize().ok().zip(folder.canonicalize().ok());
        real.is_some_and(|(data, folder)| data.starts_with(folder))
    }

    /// A root key with no registry. Its operator has most likely named the wrong database, and
    /// would serve under new keys.
    fn check_unused(&self) -> Result<()> {
        if !self.root_key_file().exists() {
            return Ok(());
        }
        Err(ErrorKind::Conflict.because(format!(
            "{} has a root key, and this database holds no registry. Add --database, or check it, if \
             that registry uses PostgreSQL; restore a backup; or choose another --data for a new one.",
            self.data.display()
        )))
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
        if registry.place.database_url.is_some() {
            let sql = "SELECT COUNT(to_regclass('scopes'))";
            if registry.database.connection().await?.number(sql, json!([])).await? != Some(1) {
                return Err(absent);
            }
        }
        registry.database.migrate().await?;
        if registry.is_founded().await? { Ok(registry) } else { Err(absent) }
    }

    /// On first use it makes the keys, and lists `catalog`.
    pub async fn open_or_found(place: Place, catalog: &[&str]) -> Result<Self> {
        files::create_private_dir(&place.data)?;
        if place.database_url.is_none() && !place.sqlite_file().exists() {
            place.check_unused()?;
        }
        let registry = Self::connect(place).await?;
        registry.database.migrate().await?;
        if !registry.is_founded().await? {
            registry.found(catalog).await?;
        }
        Ok(registry)
    }

    pub(crate) async fn connect(place: Place) -> Result<Self> {
        let database = match &place.database_url {
            // A command that lacked --database would then change the stale file, and report success.
            Some(_) if place.sqlite_file().exists() => {
                return Err(ErrorKind::Conflict.because(format!(
                    "{} is a registry on SQLite. Leave --database out to use it, or give the one on \
                     PostgreSQL another --data. A backup moves it there.",
                    place.sqlite_file().display()
                )));
            }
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
        self.place.check_unused()?;
        let root = keys::make_first(&mut change).await?;
        for text in catalog {
            let candidate = Candidate::read(text.as_bytes())?;
            change.add_version(&Scope::Public, &candidate, Admission::BuiltIn).await?;
        }
        keys::install_root(&self.place, &root)?;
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
