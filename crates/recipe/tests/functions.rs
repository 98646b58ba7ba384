mod support;

use proptest::prelude::*;
use serde_json::{Value, json};
use wield_recipe::expression::{EvaluationError, Expression};
use wield_recipe::pattern::Pattern;

fn evaluate(source: &str, data: &Value) -> Result<Value, EvaluationError> {
    source.parse::<Expression>().unwrap().evaluate(data)
}

/// Calls a function on an array of arguments.
fn call(name: &str, args: &Value) -> Result<Value, EvaluationError> {
    let holes: Vec<_> = (0..args.as_array().unwrap().len()).map(|at| format!("@[{at}]")).collect();
    evaluate(&format!("{name}({})", holes.join(", ")), args)
}

/// Each case is a call's arguments followed by its result.
#[track_caller]
fn check(name: &str, cases: Value) {
    for case in cases.as_array().unwrap() {
        let (expected, args) = case.as_array().unwrap().split_last().unwrap();
        assert_eq!(call(name, &args.into()).as_ref(), Ok(expected), "{name} of {case}");
    }
}

/// The reference's expressions and their results.
fn examples() -> impl Iterator<Item = (&'static str, &'static str)> {
    let tables =
        include_str!("../../../docs/functions.md").split("| Expression | Result |").skip(1);
    let rows = tables.flat_map(|table| table.lines().skip(2).take_while(|row| !row.is_empty()));
    let code = |cell: &'static str| cell.trim_matches(['|', ' ', '`']);
    rows.map(|row| row.split_once(" | ").unwrap())
        .map(move |(left, right)| (code(left), code(right)))
}

#[test]
fn the_examples_of_the_reference_hold() {
    assert!(examples().count() > 60);
    for (source, expected) in examples() {
        let expected: Value = serde_json::from_str(expected).unwrap();
        assert_eq!(evaluate(source, &json!({})), Ok(expected), "{source}");
    }
}

#[test]
fn null_converts_to_null() {
    let unary = "trim lower upper strip_html from_unix to_unix url_encode url_decode items \
        from_items enumerate to_json from_json xml_escape base64 md5 sha256";
    let binary = "split truncate regex_extract add subtract multiply divide round parse_number \
        add_duration absolute_url query_param get zip";
    let others = [(unary, ""), (binary, ", 'x'"), ("unique_by group_by", ", &a")];
    for (names, rest) in others.into_iter().chain([("replace parse_date format_date", ", a, b")]) {
        for name in names.split(' ') {
            assert_eq!(
                evaluate(&format!("{name}(a{rest})"), &json!({})),
                Ok(Value::Null),
                "{name}"
            );
        }
    }
    check("add", json!([[1, null, null]]));
    check("zip", json!([[[1], null, null]]));
}

#[test]
fn a_mismatch_names_the_function_and_the_argument() {
    let data = json!({"long": "x".repeat(1000), "list": ["private"]});
    for (source, message) in [
        ("trim(list)", "trim(): `text` must be a string, not an array"),
        ("add(`1`, long)", "add(): `b` must be a number, not a string"),
        ("split(long, none)", "split(): `separator` must be a string, not null"),
        ("truncate(long, `-1`)", "truncate(): `length` must be 0 or more"),
        ("round(`1`, `0.5`)", "round(): `digits` must be a whole number"),
        ("sum(list)", "sum(): `numbers` must be only numbers, not a string"),
        ("merge(@, list)", "merge(): `object` must be an object, not an array"),
        ("values(list)", "values(): `object` must be"),
        ("from_items(list)", "from_items(): `pairs` must be an array of [name, value] pairs"),
        ("absolute_url('a', long)", "absolute_url(): `base` must be an absolute URL"),
        ("format_date('2026-01-01', '%F', long)", "format_date(): the zone `xxx"),
        ("parse_date('1.2.', '%d.%m.', 'UTC')", "parse_date(): the strftime `%d.%m.`"),
        ("format_date('2026-01-01', '%999999d', 'UTC')", "format_date(): the strftime"),
        ("regex_extract(long, '(?=a)')", "regex_extract(): the pattern `(?=a)` is not valid"),
        ("uuid(long)", "uuid() takes 0 arguments, not 1"),
        ("unique_by(list, a)", "unique_by(array, &key) needs `&`"),
    ] {
        let Err(EvaluationError::Mismatch(found)) = evaluate(source, &data) else {
            panic!("{source}")
        };
        assert!(found.starts_with(message) && found.len() < 250, "{found}");
        assert!(!found.contains("private"), "{found}");
    }
}

