//! Whether to use colour, by the same rules as clap's help: a terminal, `NO_COLOR`, `TERM`,
//! `CLICOLOR` and `CLICOLOR_FORCE`.

use anstream::ColorChoice;

pub fn on_stdout() -> bool {
    anstream::stdout().current_choice() == ColorChoice::AlwaysAnsi
}

pub fn on_stderr() -> bool {
    anstream::stderr().current_choice() == ColorChoice::AlwaysAnsi
}
