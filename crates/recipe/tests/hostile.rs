//! Huge and deeply nested input. This file is its own process, so that it can be capped.

mod support;

use serde_json::{Value, json};
use support::cap_memory_and_time;
use wield_recipe::expression::{EvaluationError, Expression};
use wield_recipe::request::build;
use wield_recipe::template::Holes;
use wield_recipe::{Recipe, Target};

fn evaluate(source: &str, data: &Value) -> Result<Value, EvaluationError> {
    let expression: Expression = source.parse().unwrap();
    let value = expression.evaluate(data);
    assert_eq!(expression.consume(&mut data.clone()).map(|(value, _)| value), value, "{source}");
    value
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
    assert!(problem(&"[".repeat(200_000)).contains("more than 128 levels"));
    assert!(problem(&format!("{text}{}", " ".repeat(256 * 1024))).contains("at most 256 KB"));

    let mut recipe: Value = serde_json::from_str(text).unwrap();
    recipe["params"]["properties"]["again"] = json!({"$ref": "#", "default": {"query": "a"}});
    recipe["params"]["allOf"] = json!([{"$ref": "#"}, {"$ref": "#"}]);
    let checked = Recipe::parse(&recipe.to_string()).unwrap().check_params(json!({"query": "a"}));
    assert!(checked.is_ok_and(|params| params.to_string().len() < 10_000));
}

#[test]
fn a_recipe_full_of_faults_gets_a_bounded_report() {
    cap_memory_and_time();
    let many = |count: usize, member: &dyn Fn(usize) -> Value| -> Value {
        (0..count).map(|n| (format!("n{n}"), member(n))).collect()
    };
    let deep = (0..100).fold(many(9000, &|_| json!("{{ a }}")), |inner, _| json!({"a": inner}));
    let long_name = json!({"x".repeat(100_000): many(9000, &|_| json!("{{ a }}"))});
    for (pointer, value) in [
        ("/site", many(20_000, &|_| json!(0))),
        ("/keywords", json!(vec![0; 100_000])),
        ("/steps", json!(vec![json!({}); 60_000])),
        ("/steps/0/request/body", deep),
        ("/steps/0/request/body", long_name),
        ("/steps/0/request/query", many(7000, &|n| json!(format!("{{{{ params.p{n} }}}}")))),
        ("/steps/0/extract", json!({"regex": many(9000, &|n| json!(format!(r"\w{{30}}{n}")))})),
        ("/steps/0/extract", json!({"html": {"a": ":not(".repeat(40_000)}})),
        ("/steps/0/extract", json!({"html": {"a": format!("{}a", ":not(".repeat(199))}})),
        (
            "/steps/0/extract",
            json!({"regex": many(32, &|_| json!(format!("(?i){}", r"\p{Any}".repeat(280))))}),
        ),
        ("/params/properties", many(3000, &|n| json!({"pattern": format!(r"\p{{L}}{{9}}{n}")}))),
        ("/params/properties", many(30, &|n| json!({"pattern": format!(r"\p{{L}}{{900}}{n}")}))),
        (
            "/params/properties",
            many(5000, &|n| json!({"$ref": format!("#/properties/n{}", (n + 1) % 5000)})),
        ),
        (
            "/output/schema",
            (0..50).fold(
                json!({}),
                |inner, _| json!({"allOf": [inner], "unevaluatedProperties": false}),
            ),
        ),
        ("/tokens", many(6000, &|n| json!({"step": format!("s{n}"), "field": "f"}))),
    ] {
        let text = support::with(pointer, value).to_string();
        assert!(text.len() < 256 * 1024, "{pointer}: {}", text.len());
        let problems = Recipe::lint(&text);
        assert!((1..=402).contains(&problems.len()), "{pointer}: {}", problems.len());
        assert!(Recipe::parse(&text).unwrap_err().to_string().len() < 2000, "{pointer}");
    }
}

#[test]
fn a_long_selector_is_refused_even_if_it_parses() {
    let reads = |selector: String| {
        Recipe::parse(
            &support::with("/steps/0/extract", json!({"html": {"a": selector}})).to_string(),
        )
    };
    assert!(reads("a ".repeat(500)).is_ok() && reads("a ".repeat(600)).is_err());
    assert!(reads("[a]".repeat(64)).is_ok() && reads("[a]".repeat(65)).is_err());
}

#[test]
fn a_schema_s_references_are_limited_since_a_chain_of_them_is_followed_on_the_stack() {
    let parses = |count| {
        let schema =
            json!({"allOf": vec![json!({"$ref": "#/$defs/a"}); count], "$defs": {"a": {}}});
        Recipe::parse(&support::with("/output/schema", schema).to_string()).is_ok()
    };
    assert!(parses(64) && !parses(65));
}

#[test]
fn params_cannot_take_exponential_time_in_their_schema() {
    cap_memory_and_time();
    let next = |n: usize| json!({"$ref": format!("#/$defs/d{}", n + 1)});
    let mut levels: Value =
        (0..30).map(|n| (format!("d{n}"), json!({"anyOf": [next(n), next(n)]}))).collect();
    levels["d30"] = json!({"type": "string"});
    let changes =
        json!({"/params/$defs": levels, "/params/properties/query": {"$ref": "#/$defs/d0"}});
    let recipe = Recipe::parse(&support::changed(changes).to_string()).unwrap();
    assert!(recipe.check_params(json!({"query": "a"})).is_ok());
    assert!(
        recipe.check_params(json!({"query": 1})).unwrap_err().message.contains("recipe's schema")
    );
    assert_eq!(recipe.param_from_text("query", "1"), "1");
}

#[test]
fn one_value_in_many_holes_cannot_make_a_huge_request() {
    cap_memory_and_time();
    let target = Target {
        url: "https://a.example".into(),
        origins: vec!["https://a.example".parse().unwrap()],
        instance: None,
    };
    let holes = Holes::from_iter([
        ("v".into(), json!("x".repeat(1 << 20))),
        ("list".into(), json!(vec![""; 100_000])),
    ]);
    for (field, value) in [
        ("text", json!("{{v}}".repeat(20_000))),
        ("text", json!("{{v}}".repeat(6))),
        ("form", json!({"{{v}}": "{{list}}"})),
    ] {
        let request =
            json!({"method": "POST", "url": "/", field: value}).to_string().parse().unwrap();
        assert!(build(&request, &target, &holes).unwrap_err().contains("large"));
    }
}
