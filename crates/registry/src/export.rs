//! The public part as static files, each with a `.sig` in place of the header.

use std::fs;
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use serde_json::json;
use tempfile::NamedTempFile;
use wield_recipe::RecipeId;
use wield_system::files::{self as system, Mode};
use wield_trust::{Scope, Signed};

use crate::{ErrorKind, Registry, Result, Time, files};

#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Exported {
    pub versions: usize,
    /// Export again before this.
    pub expires: Time,
    pub warnings: Vec<String>,
}

impl Registry {
    /// It can write over an earlier export that is being served: the index comes last.
    pub async fn export(&self, out: &Path) -> Result<Exported> {
        #[derive(Deserialize)]
        struct Row {
            id: RecipeId,
            version: u32,
            revoked: Option<Time>,
        }
        if self.place.lies_in(out) {
            let message = "--out holds the registry's keys, and is to be public. Choose another.";
            return Err(ErrorKind::BadRequest.because(message));
        }
        let warnings = self.renew().await?.into_iter().collect();
        let (mut snapshot, public, out) =
            (self.database.snapshot().await?, &Scope::Public, out.join("v1"));
        let sql = "SELECT id, version, revoked FROM versions WHERE scope = $1";
        let rows: Vec<Row> = snapshot.all(sql, json!([public])).await?;
        let (revoked, listed): (Vec<_>, Vec<_>) =
            rows.iter().partition(|row| row.revoked.is_some());
        let path_of = |row: &Row| out.join(format!("recipes/{}/{}", row.id, row.version));
        for row in &listed {
            if let Some(signed) = snapshot.signed_recipe(public, &row.id, row.version).await? {
                write_signed(&path_of(row), &signed)?;
            }
        }
        write_signed(&out.join("keys"), &snapshot.signed_key_list().await?)?;
        write_signed(&out.join("policy"), &snapshot.signed_policy(public).await?)?;
        write_signed(&out.join("index"), &snapshot.signed_index(public).await?)?;
        let withdrawn = revoked.into_iter().map(path_of);
        for path in withdrawn.flat_map(|path| [path.with_added_extension("sig"), path]) {
            if path.exists() {
                fs::remove_file(&path).map_err(|error| files::failed("delete", &path, &error))?;
            }
        }
        let expires = snapshot.issuer(public).await?.expires;
        Ok(Exported { versions: listed.len(), expires, warnings })
    }
}

fn write_signed(path: &Path, Signed { body, signature }: &Signed) -> Result<()> {
    let (signature_path, signature) = (path.with_added_extension("sig"), format!("{signature}\n"));
    for (path, text) in [(signature_path.as_path(), &signature), (path, body)] {
        replace(path, text).map_err(|error| files::failed("write", path, &error))?;
    }
    Ok(())
}

fn replace(path: &Path, text: &str) -> io::Result<()> {
    if fs::read(path).is_ok_and(|present| present == text.as_bytes()) {
        return Ok(());
    }
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    system::set_mode(&file, Mode::Public)?;
    file.write_all(text.as_bytes())?;
    // Web servers make an ETag of the size and the second, so a change must not share both.
    if let Ok(earlier) = fs::metadata(path).and_then(|earlier| earlier.modified()) {
        file.as_file().set_modified(SystemTime::now().max(earlier + Duration::from_secs(1)))?;
    }
    system::replace(file, path).map(drop)
}