#[test]
fn text_has_defined_edges() {
    check("trim", json!([["\u{a0}a b\n", "a b"]]));
    check("split", json!([["aü", "", ["a", "ü"]], ["", ",", [""]], [",a", ",", ["", "a"]]]));
    check("replace", json!([["ab", "", "x", "ab"], ["aaa", "aa", "$0", "$0a"]]));
    check("truncate", json!([["ab", 0, ""], ["ab", 2.0, "ab"], ["ab", u64::MAX, "ab"]]));
    check(
        "regex_extract",
        json!([["a12", "\\d+", "12"], ["b", "(a)|b", null], ["abc", "((a)(b))(c)", "ab"]]),
    );
}

#[test]
fn a_pattern_gives_one_item_for_each_match() {
    let pattern: Pattern = "(a+)|(b)".parse().unwrap();
    assert_eq!(pattern.all("aa b a").collect::<Vec<_>>(), [Some("aa"), None, Some("a")]);
    assert_eq!("".parse::<Pattern>().unwrap().all("ü").count(), 2);
    for (source, words) in [("\\w{999}", "too large"), (&"a".repeat(3000), "longer than")] {
        assert!(source.parse::<Pattern>().unwrap_err().contains(words));
    }
}

#[test]
fn html_is_stripped_as_a_browser_reads_it() {
    check(
        "strip_html",
        json!([
            ["<ul><li>a<LI>b</ul>c<br/>d", "a b c d"],
            ["a<!-- <p> -->b<!-->c<!doctype html><?xml?>d", "abcd"],
            ["a<script>x = '</p></scripts>'</SCRIPT >b<style>p > a {}</style>c", "abc"],
            ["<a title='1 > 0' href=x='y>a</a><img alt = \">\">", "a"],
            ["1 < 2 <3 & AT&T &ü", "1 < 2 <3 & AT&T &ü"],
            ["&lt;b&gt; &amp;lt; &copy &notit; &notin;", "<b> &lt; © ¬it; ∉"],
            ["&#252;&#xFC&#150;&#0;&#xD800;&#99999999999;&#;", "üü–\u{fffd}\u{fffd}\u{fffd}&#;"],
            [" a&nbsp;\n b <a href='cut", "a b"],
        ]),
    );
}

#[test]
fn arithmetic_has_defined_edges() {
    check("add", json!([[1.5, 1.5, 3], [u64::MAX, 1, 2_f64.powi(64)], [1e300, 1, 1e300]]));
    check("subtract", json!([[0.3, 0.1, 0.2], [0, 1_u64 << 63, i64::MIN]]));
    check("multiply", json!([[1e200, 1e200, null], [1e-200, 1e-200, 0], [1.1, 1.1, 1.21]]));
    check(
        "divide",
        json!([
            [0, 0, null],
            [0.3, 0.1, 3],
            [1, 3, 1.0 / 3.0],
            [-7, 2, -3.5],
            [u64::MAX, 1, u64::MAX]
        ]),
    );
    check(
        "round",
        json!([
            [2.5, 0, 3],
            [-2.5, 0, -3],
            [-0.4, 0, 0],
            [1.5, u64::MAX, 1.5],
            [1e300, i64::MIN, 0],
            [9007199254740993_u64, 2, 9007199254740993_u64],
            [90071992547409945_u64, -1, 90071992547409950_u64],
        ]),
    );
}

#[test]
fn numbers_are_read_as_people_write_them() {
    check(
        "parse_number",
        json!([
            ["1\u{202f}234,5\u{a0}€", "fr", 1234.5],
            ["1 234 567,5", "fr-FR", 1234567.5],
            ["2 100 g packs", "en", 2],
            ["12,34,567.5", "en-IN", 1234567.5],
            ["1,234.5", "es_MX", 1234.5],
            ["CHF-1'234.50", "de-CH", -1234.5],
            ["Saldo: − 5,00 €", "de", -5],
            ["now -€ 3", "en", -3],
            ["19,- €", "de", 19],
            ["Tea - 5 to 7", "en", 5],
            ["COVID-19", "en", 19],
            ["$.50", "en", 0.5],
            ["No.5", "en", 5],
            ["It is 5.", "en", 5],
            ["-0", "en", 0],
            ["18.446.744.073.709.551.615,00", "de", u64::MAX],
            ["12,34", "en", null],
            ["0.500", "de", null],
            ["24.12.2026", "de", null],
            ["free", "en", null],
            ["9".repeat(400), "en", null],
        ]),
    );
}

