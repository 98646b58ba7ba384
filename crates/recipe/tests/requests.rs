mod support;

use proptest::prelude::*;
use serde_json::{Value, json};
use url::Url;
use wield_recipe::format::Request;
use wield_recipe::request::{build, graphql};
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

const TEXT: &str = "([/\\\\?#&=%@:.{}+ \t\r\n\"'*\u{0}\u{7f}\u{2028}]|%2e|--wield-boundary-0000000[01]|\\{\\{ a \\}\\}|[a-z0-9]|\\PC){0,6}";

fn any_value() -> impl Strategy<Value = Value> {
    let scalar = prop_oneof![
        6 => TEXT.prop_map(Value::from),
        3 => "[a-z0-9]{1,3}".prop_map(Value::from),
        1 => any::<i64>().prop_map(Value::from),
        1 => any::<u64>().prop_map(Value::from),
        1 => any::<f64>().prop_map(Value::from),
        1 => (-30..30).prop_map(|power| 10_f64.powi(power).into()),
        1 => any::<Option<bool>>().prop_map(Value::from),
    ];
    let list = prop::collection::vec(scalar.clone(), 0..3).prop_map(Value::from);
    let object = prop::collection::vec((TEXT, list.clone()), 0..3).prop_map(Value::from_iter);
    prop_oneof![12 => scalar, 2 => list, 1 => object]
}

fn any_request() -> impl Strategy<Value = Value> {
    let one_of = |options: &[Value]| prop::sample::select(options.to_vec());
    let urls = ["/", "/x/{{ a }}", "/x?y=1", "/%2{{ a }}/z", "https://api.example.org/v{{ b }}"];
    let names = ["k", "7", "{{ c }}", "x-{{ a }}", "Content-Type"];
    let values = [
        json!("{{ a }}"),
        json!("{{b}}"),
        json!("<{{ c }}>"),
        json!(["{{ b }}", 1.50]),
        json!(null),
        json!(1e21),
    ];
    let members =
        prop::collection::vec((prop::sample::select(names.to_vec()), one_of(&values)), 0..3);
    let members = members.prop_map(Value::from_iter);
    let body = prop_oneof![
        members.clone().prop_map(|inner| ("body", json!({"10": inner, "9": "{{ c }}"}))),
        one_of(&values).prop_map(|value| ("body", value)),
        members.clone().prop_map(|fields| ("form", fields)),
        members.clone().prop_map(|fields| ("multipart", fields)),
        Just(("text", json!("{{ a }}\n{{ b }}"))),
    ];
    let headers = prop_oneof![2 => Just(json!({})), 1 => members.clone()];
    (one_of(&urls.map(Value::from)), members, headers, body).prop_map(|(url, query, headers, (kind, body))| {
        json!({"method": "POST", "url": url, "query": query, "headers": headers, kind: body})
    })
}

#[test]
fn the_rust_and_javascript_builders_agree_byte_for_byte() {
    let samples = support::samples((any_request(), [any_value(), any_value(), any_value()]), 5000);
    let site = json!({"url": target().url, "origins": target().origins});
    let cases = samples.iter().map(|(request, [a, b, c])| {
        json!({"site": site, "request": request.to_string(), "holes": json!({"a": a, "b": b, "c": c}).to_string()})
    });
    let cases: Vec<Value> = cases.collect();
    let mut built = 0;
    for (case, theirs) in cases.iter().zip(support::in_javascript("request", &cases)) {
        let request = case["request"].as_str().unwrap().parse().unwrap();
        let holes = serde_json::from_str(case["holes"].as_str().unwrap()).unwrap();
        let ours = build(&request, &target(), &holes).ok();
        built += usize::from(ours.is_some());
        assert_eq!(json!(ours), theirs, "{case}");
    }
    assert!((2000..4500).contains(&built), "{built} were built, which tests too little");
}

#[test]
fn a_mutation_is_told_from_a_query_and_from_plain_words() {
    for (document, is_mutation) in [
        ("mutation { a }", true),
        ("\u{feff} # a comment\n,mutation Add($a: In = {b: 1}) @x { a }", true),
        ("query A { a(b: \"}\\\"\") } fragment F on T { b } mutation B { c }", true),
        ("query { a(b: \"\"\"\\\"\"\" \" \"\"\") } mutation { c }", true),
        ("{ a { b } mutation { c } }", false),
        ("query mutation { a(b: \"} mutation {\") } # mutation { a }", false),
        ("mutation testing in rust", false),
        ("mutation (BRCA1) {review}", false),
        ("{\"mutation\": {}}", false),
    ] {
        let holes = Holes::from_iter([("d".to_owned(), json!(document))]);
        for (field, value) in [
            ("query", json!({"query": "{{ d }}"})),
            ("body", json!({"query": "{{ d }}"})),
            ("body", json!([{"query": "{ a }"}, {"query": "{{ d }}"}])),
            ("form", json!({"query": "{{ d }}"})),
            ("multipart", json!({"a": 1, "query": "{{ d }}"})),
            ("text", json!("{{ d }}")),
        ] {
            let request = json!({"method": "POST", "url": "/", field: value}).to_string();
            let http = build(&request.parse().unwrap(), &target(), &holes).unwrap();
            assert_eq!(graphql::sends_mutation(&http), is_mutation, "{document} in {request}");
        }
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
    fn whatever_a_param_holds_the_request_keeps_its_origin_path_and_headers(value in any_value(), kind in "body|form|multipart") {
        let request = json!({"method": "POST", "url": "/a/x{{ v }}/z", "headers": {"A": "<{{ v }}>"}, &kind: {"v": "{{ v }}", "end": 1}});
        let holes = Holes::from_iter([("v".to_owned(), value.clone())]);
        let Ok(http) = build(&request.to_string().parse().unwrap(), &target(), &holes) else { return Ok(()) };
        let url = Url::parse(&http.url).unwrap();
        prop_assert_eq!(url.origin().ascii_serialization(), "https://www.example.org");
        prop_assert_eq!((url.path().split('/').count(), url.query(), url.fragment()), (5, None, None));
        prop_assert_eq!(http.headers.iter().map(|(name, _)| name).collect::<Vec<_>>(), ["A", "Content-Type"]);
        prop_assert!(!http.headers[0].1.contains(['\r', '\n', '\0']));
        let body = http.body.unwrap();
        let members = match kind.as_str() {
            "body" => serde_json::from_str::<Holes>(&body).unwrap().len(),
            "form" => url::form_urlencoded::parse(body.as_bytes()).count(),
            _ => body.matches(http.headers[1].1.split_once('=').unwrap().1).count() - 1,
        };
        prop_assert_eq!(members, 2);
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
