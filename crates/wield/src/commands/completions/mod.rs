//! `wield completions`: clap's script for the commands and flags, which first asks `wield suggest`
//! for what only this home knows.

pub mod suggest;

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use serde_json::json;

use crate::cli::Cli;
use crate::report::Report;

/// Where clap's function starts, in bash and in zsh.
const FUNCTION: &str = "_wield() {\n";

pub fn completions(shell: Shell) -> Report {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut visible(&Cli::command()), "wield", &mut script);
    let script = String::from_utf8_lossy(&script).into_owned();
    let starting_with = |lines: &str| script.replacen(FUNCTION, &format!("{FUNCTION}{lines}"), 1);
    let script = match shell {
        Shell::Bash => starting_with(include_str!("suggest.bash")),
        Shell::Zsh => starting_with(include_str!("suggest.zsh")),
        Shell::Fish => script + include_str!("suggest.fish"),
        _ => script,
    };
    Report::new(json!({"ok": true, "shell": shell.to_string(), "script": script}), script)
}

/// clap_complete would offer hidden commands and flags too.
fn visible(command: &Command) -> Command {
    let arguments = command.get_arguments().filter(|argument| !argument.is_hide_set());
    let subcommands = command.get_subcommands().filter(|command| !command.is_hide_set());
    let mut copy = Command::new(command.get_name().to_owned().leak() as &str)
        .args(arguments.cloned())
        .subcommands(subcommands.map(visible))
        .disable_help_subcommand(true);
    if let Some(about) = command.get_about() {
        copy = copy.about(about.clone());
    }
    if command.get_version().is_some() {
        copy = copy.version(env!("CARGO_PKG_VERSION"));
    }
    copy
}
