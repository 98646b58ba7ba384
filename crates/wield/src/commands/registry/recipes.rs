//! Recipes in and out, by the operator.

use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::Args;
use serde_json::json;
use wield_catalog::files;
use wield_recipe::{Failure, RecipeId};
use wield_registry::{Actor, Admission, Candidate, Registry, Withdrawal};

use super::done;
use crate::cli::usage;
use crate::embedded;
use crate::report::Report;

const MOST_DEPTH: usize = 8;

#[derive(Debug, Args)]
pub struct ImportArgs {
    /// Files, or folders to search for .json files
    #[arg(value_name = "PATH", required_unless_present = "built_in")]
    paths: Vec<PathBuf>,
    /// The catalog of this version of Wield
    #[arg(long, conflicts_with = "paths")]
    built_in: bool,
    /// For this organisation [default: public]
    #[arg(long, value_name = "NAME")]
    org: Option<String>,
}

#[derive(Debug, Args)]
pub struct RevokeArgs {
    /// The recipe
    id: RecipeId,
    /// [default: every version]
    #[arg(id = "number", value_name = "VERSION")]
    version: Option<u32>,
    /// This organisation's [default: the public one]
    #[arg(long, value_name = "NAME")]
    org: Option<String>,
    /// For its page and the audit log
    #[arg(long, default_value = "")]
    reason: String,
}

#[derive(Debug, Args)]
pub struct ExportArgs {
    /// The folder. An earlier export in it is brought up to date
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub async fn import(registry: &Registry, args: ImportArgs) -> Result<Report, Failure> {
    let scope = registry.scope_of(args.org.as_deref()).await?;
    let (admission, mut texts) = match args.built_in {
        true => (Admission::BuiltIn, read_built_in()?),
        false => (Admission::Imported, read_files(&args.paths)?),
    };
    // A version is refused after a later one.
    texts.sort_by_key(|(version, _)| *version);
    let candidates = texts.iter().map(|(_, text)| Candidate::read(text.as_bytes()));
    let added = registry.publish(&Actor::Operator, &scope, admission, candidates).await?;
    let unchanged = texts.len() - added;
    done(
        json!({"ok": true, "scope": scope, "added": added, "unchanged": unchanged}),
        &[format!("Listed {added} in {scope}. {unchanged} had been listed before.")],
    )
}

/// A parsed recipe is far larger than its text, so only that is kept.
fn version_and_text(bytes: &[u8]) -> Result<(u32, String), Failure> {
    let Candidate { recipe, body, .. } = Candidate::read(bytes)?;
    Ok((recipe.version.get(), body))
}

fn read_built_in() -> Result<Vec<(u32, String)>, Failure> {
    embedded::recipes().into_iter().map(|text| version_and_text(text.as_bytes())).collect()
}

fn read_files(paths: &[PathBuf]) -> Result<Vec<(u32, String)>, Failure> {
    let unreadable = |path: &Path, cause: &dyn std::fmt::Display| {
        usage(format!("Cannot read {}: {cause}. Nothing was imported.", path.display()))
    };
    let mut found = Vec::new();
    for path in paths {
        let inside = match path.is_dir() {
            true => files::under(path, MOST_DEPTH).collect::<Result<_, _>>(),
            false => Ok(vec![path.clone()]),
        };
        match inside.map_err(|error| unreadable(path, &error))? {
            none if none.is_empty() => return Err(unreadable(path, &"it holds no .json file")),
            some => found.extend(some),
        }
    }
    let read = |file: &PathBuf| {
        let bytes = files::read_bytes(file).map_err(|error| unreadable(file, &error))?;
        version_and_text(&bytes).map_err(|failure| Failure {
            message: format!("{}: {} Nothing was imported.", file.display(), failure.message),
            ..failure
        })
    };
    found.iter().map(read).collect()
}

pub async fn revoke(registry: &Registry, args: RevokeArgs) -> Result<Report, Failure> {
    let RevokeArgs { id, version, org, reason } = args;
    let scope = registry.scope_of(org.as_deref()).await?;
    let withdrawal = Withdrawal { scope: &scope, id: &id, version, reason: &reason };
    let revoked = registry.revoke(&Actor::Operator, withdrawal).await?;
    let versions: Vec<String> = revoked.iter().map(u32::to_string).collect();
    let shown = match versions.join(", ") {
        none if none.is_empty() => "That was revoked already.".to_owned(),
        some => format!("Revoked {id}, version {some}. Clients refuse it after their next sync."),
    };
    done(json!({"ok": true, "recipe": id, "scope": scope, "revoked": revoked}), &[shown])
}

pub async fn clear_queue(registry: &Registry, last: Duration) -> Result<Report, Failure> {
    let deleted = registry.clear_queue(last).await?;
    let shown = format!("Deleted {deleted} submissions. Their publishers can send them again.");
    done(json!({"ok": true, "deleted": deleted}), &[shown])
}

pub async fn export(
    registry: &Registry,
    ExportArgs { out }: ExportArgs,
) -> Result<Report, Failure> {
    let exported = registry.export(&out).await?;
    let (versions, expires, out) = (exported.versions, exported.expires, out.to_string_lossy());
    let shown =
        format!("Wrote {versions} recipe versions to {out}. Export again before {expires}.");
    let json = json!({
        "ok": true, "out": out, "versions": versions, "expires": expires,
        "warnings": exported.warnings,
    });
    Ok(done(json, &[shown])?.with_warnings(exported.warnings))
}
