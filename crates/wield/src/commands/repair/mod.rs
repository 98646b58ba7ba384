//! `wield repair`.

mod case;
mod questions;

use std::io::IsTerminal;
use std::path::PathBuf;

use clap::Args;
use jiff::Timestamp;
use wield_builder::repair::Verdict;
use wield_recipe::{ErrorCode, Failure};

use super::build::check_destination;
use crate::progress;
use crate::render::terminal;
use crate::report::{Report, tell};
use case::Case;
use questions::{ask, read_picks, unanswered};

/// A run for each step that needs an earlier one mended, and some for pages.
const MOST_RUNS: usize = wield_recipe::limits::STEPS + 4;

#[derive(Debug, Args)]
pub struct RepairArgs {
    /// The recipe, as `wield find` names it
    pub id: String,
    /// Which bound instance [default: the one that the recipe was confirmed on]
    #[arg(long, value_name = "NAME")]
    pub instance: Option<String>,
    /// Answer a question: the option's number, or 0 for none of them
    #[arg(long = "pick", value_name = "FIELD=NUMBER")]
    pub picks: Vec<String>,
    /// Show the task again, and take the requests from that [default: if the site refuses one]
    #[arg(long, conflicts_with = "recording")]
    pub record: bool,
    /// Take the requests from this trace or HAR file
    #[arg(long, value_name = "FILE")]
    pub recording: Option<PathBuf>,
    /// Only write the mended recipe to this file
    #[arg(long, value_name = "FILE")]
    pub out: Option<PathBuf>,
}

pub async fn repair(args: RepairArgs, as_json: bool) -> Result<Report, Failure> {
    let picks = read_picks(&args.picks)?;
    if let Some(out) = &args.out {
        check_destination("--out", out, &[args.recording.as_deref()])?;
    }
    let (case, mut repair) = Case::open(&args)?;
    repair.picks = picks;
    let mut has_recording = args.record || args.recording.is_some();
    let mut again = String::new();
    if has_recording {
        again = case.take_recording(&mut repair, args.recording.as_deref()).await?;
    }
    for _ in 0..MOST_RUNS {
        let (now, exchanges) = (Timestamp::now(), case.look(&repair).await?);
        loop {
            match progress::during("Looking for what changed", || repair.mend(&exchanges, now))? {
                Verdict::Sound { notes } => return Ok(case.sound(notes)),
                Verdict::Mended(mending) => return case.finish(mending, as_json).await,
                Verdict::RunAgain => break,
                Verdict::Ask(questions) if as_json || !std::io::stdin().is_terminal() => {
                    return Ok(unanswered(&questions, &repair.picks, &again));
                }
                Verdict::Ask(questions) => repair.picks.extend(ask(&questions)?),
                Verdict::Record(cause) if has_recording => {
                    let message = format!(
                        "The recording does not help. {cause} Check that it shows the same task, \
                         or teach the task as a new recipe."
                    );
                    return Err(Failure::new(ErrorCode::SiteChanged, message));
                }
                Verdict::Record(cause) => {
                    tell(&format!("{} Show Wield the task once more.", terminal::line(&cause)));
                    (again, has_recording) = (case.take_recording(&mut repair, None).await?, true);
                    break;
                }
            }
        }
    }
    let message =
        "The site answers differently each time. Try again later, or teach the task again.";
    Err(Failure::new(ErrorCode::SiteChanged, message))
}
