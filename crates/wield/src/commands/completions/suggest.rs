//! `wield suggest`: recipe ids, params and their choices, for a shell's Tab key.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use wield_catalog::own;
use wield_recipe::Failure;

use crate::render::{list, plain};
use crate::report::Report;
use crate::service::Service;

/// `words` follow the program's name, and the last is the one being typed. Nothing here is an
/// error, since that would be printed across the person's prompt.
pub fn suggest(words: &[String]) -> Report {
    let (typed, before) = words.split_last().map_or(("", words), |(last, rest)| (last, rest));
    let mut found = candidates(before, typed).unwrap_or_default();
    found.retain(|word| word.starts_with(typed) && word.chars().all(is_plain_in_a_shell));
    let lines = found.iter().map(|word| format!("{word}\n")).collect();
    Report::new(json!({"ok": true, "suggestions": found}), lines)
}

fn candidates(before: &[String], typed: &str) -> Result<BTreeSet<String>, Failure> {
    let Some(words) = without_flags(before).filter(|_| !typed.starts_with('-')) else {
        return Ok(BTreeSet::new());
    };
    Ok(match words.as_slice() {
        ["run" | "show" | "repair"] => {
            Service::open()?.catalog().ids().map(ToString::to_string).collect()
        }
        ["forget"] => own::latest(&Service::open()?.home).keys().map(ToString::to_string).collect(),
        ["run", id, given @ ..] => {
            let loaded = Service::open()?.catalog().load(id)?;
            assignments(&loaded.recipe.params["properties"], given, typed)
        }
        _ => BTreeSet::new(),
    })
}

/// `None` if the word being typed is a flag's value. All but two of these commands' flags take one.
fn without_flags(words: &[String]) -> Option<Vec<&str>> {
    let (mut kept, mut words) = (Vec::new(), words.iter());
    while let Some(word) = words.next() {
        if !word.starts_with('-') {
            kept.push(word.as_str());
        } else if !["--json", "--record"].contains(&word.as_str()) && !word.contains('=') {
            words.next()?;
        }
    }
    Some(kept)
}

/// `NAME=` for each param that is not given yet, or after that each of its choices.
fn assignments(params: &Value, given: &[&str], typed: &str) -> BTreeSet<String> {
    if let Some((name, _)) = typed.split_once('=') {
        let choices = list(&params[name]["enum"]).iter();
        return choices.map(|choice| format!("{name}={}", plain(choice))).collect();
    }
    let names = params.as_object().into_iter().flatten().map(|(name, _)| format!("{name}="));
    names.filter(|name| !given.iter().any(|word| word.starts_with(name))).collect()
}

/// A choice is a recipe's own text, and bash puts it on the command line unquoted.
fn is_plain_in_a_shell(c: char) -> bool {
    c.is_alphanumeric() || "-_./=+,".contains(c)
}
