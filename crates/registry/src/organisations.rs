//! Organisations, and the rules that each sets for its members.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wield_recipe::text::{self, shorten};
use wield_recipe::{Instance, SiteId, json as strict_json};
use wield_trust::{Rules, Scope};

use crate::database::Connection;
use crate::host::host_of;
use crate::{Actor, Error, ErrorKind, Registry, Result, Time};

/// Of instances, and of forbidden sites. The extension reads them all.
const MOST_IN_A_LIST: usize = 1000;

#[derive(Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Organisation {
    pub name: String,
    pub recipes: u32,
    pub created: Time,
}

impl Registry {
    pub async fn add_organisation(&self, name: &str) -> Result<()> {
        // A client may name a folder after it.
        if name.len() > 60 || name.parse::<SiteId>().is_err() {
            let message = "An organisation's name has up to 60 lower-case letters and digits, and \
                           inside it '.', '-' or '_', such as acme.";
            return Err(ErrorKind::BadRequest.because(message));
        }
        let mut change = self.change(&Actor::Operator).await?;
        let scope = Scope::Organisation(name.to_owned());
        if change.scopes().await?.contains(&scope) {
            return Err(ErrorKind::Conflict.because(format!("The organisation {name} exists.")));
        }
        change.add_scope(&scope).await?;
        change.audit(&scope, "organisation.create", name, "").await?;
        change.commit().await
    }

    pub async fn organisations(&self) -> Result<Vec<Organisation>> {
        let sql =
            "SELECT SUBSTR(scope, 5) AS name, created, (SELECT COUNT(DISTINCT id) FROM versions
            WHERE versions.scope = scopes.scope AND revoked IS NULL) AS recipes
            FROM scopes WHERE scope <> 'public' ORDER BY created";
        self.database.connection().await?.all(sql, json!([])).await
    }

    /// That of an organisation which exists, or the public one.
    pub async fn scope_of(&self, organisation: Option<&str>) -> Result<Scope> {
        let Some(name) = organisation else { return Ok(Scope::Public) };
        self.database.connection().await?.organisation_scope(name).await
    }

    pub async fn rules(&self, scope: &Scope) -> Result<Rules> {
        Ok(self.database.connection().await?.issuer(scope).await?.rules)
    }

    /// `rules` are from [`read_rules`], and replace all earlier ones.
    pub async fn set_rules(&self, actor: &Actor, organisation: &str, rules: &Rules) -> Result<()> {
        let mut change = self.change(actor).await?;
        let scope = change.organisation_scope(organisation).await?;
        change.run("UPDATE scopes SET rules = $1 WHERE scope = $2", json!([rules, scope])).await?;
        change.audit(&scope, "policy.set", organisation, &json!(rules).to_string()).await?;
        change.reissue(&scope);
        change.commit().await
    }
}

impl Connection {
    pub async fn organisation_scope(&mut self, name: &str) -> Result<Scope> {
        let sql = "SELECT created FROM scopes WHERE scope = $1";
        let scope = Scope::Organisation(name.to_owned());
        self.number(sql, json!([scope])).await?.map(|_| scope).ok_or_else(|| {
            ErrorKind::NotFound.because(format!(
                "There is no organisation {:?}. `wield registry org list` shows them.",
                shorten(name, 60)
            ))
        })
    }
}

/// Reads a policy as people write it, and gives it in the form that clients compare with.
pub fn read_rules(bytes: &[u8], allows_http: bool) -> Result<Rules> {
    let text = text::decode_file(bytes).map_err(|cause| unfit(&cause))?;
    let mut json: Value = strict_json::parse_strictly(&text).map_err(|cause| unfit(&cause))?;
    // serde would also read a list as the members in their order.
    if !json.is_object() || json.get("forbid").is_some_and(Value::is_array) {
        return Err(unfit("it and its `forbid` are objects"));
    }
    let instances = json.get_mut("instances").and_then(Value::as_array_mut);
    for instance in instances.into_iter().flatten().filter_map(Value::as_object_mut) {
        instance.entry("name").or_insert(Instance::DEFAULT_NAME.into());
    }
    let mut rules: Rules =
        serde_path_to_error::deserialize(json).map_err(|error| unfit(&error.to_string()))?;
    if rules.instances.len().max(rules.forbid.sites.len()) > MOST_IN_A_LIST {
        return Err(unfit(&format!("a list has more than {MOST_IN_A_LIST} entries")));
    }
    for at in 0..rules.instances.len() {
        let (earlier, rest) = rules.instances.split_at_mut(at);
        tidy_instance(&mut rest[0], earlier, allows_http)
            .map_err(|cause| unfit(&format!("instances[{at}]: {cause}")))?;
    }
    for (at, site) in rules.forbid.sites.iter_mut().enumerate() {
        *site = host_of(site.trim().trim_start_matches("*.")).ok_or_else(|| {
            unfit(&format!("forbid.sites[{at}]: give a site's id or a host, such as example.org"))
        })?;
    }
    Ok(rules)
}

fn tidy_instance(
    new: &mut Instance,
    earlier: &[Instance],
    allows_http: bool,
) -> Result<(), String> {
    let (url, origin) = Instance::parse_url(&new.url)?;
    let mut origins = new.more_origins.iter().chain([&origin]);
    if let Some(open) = origins.find(|one| one.is_exposed() && !allows_http) {
        return Err(format!(
            "{open} is not encrypted. Use its https address, or pass --allow-http \
             (?allow_http=true)"
        ));
    }
    if !Instance::is_name(&new.name) {
        return Err("a name takes letters, digits, '.', '_' and '-', such as work".into());
    }
    if earlier.iter().any(|other| other.site == new.site && other.name == new.name) {
        return Err(format!("{} is bound twice under one name. Give each its `name`", new.site));
    }
    new.url = url;
    Ok(())
}

fn unfit(cause: &str) -> Error {
    let example = r#"{"instances": [{"site": "gitea", "url": "https://git.example.org"}], "forbid": {"writes": true, "unsigned": true, "sites": ["example.com"]}}"#;
    let cause = shorten(cause, 300);
    ErrorKind::BadRequest.because(format!("The policy is not valid: {cause}. Example: {example}"))
}
