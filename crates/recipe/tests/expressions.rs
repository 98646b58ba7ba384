mod support;

use proptest::prelude::*;
use serde_json::{Value, json};
use wield_recipe::expression::Expression;

/// In both ways, which must agree.
fn evaluate(source: &str, data: &Value) -> Result<Value, String> {
    let expression: Expression = source.parse()?;
    let value = expression.evaluate(data);
    assert_eq!(expression.consume(&mut data.clone()).map(|(value, _)| value), value, "{source}");
    value.map_err(|error| error.to_string())
}

fn is_same(a: &Value, b: &Value) -> bool {
    evaluate("@[0] == @[1]", &json!([a, b])) == Ok(json!(true))
}

#[test]
fn the_jmespath_compliance_suite_passes() {
    let Some(data) = std::env::var_os("WIELD_TEST_DATA") else {
        assert!(std::env::var_os("CI").is_none(), "in CI nothing may be skipped");
        // Past the test harness, which would hide it.
        let note = b"skipped: the JMESPath suite needs WIELD_TEST_DATA\n";
        return std::io::Write::write_all(&mut std::io::stderr(), note).unwrap();
    };
    let (mut count, mut failed) = (0, Vec::new());
    let files = std::fs::read_dir(std::path::Path::new(&data).join("jmespath")).unwrap();
    for path in files.map(|file| file.unwrap().path()) {
        if path.extension().is_none_or(|extension| extension != "json") {
            continue;
        }
        let suites: Vec<Value> = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
        for suite in &suites {
            for case in suite["cases"].as_array().unwrap() {
                count += 1;
                let passes = match evaluate(case["expression"].as_str().unwrap(), &suite["given"]) {
                    Ok(value) => case.get("result").is_some_and(|wanted| is_same(&value, wanted)),
                    Err(_) => case.get("error").is_some(),
                };
                failed.extend((!passes).then(|| case.to_string()));
            }
        }
    }
    assert_eq!((count, failed), (892, Vec::<String>::new()));
}

#[test]
fn whole_numbers_stay_whole_and_exact() {
    let data = json!({"id": 2074036648128377245_u64, "half": 2.5});
    for (source, expected) in [
        ("sum([id, `1`])", "2074036648128377246"),
        ("abs(id)", "2074036648128377245"),
        ("floor(id)", "2074036648128377245"),
        ("to_number(to_string(id))", "2074036648128377245"),
        ("id == `2074036648128377244`", "false"),
        ("[ceil(half), sum([half, half]), avg([`1`, `3`]), abs(half)]", "[3,5,2,2.5]"),
    ] {
        assert_eq!(evaluate(source, &data).unwrap().to_string(), expected, "{source}");
    }
}

#[test]
fn let_and_ordered_strings_work() {
    let data = json!({"since": "2026-02", "rows": [{"at": "2026-01"}, {"at": "2026-03"}]});
    let source = "let $since = since in rows[?at > $since].at";
    assert_eq!(evaluate(source, &data), Ok(json!(["2026-03"])));
    assert_eq!(evaluate("let $a = `1` in [let $a = `2` in $a, $a]", &data), Ok(json!([2, 1])));
    assert_eq!(
        evaluate("let $s = since in map(&$s, rows)", &data),
        Ok(json!(["2026-02", "2026-02"]))
    );
    assert_eq!(evaluate("rows[1::2147483647].at", &data), Ok(json!(["2026-03"])));
}

#[test]
fn mistakes_get_a_hint() {
    assert!(evaluate("total > 0", &json!({})).unwrap_err().contains("backticks"));
    assert!(evaluate("$nobody", &json!({})).unwrap_err().contains("no `let` sets"));
}

