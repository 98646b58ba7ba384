//! Huge and deeply nested answers. This file is its own process, so that it can be capped.

mod support;

use std::sync::{Mutex, MutexGuard};

use rustix::process::{Resource, Rlimit, setrlimit};
use serde_json::{Value, json};
use support::*;
use wield_engine::Response;
use wield_recipe::ErrorCode;

const FULL: usize = 5 << 20;

/// The cap on memory is the process's, so the tests take turns.
fn capped() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    for (resource, most) in [(Resource::Data, 512 << 20), (Resource::Cpu, 300)] {
        setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) }).unwrap();
    }
    TURN.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}

fn filled(start: &str, piece: &str) -> String {
    start.to_owned() + &piece.repeat((FULL - start.len()) / piece.len())
}

fn assert_stopped(kind: &str, reader: Value, body: String, words: &str) {
    let failure = read(json!({kind: {"v": reader}}), &typed("", body)).map(drop).expect_err(words);
    assert_eq!(failure.code, ErrorCode::LimitExceeded, "{failure}");
    // On a slow machine the clock may be the first limit to be met.
    assert!(
        failure.message.contains(words)
            || cfg!(debug_assertions) && failure.message.contains("seconds"),
        "{failure}"
    );
}

#[test]
fn deep_nesting_is_refused_by_each_reader() {
    let _turn = capped();
    assert_stopped("json", json!("@"), filled("", "["), "128 levels");
    assert_stopped(
        "json",
        json!("@"),
        filled("cb(", "{\"a\":")[..FULL - 10].to_owned() + ")",
        "128 levels",
    );
    assert_stopped("embedded_json", json!({"after": "="}), filled("a =", "["), "128 levels");
    assert_stopped("xml", json!("b"), filled("", "<a>"), "512 levels");
    for piece in
        ["<div>", "<b>", "<table><tr><td>", "<svg>", "<template>", "<a><table>", "<ul><li>"]
    {
        assert_stopped("html", json!("p"), filled("", piece), "512 levels");
    }
}

#[test]
fn a_page_that_makes_the_parser_or_a_reader_explode_is_stopped() {
    let _turn = capped();
    let reopened: String = (0..400).map(|n| format!("<b id={n}>")).collect();
    assert_stopped("html", json!("i"), filled(&format!("<p>{reopened}"), "<p>x"), "elements");
    assert_stopped("html", json!("i"), filled(&"<div>".repeat(500), "</li>"), "so deep");
    assert_stopped("html", json!("i"), filled("", "<br>"), "elements");
    assert_stopped("xml", json!("i"), filled("<a>", "<b/>"), "elements");
    let all = json!({"select": "div", "all": true, "raw": true});
    assert_stopped("html", all, filled(&"<div>".repeat(500), "x"), "MB");
    assert_stopped("regex", json!({"pattern": "(a)", "all": true}), filled("", "a"), "MB");
    assert_stopped("regex", json!("([ab]{900}c)"), filled("", "a"), "long counts");
    assert_stopped("csv", json!("@"), filled(&format!("{},b\n", "a".repeat(1 << 20)), "1\n"), "MB");
    assert_stopped("csv", json!("@"), filled("a", ","), "MB");
}

#[test]
fn what_no_other_limit_foresees_is_stopped_by_the_clock() {
    let _turn = capped();
    let attributes: String = (0..600_000).map(|n| format!(" a{n}")).collect();
    assert_stopped("html", json!("i"), format!("<p{attributes}>"), "seconds");
    assert_stopped("html", json!("i ~ br"), "<br>".repeat(200_000), "seconds");
}

#[test]
fn an_xml_document_s_own_entities_are_not_expanded() {
    let _turn = capped();
    let entities: String =
        (1..40).map(|n| format!("<!ENTITY e{n} '&e{0};&e{0};'>", n - 1)).collect();
    let bomb = format!("<!DOCTYPE a [<!ENTITY e0 'lol'>{entities}]><a>&e39;</a>");
    assert_eq!(read(json!({"xml": {"v": "a"}}), &typed("", bomb)), Ok(json!({"v": "&e39;"})));
}

#[test]
fn a_run_cannot_keep_or_send_more_than_its_limits() {
    let _turn = capped();
    let dense =
        Response { body: format!("{{\"v\": [{}0]}}", "0,".repeat(100_000)).into(), ..echo("/") };
    let message = |steps| {
        let run = start(steps, json!({"a": vec![0; 20]})).unwrap();
        drive(run, |_| dense.clone()).1.map(drop).unwrap_err().message
    };
    assert!(
        message(json!([step("a", "/a", json!({"for_each": "params.a"}))])).contains("keep more")
    );
    let holes: Vec<_> = (0..1000).map(|n| format!("{{{{ steps.a.v[{n}:] }}}}")).collect();
    let sends = json!({"id": "b", "request": {"method": "POST", "url": "/b", "body": holes}});
    assert!(message(json!([step("a", "/a", json!({})), sends])).contains("for one request"));
}
