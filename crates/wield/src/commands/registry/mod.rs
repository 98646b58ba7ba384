//! `wield registry`: what an operator does. Each command opens the database itself, so it needs no
//! key, and works whether or not a server runs.

mod access;
mod check;
mod recipes;
mod serve;
mod upkeep;

use std::path::PathBuf;
use std::time::Duration;

use clap::{Args, Subcommand};
use serde_json::Value;
use wield_home::env;
use wield_recipe::Failure;
use wield_registry::{Place, Registry};

use crate::cli::usage;
use crate::progress::Progress;
use crate::render::terminal;
use crate::report::Report;

#[derive(Debug, Args)]
pub struct RegistryArgs {
    /// The folder of the root key and the SQLite database [default: WIELD_REGISTRY_DATA]
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Use PostgreSQL [default: WIELD_REGISTRY_DATABASE]
    #[arg(long, global = true, value_name = "URL")]
    database: Option<String>,
    #[command(subcommand)]
    command: RegistryCommand,
}

#[derive(Debug, Subcommand)]
enum RegistryCommand {
    /// Start a registry, and make its keys and its database on first use
    #[command(after_help = "Example: wield registry serve --data registry --listen 127.0.0.1:8740")]
    Serve(serve::ServeArgs),
    #[command(flatten)]
    Opened(OpenedCommand),
    /// Make a registry from a backup, on either database
    #[command(after_help = "Example: wield registry restore backup.jsonl --data registry")]
    Restore {
        /// What `backup` wrote
        file: PathBuf,
    },
}

/// Those that need a registry which exists.
#[derive(Debug, Subcommand)]
enum OpenedCommand {
    /// Add and list organisations
    #[command(subcommand, after_help = "Example: wield registry org add acme --data registry")]
    Org(access::OrgCommand),
    /// Create, list and revoke API keys
    #[command(subcommand, after_help = "Example: wield registry api-key list --data registry")]
    ApiKey(access::ApiKeyCommand),
    /// Set what an organisation binds and forbids for its members
    #[command(subcommand, after_help = "Example: wield registry policy show acme --data registry")]
    Policy(access::PolicyCommand),
    /// List recipes without the gates. Their pages say so
    #[command(after_help = "Example: wield registry import recipes/ --org acme --data registry")]
    Import(recipes::ImportArgs),
    /// Take a recipe back, so that clients refuse it
    #[command(after_help = "Example: wield registry revoke example.org/search 2 --data registry")]
    Revoke(recipes::RevokeArgs),
    /// After a flood: delete the submissions that nobody has reviewed
    #[command(after_help = "Example: wield registry clear-queue --last 2h --data registry")]
    ClearQueue {
        /// Those that came within this time, such as 2h
        #[arg(long, value_name = "TIME", value_parser = serve::duration)]
        last: Duration,
    },
    /// Run the health checks now, and record them
    #[command(after_help = "Example: wield registry check example.org/search --data registry")]
    Check(check::CheckArgs),
    /// Write the public part as static files, for any web host
    #[command(after_help = "Example: wield registry export --out public --data registry")]
    Export(recipes::ExportArgs),
    /// Replace the working key. Clients follow by themselves
    #[command(after_help = "Example: wield registry rotate --data registry")]
    Rotate(upkeep::RotateArgs),
    /// Print the root key's fingerprint, for people to compare with what `wield source add` shows
    #[command(after_help = "Example: wield registry fingerprint --data registry")]
    Fingerprint,
    /// Show who changed what, newest first
    #[command(after_help = "Example: wield registry audit --org acme -n 20 --data registry")]
    Audit(upkeep::AuditArgs),
    /// Write everything to one file, private keys included, also while it runs
    #[command(after_help = "Example: wield registry backup --out backup.jsonl --data registry")]
    Backup {
        /// The file to write
        #[arg(long, value_name = "FILE")]
        out: PathBuf,
    },
}

impl RegistryArgs {
    pub fn serves(&self) -> bool {
        matches!(self.command, RegistryCommand::Serve(_))
    }
}

impl OpenedCommand {
    fn work(&self) -> &'static str {
        match self {
            Self::Import(_) => "Importing the recipes",
            Self::Check(_) => "Running the health checks",
            Self::Export(_) => "Writing the export",
            Self::Backup { .. } => "Writing the backup",
            _ => "Waiting for the database",
        }
    }
}

pub async fn registry(args: RegistryArgs, as_json: bool) -> Result<Report, Failure> {
    let data = args.data.or_else(|| env::path(env::REGISTRY_DATA)).ok_or_else(|| {
        usage(format!("Name the registry's folder with --data DIR, or {}.", env::REGISTRY_DATA))
    })?;
    let database_url = args.database.or_else(|| std::env::var(env::REGISTRY_DATABASE).ok());
    let place = Place { data, database_url: database_url.filter(|url| !url.is_empty()) };
    match args.command {
        RegistryCommand::Serve(args) => serve::serve(place, args, as_json).await,
        RegistryCommand::Restore { file } => {
            let _progress = Progress::start("Restoring the backup");
            upkeep::restore(place, &file).await
        }
        RegistryCommand::Opened(command) => {
            let _progress = Progress::start(command.work());
            let registry = Registry::open(place).await?;
            let outcome = with_registry(&registry, command).await;
            registry.close().await;
            outcome
        }
    }
}

async fn with_registry(registry: &Registry, command: OpenedCommand) -> Result<Report, Failure> {
    match command {
        OpenedCommand::Org(command) => access::org(registry, command).await,
        OpenedCommand::ApiKey(command) => access::api_key(registry, command).await,
        OpenedCommand::Policy(command) => access::policy(registry, command).await,
        OpenedCommand::Import(args) => recipes::import(registry, args).await,
        OpenedCommand::Revoke(args) => recipes::revoke(registry, args).await,
        OpenedCommand::ClearQueue { last } => recipes::clear_queue(registry, last).await,
        OpenedCommand::Check(args) => check::check(registry, args).await,
        OpenedCommand::Export(args) => recipes::export(registry, args).await,
        OpenedCommand::Rotate(args) => upkeep::rotate(registry, args).await,
        OpenedCommand::Backup { out } => upkeep::back_up(registry, &out).await,
        OpenedCommand::Fingerprint => upkeep::fingerprint(registry).await,
        OpenedCommand::Audit(args) => upkeep::audit(registry, args).await,
    }
}

/// `lines` may quote anything, and are made safe here.
fn done(json: Value, lines: &[String]) -> Result<Report, Failure> {
    Ok(Report::new(json, lines.iter().map(|line| terminal::line(line) + "\n").collect()))
}