#[test]
fn dates_are_read_as_sites_write_them() {
    let (rss, berlin) = ("%a, %d %b %Y %H:%M:%S %Z", "Europe/Berlin");
    check(
        "parse_date",
        json!([
            ["Mon, 3 Jul 2026 08:00:00 EDT", rss, "UTC", "2026-07-03T12:00:00Z"],
            ["Fri, 03 Jul 2026 08:00:00 -0130", rss, berlin, "2026-07-03T11:30:00+02:00"],
            ["Fri, 03 Jul 2026 08:00:00 CST", rss, "Asia/Shanghai", "2026-07-03T08:00:00+08:00"],
            ["Fri, 03 Jul 2026 08:00:00 XYZ", rss, "UTC", null],
            ["2026-07-03T08:00:00.5Z", "%FT%T%.f%z", "-03:00", "2026-07-03T05:00:00.5-03:00"],
            ["2026-07-03 08:00 GMT+2", "%F %R %:z", "UTC", "2026-07-03T06:00:00Z"],
            ["2026-07-03 Asia/Tokyo", "%F %Q", "UTC", "2026-07-02T15:00:00Z"],
            ["25.10.2026 02:30", "%d.%m.%Y %R", berlin, "2026-10-25T02:30:00+02:00"],
            ["25.10.2026 02:30 MEZ", "%d.%m.%Y %R %Z", berlin, "2026-10-25T02:30:00+01:00"],
            ["Do., 24. Dez. 2026", "%a, %d. %b %Y", "UTC", "2026-12-24T00:00:00Z"],
            [" Sept 5, 2026 3:07\u{202f}PM", "%b %d, %Y %I:%M %p", "UTC", "2026-09-05T15:07:00Z"],
            ["1May26", "%d%b%y", "UTC", "2026-05-01T00:00:00Z"],
            ["%b May 2026", "%%b %B %Y", "UTC", "2026-05-01T00:00:00Z"],
            ["86400", "%s", berlin, "1970-01-02T01:00:00+01:00"],
            ["2026-02-30", "%F", "UTC", null],
            ["2026-02-03 and more", "%F", "UTC", null],
            ["", "%F", "UTC", null],
        ]),
    );
}

#[test]
fn dates_may_lack_a_time_or_an_offset() {
    let zone = "America/New_York";
    check(
        "format_date",
        json!([
            ["2026-07-03", "%a %-d %B %Z", zone, "Fri 3 July EDT"],
            ["2026-07-03T08:00", "%R%:z", zone, "08:00-04:00"],
            ["soon", "%F", zone, null],
        ]),
    );
    check(
        "add_duration",
        json!([
            ["2026-07-03", "PT90M", "2026-07-03T01:30:00"],
            ["2026-07-03T23:00:00Z", "P1W", "2026-07-10T23:00:00Z"],
            ["2026-07-03T23:00:00Z", "P1Y", "2027-07-03T23:00:00Z"],
            ["2026-07-03", "P9000Y", null],
            ["2026-07-03", "-P3000Y", null],
        ]),
    );
    check("to_unix", json!([["1969-12-31T23:59:59.5Z", -1], ["1970-01-01 01:00:01+01:00", 1]]));
    check("from_unix", json!([[-0.5, "1969-12-31T23:59:59.5Z"], [1e13, null], [1e300, null]]));
}

#[test]
fn links_and_shapes_have_defined_edges() {
    let base = "https://example.org/a/b?c";
    check(
        "absolute_url",
        json!([
            [" //cdn.example.org/ü ", base, "https://cdn.example.org/%C3%BC"],
            ["?page=2", base, "https://example.org/a/b?page=2"],
            ["https://[", base, null],
        ]),
    );
    check("query_param", json!([["?a&a=1", "a", ""], ["/#?a=1", "a", null], ["?%61=1", "a", "1"]]));
    check("url_decode", json!([["%ff%2", "\u{fffd}%2"]]));
    check("get", json!([[[1], 1, null], [[1], -2, null], [{"a": 1}, null, null]]));
    check("from_json", json!([["{", null], ["\"\\ud83d\"", "\u{fffd}"]]));
    for (source, expected) in [
        ("if(`0`, 'lazy', length(`1`))", json!("lazy")),
        ("get(from_json('[[1]]'), `0`)", json!([1])),
        ("unique_by(`[1, 1.0, \"1\", null, null]`, &@)", json!([1, "1", null])),
        (r#"length(unique_by(`[{"a": 1, "b": 2}, {"b": 2.0, "a": 1}]`, &@))"#, json!(1)),
        (
            "let $k = 'k' in group_by([{a: `true`}, {b: 'x'}], &a && $k)",
            json!({"k": [{"a": true}]}),
        ),
    ] {
        assert_eq!(evaluate(source, &json!({})), Ok(expected), "{source}");
    }
    let v4 = "^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$";
    let source = format!("@[?!regex_extract(uuid(), '{v4}')]");
    assert_eq!(evaluate(&source, &json!(vec![0; 50])), Ok(json!([])));
}

fn any_value() -> impl Strategy<Value = Value> {
    let edges = json!([
        null,
        true,
        0,
        -1,
        2,
        0.5,
        u64::MAX,
        i64::MIN,
        f64::MAX,
        f64::MIN,
        5e-324,
        -377705023201_i64,
        "",
        "UTC",
        "Europe/Berlin",
        "-23:59",
        "de",
        "P1M",
        "-P19998Y",
        "PT0.000000001S",
        "%F",
        "%s",
        "9999-12-31T23:59:59-23:59",
        "0000-01-01",
        "-009999-01-01T00:00Z",
        "https://example.org",
    ]);
    let leaf = prop_oneof![
        4 => prop::sample::select(edges.as_array().unwrap().clone()),
        1 => any::<f64>().prop_map(Value::from),
        2 => "[-<>/!&#;='\"%.,:+ü−0-9abxzZY ]{0,12}".prop_map(Value::from),
    ];
    leaf.prop_recursive(2, 6, 3, |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..3).prop_map(Value::from),
            inner.prop_map(|member| json!({"a": member})),
        ]
    })
}

