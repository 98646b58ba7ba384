//! Keys, backups and the audit log.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use wield_recipe::Failure;
use wield_registry::{AuditEntry, Backup, Place, Registry, Rotation};

use super::done;
use crate::render::table;
use crate::report::Report;

#[derive(Debug, Args)]
pub struct RotateArgs {
    /// Replace this organisation's key instead
    #[arg(long, value_name = "NAME", conflicts_with_all = ["root", "root_key"])]
    org: Option<String>,
    /// Replace the root key, and every other with it
    #[arg(long)]
    root: bool,
    /// Where the root key is kept. With --root, the new one replaces it [default: in --data]
    #[arg(long, value_name = "FILE")]
    root_key: Option<PathBuf>,
}

#[derive(Debug, Args)]
pub struct AuditArgs {
    /// Only this organisation's entries
    #[arg(long, value_name = "NAME")]
    org: Option<String>,
    /// How many
    #[arg(short = 'n', long, default_value_t = 50)]
    limit: u32,
    /// Only those below this number
    #[arg(long, value_name = "NUMBER")]
    before: Option<i64>,
}

pub async fn rotate(registry: &Registry, args: RotateArgs) -> Result<Report, Failure> {
    let (rotation, name) = match args.org {
        Some(name) => (Rotation::Organisation(name.clone()), format!("key of {name}")),
        None if args.root => (Rotation::Root(args.root_key), "root key".into()),
        None => (Rotation::Working(args.root_key), "working key".into()),
    };
    let key = registry.rotate(rotation).await?;
    let fingerprint = registry.key_list().await?.root.fingerprint();
    let mut shown =
        vec![format!("The new {name} is {}. Clients follow at their next sync.", key.id)];
    shown.extend(args.root.then(|| format!("Its fingerprint is {fingerprint}.")));
    shown.push("Make a new backup, and a new export if you serve one.".into());
    done(json!({"ok": true, "key": key, "fingerprint": fingerprint}), &shown)
}

pub async fn fingerprint(registry: &Registry) -> Result<Report, Failure> {
    let fingerprint = registry.key_list().await?.root.fingerprint();
    done(json!({"ok": true, "fingerprint": fingerprint}), &[fingerprint])
}

pub async fn back_up(registry: &Registry, out: &Path) -> Result<Report, Failure> {
    let Backup { rows, has_root_key, .. } = registry.back_up(out).await?;
    let out = out.to_string_lossy();
    let keys = if has_root_key { "every key" } else { "every key but the root" };
    done(
        json!({"ok": true, "out": out, "rows": rows, "has_root_key": has_root_key}),
        &[format!("Wrote {rows} rows to {out}. It holds {keys}, so keep it private.")],
    )
}

pub async fn restore(place: Place, file: &Path) -> Result<Report, Failure> {
    let (registry, Backup { rows, has_root_key, .. }) = Registry::restore(place, file).await?;
    registry.close().await;
    let advice =
        "Repeat each revocation, change of policy and rotation that came after the backup.";
    done(
        json!({"ok": true, "rows": rows, "has_root_key": has_root_key}),
        &[format!("Restored {rows} rows. {advice}")],
    )
}

pub async fn audit(registry: &Registry, args: AuditArgs) -> Result<Report, Failure> {
    let scope = registry.scope_of(args.org.as_deref()).await?;
    let entries = registry.audit_log(args.org.map(|_| &scope), args.before, args.limit).await?;
    let row =
        |AuditEntry { number, at, scope, actor, action, subject, detail, .. }: &AuditEntry| {
            let cells: [&dyn ToString; 7] = [number, at, scope, actor, action, subject, detail];
            cells.map(ToString::to_string).to_vec()
        };
    let columns = ["number", "time", "scope", "who", "action", "subject", "detail"];
    let shown = table::table(&columns, entries.iter().map(row));
    Ok(Report::new(json!({"ok": true, "entries": entries}), shown))
}
