//! Which sites people would like a recipe for. Of an address only the host is kept, since the rest
//! may be private.

use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Host;
use wield_recipe::domain;
use wield_trust::Scope;

use crate::database::Connection;
use crate::error::short_text;
use crate::host::host_of;
use crate::{Actor, ErrorKind, Registry, Result, Time};

const MOST_TASK_CHARACTERS: usize = 300;
/// Of a scope. Anyone can send a request, so beyond this the least wanted and oldest goes.
const MOST_KEPT: i64 = 50_000;
const MOST_LISTED_SITES: u32 = 200;
const MOST_LISTED_TASKS: u32 = 1000;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct SiteRequest {
    pub url: String,
    #[serde(default)]
    pub task: String,
}

/// All that is sent and kept of a request.
#[derive(Debug)]
#[non_exhaustive]
pub struct Wish {
    /// A host.
    pub site: String,
    /// On one line.
    pub task: String,
}

impl Wish {
    /// The error does not quote the address, which may hold a password.
    pub fn read(url: &str, task: &str) -> Result<Self> {
        let message = "url: give the site's address, such as https://wiki.example.org.";
        // An address with no scheme may have one in its query.
        let start = url.trim().split(['?', '#']).next().unwrap_or_default();
        let site = host_of(start).ok_or_else(|| ErrorKind::BadRequest.because(message))?;
        let words = task.split(|c: char| c.is_whitespace() || c.is_control());
        let task = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ");
        Ok(Self { site, task: short_text("task", &task, MOST_TASK_CHARACTERS)?.to_owned() })
    }

    /// Whether the host is a name below a public suffix. An IP address is none.
    pub fn is_public(&self) -> bool {
        matches!(Host::parse(&self.site), Ok(Host::Domain(_)))
            && self.site.contains('.')
            // The list has `home.arpa`, which is for home networks.
            && !self.site.ends_with(".arpa")
            && domain::has_public_suffix(&self.site)
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct WantedSite {
    pub site: String,
    pub count: i64,
    pub latest: Time,
    /// Strangers' words, so the public is not shown them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tasks: Vec<WantedTask>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct WantedTask {
    #[serde(skip_serializing)]
    site: String,
    pub task: String,
    pub count: i64,
}

impl Registry {
    /// Gives the site, and how often it has been asked for in `scope`.
    pub(crate) async fn request_site(
        &self,
        actor: &Actor,
        scope: &Scope,
        SiteRequest { url, task }: &SiteRequest,
    ) -> Result<(String, i64)> {
        let wish = Wish::read(url, task)?;
        if *scope == Scope::Public && !wish.is_public() {
            let message = "url: is not the name of a public site, and this list is public. To \
                make a recipe for it yourself, run `wield record URL`.";
            return Err(ErrorKind::BadRequest.because(message));
        }
        let Wish { site, task } = wish;
        let mut change = self.change(actor).await?;
        let sql = "INSERT INTO site_requests VALUES ($1, $2, $3, 1, $4)
            ON CONFLICT (scope, site, task) DO UPDATE SET count = site_requests.count + 1, latest = $4";
        let values = json!([scope, site, task, change.now.0]);
        change.run(sql, values).await?;
        let kept = "SELECT COUNT(*) FROM site_requests WHERE scope = $1";
        if change.number(kept, json!([scope])).await? > Some(MOST_KEPT) {
            let sql = "DELETE FROM site_requests WHERE (scope, site, task) IN (SELECT scope, site,
                task FROM site_requests WHERE scope = $1 ORDER BY count, latest LIMIT 1)";
            change.run(sql, json!([scope])).await?;
        }
        let count = change.times_requested(scope, &site).await?.unwrap_or(1);
        // Strangers' requests would bury the changes that the log is for.
        if !matches!(actor, Actor::Anonymous) {
            change.audit(scope, "site.request", &site, "").await?;
        }
        change.commit().await.map(|()| (site, count))
    }

    /// The most wanted first.
    pub(crate) async fn wanted_sites(
        &self,
        scope: &Scope,
        with_tasks: bool,
    ) -> Result<Vec<WantedSite>> {
        let mut connection = self.database.connection().await?;
        let sql = "SELECT site, CAST(SUM(count) AS BIGINT) AS count, MAX(latest) AS latest
            FROM site_requests WHERE scope = $1 GROUP BY site ORDER BY 2 DESC, 3 DESC LIMIT $2";
        let mut sites: Vec<WantedSite> =
            connection.all(sql, json!([scope, MOST_LISTED_SITES])).await?;
        if with_tasks {
            let sql = "SELECT site, task, count FROM site_requests WHERE scope = $1 AND task <> ''
                ORDER BY count DESC, latest DESC LIMIT $2";
            for task in connection.all::<WantedTask>(sql, json!([scope, MOST_LISTED_TASKS])).await?
            {
                if let Some(site) = sites.iter_mut().find(|wanted| wanted.site == task.site) {
                    site.tasks.push(task);
                }
            }
        }
        Ok(sites)
    }
}

impl Connection {
    /// `None` if nobody has asked for it.
    pub(crate) async fn times_requested(
        &mut self,
        scope: &Scope,
        site: &str,
    ) -> Result<Option<i64>> {
        let sql = "SELECT CAST(SUM(count) AS BIGINT) FROM site_requests
            WHERE scope = $1 AND site = $2";
        self.number(sql, json!([scope, site])).await
    }
}
