//! Huge and deeply nested input. This file is its own process, so that it can be capped.

use rustix::process::{Resource, Rlimit, setrlimit};
use serde_json::{Value, json};
use wield_recipe::Recipe;
use wield_recipe::expression::{EvaluationError, Expression};

fn cap_memory_and_time() {
    let cap =
        |resource, most| setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) });
    cap(Resource::Data, 1 << 30).unwrap();
    cap(Resource::Cpu, 120).unwrap();
}

fn evaluate(source: &str, data: &Value) -> Result<Value, EvaluationError> {
    source.parse::<Expression>().unwrap().evaluate(data)
}

#[test]
fn an_expression_that_explodes_is_stopped() {
    cap_memory_and_time();
    let data = json!({"text": "x".repeat(1 << 20), "list": vec![""; 30_000]});
    for source in [
        format!("list[0]{}", " | [@, @]".repeat(45)),
        format!("text{}", " | join('', [@, @])".repeat(45)),
        format!("text{}", " | to_string([@])".repeat(45)).replace("text", "'\"'"),
        "join(text, list)".to_owned(),
        "let $all = list in list[?$all[?$all[?@]]]".to_owned(),
        "let $all = list in list[?$all != $all]".to_owned(),
        "let $text = text in list[?contains($text, 'y')]".to_owned(),
    ] {
        assert_eq!(evaluate(&source, &data).err(), Some(EvaluationError::TooCostly), "{source}");
    }
}

#[test]
fn an_expression_cannot_build_a_value_too_deep_to_pass_on() {
    cap_memory_and_time();
    let wrap = format!("{}@{}", "[".repeat(30), "]".repeat(30));
    assert_eq!(evaluate(&[wrap.as_str(); 4].join(" | "), &json!(1)), Err(EvaluationError::TooDeep));
}

#[test]
fn an_expression_that_nests_deeply_is_refused() {
    cap_memory_and_time();
    for piece in
        ["a.[", "(", "[", "{a:", "f(", "!", "a.", "a|", "a||", "*.", "[*]", "[]", "[?a]", "&"]
    {
        for count in [500, 2000, 100_000] {
            assert!(format!("{}a", piece.repeat(count)).parse::<Expression>().is_err(), "{piece}");
        }
    }
    assert!("let $a = a in ".repeat(1000).parse::<Expression>().is_err());
    assert!(format!("'{}'", "x".repeat(17_000)).parse::<Expression>().is_err());
}

#[test]
fn a_recipe_that_is_huge_deep_or_circular_does_no_harm() {
    cap_memory_and_time();
    let text = include_str!("../../../recipes/gitea/search-issues.json");
    let problem = |text: &str| Recipe::parse(text).unwrap_err().to_string();
    assert!(problem(&"[".repeat(200_000)).contains("recursion limit"));
    assert!(problem(&format!("{text}{}", " ".repeat(256 * 1024))).contains("at most 256 KB"));

    let mut recipe: Value = serde_json::from_str(text).unwrap();
    recipe["params"]["properties"]["again"] = json!({"$ref": "#", "default": {"query": "a"}});
    recipe["params"]["allOf"] = json!([{"$ref": "#"}, {"$ref": "#"}]);
    let checked = Recipe::parse(&recipe.to_string()).unwrap().check_params(json!({"query": "a"}));
    assert!(checked.is_ok_and(|params| params.to_string().len() < 10_000));
}
