//! `wield setup`: the one command that writes outside the home.

pub mod apps;
pub mod bundle;
pub mod changes;
mod connecting;
mod first_run;
pub mod obstacles;
mod plan;
pub mod question;
pub mod receipt;
pub mod selection;
pub mod server;
pub mod settings;
mod steps;

use clap::Args;
use serde_json::{Value, json};
use wield_bridge::browsers::Computer;
use wield_home::{Home, env};
use wield_recipe::{ErrorCode, Failure};
use wield_system::process;

use crate::install;
use crate::render::terminal;
use crate::report::{Report, say, tell};
use changes::{Action, Change, Place};
use connecting::{Connecting, Patience};
use plan::Plan;
use question::Answer;
use selection::Selection;

const NO_BROWSER: &str = "Found no Chromium, Brave, Edge, Vivaldi or Chrome. Install one";

#[derive(Debug, Args)]
#[command(
    after_help = "Examples:\n  wield setup\n  wield setup --yes --only brave,cursor --no-wait"
)]
pub struct SetupArgs {
    /// Make the changes without asking
    #[arg(long, short)]
    yes: bool,
    /// Only show what would change
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    selection: Selection,
    /// How long to wait for the extension [default: 600 at a terminal, else 20]
    #[arg(long, value_name = "SECONDS")]
    wait: Option<u64>,
    /// Do not wait for the extension, and make no first run
    #[arg(long, conflicts_with = "wait")]
    no_wait: bool,
    /// Put this version in the place of a newer one that has set the home up
    #[arg(long, conflicts_with = "dry_run")]
    downgrade: bool,
    /// For an MCPB bundle: connect the browsers without asking, and then serve MCP
    #[arg(long, conflicts_with_all = ["downgrade", "dry_run", "only", "skip", "wait"])]
    pub bundle: bool,
}

/// Says things as they happen. With `--json`, standard output is kept for the result.
#[derive(Clone, Copy)]
pub struct Voice {
    pub as_json: bool,
}

impl Voice {
    /// What a result in JSON holds too.
    pub fn narrate(self, text: &str) {
        if !self.as_json {
            say(text);
        }
    }

    /// What the person needs now.
    pub fn tell(self, text: &str) {
        if self.as_json {
            tell(text);
        }
        self.narrate(text);
    }
}

pub fn this_computer() -> Result<Computer, Failure> {
    let message = "This account has no home folder, and so no browser or AI app. Set HOME.";
    Computer::this().ok_or_else(|| Failure::new(ErrorCode::SetupFailed, message))
}

pub async fn setup(args: SetupArgs, as_json: bool) -> Result<Report, Failure> {
    if args.bundle {
        return bundle::serve().await.map(|()| Report::silent());
    }
    let (home, computer, voice) = (Home::locate()?, this_computer()?, Voice { as_json });
    if !args.dry_run {
        if args.downgrade { install::downgrade(&home) } else { install::restore(&home) }?;
        voice.narrate(&terminal::line(&format!(
            "Wield's own files are in {}",
            home.root().display()
        )));
    }
    let mut plan = Plan::draw_up(&computer, &home, &args.selection)?;
    let is_asking = plan.changes.iter().any(Change::is_due) && !args.yes && !args.dry_run;
    if is_asking {
        voice.tell(&overview(&plan))
    } else {
        voice.narrate(&overview(&plan))
    }
    let refusal = match is_asking {
        true => consent(&mut plan.changes).await.err(),
        false => args.dry_run.then_some("This was a dry run, so nothing was changed."),
    };

    let mut ending = Ending { json: json!({"applied": refusal.is_none()}), ..Ending::default() };
    match refusal {
        Some(refusal) => ending.next = Some(refusal.to_owned()),
        None => {
            plan.carry_out(&computer, &home)?;
            narrate_changes(&plan, voice);
        }
    }
    let has_agreed = args.yes || is_asking;
    let has_no_browser = plan.open_browsers().is_empty();
    let is_declined = |change: &Change| change.is_browser() && change.action == Action::Declined;
    let wants_browser =
        args.selection.has_browsers() && !(has_no_browser && plan.changes.iter().any(is_declined));
    // That no browser could connect is worth saying, whatever the answer was.
    if wants_browser && (refusal.is_none() || has_no_browser) {
        let patience = Patience::of(&args, has_agreed);
        let connecting = Connecting { plan: &plan, computer: &computer, home: &home, voice };
        ending.failure = connecting.see_through(patience, &mut ending).await.err();
    }
    let named = plan.changes.iter().filter(|change| args.selection.insists_on(change.id));
    let unmet = named.filter_map(Change::complaint).next();
    ending.failure = ending.failure.or(unmet.map(|it| Failure::new(ErrorCode::SetupFailed, it)));
    Ok(ending.report(&plan, &home))
}

