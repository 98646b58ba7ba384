//! `wield uninstall`: takes back what set-up did, and then the home.

mod backups;
mod belongings;
mod bridges;
mod outside;

use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use wield_home::Home;
use wield_recipe::{ErrorCode, Failure};

use super::setup::changes::{self, Change};
use super::setup::question::{self, Answer};
use super::setup::receipt::Receipt;
use super::setup::selection::Selection;
use super::setup::{Voice, this_computer};
use crate::render::terminal;
use crate::report::Report;
use backups::{Backups, equals_its_file};
use belongings::Belongings;

#[derive(Debug, Args)]
#[command(after_help = "Examples:\n  wield uninstall\n  wield uninstall --yes --only cursor")]
pub struct UninstallArgs {
    /// Do it without asking
    #[arg(long, short)]
    yes: bool,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
    /// Delete your own recipes too, and set-up's backups
    #[arg(long, conflicts_with_all = ["only", "skip"])]
    purge: bool,
    #[command(flatten)]
    selection: Selection,
}

pub async fn uninstall(args: UninstallArgs, as_json: bool) -> Result<Report, Failure> {
    let (home, computer, voice) = (Home::locate()?, this_computer()?, Voice { as_json });
    let (receipt, warning) = match Receipt::read(&home) {
        Ok(receipt) => (receipt, None),
        Err(_) => {
            let path = Receipt::path(&home);
            let warning =
                format!("{} is damaged, so only the usual places were searched.", path.display());
            (Receipt::default(), Some(warning))
        }
    };
    let mut changes = outside::find(&computer, &home, &receipt, &args.selection);
    // The browsers and apps that stay connected need the home.
    let inside = |changes: &[Change]| {
        let is_unfinished = changes.iter().any(|change| change.complaint().is_some());
        let whole = || Belongings::of(&home, args.purge, is_unfinished);
        args.selection.is_everything().then(whole).unwrap_or_default()
    };
    let backups =
        |changes: &[Change]| Backups::find(&computer, &home, &receipt, &args.selection, changes);
    let planned = inside(&changes);
    let doomed_backups = if args.purge { backups(&changes).ours } else { Vec::new() };
    let has_work = changes.iter().any(Change::is_due)
        || !planned.doomed.is_empty()
        || !doomed_backups.is_empty();

    let overview = changes::table(&changes)
        + &planned.overview(&home)
        + &list("Backups to delete", &doomed_backups);
    let is_asking = has_work && !args.yes && !args.dry_run;
    if is_asking {
        voice.tell(&overview)
    } else {
        voice.narrate(&overview)
    }
    if is_asking {
        consent().await?;
    }

    let (mut faults, mut kept_backups) = (Vec::new(), Vec::new());
    if has_work && !args.dry_run {
        let before = backups(&changes);
        outside::take_back(&mut changes, &computer, &home, &receipt);
        // One that came while the question was open was not on the person's list.
        let is_agreed = |it: &PathBuf| doomed_backups.contains(it) || !before.contains(it);
        let is_doomed = |it: &PathBuf| (args.purge && is_agreed(it)) || equals_its_file(it);
        let Backups { ours, protected } = backups(&changes);
        let (doomed, spared): (Vec<_>, Vec<_>) = ours.into_iter().partition(is_doomed);
        kept_backups = [spared, protected].concat();
        faults.extend(doomed.iter().filter_map(|backup| belongings::delete(backup).err()));
        outside::remove_empty_folders(&receipt);
        if !planned.doomed.is_empty() {
            faults.extend(clear_home(&home, || inside(&changes)).await?);
        }
    }
    if !args.dry_run && !args.selection.is_everything() && receipt != Receipt::default() {
        outside::forget(&home, &args.selection, &changes)?;
    }
    faults.extend(changes.iter().filter_map(Change::complaint));
    let text = match (has_work, args.dry_run) {
        _ if !faults.is_empty() => String::new(),
        (false, _) => "There is nothing of this Wield to take back.\n".to_owned(),
        (true, true) => "This was a dry run, so nothing was changed.\n".to_owned(),
        (true, false) => list("These backups stay", &kept_backups) + &farewell(&args, &changes),
    };
    let report = match faults.is_empty() {
        true => Report::new(json!({"ok": true}), text),
        false => {
            let message =
                format!("{} Mend that, and run `wield uninstall` again.", faults.join(" "));
            Report::from(Failure::new(ErrorCode::SetupFailed, message)).with_text(text)
        }
    };
    let changes = changes::json(&changes);
    let warnings = Vec::from_iter(warning);
    Ok(report
        .with_member("warnings", warnings.clone().into())
        .with_warnings(warnings)
        .with_member("applied", (!args.dry_run).into())
        .with_member("browsers", changes["browsers"].clone())
        .with_member("apps", changes["apps"].clone())
        .with_member("home", planned.json(&home))
        .with_member("kept_backups", kept_backups.iter().map(|it| it.to_string_lossy()).collect()))
}

async fn consent() -> Result<(), Failure> {
    let message = match question::ask("Go ahead?", &[Answer::Yes, Answer::No], Answer::No).await {
        Some(Answer::Yes) => return Ok(()),
        Some(_) => "Nothing was changed.",
        None => "No answer came, so nothing was changed. To go ahead, add --yes.",
    };
    Err(Failure::new(ErrorCode::Cancelled, message))
}

/// Gives a sentence for each thing that would not go.
async fn clear_home(
    home: &Home,
    belongings: impl Fn() -> Belongings,
) -> Result<Vec<String>, Failure> {
    let lock = home.lock()?;
    let mut faults = Vec::from_iter(bridges::dismiss(home).await.err());
    // Looked for again, since a bridge writes as it ends.
    faults.extend(belongings().delete(home, lock));
    Ok(faults)
}

fn list(title: &str, paths: &[PathBuf]) -> String {
    let line = |path: &PathBuf| format!("  {}\n", terminal::line(&path.to_string_lossy()));
    let lines: String = paths.iter().map(line).collect();
    if lines.is_empty() { lines } else { format!("{title}\n{lines}") }
}

fn farewell(args: &UninstallArgs, changes: &[Change]) -> String {
    let is_whole = args.selection.is_everything();
    let apps = changes::names(changes.iter().filter(|it| it.is_due() && !it.is_browser()));
    let steps = [
        (is_whole || changes.iter().any(Change::is_browser))
            .then(|| "Click \"Remove\" under Wield on your browser's extensions page.".to_owned()),
        (!apps.is_empty()).then(|| format!("Restart {apps}.")),
        is_whole.then(|| {
            "Remove the program as you installed it: `cargo uninstall wield`, `npm uninstall --global \
             wield-mcp`, its folder, or the bundle in your AI app. Whenever it runs, it sets its home \
             up again."
                .to_owned()
        }),
    ];
    let steps: String = steps.iter().flatten().map(|step| format!("  {step}\n")).collect();
    format!("Done. What is left for you:\n{steps}")
}
