//! `wield review`: a maintainer takes public submissions through the second and the third gate.

mod queue;
mod run;
mod show;
mod submission;

use clap::{Args, Subcommand};
use serde_json::json;
use wield_catalog::remote::scopes::{MAINTAINERS, REVIEW};
use wield_recipe::Failure;

use crate::progress::Progress;
use crate::render::table;
use crate::report::Report;
use crate::service::Service;
use queue::Queue;
pub use submission::{State, Submission};

#[derive(Debug, Args)]
pub struct ReviewArgs {
    /// Which registry, if several fit
    #[arg(long, global = true, value_name = "NAME")]
    source: Option<String>,
    #[command(subcommand)]
    command: ReviewCommand,
}

#[derive(Debug, Subcommand)]
enum ReviewCommand {
    /// List the submissions that wait for a review or a run
    #[command(after_help = "Example: wield review list")]
    List,
    /// Show what a submission may do, and all of its text
    #[command(after_help = "Example: wield review show 5d1c")]
    Show {
        /// The submission's id, or how it starts
        id: String,
    },
    /// Pass a submission on to its live run
    #[command(after_help = "Example: wield review approve 5d1c")]
    Approve {
        /// The submission's id, or how it starts
        id: String,
        /// For the publisher
        #[arg(long, value_name = "TEXT")]
        note: Option<String>,
    },
    /// Turn a submission down, or take its approval back
    #[command(after_help = "Example: wield review reject 5d1c --note 'Its second step writes'")]
    Reject {
        /// The submission's id, or how it starts
        id: String,
        /// Tells the publisher why
        #[arg(long, value_name = "TEXT")]
        note: String,
    },
    /// Run an approved submission in your browser. If its checks pass, it is listed
    #[command(after_help = "Example: wield review run 5d1c query=tomato")]
    Run(run::RunArgs),
}

pub async fn review(args: ReviewArgs) -> Result<Report, Failure> {
    let service = Service::open()?;
    let _progress = Progress::start("Waiting for the registry");
    let queue = |scopes| Queue::open(&service.home, args.source.as_deref(), scopes);
    match args.command {
        ReviewCommand::List => list(&queue(MAINTAINERS)?),
        ReviewCommand::Show { id } => Ok(show::show(&queue(MAINTAINERS)?.fetch(&id)?)),
        ReviewCommand::Approve { id, note } => {
            decide(&queue(&[REVIEW])?, &id, "approve", &note.unwrap_or_default())
        }
        ReviewCommand::Reject { id, note } => decide(&queue(&[REVIEW])?, &id, "reject", &note),
        ReviewCommand::Run(run) => run::run(&service, &queue(MAINTAINERS)?, run).await,
    }
}

fn list(queue: &Queue) -> Result<Report, Failure> {
    let open = queue.waiting()?;
    let row = |one: &Submission| {
        let waits_for = match (one.overtaken_by, one.state) {
            (Some(taken), _) => format!("a rejection: version {taken} is taken"),
            (None, State::Approved) => "a live run".to_owned(),
            (None, _) => "a review".to_owned(),
        };
        let submitted = format!("{:.0}", one.submitted);
        vec![one.id.clone(), one.recipe.to_string(), one.version.to_string(), submitted, waits_for]
    };
    let shown = if open.is_empty() {
        "No submission is waiting.\n".to_owned()
    } else {
        table::table(&["id", "recipe", "version", "submitted", "waits for"], open.iter().map(row))
    };
    let submissions: Vec<_> = open.iter().map(|one| &one.json).collect();
    Ok(Report::new(json!({"ok": true, "submissions": submissions}), shown))
}

fn decide(queue: &Queue, id: &str, decision: &str, note: &str) -> Result<Report, Failure> {
    let (submission, _) = queue.fetch(id)?;
    let review = json!({"sha256": submission.sha256, "decision": decision, "note": note});
    let decided = queue.post(&submission, "review", &review)?;
    let mut shown = decided.progress();
    if decided.state == State::Approved {
        shown += &format!("Next: wield review run {}\n", decided.id);
    }
    Ok(Report::new(json!({"ok": true, "submission": decided.json}), shown))
}
