use std::path::Path;

use serde_json::json;
use wield_bridge::RunHandle;
use wield_builder::Examples;
use wield_recipe::Failure;

use super::AGENT;
use super::attend::attend;
use super::build::{check_destination, write_file};
use crate::cli::usage;
use crate::install::shell_word;
use crate::render::terminal;
use crate::report::Report;
use crate::service::Service;
use crate::teach::{self, Task, traces};

pub async fn record(url: &str, out: Option<&Path>) -> Result<Report, Failure> {
    let task = Task::at(url);
    task.check().map_err(|cause| usage(cause + "."))?;
    out.map_or(Ok(()), |out| check_destination("--out", out, &[]))?;
    let (service, handle) = (Service::open()?, RunHandle::default());
    let stripped = attend(&handle, teach::record(&service, task, AGENT, &handle)).await??;

    let id = &stripped.trace.id;
    let (mut path, mut warnings) = (traces::trace_path(&service.home, id), Vec::new());
    if let Some(out) = out {
        match write_file(out, traces::text_of(&stripped.trace)) {
            Ok(()) => path = out.to_owned(),
            Err(failure) => warnings.push(failure.message),
        }
    }
    let (path, examples) = (path.to_string_lossy(), stripped.suggested_examples());
    let shown = format!(
        "Wrote the trace to {path}\nIt holds names and types, and no value. Next:\n  \
         wield build {}{}\n",
        shell_word(&path),
        as_flags(&examples)
    );
    let side_file = traces::side_path(&service.home, id);
    let json = json!({
        "ok": true, "trace": path, "side_file": side_file.to_string_lossy(), "examples": examples,
        "warnings": warnings,
    });
    Ok(Report::new(json, terminal::escape(&shown)).with_warnings(warnings))
}

fn as_flags(examples: &Examples) -> String {
    let flag = |(name, value)| format!(" --example {}", shell_word(&format!("{name}={value}")));
    examples.iter().map(flag).collect()
}
