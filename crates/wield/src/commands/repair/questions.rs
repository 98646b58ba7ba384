//! A repair's questions: asked at the terminal, or else answered by `--pick`.

use wield_builder::repair::{Picks, Question};
use wield_recipe::{ErrorCode, Failure};

use crate::cli::usage;
use crate::install::shell_word;
use crate::render::terminal;
use crate::report::Report;

pub fn read_picks(flags: &[String]) -> Result<Picks, Failure> {
    let read = |flag: &String| {
        let (about, number) = flag.rsplit_once('=')?;
        Some((about.to_owned(), number.parse().ok()?))
    };
    let wrong = || usage("--pick takes FIELD=NUMBER, as the question names them.");
    flags.iter().map(|flag| read(flag).ok_or_else(wrong)).collect()
}

pub fn ask(questions: &[Question]) -> Result<Picks, Failure> {
    let (mut picks, mut lines) = (Picks::new(), std::io::stdin().lines());
    for question in questions {
        eprint!("{}", shown(question));
        let most = question.options.len();
        let number = loop {
            eprint!("Your choice (0 to {most}): ");
            let Some(Ok(line)) = lines.next() else {
                let message = "The question got no answer, so the recipe is as it was.";
                return Err(Failure::new(ErrorCode::Cancelled, message));
            };
            if let Some(number) = line.trim().parse().ok().filter(|number| *number <= most) {
                break number;
            }
        };
        picks.insert(question.about.clone(), number);
    }
    Ok(picks)
}

/// `recording` is the flag that names a recording which the answers depend on, if there is one.
pub fn unanswered(questions: &[Question], picks: &Picks, recording: &str) -> Report {
    let given = picks.iter().map(|(about, number)| format!("{about}={number}"));
    let open = questions.iter().map(|question| format!("{}=NUMBER", question.about));
    let flags: String =
        given.chain(open).map(|it| format!(" --pick {}", shell_word(&it))).collect();
    let message = format!(
        "More than one mending is plausible, and Wield does not guess. The person chooses: run \
         this at a terminal, or again with{recording}{flags} (0 for none of the options)."
    );
    Report::from(Failure::new(ErrorCode::SiteChanged, message))
        .with_member("questions", serde_json::json!(questions))
        .with_preamble(questions.iter().map(shown).collect())
}

fn shown(Question { text, options, .. }: &Question) -> String {
    let options = options.iter().zip(1..).map(|(option, number)| match &option.samples[..] {
        [] => format!("  {number}  {}", option.place),
        samples => format!("  {number}  {}, today: {}", option.place, samples.join(" | ")),
    });
    let lines = [text.clone()].into_iter().chain(options).chain(["  0  none of these".to_owned()]);
    lines.map(|line| terminal::line(&line) + "\n").collect()
}
