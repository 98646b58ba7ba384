mod support;

use proptest::prelude::*;
use serde_json::{Value, json};
use url::Url;
use wield_recipe::format::Request;
use wield_recipe::request::build;
use wield_recipe::template::{Holes, Template};
use wield_recipe::{Origin, Target};

fn target() -> Target {
    let origins =
        ["https://www.example.org", "https://api.example.org"].map(|o| o.parse().unwrap());
    Target { url: "https://www.example.org/base".into(), origins: origins.into(), instance: None }
}

#[test]
fn the_builder_agrees_with_the_vectors() {
    let vectors: Value =
        serde_json::from_str(include_str!("../../../tests/vectors/requests.json")).unwrap();
    assert_eq!(vectors["site"], json!({"url": target().url, "origins": target().origins}));
    for case in vectors["cases"].as_array().unwrap() {
        let request: Request = case["request"].as_str().unwrap().parse().unwrap();
        let holes: Holes = serde_json::from_str(case["holes"].as_str().unwrap()).unwrap();
        let expected = case["gives"].as_object().map(|gives| {
            let mut whole =
                json!({"method": "GET", "headers": [], "body": null, "credentials": "include"});
            whole.as_object_mut().unwrap().extend(gives.clone());
            whole
        });
        let built = build(&request, &target(), &holes).ok().map(|http| json!(http));
        assert_eq!(built, expected, "{}", case["name"]);
    }
}

#[test]
fn an_origin_has_one_spelling() {
    for text in ["https://A.example", "https://a.example/", "https://a.example:443"] {
        assert!(text.parse::<Origin>().unwrap_err().ends_with(r#"as "https://a.example""#));
    }
    for text in ["a.example", "ftp://a.example", "https://u@a.example", "https://*.example"] {
        assert!(text.parse::<Origin>().unwrap_err().contains("is not an origin"), "{text}");
    }
}

proptest! {
    #![proptest_config(support::seeded())]

    #[test]
    fn a_value_arrives_whole_and_changes_nothing_else(value in "([/\\\\?#&=%@:.{}+ \t\r\n]|%2e|\\PC){0,8}") {
        let request = json!({"method": "GET", "url": "/a/{{ v }}/z", "query": {"q": "{{ v }}", "end": 1}});
        let holes = Holes::from_iter([("v".to_owned(), json!(value))]);
        let built = build(&request.to_string().parse().unwrap(), &target(), &holes);
        prop_assert_eq!(built.is_err(), ["", ".", ".."].contains(&value.as_str()));
        if let Ok(http) = built {
            let url = Url::parse(&http.url).unwrap();
            prop_assert_eq!(url.origin().ascii_serialization(), "https://www.example.org");
            let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8().unwrap();
            let path: Vec<_> = url.path_segments().unwrap().map(decode).collect();
            prop_assert_eq!(path, ["base", "a", &value, "z"]);
            let query: Vec<_> = url.query_pairs().into_owned().collect();
            prop_assert_eq!(query, [("q".into(), value), ("end".into(), "1".into())]);
        }
    }

    #[test]
    fn a_hole_ends_where_its_expression_does(before in "[a}'\"ä]{0,3}", quoted in "[{}\"`ä]{0,6}", after in "[a}'\"ä]{0,3}") {
        let expression = format!("{{k: {{k: '{quoted}'}}}}.k.k");
        let template: Template = format!("<{before}{{{{ {expression}}}}}{after}").parse().unwrap();
        let hole = template.holes().next().unwrap();
        let holes = Holes::from_iter([(expression, hole.evaluate(&json!({})).unwrap())]);
        prop_assert_eq!(template.fill_text(&holes).unwrap(), format!("<{before}{quoted}{after}"));
    }
}
