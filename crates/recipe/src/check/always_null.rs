//! Warns of a member that a known name never has. Reading one is allowed, and never meant.

use super::{Checker, MOST_CHECKED_STEPS};
use crate::expression::{Expression, Reference};
use crate::problem::{Fault, Path, quoted};

impl Checker<'_> {
    pub(super) fn doubts(&self, expression: &Expression, sees_the_run: bool) -> Vec<Fault> {
        let is_of_the_run = |root: &str, member: &str| match root {
            "params" => self.file.params["properties"].get(member).is_some(),
            "steps" => self.file.steps.iter().take(MOST_CHECKED_STEPS).any(|it| it.id == member),
            _ => (root, member) == ("site", "url"),
        };
        let is_wanted = self.findings.wants_warnings();
        if is_wanted { expression.doubts(sees_the_run, is_of_the_run) } else { Vec::new() }
    }

    pub(super) fn always_null(&self, reference: &Reference, position: usize) -> Option<Fault> {
        let names: Vec<&str> = reference.names().iter().map(String::as_str).collect();
        let extracted = |position: usize| {
            let step = self.file.steps.get(position)?;
            let is_read = || self.findings.is_read(&Path::step(position).field("extract"));
            is_read().then(|| step.extract.names().collect())
        };
        let (length, known): (usize, Vec<&str>) = match names[..] {
            ["site", _, ..] => (2, vec!["url"]),
            ["page", _, ..] => (2, vec!["number", "cursor"]),
            ["response", "headers", name, ..] if name.contains(char::is_uppercase) => {
                return Some(never(&names[..3], "Header names are in lower case here."));
            }
            ["response", _, ..] => (2, vec!["status", "url", "headers", "json"]),
            ["current", _, ..] => (2, extracted(position)?),
            ["steps", id, field, ..] => {
                let mut steps = self.file.steps.iter().take(MOST_CHECKED_STEPS).enumerate();
                let (found, step) = steps.find(|(_, step)| step.id == id)?;
                if step.is_loop() {
                    let fix = format!("The step is a loop, so write `steps.{id}[].{field}`.");
                    return Some(never(&names[..3], &fix));
                }
                if self.file.tokens_from(step).any(|(_, secret)| secret == field) {
                    let fix =
                        "It is a token, which is taken out of `steps`. Use {{ tokens.NAME }}.";
                    return Some(never(&names[..3], fix));
                }
                (3, extracted(found)?)
            }
            _ => return None,
        };
        let name = names[length - 1];
        let cause = never(&names[..length], "").cause;
        (!known.contains(&name))
            .then(|| Fault::unknown("always_null", cause, name, known, "Check the name."))
    }
}

fn never(names: &[&str], fix: &str) -> Fault {
    let cause = format!("{} is always null", quoted(&names.join(".")));
    Fault::new("always_null", cause, fix).on_word(names.last().unwrap_or(&""))
}