#[test]
fn it_knows_which_steps_it_reads() {
    for (source, reads_a, reads_b) in [
        ("steps.a.items[0]", true, false),
        ("steps | b", false, true),
        ("params.list[?steps.a].steps.b", false, false),
        ("sort_by(params.list, &steps.a)", false, false),
        ("let $s = steps in params.list[?$s.b]", false, true),
        ("steps.*.x", true, true),
        ("keys(steps)", true, true),
        ("to_string(@)", true, true),
        ("(params.x || steps).a", true, true),
    ] {
        let expression: Expression = source.parse().unwrap();
        let reads = |id| expression.references().iter().any(|each| each.reads_step(id));
        assert_eq!((reads("a"), reads("b")), (reads_a, reads_b), "{source}");
    }
}

#[test]
fn consuming_moves_out_what_it_reads_and_leaves_the_rest() {
    let data = json!({"a": {"list": [{"ad": true}, null, {"n": 1}], "n": 2}});
    for source in
        ["a.list", "a.list[?!ad]", "a | list[].n", "{n: length(a.list), all: a.list[].{n: n}}"]
    {
        let (expression, mut rest) = (source.parse::<Expression>().unwrap(), data.clone());
        assert_eq!(expression.consume(&mut rest).unwrap().0, expression.evaluate(&data).unwrap());
        assert_eq!(rest, json!({"a": {"list": null, "n": 2}}), "{source}");
    }
}

#[test]
fn a_condition_comes_apart_into_the_values_that_it_saw() {
    let data = json!({"a": [1, 2], "b": "x > y", "n": null});
    for (source, saw) in [
        ("length(a) > `2` && !(b == 'x || y')", json!([["length(a)", 2], ["b", "x > y"]])),
        (
            "contains(b, 'z') || a[?@ > `5`] != a",
            json!([["b", "x > y"], ["a[?@ > `5`]", []], ["a", [1, 2]]]),
        ),
        ("length(n) >= `1`", json!([["n", null]])),
        ("let $m = a[0] in $m == a[1]", json!([["$m", 1], ["a[1]", 2]])),
        ("(a)[0]", json!([["(a)[0]", 1]])),
        ("a | length(@) == `0`", json!([["a | length(@) == `0`", false]])),
    ] {
        assert_eq!(json!(source.parse::<Expression>().unwrap().operands(&data)), saw, "{source}");
    }
}

fn any_expression() -> impl Strategy<Value = String> {
    let leaves = ["@", "a", "b", "c", "*", "[]", "[*]", "[0]", "[-1]", "`1`", "'x'", "`[]`"];
    let end =
        || prop::option::of(-4..4).prop_map(|n| n.map_or(String::new(), |n: i32| n.to_string()));
    let slice = (end(), end(), end()).prop_map(|(a, b, c)| format!("b[{a}:{b}:{c}]"));
    let leaf =
        prop_oneof![4 => prop::sample::select(leaves.to_vec()).prop_map(str::to_owned), 1 => slice];
    let forms = [
        "L | R",
        "L || R",
        "L && R",
        "!L",
        "L == R",
        "L < R",
        "(L)[?R]",
        "(L)[].[R]",
        "[L, R]",
        "{a: L, b: R}",
        "(L).*.a",
        "c.{a: L, b: R}",
        "(L)[].{a: R, b: a}",
        "map(&L, R)",
        "sort_by(L, &R)",
        "max_by(L, &R)",
        "min_by(L, &R)",
        "length(L)",
        "let $v = L in [$v, R]",
    ];
    leaf.prop_recursive(3, 12, 2, move |inner| {
        (prop::sample::select(forms.to_vec()), inner.clone(), inner)
            .prop_map(|(form, left, right)| form.replace('L', &left).replace('R', &right))
    })
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, ..support::seeded() })]

    #[test]
    fn our_evaluator_agrees_with_the_library(source in any_expression()) {
        let data = json!({
            "a": [{"a": 2, "b": "x"}, {"a": 1, "b": "y", "c": [0]}, {"a": 2, "b": "w"}],
            "b": [1, [2, [3]], null, "s"],
            "c": {"a": {"a": false}},
        });
        let theirs = jpx_core::compile(&source).and_then(|compiled| compiled.search(&data));
        prop_assert_eq!(evaluate(&source, &data).ok(), theirs.ok());
    }
}
