//! From the program's name and arguments to a command.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use wield_home::Home;

use crate::cli::{Cli, Command, usage};
use crate::report::Report;

/// On an error, or after help, it has printed all that there is to say.
pub fn parse() -> Result<Cli, ExitCode> {
    // The browser passes the extension's origin, and on Windows a window's handle.
    if Home::of_native_host().is_some() {
        return Ok(Cli { json: false, command: Command::Bridge });
    }
    let mut args: Vec<OsString> = std::env::args_os().collect();
    let name = args.first().and_then(|program| Path::new(program).file_stem()?.to_str());
    let is_version = args.get(1).is_some_and(|flag| flag == "--version" || flag == "-V");
    match name {
        Some("wield-mcp") if args.len() == 1 => args.push("mcp".into()),
        Some("wield-dev") if !is_version => drop(args.splice(..1, ["wield".into(), "dev".into()])),
        Some("wield-build") if names_no_command(&args[1..]) => {
            args.splice(..1, ["wield".into(), "build".into()]);
        }
        _ => {}
    }
    // An AI app waits for this one, and building clap's commands takes time and memory.
    if args.len() == 2 && args[1] == "mcp" {
        return Ok(Cli { json: false, command: Command::Mcp });
    }
    Cli::try_parse_from(&args).map_err(|error| {
        let wants_json = args.iter().take_while(|arg| *arg != "--").any(|arg| arg == "--json");
        let message = error.render().to_string();
        let hidden = without_api_keys(&message, &args);
        if error.use_stderr() && (wants_json || hidden.is_some()) {
            let message = hidden.unwrap_or(message);
            let failure = usage(message.trim().trim_start_matches("error: "));
            return Report::from(failure).finish(wants_json);
        }
        error.print().ok();
        ExitCode::from(if error.use_stderr() { 2 } else { 0 })
    })
}

/// In place of clap's `message`, if that quotes an API key among `args`.
fn without_api_keys(message: &str, args: &[OsString]) -> Option<String> {
    let is_quoted = |arg: &str| {
        let value = arg.split_once('=').map_or(arg, |(_, value)| value).trim();
        let is_key = value.starts_with("wield_") && !value.contains(['.', '/']);
        (is_key || arg.starts_with("--api-key=")) && message.contains(value)
    };
    args.iter().skip(1).any(|arg| is_quoted(&arg.to_string_lossy())).then(|| {
        "An API key is no argument, since the shell's history would keep it, and --key is for a \
         root key's fingerprint. --api-key takes no value: `wield source add URL --api-key` asks \
         for the key, or reads it from a pipe."
            .to_owned()
    })
}

/// `wield-build FILE` builds, and `wield-build lint` is `wield lint`.
fn names_no_command(args: &[OsString]) -> bool {
    let first = args.iter().find(|arg| *arg != "--json").and_then(|arg| arg.to_str());
    let is_general = |word| ["help", "--help", "-h", "--version", "-V"].contains(&word);
    first.is_some_and(|word| !Command::has_subcommand(word) && !is_general(word))
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;

    use super::*;

    /// Each line of `help` that is a command, up to a redirection or a comment.
    fn examples(help: &str) -> Vec<Vec<String>> {
        let from_label = help.lines().skip_while(|line| !line.starts_with("Example"));
        let commands = from_label.filter_map(|line| Some(&line[line.rfind("wield ")?..]));
        let words = |command: &str| shlex::split(command.split(['>', ')']).next()?);
        commands.map(|command| words(command).expect(command)).collect()
    }

    fn check(command: &clap::Command, path: &[&str]) -> usize {
        let examples = examples(&command.clone().render_help().to_string());
        for words in &examples {
            Cli::try_parse_from(words).unwrap_or_else(|error| panic!("{words:?}: {error}"));
        }
        let is_of_it = |words: &Vec<String>| words.iter().take(path.len()).eq(path);
        assert!(examples.iter().any(is_of_it), "`{}` has no example", path.join(" "));
        let below = command.get_subcommands().filter(|one| !one.is_hide_set());
        1 + below.map(|one| check(one, &[path, &[one.get_name()]].concat())).sum::<usize>()
    }

    #[test]
    fn each_command_has_an_example_that_parses() {
        Cli::command().debug_assert();
        assert!(check(&Cli::command(), &["wield"]) > 60);
    }
}
