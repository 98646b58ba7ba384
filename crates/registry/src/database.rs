//! SQLite and PostgreSQL behind one face. Values go in as a JSON list, and rows come out through
//! serde, so both run the same statements.

use std::path::Path;
use std::time::Duration;

use futures_util::TryStreamExt;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use sqlx::any::{AnyArguments, AnyPoolOptions, AnyRow, AnyTypeInfoKind};
use sqlx::migrate::{MigrateError, Migration, MigrationType, Migrator};
use sqlx::pool::PoolConnection;
use sqlx::query::Query;
use sqlx::{Any, AnyConnection, AnyPool, Column, Executor, Row, SqlSafeStr, SqlStr, ValueRef};
use url::Url;

use crate::{Error, ErrorKind, Result, files};

/// A released one never changes, and a new one goes at the end. An older backup is restored into
/// the latest tables, so one that does more than add needs a step in `backup.rs` too.
pub(crate) const MIGRATIONS: &[&str] = &[include_str!("../migrations/0001.sql")];

/// FULL: what was acknowledged outlasts a power cut.
const SQLITE_SETTINGS: &str =
    "PRAGMA busy_timeout = 30000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL";
/// A replica that freezes in the middle of a change would otherwise hold up all the others.
const POSTGRES_SETTINGS: &str = "SET idle_in_transaction_session_timeout = '30s'";
/// Each of SQLite's is a thread, and the allocator keeps what a thread has once used.
const MOST_CONNECTIONS: u32 = 4;
const CONNECT_TIME: Duration = Duration::from_secs(5);

pub(crate) struct Database {
    pool: AnyPool,
    is_postgres: bool,
}

/// Dropping a transaction undoes it.
pub(crate) enum Connection {
    Plain(PoolConnection<Any>),
    Transaction(sqlx::Transaction<'static, Any>),
}

impl Database {
    pub async fn sqlite(file: &Path) -> Result<Self> {
        // It holds keys, and SQLite would make it readable for all.
        if !file.exists() {
            files::open_private(file)?;
        }
        // Unlike PostgreSQL, SQLite does not keep two migrations apart.
        let lock_path = file.with_extension("lock");
        let lock = files::open_private(&lock_path)?;
        lock.lock().map_err(|error| files::failed("lock", &lock_path, &error))?;
        let file = file.canonicalize().map_err(|error| files::failed("find", file, &error))?;
        let url = Url::from_file_path(file).expect("the path is absolute");
        let database = Self::connect(&format!("sqlite://{}", url.path()), false).await?;
        database.migrate().await.map(|()| database)
    }

    /// It is not migrated yet, since it may turn out to be somebody else's.
    pub async fn postgres(url: &str) -> Result<Self> {
        if !Url::parse(url).is_ok_and(|url| ["postgres", "postgresql"].contains(&url.scheme())) {
            return Err(ErrorKind::BadRequest.because(
                "--database takes a URL such as postgres://wield@db.example.org/wield. Leave it \
                 out to use SQLite.",
            ));
        }
        Self::connect(url, true).await
    }

    async fn connect(url: &str, is_postgres: bool) -> Result<Self> {
        sqlx::any::install_default_drivers();
        let settings = if is_postgres { POSTGRES_SETTINGS } else { SQLITE_SETTINGS };
        let options = AnyPoolOptions::new()
            .max_connections(MOST_CONNECTIONS)
            .acquire_timeout(CONNECT_TIME)
            .test_before_acquire(is_postgres)
            .after_connect(move |connection, _| {
                Box::pin(async move { connection.execute(settings).await.map(drop) })
            });
        Ok(Self { pool: options.connect(url).await?, is_postgres })
    }

    pub async fn migrate(&self) -> Result<()> {
        migrate(&self.pool).await
    }

    /// Each statement stands alone.
    pub async fn connection(&self) -> Result<Connection> {
        Ok(Connection::Plain(self.pool.acquire().await?))
    }

    /// Every statement sees the tables as the first one did.
    pub async fn snapshot(&self) -> Result<Connection> {
        let begin = match self.is_postgres {
            true => "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY",
            false => "BEGIN",
        };
        Ok(Connection::Transaction(self.pool.begin_with(begin).await?))
    }

    pub async fn transaction(&self) -> Result<Connection> {
        let begin = if self.is_postgres { "BEGIN" } else { "BEGIN IMMEDIATE" };
        Ok(Connection::Transaction(self.pool.begin_with(begin).await?))
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }
}

/// Each after those that it refers to.
pub(crate) fn tables() -> impl Iterator<Item = &'static str> {
    let lines = MIGRATIONS.iter().flat_map(|text| text.lines());
    lines.filter_map(|line| line.strip_prefix("CREATE TABLE ")?.split(' ').next())
}

