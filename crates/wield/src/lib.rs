//! The `wield` program: the command line and the MCP server.
//!
//! Both are thin layers over one service, so that they give the same results. This library exists
//! so that the program can have several names; [`main`] is all that it offers.

mod arguments;
mod background_sync;
mod binding;
mod cli;
mod commands;
mod demo;
mod embedded;
mod install;
mod launch;
mod mcp;
mod progress;
mod render;
mod report;
mod service;
mod signals;
mod teach;

use std::process::ExitCode;

use tokio::runtime::Builder;
use wield_recipe::{ErrorCode, Failure};

use report::Report;

/// A run that moves to another thread recurses as deeply there.
const MAIN_STACK_BYTES: usize = 8 * 1024 * 1024;
/// Each answers tens of thousands of reads a second, and more would only hold memory.
const MOST_SERVER_THREADS: usize = 4;

pub fn main() -> ExitCode {
    let cli = match arguments::parse() {
        Ok(cli) => cli,
        Err(exit) => return exit,
    };
    let as_json = cli.wants_json();
    let mut runtime = match &cli.command {
        cli::Command::Registry(args) if args.serves() => {
            let cores = std::thread::available_parallelism().map_or(1, usize::from);
            let mut runtime = Builder::new_multi_thread();
            runtime.worker_threads(cores.min(MOST_SERVER_THREADS));
            runtime
        }
        // One thread: the work is waiting, and a hop between threads would cost more than it saves.
        _ => Builder::new_current_thread(),
    };
    let outcome = match runtime.enable_all().thread_stack_size(MAIN_STACK_BYTES).build() {
        Ok(runtime) => {
            let outcome = runtime.block_on(commands::dispatch(cli));
            // A read from a terminal would otherwise hold the exit up.
            runtime.shutdown_background();
            outcome
        }
        Err(error) => Err(Failure::new(ErrorCode::SetupFailed, format!("Cannot start: {error}."))),
    };
    outcome.unwrap_or_else(Report::from).finish(as_json)
}
