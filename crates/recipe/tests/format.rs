mod support;

use proptest::prelude::*;
use serde_json::{Value, json};
use support::{example, with};
use wield_recipe::text::decode_file;
use wield_recipe::{ErrorCode, Recipe};

fn parse(recipe: &Value) -> Recipe {
    Recipe::parse(&recipe.to_string()).unwrap()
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
    let problem = |schema, output| {
        let recipe = parse(&with("/output/schema", schema));
        recipe.output_problem(&output).unwrap().or(recipe.hollow_output(&output))
    };
    let required = json!({"required": ["a", "b"]});
    assert!(problem(required.clone(), json!({"a": null, "b": null})).is_some());
    assert_eq!(
        problem(json!({"items": required}), json!([{"a": 1}])).unwrap(),
        "output.0 lacks \"b\""
    );
    assert_eq!(problem(required, json!({"a": null, "b": []})), None);
    let nullable = json!({"required": ["a"], "properties": {"a": {"type": ["string", "null"]}}});
    assert_eq!(problem(nullable.clone(), json!({"a": null})), None);
    let wrong = problem(nullable, json!({"a": ["private"]})).unwrap();
    assert!(wrong.starts_with("output.a is not of") && !wrong.contains("private"), "{wrong}");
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
