//! Huge and deeply nested answers. This file is its own process, so that it can be capped.

mod support;

use std::sync::{Mutex, MutexGuard};

#[cfg(target_os = "linux")]
use rustix::process::{Resource, Rlimit, setrlimit};
use serde_json::{Value, json};
use support::*;
use wield_engine::Response;
use wield_recipe::ErrorCode;

const FULL: usize = 5 << 20;

/// The cap on memory is the process's, so the tests take turns.
fn capped() -> MutexGuard<'static, ()> {
    static TURN: Mutex<()> = Mutex::new(());
    #[cfg(target_os = "linux")]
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
    // For slow work, the clock may be the first limit to be met.
    let may_be_slow = cfg!(debug_assertions) || words == "steps";
    let is_named = |words| failure.message.contains(words);
    assert!(is_named(words) || may_be_slow && is_named("seconds"), "{failure}");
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
    for piece in ["<div>", "<b>", "<table><tr><td>", "<svg>", "<template>", "<ul><li>"] {
        assert_stopped("html", json!("p"), filled("", piece), "512 levels");
    }
}

#[test]
fn a_page_that_makes_the_parser_or_a_reader_explode_is_stopped() {
    let _turn = capped();
    let reopened: String = (0..400).map(|n| format!("<b id={n}>")).collect();
    assert_stopped("html", json!("i"), filled(&format!("<p>{reopened}"), "<p>x"), "elements");
    let deep_and_busy = typed("", filled(&"<div>".repeat(500), "<!>"));
    let failure = read(json!({"html": {"v": "i"}}), &deep_and_busy).unwrap_err();
    assert!(failure.message.contains("so deep"), "{failure}");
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
}

#[test]
fn a_selector_or_marker_that_would_take_hours_is_stopped() {
    let _turn = capped();
    assert_stopped("html", json!("i ~ br"), "<br>".repeat(200_000), "steps");
    let nested = ":is(:is(:is(:is(:is(x div) div) div) div) div) p";
    assert_stopped("html", json!(nested), "<div>".repeat(200) + "<p>a", "steps");
    let marked =
        read(json!({"embedded_json": {"v": {"after": "="}}}), &typed("", "=".repeat(1 << 20)));
    assert_eq!(marked.unwrap_err().code, ErrorCode::SiteChanged);
}

#[test]
fn json_that_swells_in_memory_is_refused() {
    let _turn = capped();
    let nested = format!("{}{},", "[".repeat(50), "]".repeat(50));
    assert_stopped("json", json!("a"), filled("[", &nested), "160 MB");
}

#[test]
fn a_schema_cannot_take_exponential_time_on_a_deep_answer() {
    let _turn = capped();
    let list = json!({"type": "array", "items": {"$ref": "#"}});
    let end = |schema: Value, depth| {
        let output = json!({"value": "steps.a.v", "schema": schema});
        let (recipe, target) =
            prepare(json!({"steps": [step("a", "/a", json!({}))], "output": output}));
        let deep = (0..depth).fold(json!(1), |inner, _| json!([inner]));
        let run = wield_engine::Run::start(recipe, target, json!({}), now()).unwrap();
        drive(run, |_| answer(200, json!({"v": deep}))).1.map(drop).unwrap_err()
    };
    let twice = json!({"anyOf": [list, {"allOf": [list]}, {"not": {"not": list}}]});
    assert!(end(twice.clone(), 2).message.contains("not valid under any"));
    for depth in [12, 90] {
        assert!(end(twice.clone(), depth).message.len() < 500);
    }
    // The longest chain of references, at each level of the deepest answer.
    let mut chain: Value = (0..62)
        .map(|n| (format!("d{n}"), json!({"$ref": format!("#/$defs/d{}", n + 1)})))
        .collect();
    chain["d62"] = list;
    let chained = json!({"$defs": chain, "$ref": "#/$defs/d0"});
    let on_a_main_stack = std::thread::Builder::new().stack_size(8 << 20);
    let failure = std::thread::scope(|scope| {
        on_a_main_stack.spawn_scoped(scope, || end(chained, 98)).unwrap().join()
    });
    assert_eq!(failure.unwrap().code, ErrorCode::SiteChanged);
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