fn any_whole() -> impl Strategy<Value = i128> {
    prop_oneof![any::<i64>().prop_map_into(), any::<u64>().prop_map_into(), -1000..1000_i128]
}

proptest! {
    #![proptest_config(support::seeded())]

    #[test]
    fn no_arguments_cause_a_panic(args in prop::collection::vec(any_value(), 3)) {
        for (name, _) in examples().filter_map(|(source, _)| source.split_once('(')) {
            (1..=3).for_each(|count| drop(call(name, &args[..count].into())));
            drop(evaluate(&format!("{name}(@[0], &@)"), &json!(args)));
        }
    }

    #[test]
    fn no_strftime_causes_a_panic(
        format in "(%[-_0^#]?[0-9]{0,3}[:.]{0,2}[a-zA-Z%ü]?| ){1,4}",
        date in prop::sample::select(vec!["2026-07-03T08:00:00.5Z", "-009998-01-01", "9999-12-30"]),
    ) {
        let data = json!([date, format, "Europe/Berlin"]);
        drop(evaluate("parse_date(format_date(@[0], @[1], @[2]), @[1], @[2])", &data));
        drop(call("parse_date", &data));
    }

    #[test]
    fn whole_arithmetic_is_exact(a in any_whole(), b in any_whole()) {
        let number = |whole: Option<i128>| whole.and_then(serde_json::Number::from_i128);
        let results = [("add", Some(a + b)), ("subtract", Some(a - b)), ("multiply", a.checked_mul(b))];
        for (name, result) in results {
            if let Some(result) = number(result) {
                prop_assert_eq!(call(name, &json!([a, b])), Ok(result.into()));
            }
        }
        if b != 0 && number(Some(a - a % b)).is_some() && number(Some(a / b)).is_some() {
            prop_assert_eq!(call("divide", &json!([a - a % b, b])), Ok(json!(a / b)));
        }
        prop_assert_eq!(call("parse_number", &json!([a.to_string(), "de"])), Ok(json!(a)));
    }

    #[test]
    fn cents_add_up(a in -1_000_000_000..1_000_000_000_i64, b in 0..100_000_i64) {
        let prices = json!([a as f64 / 100.0, b as f64 / 100.0]);
        prop_assert_eq!(evaluate("multiply(add(@[0], @[1]), `100`)", &prices), Ok(json!(a + b)));
    }

    #[test]
    fn encodings_come_back(text in any::<String>(), value in any_value()) {
        let data = json!({"text": text, "value": value});
        for source in [
            "url_decode(url_encode(text)) == text",
            "query_param(join('', ['?q=', url_encode(text)]), 'q') == text",
            "join('a', split(text, 'a')) == text",
            "strip_html(xml_escape(text)) == strip_html(xml_escape(strip_html(xml_escape(text))))",
            "from_json(to_json(value)) == value",
            "from_items(items(@)) == @",
        ] {
            prop_assert_eq!(evaluate(source, &data), Ok(json!(true)), "{}", source);
        }
    }

    #[test]
    fn dates_come_back(
        seconds in -5_000_000_000..200_000_000_000_i64,
        zone in prop::sample::select(vec!["UTC", "Europe/Berlin", "Asia/Kathmandu", "-03:30"]),
    ) {
        let source = "let $format = '%A %d %B %Y %T', $date = from_unix(@[0]) in \
            to_unix(add_duration(add_duration( \
                parse_date(format_date($date, $format, '+00:00'), $format, 'UTC') \
            , 'P40DT1S'), '-P40DT1S'))";
        prop_assert_eq!(evaluate(source, &json!([seconds])), Ok(json!(seconds)));
        let source = "to_unix(parse_date(to_string(@[0]), '%s', @[1]))";
        prop_assert_eq!(evaluate(source, &json!([seconds, zone])), Ok(json!(seconds)));
    }
}
