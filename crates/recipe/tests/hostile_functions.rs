//! Functions on huge and hostile input. This file is its own process, so that it can be capped.

mod support;

use serde_json::{Map, Value, json};
use support::cap_memory_and_time;
use wield_recipe::expression::{EvaluationError, Expression};
use wield_recipe::limits::EXPRESSION_COST;

fn evaluate(source: &str, data: &Value) -> Result<Value, EvaluationError> {
    source.parse::<Expression>().unwrap().evaluate(data)
}

/// Whether `source` is refused with only `budget` left, which is quicker than spending all of it.
fn exceeds(budget: usize, source: &str, data: &mut Value) -> bool {
    // A prefix is paid for by its length, though none of it is read here.
    let length = EXPRESSION_COST - budget;
    match &mut data["ballast"] {
        Value::String(ballast) => {
            ballast.truncate(length);
            ballast.push_str(&" ".repeat(length - ballast.len()));
        }
        absent => *absent = " ".repeat(length).into(),
    }
    match evaluate(&format!("starts_with('', ballast) || !({source})"), data) {
        Err(EvaluationError::TooCostly) => true,
        other => other.map(|_| false).expect(source),
    }
}

#[test]
fn output_that_grows_at_each_stage_is_stopped() {
    cap_memory_and_time();
    let mut data = json!({"text": "\"&%", "list": [1, 2]});
    for (start, stage) in [
        ("text", "replace(@, '&', '&&')"),
        ("text", "replace(@, '&', @)"),
        ("text", "join(@, split(@, ''))"),
        ("text", "to_json(@)"),
        ("text", "base64(base64(base64(@)))"),
        ("text", "xml_escape(replace(@, ';', '&'))"),
        ("text", "url_encode(replace(@, '2', '%'))"),
        ("'%%'", "format_date('2026-01-01', replace(@, '%%', '%%%%%%%%'), 'UTC')"),
        ("list", "zip(@, @)"),
        ("list", "enumerate(@)[]"),
        ("list", "items({a: @, b: @})"),
        ("list", "from_items([['a', @], ['b', @]])"),
        ("list", "from_json(to_json([@, @]))"),
    ] {
        let source = format!("{start}{}", format!(" | {stage}").repeat(45));
        assert!(exceeds(8 << 20, &source, &mut data), "{stage}");
    }
}

#[test]
fn one_call_that_would_take_gigabytes_or_minutes_is_refused() {
    cap_memory_and_time();
    let data = json!({
        "text": "a".repeat(1 << 20),
        "json": format!("[{}0]", "[0],".repeat(4 << 20)),
        "padding": "%255d".repeat(1 << 20),
        "classes": format!("(?i){}", "[\\s\\S]".repeat(300)),
    });
    for source in [
        "replace(text, 'a', text)",
        "split(json, '')",
        "from_json(json)",
        "format_date('2026-01-01', padding, 'UTC')",
        "regex_extract(text, '([ab]*a[ab]{5000})c')",
        "regex_extract('a', classes)",
    ] {
        assert_eq!(evaluate(source, &data).err(), Some(EvaluationError::TooCostly), "{source}");
    }
    assert_eq!(evaluate("to_number(json)", &data), Ok(Value::Null));
}

#[test]
fn a_slow_function_cannot_be_called_a_million_times() {
    cap_memory_and_time();
    let rows = json!(vec![0; 1000]);
    for call in ["regex_extract('a', 'b')", "md5('')", "to_unix('2026-01-01')", "uuid()"] {
        let source = format!("let $all = @ in @[?$all[?{call} == `0`]]");
        assert_eq!(evaluate(&source, &rows), Err(EvaluationError::TooCostly), "{call}");
    }
}

