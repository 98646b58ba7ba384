mod support;

use proptest::prelude::*;
use serde_json::{Value, json};
use wield_recipe::text::decode_file;
use wield_recipe::{ErrorCode, Recipe};

fn example() -> Value {
    json!({
        "schema": "https://wield.run/schema/recipe/v1.json",
        "id": "shop.example/search",
        "version": 1,
        "site": {"id": "shop.example", "name": "Läden", "origin": "https://shop.example", "origins": ["https://shop.example"]},
        "task": "Search",
        "effect": "read",
        "requires_login": false,
        "params": {"type": "object", "properties": {"query": {"type": "string"}}},
        "steps": [{"id": "search", "request": {"method": "GET", "url": "/s", "query": {"q": "{{ params.query }}"}}}],
        "output": {"schema": {}, "value": "steps.search"},
        "verify": {"example_params": {"query": "tea"}, "checks": []},
    })
}

/// The example with the member at `pointer` set to `value`.
fn with(pointer: &str, value: Value) -> Value {
    let mut recipe = example();
    let (parent, name) = pointer.rsplit_once('/').unwrap();
    recipe.pointer_mut(parent).unwrap()[name] = value;
    recipe
}

fn parse(recipe: &Value) -> Recipe {
    Recipe::parse(&recipe.to_string()).unwrap()
}

#[test]
fn what_the_format_forbids_is_named() {
    let step = example()["steps"][0].clone();
    let steps = |count| {
        (0..count).map(|n| json!({"id": format!("s{n}"), "request": step["request"]})).collect()
    };
    for (pointer, value, words) in [
        ("/script", json!("x"), "unknown field `script`"),
        ("/steps/0/request/eval", json!("x"), "steps[0].request.eval: unknown field"),
        ("/schema", json!("v2"), "schema: must be"),
        ("/id", json!("other/search"), "must start with `shop.example/`"),
        ("/id", json!("shop.example/../x"), "not a recipe id"),
        ("/version", json!(0), "nonzero"),
        ("/task", json!(" "), "task: must say"),
        ("/site/origins", json!(["https://shop.example", "http://shop.example"]), "must be https"),
        ("/site/origin", json!("https://other.example"), "that `origins` lists"),
        ("/site/instance", json!(true), "an instance has no"),
        ("/site/start_path", json!("@evil.example"), "must start with '/'"),
        ("/site/login_url", json!("javascript:alert(1)"), "a path or an https URL"),
        ("/params/type", json!("array"), "params: must have"),
        ("/params/$ref", json!("https://schemas.example/a.json"), "only point inside"),
        ("/params/$ref", json!("file:///etc/hostname"), "only point inside"),
        ("/output/schema", json!({"type": "text"}), "output.schema: this is not a JSON Schema"),
        ("/steps", json!([]), "1 to 12 steps"),
        ("/steps", steps(13), "1 to 12 steps"),
        ("/steps", json!([step, step]), "used twice"),
        ("/steps/0/id", json!("a-b"), "its id takes"),
        ("/effect", json!("write"), "effect: must be"),
        ("/steps/0/write", json!(true), "effect: must be"),
        ("/steps/0/summary", json!("'x'"), "only a write"),
        ("/steps/0/request/method", json!("DELETE"), "DELETE needs \"write\": true"),
        ("/steps/0/request/body", json!({}), "a GET request has no body"),
        ("/steps/0/request/url", json!("https://evil.example/"), "not on an origin"),
        ("/steps/0/request/url", json!("s"), "a path starting with '/'"),
        ("/steps/0/request/url", json!("/{{ params.query"), "lacks its `}}`"),
        ("/steps/0/request/headers", json!({"Cookie": "a"}), "may not set the header Cookie"),
        (
            "/steps/0/request/query/q",
            json!("{{ params.qeury }}"),
            "not a param. Did you mean query?",
        ),
        ("/steps/0/request/query/q", json!("{{ steps.search.x }}"), "not an earlier step"),
        ("/steps/0/request/query/q", json!("{{ item }}"), "reads `item`, but sees only"),
        ("/steps/0/request/query/q", json!("{{ tokens.csrf }}"), "reads a token"),
        ("/steps/0/paginate", json!({"next": "current.next", "max_pages": 21}), "1 to 20"),
        ("/steps/0/expect", json!({"status": []}), "200 to 599"),
        (
            "/steps/0/extract",
            json!({"json": {"a": "a"}, "headers": {"a": "a"}}),
            "extracts `a` twice",
        ),
        ("/steps/0/extract", json!({"headers": {"a": "a b"}}), "not a header name"),
        (
            "/output/value",
            json!("lenght(steps.search)"),
            "no function lenght(). Did you mean length?",
        ),
        ("/output/value", json!("steps."), "output.value: the expression `steps.` is not JMESPath"),
    ] {
        let problem = Recipe::parse(&with(pointer, value).to_string()).unwrap_err().to_string();
        assert!(problem.contains(words), "{pointer}: {problem}");
    }
    let mut twelve = with("/steps", steps(12));
    twelve["output"]["value"] = json!("steps");
    assert_eq!(parse(&twelve).steps.len(), 12);
}

