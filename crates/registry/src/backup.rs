//! A whole registry in one file of JSON lines, which either database can be restored from: a
//! header, each row, and a hash of the rows, by which a file that was cut off or changed is known.

use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use sqlx::AssertSqlSafe;
use wield_trust::{Scope, SigningKey, sha256};

use crate::change::Change;
use crate::database::{MIGRATIONS, tables};
use crate::{Actor, Error, ErrorKind, Place, Registry, Result, files, keys};

const FORMAT: u32 = 1;

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Backup {
    pub rows: u64,
    /// False where the root key is kept elsewhere.
    pub has_root_key: bool,
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u32,
    /// How many migrations the database had.
    migrations: usize,
    root_key: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Line {
    Row { table: String, row: Map<String, Value> },
    End { sha256: String },
}

/// Over the rows as they are read, so that other line ends change nothing.
#[derive(Default)]
struct Tally {
    rows: u64,
    sha256: String,
}

impl Tally {
    fn add(&mut self, table: &str, row: &Map<String, Value>) {
        self.rows += 1;
        self.sha256 = sha256(json!([self.sha256, table, row]).to_string());
    }
}

impl Registry {
    /// Of one moment, also while servers run. The file holds private keys.
    pub async fn back_up(&self, out: &Path) -> Result<Backup> {
        if self.place.holds(out) {
            let message = "--out names one of the registry's own files. Choose another.";
            return Err(ErrorKind::BadRequest.because(message));
        }
        let mut snapshot = self.database.snapshot().await?;
        let root = keys::read_root(&self.place.root_key_file(), &snapshot.key_list().await?.root);
        let root_key = root.ok().map(|key| key.reveal_secret());
        let (mut tally, has_root_key) = (Tally::default(), root_key.is_some());
        let failed = |error| files::failed("write", out, &error);
        let mut file = BufWriter::new(files::draft_of(out)?);
        let mut write = |line: Value| writeln!(file, "{line}").map_err(failed);
        write(json!(Header { format: FORMAT, migrations: MIGRATIONS.len(), root_key }))?;
        for table in tables() {
            let each = |row| {
                tally.add(table, &row);
                write(json!(Line::Row { table: table.into(), row }))
            };
            snapshot.each_row(AssertSqlSafe(format!("SELECT * FROM {table}")), each).await?;
        }
        write(json!(Line::End { sha256: tally.sha256 }))?;
        files::keep(file.into_inner().map_err(|error| failed(error.into_error()))?, out)?;
        Ok(Backup { rows: tally.rows, has_root_key })
    }

    /// Only into a place that holds no registry, and wholly or not at all.
    pub async fn restore(place: Place, from: &Path) -> Result<(Self, Backup)> {
        let file = File::open(from).map_err(|error| files::failed("read", from, &error))?;
        let mut lines = (1..).zip(BufReader::new(file).lines());
        let first = lines.next().and_then(|(_, line)| line.ok());
        let root =
            read_header(&first.unwrap_or_default()).map_err(|cause| unusable(from, cause))?;
        files::create_private_dir(&place.data)?;
        let registry = Self::connect(place).await?;
        registry.database.migrate().await?;
        let mut change = Change::first(&registry, &Actor::Operator).await?.ok_or_else(|| {
            let advice = "Restore into another --data, or an empty --database.";
            ErrorKind::Conflict
                .because(format!("A registry is there, and stays as it is. {advice}"))
        })?;
        change.run("DELETE FROM state", json!([])).await?;
        let mut tally = Tally::default();
        loop {
            let (number, line) = lines.next().ok_or_else(|| unusable(from, "it is cut off"))?;
            let damaged = || unusable(from, &format!("line {number} is damaged or cut off"));
            let line = line.map_err(|_| damaged())?;
            match serde_json::from_str(&line) {
                Ok(Line::Row { table, row }) => {
                    tally.add(&table, &row);
                    let (sql, values) = insertion(&table, row).ok_or_else(damaged)?;
                    change.run(sql, values).await?;
                }
                Ok(Line::End { sha256 }) if sha256 == tally.sha256 => break,
                Ok(Line::End { .. }) => return Err(unusable(from, "lines are missing or changed")),
                Err(_) if line.trim().is_empty() => {}
                Err(_) => return Err(damaged()),
            }
        }
        if let Some(root) = &root {
            keys::install_root(&registry.place, root)?;
        }
        // Clients have seen later numbers. The key list keeps its own: if that is outdated, it
        // lists a retired key, and is to be refused. A policy gets a new one, and so must not
        // bring a retired key back.
        change.reissue(&Scope::Public);
        for scope in change.scopes().await?.iter().filter(|scope| **scope != Scope::Public) {
            change.replace_key(scope).await?;
        }
        change.audit(&Scope::Public, "registry.restore", "", "").await?;
        change.commit().await?;
        Ok((registry, Backup { rows: tally.rows, has_root_key: root.is_some() }))
    }
}

fn read_header(line: &str) -> Result<Option<SigningKey>, &'static str> {
    let foreign = "it is no backup of a registry";
    let json: Value = serde_json::from_str(line.trim_start_matches('\u{feff}')).or(Err(foreign))?;
    let exceeds = |name: &str, most: usize| json[name].as_u64() > Some(most as u64);
    if exceeds("format", FORMAT as usize) || exceeds("migrations", MIGRATIONS.len()) {
        return Err("a newer Wield made it, so upgrade this one");
    }
    let Header { root_key, .. } = serde_json::from_value(json).or(Err(foreign))?;
    root_key
        .map(|secret| SigningKey::from_secret(&secret).ok_or("its root key is damaged"))
        .transpose()
}

/// `None` unless the names are fit to stand in a statement.
fn insertion(table: &str, mut row: Map<String, Value>) -> Option<(AssertSqlSafe<String>, Value)> {
    row.retain(|_, value| !value.is_null());
    let is_name = |name: &String| name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    (tables().any(|known| known == table) && row.keys().all(is_name)).then(|| {
        let columns = row.keys().cloned().collect::<Vec<_>>().join(", ");
        let places = (1..=row.len()).map(|at| format!("${at}")).collect::<Vec<_>>().join(", ");
        let sql = format!("INSERT INTO {table} ({columns}) VALUES ({places})");
        (AssertSqlSafe(sql), row.into_values().collect())
    })
}

fn unusable(file: &Path, cause: &str) -> Error {
    let advice = "Nothing was restored. Give a whole file from `wield registry backup`.";
    ErrorKind::Conflict.because(format!("Cannot restore {}: {cause}. {advice}", file.display()))
}
