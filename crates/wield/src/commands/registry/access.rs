//! Organisations, their policies, and API keys.

use std::path::PathBuf;

use clap::Subcommand;
use serde_json::json;
use wield_catalog::files;
use wield_recipe::Failure;
use wield_registry::{Actor, ApiKey, NewApiKey, Permission, Registry, read_rules};

use super::done;
use crate::cli::usage;
use crate::render::{table, terminal};
use crate::report::Report;

#[derive(Debug, Subcommand)]
pub enum OrgCommand {
    /// Add one, with a signing key of its own
    #[command(after_help = "Example: wield registry org add acme --data registry")]
    Add {
        /// Lower-case, such as acme
        name: String,
    },
    /// List them
    #[command(after_help = "Example: wield registry org list --data registry")]
    List,
}

#[derive(Debug, Subcommand)]
pub enum ApiKeyCommand {
    /// Make a key, and show it once
    #[command(after_help = "Scopes with --org: registry:read, registry:publish, registry:admin, \
            registry:build\nScopes without: registry:review, registry:verify, registry:build\n\n\
            Example: wield registry api-key create laptop-7 --org acme --scope registry:read \
            --data registry")]
    Create {
        /// Whose it is, for the audit log
        name: String,
        /// The organisation [default: none, for a maintainer]
        #[arg(long, value_name = "NAME")]
        org: Option<String>,
        /// What it may do. Repeat it, or put commas between them
        #[arg(long = "scope", value_name = "SCOPE", required = true, value_delimiter = ',')]
        scopes: Vec<Permission>,
    },
    /// List the keys, without their secrets
    #[command(after_help = "Example: wield registry api-key list --org acme --data registry")]
    List {
        /// Only this organisation's
        #[arg(long, value_name = "NAME")]
        org: Option<String>,
    },
    /// Stop a key from working
    #[command(after_help = "Example: wield registry api-key revoke 3fa9c177 --data registry")]
    Revoke {
        /// As `list` shows it
        id: String,
    },
}

#[derive(Debug, Subcommand)]
pub enum PolicyCommand {
    /// Replace the policy with that in a JSON file
    #[command(after_help = "Example: wield registry policy set acme policy.json --data registry")]
    Set {
        /// The organisation
        org: String,
        /// With `instances` and `forbid`, as `show` prints them
        file: PathBuf,
        /// Accept instances on unencrypted http
        #[arg(long)]
        allow_http: bool,
    },
    /// Print it, as `set` takes it
    #[command(after_help = "Example: wield registry policy show acme --data registry")]
    Show {
        /// The organisation
        org: String,
    },
}

pub async fn org(registry: &Registry, command: OrgCommand) -> Result<Report, Failure> {
    if let OrgCommand::Add { name } = command {
        registry.add_organisation(&name).await?;
        let next = format!("wield registry api-key create NAME --org {name} --scope registry:read");
        return done(
            json!({"ok": true, "organisation": name}),
            &[format!("Added {name}."), format!("Next, a key for each member: {next}")],
        );
    }
    let all = registry.organisations().await?;
    let rows = all
        .iter()
        .map(|one| vec![one.name.clone(), one.recipes.to_string(), one.created.to_string()]);
    let shown = table::table(&["name", "recipes", "created"], rows);
    Ok(Report::new(json!({"ok": true, "organisations": all}), shown))
}

pub async fn api_key(registry: &Registry, command: ApiKeyCommand) -> Result<Report, Failure> {
    match command {
        ApiKeyCommand::Create { name, org, scopes } => {
            let wanted = NewApiKey { name, scopes };
            let (key, secret) =
                registry.create_api_key(&Actor::Operator, org.as_deref(), wanted).await?;
            let advice = format!(
                "The key {} is shown only this once. Its holder runs: wield source add URL --api-key",
                key.id
            );
            let report = done(json!({"ok": true, "key": key, "secret": secret}), &[secret])?;
            Ok(report.with_preamble(advice + "\n"))
        }
        ApiKeyCommand::List { org } => {
            registry.scope_of(org.as_deref()).await?;
            let keys = registry.api_keys(org.as_deref()).await?;
            let columns = ["id", "name", "organisation", "scopes", "revoked"];
            let shown = table::table(&columns, keys.iter().map(row_of));
            Ok(Report::new(json!({"ok": true, "keys": keys}), shown))
        }
        ApiKeyCommand::Revoke { id } => {
            let key = registry.revoke_api_key(&Actor::Operator, None, id.trim()).await?;
            done(json!({"ok": true, "key": key}), &[format!("Revoked {} ({}).", key.id, key.name)])
        }
    }
}

fn row_of(key: &ApiKey) -> Vec<String> {
    vec![
        key.id.clone(),
        key.name.clone(),
        key.organisation.clone().unwrap_or_default(),
        key.scopes.iter().map(Permission::to_string).collect::<Vec<_>>().join(" "),
        key.revoked.map(|at| at.to_string()).unwrap_or_default(),
    ]
}

pub async fn policy(registry: &Registry, command: PolicyCommand) -> Result<Report, Failure> {
    match command {
        PolicyCommand::Set { org, file, allow_http } => {
            let bytes = files::read_bytes(&file).map_err(|error| {
                usage(format!("Cannot read {}: {error}. Give the policy's file.", file.display()))
            })?;
            let rules = read_rules(&bytes, allow_http)?;
            registry.set_rules(&Actor::Operator, &org, &rules).await?;
            let shown = format!("Set the policy of {org}. Members get it with their next sync.");
            done(json!({"ok": true, "organisation": org, "policy": rules}), &[shown])
        }
        PolicyCommand::Show { org } => {
            let rules = json!(registry.rules(&registry.scope_of(Some(&org)).await?).await?);
            let shown = terminal::json(&rules) + "\n";
            Ok(Report::new(json!({"ok": true, "organisation": org, "policy": rules}), shown))
        }
    }
}
