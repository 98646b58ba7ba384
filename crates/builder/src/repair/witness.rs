//! A draft's output tells "no rows" from "rows that are no longer found" by a second selector,
//! which matches only while there are rows. It has no value to follow, so it follows its list.

use indexmap::IndexSet;
use serde_json::Value;

use super::readers::{Field, Source};
use super::table::{Answer, Documents};

pub(super) fn is_one(output: &str, reader: &str) -> bool {
    output.contains(&format!(".{reader} && !("))
}

/// `before` and `extract` are the step's, before and after it was mended.
pub(super) fn follow(witness: &Field, before: &Value, extract: &mut Value, answers: &[Answer]) {
    let mut lists = before["html"].as_object().into_iter().flatten();
    let Some((name, old)) = lists.find(|(_, reader)| reader["all"] == true) else { return };
    let selector = match extract["html"][name]["select"].as_str() {
        Some(rows) if old["select"] == rows => return,
        Some(rows) => for_rows(rows, &witness.place.path, answers),
        // The list is no longer in markup, where its absence is `null` anyway.
        None => {
            extract["html"].as_object_mut().map(|all| all.shift_remove(&witness.reader));
            extract["json"][&witness.reader] = "`null`".into();
            return;
        }
    };
    extract["html"][&witness.reader] = selector.into();
}

/// With those parts of the `old` selector that still match only rows.
fn for_rows(rows: &str, old: &str, answers: &[Answer]) -> String {
    let page = Documents::of(&Source::Html, &answers[..answers.len().min(1)]);
    let is_only_in_rows = |part: &&str| {
        let found = page.matches(part);
        !found.is_empty() && found == page.matches(&format!("{part}:is({rows}, :is({rows}) *)"))
    };
    let mut parts = IndexSet::from([third_child(rows, &page).unwrap_or_else(|| rows.to_owned())]);
    parts.extend(old.split(", ").filter(is_only_in_rows).map(str::to_owned));
    Vec::from_iter(parts).join(", ")
}

/// Of the rows' container, if it has fewer than three other children.
fn third_child(rows: &str, page: &Documents) -> Option<String> {
    let (container, row) = rows.rsplit_once(" > ")?;
    let others = format!("{container} > :not({row})");
    (page.matches(&others).len() < 3).then(|| format!("{container} > :nth-child(3)"))
}
