//! The table, the counts and the exit status.

use std::collections::BTreeMap;

use serde_json::json;
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure};

use super::row::{Outcome, Row};
use crate::render::table;
use crate::report::Report;

/// `--json` has a reason whole.
const MOST_REASON_CHARACTERS: usize = 240;

pub fn report(rows: &[Row], left_out: usize) -> Report {
    let mut counts = BTreeMap::from([(Outcome::Passed, 0), (Outcome::Failed, 0)]);
    rows.iter().for_each(|row| *counts.entry(row.result).or_default() += 1);
    let shown = || table_of(rows) + &summary(&counts, left_out);
    let report = match (counts[&Outcome::Failed], no_network(rows)) {
        (0, None) if counts[&Outcome::Passed] == 0 => {
            Report::from(nothing_shown(rows)).with_text(shown() + "\n")
        }
        (0, None) => Report::new(json!({"ok": true}), shown() + "\n"),
        (0, Some(failure)) => failure.into(),
        (failed, _) => {
            let message = format!(
                "{failed} of {} failed. `wield dev run FILE` shows a recipe's requests, and \
                 `wield repair ID` mends one.",
                rows.len()
            );
            Report::from(Failure::new(ErrorCode::SiteChanged, message)).with_text(shown() + "\n")
        }
    };
    let report = report.with_member("counts", json!(counts));
    report.with_member("left_out", left_out.into()).with_member("recipes", json!(rows))
}

/// A script must not take it for a pass when no recipe was put to the test.
fn nothing_shown(rows: &[Row]) -> Failure {
    let first = rows.iter().find(|row| row.code.is_some()).or(rows.first());
    let why = first.and_then(|row| Some(format!(" {}: {}", row.recipe, row.reason.as_ref()?)));
    Failure::new(
        first.and_then(|row| row.code).unwrap_or(ErrorCode::InvalidUsage),
        format!("No recipe passed or failed, so this shows nothing.{}", why.unwrap_or_default()),
    )
}

fn no_network(rows: &[Row]) -> Option<Failure> {
    let first = rows.iter().find(|row| row.result == Outcome::Unreachable)?;
    let message = format!(
        "No site answered, so nothing was checked. Is there a network? {}",
        first.reason.as_ref()?
    );
    let is_silent = !rows.iter().any(|row| row.was_answered);
    is_silent.then(|| Failure::new(ErrorCode::NetworkError, message))
}

fn table_of(rows: &[Row]) -> String {
    let cells = rows.iter().map(|row| {
        vec![
            row.recipe.clone(),
            row.evidence.as_ref().map(ToString::to_string).unwrap_or_default(),
            row.result.words().to_owned(),
            row.time_ms.map(|time| format!("{time} ms")).unwrap_or_default(),
            shorten(row.reason.as_deref().unwrap_or_default(), MOST_REASON_CHARACTERS),
        ]
    });
    table::table(&["recipe", "evidence", "result", "time", "reason"], cells)
}

fn summary(counts: &BTreeMap<Outcome, usize>, left_out: usize) -> String {
    let each = counts.iter().map(|(outcome, count)| format!("{count} {}", outcome.words()));
    let mut summary = each.collect::<Vec<_>>().join(", ") + ".";
    if left_out > 0 {
        summary += &format!(" Left out as writes or for an instance: {left_out}.");
    }
    if counts.keys().any(|outcome| outcome.is_push_back()) {
        summary += "\nA site that pushes back shows nothing about its recipes. Try those later, \
            or in your browser with --browser.";
    }
    summary
}