/// What a call costs, in thousands, rounded down so little that a missing payment shows.
const PRICES: &[(&str, usize)] = &[
    ("trim(text)", 9),
    ("lower(umlauts)", 87),
    ("reverse(text)", 19),
    ("sort(numbers)", 70),
    ("contains(text, 'b')", 9),
    ("contains(numbers, 'b')", 7),
    ("contains(pairs, 'b')", 212),
    ("join('-', strings)", 19),
    ("keys(object)", 72),
    ("length(text)", 9),
    ("merge(object)", 215),
    ("sort_by(numbers, &@)", 287),
    ("min_by([pairs], &`1`)", 425),
    ("max_by([pairs], &`1`)", 425),
    ("to_array(text)", 9),
    ("to_number(text)", 19),
    ("split(text, '')", 1018),
    ("replace(text, 'a', 'bb')", 106),
    ("regex_extract(text, 'a{200}')", 5989),
    ("regex_extract('', '[a-z]')", 89),
    ("regex_extract('', '\\w{9}')", 2043),
    ("strip_html(text)", 77),
    ("sum(numbers)", 31),
    ("parse_number(text, 'en')", 48),
    ("parse_date(text, '%F', 'UTC')", 49),
    ("format_date('2026-01-01', padding, 'UTC')", 739),
    ("absolute_url(text, 'https://a')", 2570),
    ("absolute_url('', join('', ['https://a/', text]))", 2593),
    ("query_param(text, 'a')", 68),
    ("url_encode(text)", 38),
    ("url_decode(text)", 38),
    ("get(object, text)", 9),
    ("get([text], `0`)", 19),
    ("items(object)", 212),
    ("from_items(pairs)", 212),
    ("zip(numbers, numbers)", 209),
    ("unique_by(numbers, &@)", 217),
    ("group_by(numbers, &@)", 569),
    ("to_json(numbers)", 77),
    ("to_json(controls)", 87),
    ("from_json(json)", 789),
    ("xml_escape(text)", 68),
    ("base64(text)", 19),
    ("sha256(text)", 19),
    ("numbers[?!type(@)]", 63),
    ("numbers[?!split('', ',')]", 452),
    ("strings[?!regex_extract(@, '')]", 359),
    ("numbers[?!add(@, @)]", 164),
    ("numbers[?!round(@, @)]", 164),
    ("strings[?!parse_date(@, '%Y', 'UTC')]", 641),
    ("strings[?parse_date('', '%Y', 'UTC')]", 1208),
    ("strings[?format_date(@, '', 'UTC')]", 325),
    ("strings[?add_duration(@, 'P1D')]", 317),
    ("numbers[?!from_unix(@)]", 311),
    ("strings[?to_unix(@)]", 306),
    ("strings[?!md5(@)]", 317),
    ("numbers[?!uuid()]", 552),
];

#[test]
fn every_function_pays_for_its_work() {
    cap_memory_and_time();
    let names = || (0..1000).map(|number| format!("{number:03}"));
    // Each string has 10,000 bytes, and each array or object 1,000 members.
    let mut data = json!({
        "text": "a".repeat(10_000),
        "umlauts": "ü".repeat(5000),
        "controls": "\u{1}".repeat(10_000),
        "json": "[{\"a\":0}],".repeat(1000),
        "padding": "%255d".repeat(2000),
        "numbers": (0..1000).collect::<Vec<_>>(),
        "strings": names().collect::<Vec<_>>(),
        "pairs": names().map(|name| json!([name, 0])).collect::<Vec<_>>(),
        "object": names().map(|name| (name, json!(0))).collect::<Map<_, _>>(),
    });
    for (source, thousands) in PRICES {
        assert!(exceeds(thousands * 1000, source, &mut data), "{source}");
        assert!(!exceeds(thousands * 2000, source, &mut data), "{source} has become dear");
    }
}

#[test]
fn arguments_are_borrowed_and_patterns_compiled_once() {
    cap_memory_and_time();
    let mut data = json!({"big": vec![1; 100_000], "rows": vec!["#1"; 1000]});
    for source in [
        "length(big)",
        "length(if(big, big, big))",
        "length(get(@, 'big'))",
        "length(not_null(none, to_array(big)))",
        "keys(@)",
        "rows[*].regex_extract(@, '#([0-9]+)')",
    ] {
        assert!(!exceeds(1 << 20, source, &mut data), "{source}");
    }
    // The cache is bounded, so patterns that did not fit are paid for again.
    data["rows"] = (0..400).map(|row| format!("a{}", row % 100)).collect();
    assert!(exceeds(16 << 20, "rows[*].regex_extract('', @)", &mut data));
}

#[test]
fn hostile_input_takes_linear_time() {
    cap_memory_and_time();
    let attributes: String = (0..1_000_000).map(|number| format!(" a{number}")).collect();
    let repeated = ["<div>", "<b x='", "<!--", "&CounterClockwis", "<script></scrip", "<"];
    let pages = repeated.map(|piece| piece.repeat(100_000));
    for html in pages.into_iter().chain([format!("<p{attributes}>")]) {
        assert!(evaluate("strip_html(@)", &html.into()).is_ok());
    }
    let ids: Value = (0..100_000).collect();
    assert_eq!(evaluate("length(unique_by(@, &[@]))", &ids), Ok(json!(100_000)));
    assert_eq!(evaluate("length(group_by(@, &@))", &ids), Ok(json!(100_000)));
}

#[test]
fn many_groups_take_no_more_memory_than_one() {
    cap_memory_and_time();
    let pattern = format!("{}c|[bd]{{20000}}", "(a?)".repeat(500));
    let patterns: Value = (0..4).map(|number| format!("{pattern}|{number}")).collect();
    // Long enough for the engine that tracks every group in every state.
    let source = format!("@[*].regex_extract('{}c', @)", "a".repeat(150));
    assert_eq!(evaluate(&source, &patterns), Ok(json!(vec!["a"; 4])));
}

#[test]
fn json_that_nests_deeply_is_not_passed_on() {
    cap_memory_and_time();
    let nested = |depth| Value::from("[".repeat(depth) + &"]".repeat(depth));
    assert_eq!(evaluate("from_json(@)", &nested(120)), Err(EvaluationError::TooDeep));
    assert_eq!(evaluate("from_json(@)", &nested(100_000)), Ok(Value::Null));
}
