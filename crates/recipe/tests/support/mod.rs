#![allow(dead_code, reason = "each test file uses a part")]

use std::io::Write;
use std::process::{Command, Stdio};

use proptest::prelude::ProptestConfig;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::{Value, json};

pub fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() }
}

/// A recipe of which lint has nothing to say.
pub fn example() -> Value {
    json!({
        "schema": "https://wield.run/schema/recipe/v1.json",
        "id": "shop.example/search",
        "version": 1,
        "site": {"id": "shop.example", "name": "Läden", "origin": "https://shop.example", "origins": ["https://shop.example"]},
        "task": "Search",
        "description": "What was found.",
        "effect": "read",
        "requires_login": false,
        "params": {
            "type": "object",
            "properties": {"query": {"type": "string", "description": "Words", "examples": ["tea"]}},
            "additionalProperties": false,
        },
        "steps": [{
            "id": "search",
            "request": {"method": "GET", "url": "/s", "query": {"q": "{{ params.query }}"}},
            "extract": {"json": {"items": "items"}},
        }],
        "output": {"schema": {}, "value": "steps.search"},
        "verify": {"example_params": {"query": "tea"}, "checks": ["length(output.items) > `0`"]},
        "tos": {"notes": "Not checked."},
    })
}

/// The example with the member at `pointer` set to `value`.
pub fn with(pointer: &str, value: Value) -> Value {
    changed(json!({ pointer: value }))
}

/// The example with each of the pointers in `changes` set. `null` removes the member.
pub fn changed(changes: Value) -> Value {
    let mut recipe = example();
    for (pointer, value) in changes.as_object().unwrap() {
        let (parent, name) = pointer.rsplit_once('/').unwrap();
        match (recipe.pointer_mut(parent).unwrap(), value.clone()) {
            (Value::Array(list), value) => list.insert(name.parse().unwrap(), value),
            (Value::Object(members), Value::Null) => drop(members.shift_remove(name)),
            (parent, value) => parent[name] = value,
        }
    }
    recipe
}

/// What the extension's twin of some Rust code gives for each case.
pub fn in_javascript(twin: &str, cases: &[Value]) -> Vec<Value> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/support/twins.js");
    let mut node = Command::new("node");
    let node = node.args([script, twin]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut node = node.spawn().expect("these tests need Node.js");
    node.stdin.take().unwrap().write_all(json!(cases).to_string().as_bytes()).unwrap();
    let results: Vec<Value> =
        serde_json::from_slice(&node.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(results.len(), cases.len());
    results
}

/// The same values each time.
pub fn samples<S: Strategy>(strategy: S, count: usize) -> Vec<S::Value> {
    let mut runner = TestRunner::new(seeded());
    (0..count).map(|_| strategy.new_tree(&mut runner).unwrap().current()).collect()
}

/// For the whole process, so only for a file of hostile tests.
#[cfg(target_os = "linux")]
pub fn cap_memory_and_time() {
    use rustix::process::{Resource, Rlimit, setrlimit};

    let cap =
        |resource, most| setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
    cap(Resource::Data, 1 << 30).unwrap();
    cap(Resource::Cpu, 120).unwrap();
}

/// Other systems have no such cap on memory.
#[cfg(not(target_os = "linux"))]
pub fn cap_memory_and_time() {}