fn overview(plan: &Plan) -> String {
    let mut text = format!("\n{}", changes::table(&plan.changes));
    let apps = || plan.changes.iter().filter(|change| !change.is_browser());
    if apps().any(Change::is_due) {
        let words: Vec<String> = server::words(&plan.server).map(install::shell_word).collect();
        text += &format!(
            "\nThese apps get the MCP server \"wield\", which starts: {}\n\
             All else in their files stays, and each is backed up first.\n",
            terminal::line(&words.join(" "))
        );
    }
    for obstacle in &plan.obstacles {
        text += &format!("\n{}\n", terminal::line(&obstacle.message));
    }
    if process::is_root() && env::text("SUDO_USER").is_some_and(|user| user != "root") {
        text += "\nThis runs under sudo. Set-up needs none, and your browser cannot use root's files.\n";
    }
    text
}

/// The error says why nothing is changed.
async fn consent(changes: &mut [Change]) -> Result<(), &'static str> {
    const DECLINED: &str = "Nothing outside Wield's own folder was changed.";
    const UNANSWERED: &str = "No answer came, so nothing outside Wield's own folder was changed. \
                              To make these changes, run: wield setup --yes";
    let offered = [Answer::Yes, Answer::No, Answer::Choose];
    match question::ask("Make these changes?", &offered, Answer::Yes).await.ok_or(UNANSWERED)? {
        Answer::Yes => return Ok(()),
        Answer::No => return Err(DECLINED),
        Answer::Choose => {}
    }
    let mut due: Vec<&mut Change> = changes.iter_mut().filter(|change| change.is_due()).collect();
    for of_one in due.chunk_by_mut(|a, b| a.id == b.id) {
        let question = format!("  {}?", of_one[0].name);
        if question::ask(&question, &offered[..2], Answer::Yes).await.ok_or(UNANSWERED)?
            == Answer::No
        {
            of_one.iter_mut().for_each(|change| change.action = Action::Declined);
        }
    }
    if due.iter().any(|change| change.is_due()) { Ok(()) } else { Err(DECLINED) }
}

fn narrate_changes(plan: &Plan, voice: Voice) {
    let is_left_alone = |change: &Change| change.action == Action::LeftAlone;
    let made = || plan.changes.iter().filter(|change| change.is_due());
    let mut lines = vec![match changes::names(made()).as_str() {
        "" if plan.changes.iter().any(is_left_alone) => "Nothing was changed.".to_owned(),
        "" => "There was nothing to change.".to_owned(),
        names => format!("Set up: {names}."),
    }];
    let backups = made().filter_map(|change| change.backup.as_ref());
    lines.extend(backups.map(|backup| format!("  Backup: {}", backup.display())));
    match changes::names(made().filter(|change| !change.is_browser())).as_str() {
        "" => {}
        names => lines.push(format!("Restart {names} to see Wield there.")),
    }
    lines.iter().for_each(|line| voice.narrate(&terminal::line(line)));
    for change in plan.changes.iter().filter(|change| is_left_alone(change)) {
        if let Place::App(app, _) = change.place {
            let sample = terminal::escape(&settings::sample(app, &plan.server));
            voice.narrate(&format!(
                "\nTo add Wield to {} by hand:\n{}",
                app.name,
                sample.trim_end()
            ));
        }
    }
    if plan.changes.iter().all(Change::is_browser) {
        let settings = terminal::json(&json!({"mcpServers": {"wield": plan.server}}));
        voice.narrate(&format!("\nTo add Wield to an AI app by hand:\n{settings}"));
    }
}

#[derive(Default)]
struct Ending {
    /// Members of the result.
    json: Value,
    /// The last word.
    next: Option<String>,
    failure: Option<Failure>,
}

impl Ending {
    fn report(self, plan: &Plan, home: &Home) -> Report {
        let complaints = plan.changes.iter().filter_map(Change::complaint);
        let warnings: Vec<String> =
            complaints.chain(plan.cautions()).chain(install::version_notice(home)).collect();
        let text = self.next.as_ref().map(|next| format!("{next}\n")).unwrap_or_default();
        let mut report = match self.failure {
            Some(failure) => Report::from(failure),
            None => Report::new(json!({"ok": true, "next": self.next}), text),
        };
        let about = json!({
            "extension": home.extension_dir(), "mcp_server": plan.server,
            "obstacles": plan.obstacles, "warnings": warnings,
        });
        for members in [self.json, changes::json(&plan.changes), about] {
            for (name, value) in members.as_object().into_iter().flatten() {
                report = report.with_member(name, value.clone());
            }
        }
        report.with_warnings(warnings)
    }
}
