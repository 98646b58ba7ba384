//! A trial for people. Long values are cut; `--json` has them whole.

use serde_json::Value;
use wield_engine::verify::Check;
use wield_recipe::text::shorten;

use super::trial::{Host, Request, Trial};
use crate::render::{table, terminal};

const MOST_CHARACTERS: usize = 160;
const MOST_URL_CHARACTERS: usize = 400;

pub fn trial(trial: &Trial) -> String {
    let how = match trial.host {
        Host::Plain => "over plain HTTP".to_owned(),
        Host::Replay => format!("replayed as of {:.0}", trial.now),
        Host::Browser => "in the browser".to_owned(),
    };
    let (id, version) = (&trial.recipe.id, trial.recipe.version);
    let mut shown = line(0, &format!("{id}, version {version}, unsigned, {how}"));
    shown += &line(0, &format!("Params: {}", brief(&trial.params)));

    shown += &section("Requests", trial.requests().iter().map(request).collect());
    if let Ok(outcome) = &trial.played.result {
        shown += &section("Output", table::output(&outcome.output));
        shown += &section("Checks", trial.checks.iter().map(check).collect());
    }
    if let Some(Ok(path)) = &trial.saved {
        shown += "\n";
        shown += &line(0, &format!("Saved {}", path.display()));
    }
    shown
}

fn section(title: &str, body: String) -> String {
    if body.is_empty() { format!("\n{title}: none\n") } else { format!("\n{title}\n{body}") }
}

fn request(request: &Request) -> String {
    let url = shorten(request.url, MOST_URL_CHARACTERS);
    let mut shown = line(2, &format!("{}: {} {url}", request.step, request.method));
    if let Some(body) = request.body {
        shown += &line(4, &format!("sent {}", shorten(body, MOST_CHARACTERS)));
    }
    shown += &match request.status.zip(request.time_ms) {
        Some((status, time)) => line(4, &format!("{status} in {time} ms")),
        None => line(4, "no usable answer"),
    };
    shown.extend(request.answer.map(|text| line(4, &format!("answered {text}"))));
    let values = request.extracted.and_then(Value::as_object).into_iter().flatten();
    shown.extend(values.map(|(name, value)| line(4, &format!("{name} = {}", brief(value)))));
    shown
}

fn check(check: &Check) -> String {
    if check.passed {
        return line(2, &format!("pass  {}", check.expression));
    }
    let saw = check.saw.iter().map(|(name, value)| format!("{name} = {}", brief(value)));
    let details = check.error.iter().cloned().chain(saw).map(|detail| line(8, &detail));
    line(2, &format!("FAIL  {}", check.expression)) + &details.collect::<String>()
}

fn brief(value: &Value) -> String {
    let whole = value.to_string();
    let cut = shorten(&whole, MOST_CHARACTERS);
    match value {
        Value::Array(items) if cut != whole => format!("{cut} ({} in all)", items.len()),
        _ => cut,
    }
}

fn line(indent: usize, text: &str) -> String {
    format!("{:indent$}{}\n", "", terminal::line(text))
}