#[test]
fn slips_of_the_hand_are_named_with_their_line() {
    let text = format!("{:#}", example());
    for (from, to, words) in [
        (r#""version": 1,"#, r#""version": 1, "version": 2,"#, "`version` is repeated at line 4"),
        (r#""type": "string""#, r#""type": "string", "type": "null""#, "`type` is repeated"),
        (
            r#""version": 1,"#,
            r#""version": 1, // first"#,
            "line 4 column 17 (JSON has no comments)",
        ),
        (r#""read""#, "“read”", "straight double quotes"),
        (r#""checks": []"#, r#""checks": [],"#, "trailing comma at line"),
    ] {
        let problem = Recipe::parse(&text.replace(from, to)).unwrap_err().to_string();
        assert!(problem.contains(words), "{problem}");
    }
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let text = format!("{:#}\n", example()).replace('\n', "\r\n");
    for marked in [text.clone(), format!("\u{feff}{text}")] {
        let little = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for bytes in [little, big, marked.into_bytes()] {
            assert_eq!(Recipe::parse(&decode_file(&bytes).unwrap()).unwrap().site.name, "Läden");
        }
    }
    let latin1 = decode_file(b"{\n\"L\xe4den\"").unwrap_err();
    assert_eq!(latin1, "line 2 is not valid UTF-8. Save the file as UTF-8");
}

#[test]
fn defaults_are_filled_in_at_every_level() {
    let recipe = parse(&with(
        "/params",
        json!({
            "type": "object",
            "$defs": {"size": {"type": "integer", "default": 20}},
            "properties": {
                "query": {"default": "tea"},
                "size": {"$ref": "#/$defs/size"},
                "until": {"type": "string", "format": "date", "default": null},
                "people": {"items": {"properties": {"age": {"default": 30}}}},
            },
        }),
    ));
    let filled = recipe.check_params(json!({"query": "", "people": [{}, {"age": 4}]})).unwrap();
    assert_eq!(filled, json!({"query": "", "people": [{"age": 30}, {"age": 4}], "size": 20}));
    let failure = recipe.check_params(json!({"until": "25.12.2026"})).unwrap_err();
    assert_eq!(failure.code, ErrorCode::InvalidParams);
    assert!(failure.message.starts_with(r#"until: "25.12.2026" is not a "date" (format)."#));
}

#[test]
fn an_output_of_nothing_but_nulls_is_no_success_unless_its_schema_says_so() {
    let problem = |schema, output| parse(&with("/output/schema", schema)).output_problem(&output);
    let required = json!({"required": ["a", "b"]});
    assert!(problem(required.clone(), json!({"a": null, "b": null})).is_some());
    assert!(problem(required.clone(), json!({"a": 1})).is_some());
    assert_eq!(problem(required, json!({"a": null, "b": []})), None);
    let nullable = json!({"required": ["a"], "properties": {"a": {"type": ["string", "null"]}}});
    assert_eq!(problem(nullable.clone(), json!({"a": null})), None);
    let wrong = problem(nullable, json!({"a": ["private"]})).unwrap();
    assert!(wrong.starts_with("output.a is not of") && !wrong.contains("private"), "{wrong}");
}

#[test]
fn parts_that_this_version_lacks_parse_and_are_refused_by_name() {
    for (pointer, value, words) in [
        ("/tokens", json!({"csrf": {"cookie": "csrf"}}), "`tokens`"),
        ("/steps/0/request/method", json!("POST"), "the method POST"),
        ("/steps/0/extract", json!({"regex": {"a": "(a)"}}), "the reader `regex`"),
    ] {
        let failure = parse(&with(pointer, value)).check_runnable().unwrap_err();
        assert!(failure.code == ErrorCode::RecipeInvalid && failure.message.contains(words));
    }
}

#[test]
fn the_example_in_the_docs_is_a_valid_recipe() {
    let docs = include_str!("../../../docs/recipes.md");
    let block = docs.split("```json\n").nth(1).and_then(|rest| rest.split("```").next()).unwrap();
    assert_eq!(Recipe::parse(block).unwrap().check_runnable(), Ok(()));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..support::seeded() })]

    #[test]
    fn escapes_read_as_javascript_would_show_them(units in prop::collection::vec(prop::sample::select(vec![0xd83c_u16, 0xdf45, 0x5c, 0x75]), 0..8)) {
        let escape = |unit: &u16| if *unit == 0x5c { r"\\".to_owned() } else { format!(r"\u{unit:04X}") };
        let mut text = format!("\"{}\"", units.iter().map(escape).collect::<String>()).into_bytes();
        wield_recipe::json::mend_lone_surrogates(&mut text);
        prop_assert_eq!(serde_json::from_slice::<String>(&text).unwrap(), String::from_utf16_lossy(&units));
    }

    #[test]
    fn a_damaged_recipe_parses_or_gets_a_short_message(at: prop::sample::Index, cut in 0..4_usize, junk in "[{}\\[\\]\"'`\\\\/.,:@$ä0a]{0,3}") {
        let mut letters: Vec<char> = example().to_string().chars().collect();
        let at = at.index(letters.len() - cut);
        letters.splice(at..at + cut, junk.chars());
        match Recipe::parse(&String::from_iter(letters)) {
            Ok(recipe) => prop_assert!(recipe.id.as_str().starts_with("shop.example/")),
            Err(invalid) => prop_assert!((5..1000).contains(&invalid.to_string().len())),
        }
    }
}
