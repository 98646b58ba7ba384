//! Which versions of a public recipe have a job.

use serde::Deserialize;
use serde_json::json;
use wield_recipe::RecipeId;

use crate::Result;
use crate::change::Change;
use crate::public_versions::{Version, indexed};
use crate::versions::Health;

/// Of the earlier versions that are degraded too. A site may undo its change, and mend one.
const MOST_DEGRADED_CHECKED: usize = 2;

impl Change {
    /// After whatever alters a public recipe's versions or their health.
    pub async fn plan_checks(&mut self, id: &RecipeId) -> Result<()> {
        #[derive(Deserialize)]
        struct Row {
            version: u32,
        }
        let wanted = to_check(&self.versions_of(id).await?);
        let sql = "SELECT version FROM check_jobs WHERE id = $1";
        let planned: Vec<Row> = self.all(sql, json!([id])).await?;
        for Row { version } in planned.iter().filter(|it| !wanted.contains(&it.version)) {
            let sql = "DELETE FROM check_jobs WHERE id = $1 AND version = $2";
            self.run(sql, json!([id, version])).await?;
        }
        for version in wanted {
            let sql = "INSERT INTO check_jobs VALUES ($1, $2, $3, 0, 0, 0) ON CONFLICT DO NOTHING";
            self.run(sql, json!([id, version, id.site()])).await?;
        }
        Ok(())
    }
}

/// `versions` are newest first.
fn to_check(versions: &[Version]) -> Vec<u32> {
    let Some(current) = indexed(versions) else { return Vec::new() };
    let latest = versions.iter().filter(|it| it.revoked.is_none());
    let degraded = latest.clone().take_while(|it| it.health == Health::Degraded);
    let mut wanted = vec![current.version];
    wanted.extend(degraded.skip(1).take(MOST_DEGRADED_CHECKED).map(|it| it.entry.version));
    wanted.extend(current.last_good.filter(|_| current.degraded).map(|it| it.version));
    let checkable = latest.filter(|it| it.is_checkable()).map(|it| it.entry.version);
    checkable.filter(|version| wanted.contains(version)).collect()
}
