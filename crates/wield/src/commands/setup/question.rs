//! A question on standard input, which may be a person, a pipe with answers, or nobody.

use std::io::{BufRead, IsTerminal, Read, Write};
use std::time::Duration;

use tokio::sync::oneshot;

/// A program that leaves its end of the pipe open has no answer to give.
const PIPE_PATIENCE: Duration = Duration::from_secs(5);
const MOST_LINE_BYTES: u64 = 256;

#[derive(Clone, Copy, PartialEq)]
pub enum Answer {
    Yes,
    No,
    Choose,
}

pub fn has_person() -> bool {
    std::io::stdin().is_terminal()
}

/// Enter alone gives `usual`, but only at a terminal. `None` if nobody answers.
pub async fn ask(question: &str, offered: &[Answer], usual: Answer) -> Option<Answer> {
    let shown = |answer: &Answer| {
        let (first, rest) = answer.word().split_at(1);
        if *answer == usual { first.to_uppercase() + rest } else { answer.word().to_owned() }
    };
    let options: Vec<String> = offered.iter().map(shown).collect();
    loop {
        write!(std::io::stderr(), "{question} [{}] ", options.join("/")).ok();
        let line = read_line().await;
        if line.is_none() || !has_person() {
            writeln!(std::io::stderr()).ok();
        }
        let typed = line?.trim_start_matches('\u{feff}').trim().to_lowercase();
        let answer = match typed.as_str() {
            "" => has_person().then_some(usual),
            _ => offered.iter().copied().find(|answer| answer.word().starts_with(&typed)),
        };
        if answer.is_some() || !has_person() {
            return answer;
        }
    }
}

impl Answer {
    fn word(self) -> &'static str {
        match self {
            Self::Yes => "yes",
            Self::No => "no",
            Self::Choose => "choose",
        }
    }
}

async fn read_line() -> Option<String> {
    let (sender, line) = oneshot::channel();
    std::thread::spawn(move || {
        let mut line = Vec::new();
        std::io::stdin().lock().take(MOST_LINE_BYTES).read_until(b'\n', &mut line).ok();
        sender.send(line).ok();
    });
    let line = if has_person() {
        line.await
    } else {
        tokio::time::timeout(PIPE_PATIENCE, line).await.ok()?
    };
    line.ok().filter(|line| !line.is_empty()).map(|it| String::from_utf8_lossy(&it).into_owned())
}
