//! One module for each command.

mod attend;
mod browser;
mod build;
mod completions;
pub mod dev;
mod doctor;
mod find;
mod lint;
mod new;
mod own;
mod pin;
pub mod publish;
mod record;
pub mod registry;
pub mod repair;
pub mod review;
mod run;
pub mod setup;
mod show;
mod site;
pub mod site_request;
mod skill;
pub mod source;
mod status;
pub mod uninstall;
pub mod unpublish;

use wield_home::Home;
use wield_recipe::Failure;

use crate::cli::{Cli, Command};
use crate::report::Report;
use crate::{background_sync, demo, install, mcp, render, teach};

/// Who asks, in the log.
const AGENT: &str = "wield-cli";

pub async fn dispatch(cli: Cli) -> Result<Report, Failure> {
    let as_json = cli.wants_json();
    if !as_json && !matches!(cli.command, Command::Mcp | Command::Bridge) {
        crate::progress::turn_on();
    }
    match &cli.command {
        // They see to it themselves, so as not to hold up their first answer.
        Command::Mcp | Command::Bridge => {}
        // A dry run changes nothing, and the real one needs no upgrade before it.
        Command::Setup(_) | Command::Uninstall(_) => {}
        _ => install::catch_up(),
    }
    match cli.command {
        Command::Demo { write } => demo::show(write, as_json).await,
        Command::Setup(args) if args.bundle => {
            install::catch_up_beside(setup::setup(args, as_json)).await
        }
        Command::Setup(args) => setup::setup(args, as_json).await,
        Command::Uninstall(args) => uninstall::uninstall(args, as_json).await,
        Command::Browser(args) => browser::browse(args, as_json).await,
        Command::Site(command) => site::site(command).await,
        Command::Source(command) => source::source(command),
        Command::Find { query, limit } => then_sync(find::find(&query.join(" "), limit)),
        Command::Show { id } => show::show(&id),
        Command::Run(args) => then_sync(run::run(args, as_json).await),
        Command::Record { url, out } => record::record(&url, out.as_deref()).await,
        Command::Build(args) => build::build(args).await,
        Command::Confirm { file, url } => own::confirm(&file, url.as_deref()).await,
        Command::Repair(args) => repair::repair(args, as_json).await,
        Command::Forget { id } => own::forget(&id),
        Command::New(args) => new::new(args),
        Command::Lint { paths, strict } => Ok(lint::lint(&paths, strict)),
        Command::Dev(command) => dev::dev(command, as_json).await,
        Command::Schema => Ok(schema()),
        Command::Publish(args) => publish::publish(&args),
        Command::Unpublish(args) => unpublish::unpublish(&args),
        Command::Review(args) => review::review(args).await,
        Command::Registry(args) => Box::pin(registry::registry(args, as_json)).await,
        Command::Mcp => install::catch_up_beside(mcp::serve()).await.map(|()| Report::silent()),
        Command::Status => status::status().await,
        Command::Log { limit } => log(limit),
        Command::Doctor => doctor::doctor().await,
        Command::Completions { shell } => Ok(completions::completions(shell)),
        Command::Skill { into } => skill::skill(into.as_deref()),
        Command::Suggest { words } => Ok(completions::suggest::suggest(&words)),
        Command::Bridge => bridge().await.map(|()| Report::silent()),
    }
}

/// Also after a failure, which a sync may mend.
fn then_sync(outcome: Result<Report, Failure>) -> Result<Report, Failure> {
    background_sync::start_due();
    outcome
}

fn schema() -> Report {
    let schema = wield_recipe::format::json_schema();
    let text = format!("{schema:#}\n");
    Report::new(serde_json::json!({"ok": true, "schema": schema}), text)
}

fn log(limit: usize) -> Result<Report, Failure> {
    let (mut json, text) = render::logs::both(&Home::locate()?, limit)?;
    json["ok"] = true.into();
    Ok(Report::new(json, text))
}

async fn bridge() -> Result<(), Failure> {
    let home = Home::locate()?;
    let mut installed = install::for_bridge(&home);
    let (upkeep, mut fate) = (background_sync::Upkeep::start(), installed.fate);
    // The bridge asks at each call, and when `wield source add` rouses it.
    installed.fate = Box::new(move || {
        upkeep.look_soon();
        fate()
    });
    wield_bridge::host::serve(home, installed, teach::hold).await
}
