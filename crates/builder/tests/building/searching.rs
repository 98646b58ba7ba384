//! A search whose answer a test writes.

use serde_json::{Value, json};

use crate::support::*;

pub const TOMATO: &[(&str, &str)] = &[("query", "tomato")];

pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;")
}

/// Builds from a search whose answer `write` makes, and gives the rows for another word.
pub fn rows_of(write: impl Fn(&[(usize, &str)]) -> wield_engine::Response) -> Value {
    let site = |request: &Request| write(&found(&request.field("q")));
    let taught = Visit::to(&site).open("/search?q=tomato").build(TOMATO);
    let list = taught.built.list.clone().unwrap_or_else(|| panic!("{}", taught.built.recipe));
    assert_eq!(
        taught.run(&site, json!({"query": "nothing"}))[&list],
        json!([]),
        "{}",
        taught.built.recipe
    );
    assert_eq!(taught.run(&site, json!({"query": "spade"}))[&list].as_array().unwrap().len(), 1);
    taught.run(&site, json!({"query": "hose"}))[&list].take()
}

pub fn each(hits: &[(usize, &str)], row: impl Fn(usize, String) -> String) -> String {
    hits.iter().map(|(id, name)| row(*id, escaped(name))).collect()
}

pub fn hoses() -> Value {
    json!(["Garden hose", "Hose reel", "Hose \"Pro\" nozzle"])
}