async fn migrate(pool: &AnyPool) -> Result<()> {
    let migrations = (1..).zip(MIGRATIONS).map(|(version, text)| {
        Migration::new(version, "".into(), MigrationType::Simple, text.into_sql_str(), false)
    });
    Migrator::with_migrations(migrations.collect()).run(pool).await.map_err(|error| {
        ErrorKind::Unavailable.because(match error {
            MigrateError::VersionMissing(version) => format!(
                "The database has version {version}, which a newer Wield gave it. Upgrade Wield."
            ),
            error => format!(
                "The database cannot be brought up to date ({error}). Give the registry a database \
                 of its own, in which it may create tables."
            ),
        })
    })
}

impl Connection {
    /// Gives how many rows it changed. `values` is a list for `$1`, `$2` and so on.
    pub async fn run(&mut self, sql: impl SqlSafeStr, values: Value) -> Result<u64> {
        self.execute(sql.into_sql_str(), values).await
    }

    pub async fn all<T: DeserializeOwned>(
        &mut self,
        sql: impl SqlSafeStr,
        values: Value,
    ) -> Result<Vec<T>> {
        let rows = self.fetch(sql.into_sql_str(), values).await?;
        let read = |row| serde_json::from_value(columns_of(&row)?.into()).map_err(Error::damaged);
        rows.into_iter().map(read).collect()
    }

    pub async fn first<T: DeserializeOwned>(
        &mut self,
        sql: impl SqlSafeStr,
        values: Value,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, values).await?.into_iter().next())
    }

    /// The first column of the first row, if there is one and it is not NULL.
    pub async fn number(&mut self, sql: impl SqlSafeStr, values: Value) -> Result<Option<i64>> {
        let rows = self.fetch(sql.into_sql_str(), values).await?;
        Ok(rows.first().map(|row| row.try_get::<Option<i64>, _>(0)).transpose()?.flatten())
    }

    /// For more rows than memory should hold.
    pub async fn each_row(
        &mut self,
        sql: impl SqlSafeStr,
        mut take: impl FnMut(Map<String, Value>) -> Result<()>,
    ) -> Result<()> {
        let mut rows = sqlx::query(sql).fetch(self.raw());
        while let Some(row) = rows.try_next().await? {
            take(columns_of(&row)?)?;
        }
        Ok(())
    }

    pub async fn commit(self) -> Result<()> {
        match self {
            Self::Plain(_) => Ok(()),
            Self::Transaction(transaction) => Ok(transaction.commit().await?),
        }
    }

    async fn execute(&mut self, sql: SqlStr, values: Value) -> Result<u64> {
        Ok(bound(sql, values)?.execute(self.raw()).await?.rows_affected())
    }

    async fn fetch(&mut self, sql: SqlStr, values: Value) -> Result<Vec<AnyRow>> {
        Ok(bound(sql, values)?.fetch_all(self.raw()).await?)
    }

    fn raw(&mut self) -> &mut AnyConnection {
        match self {
            Self::Plain(connection) => connection,
            Self::Transaction(transaction) => transaction,
        }
    }
}

/// A `null` is for a TEXT column, since PostgreSQL wants its type. A list or an object is stored
/// as JSON text.
fn bound(sql: SqlStr, values: Value) -> Result<Query<'static, Any, AnyArguments>> {
    let Value::Array(values) = values else { unreachable!("each caller writes a list") };
    values.into_iter().try_fold(sqlx::query(sql), |query, value| {
        Ok(match value {
            Value::Null => query.bind(None::<String>),
            Value::Bool(flag) => query.bind(i64::from(flag)),
            Value::Number(number) => query.bind(number.as_i64().unwrap_or(i64::MAX)),
            // PostgreSQL cannot store it, and the two are to behave alike.
            Value::String(text) if text.contains('\0') => {
                return Err(ErrorKind::BadRequest.because("A text holds U+0000. Remove that."));
            }
            Value::String(text) => query.bind(text),
            nested => query.bind(nested.to_string()),
        })
    })
}

fn columns_of(row: &AnyRow) -> Result<Map<String, Value>> {
    let read = |column: &<Any as sqlx::Database>::Column| {
        let at = column.ordinal();
        let value = match row.try_get_raw(at)?.type_info().kind() {
            AnyTypeInfoKind::Null => Value::Null,
            AnyTypeInfoKind::Text => row.try_get::<Option<String>, _>(at)?.into(),
            _ => row.try_get::<Option<i64>, _>(at)?.into(),
        };
        Ok((column.name().to_owned(), value))
    };
    row.columns().iter().map(read).collect()
}

/// For `#[serde(deserialize_with)]` on a column that holds JSON text.
pub(crate) fn json_text<'de, D: serde::Deserializer<'de>, T: DeserializeOwned>(
    column: D,
) -> Result<T, D::Error> {
    let text: Option<String> = serde::Deserialize::deserialize(column)?;
    serde_json::from_str(text.as_deref().unwrap_or("null")).map_err(serde::de::Error::custom)
}
