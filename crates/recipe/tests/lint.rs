//! Each problem by its rule and the text that it points at.

mod support;

use serde_json::{Value, json};
use support::{changed, example};
use wield_recipe::{Recipe, Severity};

fn found(text: &str, severity: Severity) -> Vec<String> {
    let problems = Recipe::lint(text);
    let errors: Vec<_> =
        problems.iter().filter(|it| it.severity == Severity::Error).cloned().collect();
    assert_eq!(Recipe::parse(text).err().map(|it| it.problems).unwrap_or_default(), errors);
    assert!(problems.iter().all(|it| !it.cause.is_empty() && it.fix.ends_with(['.', '?'])));
    let wanted = problems.into_iter().filter(|problem| problem.severity == severity);
    wanted.map(|problem| format!("{} {}", problem.rule, &text[problem.span])).collect()
}

/// Each row has the changes to the example, then all that is found.
fn assert_each(severity: Severity, rows: Value) {
    let mut wrong = Vec::new();
    for row in rows.as_array().unwrap() {
        let (changes, expected) = row.as_array().unwrap().split_first().unwrap();
        let text = format!("{:#}", changed(changes.clone()));
        let mut found = found(&text, severity);
        if severity != Severity::Error {
            found.extend(self::found(&text, Severity::Error));
        }
        if json!(found) != json!(expected) {
            wrong.push(format!("{changes}\n  gives {found:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn step(id: &str, more: Value) -> Value {
    let mut step = json!({"id": id, "request": {"method": "GET", "url": "/"}});
    step.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    step
}

#[test]
fn the_example_is_clean() {
    assert_eq!(Recipe::lint(&example().to_string()), []);
}

#[test]
fn errors_of_fields_and_the_site() {
    let steps = |count| (0..count).map(|n| step(&format!("s{n}"), json!({}))).collect::<Value>();
    assert_each(
        Severity::Error,
        json!([
            [{"/script": "x"}, "unknown_field script"],
            [{"/steps/0/request/eval": "x"}, "unknown_field eval"],
            [{"/task": null, "/tsak": "Search"}, "unknown_field tsak"],
            [{"/steps/0/request/method": null}, "missing_field \"request\""],
            [{"/site": null}, "missing_field {"],
            [{"/site": 1, "/keywords": ["a", 2], "/requires_login": "no"}, "wrong_type 1", "wrong_type \"no\"", "wrong_type 2"],
            [{"/$schema": "recipe.schema.json", "/version": 1.0}],
            [{"/schema": "v2"}, "invalid_value \"v2\""],
            [{"/id": "other/search"}, "invalid_value \"other/search\""],
            [{"/id": "shop.example/../x"}, "invalid_value \"shop.example/../x\""],
            [{"/version": 0}, "invalid_value 0"],
            [{"/version": 1.5}, "invalid_value 1.5"],
            [{"/task": " "}, "invalid_value \" \""],
            [{"/steps/0/request/method": "get"}, "invalid_value \"get\""],
            [{"/site/origins/1": "http://shop.example"}, "invalid_value \"http://shop.example\""],
            [{"/site/origins/1": "https://a.example/"}, "invalid_origin \"https://a.example/\""],
            [{"/site/origin": "https://other.example"}, "invalid_value \"https://other.example\""],
            [{"/site/instance": true}, "invalid_value true"],
            [{"/site/start_path": "@evil.example"}, "invalid_value \"@evil.example\""],
            [{"/site/login_url": "javascript:alert(1)"}, "invalid_value \"javascript:alert(1)\""],
            [{"/params/type": "array"}, "invalid_value \"array\""],
            [{"/params/$ref": "https://schemas.example/a.json"}, "invalid_schema \"params\""],
            [{"/params/$ref": "file:///etc/hostname"}, "invalid_schema \"params\""],
            [{"/output/schema": {"type": "text"}}, "invalid_schema \"text\""],
            [{"/steps": [], "/output/value": "steps"}, "invalid_value []"],
            [{"/steps": steps(12), "/output/value": "steps"}],
            [{"/steps": steps(13), "/output/value": "steps"}, "invalid_value \"steps\""],
        ]),
    );
}

#[test]
fn errors_of_steps_and_readers() {
    assert_each(
        Severity::Error,
        json!([
            [{"/steps/1": step("search", json!({}))}, "invalid_value \"search\""],
            [{"/steps/1": step("a-b", json!({}))}, "invalid_value \"a-b\""],
            [{"/steps/0/paginate": {"next": "current.items", "max_pages": 21}}, "invalid_value 21"],
            [{"/steps/0/expect": {"status": []}}, "invalid_value []"],
            [{"/steps/0/extract/headers": {"items": "a b"}}, "invalid_value \"items\"", "invalid_value \"a b\""],
            [{"/steps/0/extract/html": {"a": "a[", "b": {"attr": "x"}}}, "invalid_selector \"a[\"", "missing_field \"b\""],
            [{"/steps/0/extract/xml": {"a": {"select": "a", "attr": "b", "fields": {"c": {"attr": "d"}}}}}, "invalid_value \"b\""],
            [{"/steps/0/extract/regex": {"a": "(?=a)", "b": {"all": true}}}, "invalid_pattern \"(?=a)\"", "missing_field \"b\""],
            [{"/steps/0/extract/embedded_json": {"a": {"path": "a"}}}, "invalid_value \"a\""],
            [{"/steps/0/extract/embedded_json": {"a": {"after": "", "attr": "b", "path": "nope(a)"}}}, "invalid_value \"\"", "invalid_value \"b\"", "unknown_function nope"],
            [{"/steps/0/extract/xml": {"a": "media\\:title"}}, "invalid_value \"media\\\\:title\""],
        [{"/steps/0/extract/csv": {"a": "round(a)"}}, "invalid_call round"],
        ]),
    );
}

#[test]
fn errors_of_requests() {
    assert_each(
        Severity::Error,
        json!([
            [{"/steps/0/request/text": "a"}, "invalid_value \"a\""],
            [{"/steps/0/request/method": "POST", "/steps/0/request/body": 1, "/steps/0/request/text": "a"}, "invalid_value \"a\""],
            [{"/steps/0/request/url": "https://evil.example/"}, "invalid_url \"https://evil.example/\""],
            [{"/steps/0/request/url": "https://u@shop.example/"}, "invalid_url \"https://u@shop.example/\""],
            [{"/steps/0/request/url": "s"}, "invalid_url \"s\""],
            [{"/steps/0/request/url": "/a/../b"}, "invalid_url \"/a/../b\""],
            [{"/steps/0/request/url": "/?q={{ params.query }}"}, "invalid_url \"/?q={{ params.query }}\""],
            [{"/steps/0/request/url": "{{ site.url }}/a"}, "invalid_url \"{{ site.url }}/a\""],
            [{"/steps/0/request/url": "/{{ params.query"}, "invalid_expression {"],
            [{"/steps/0/request/query/o": {"a": 1}}, "invalid_value \"o\""],
            [{"/steps/0/request/headers": {"Cookie": "a", "X-HTTP-Method-Override": "b", "A": "ä"}}, "invalid_header \"Cookie\"", "invalid_header \"X-HTTP-Method-Override\"", "invalid_header \"ä\""],
            [{"/steps/0/request": {"method": "POST", "url": "/", "headers": {"content-type": "a"}, "multipart": {}}}, "invalid_header \"content-type\""],
            [{"/steps/0/request": {"method": "POST", "url": "/", "body": {"query": "{ a(b: \"{{ params.query }}\") }"}}}, "graphql_hole params.query"],
            [{"/steps/0/request": {"method": "POST", "url": "/", "body": [{"query": "{{ params.query }}", "variables": {}}]}}, "graphql_hole params.query"],
            [{"/steps/0/request": {"method": "GET", "url": "/graphql", "query": {"query": "{{ params.query }}"}}}, "graphql_hole params.query"],
            [{"/steps/0/request": {"method": "POST", "url": "/", "text": "query { a(b: {{ params.query }}) }"}}, "graphql_hole params.query"],
            [{"/steps/0/request": {"method": "POST", "url": "/", "body": {"query": "{{ params.query }}"}}}],
        [{"/steps/0/request/query": {"query": "{app=\"{{ params.query }}\"}"}}],
        [{"/steps/0/request/query": {"query": "{app} |= \"{{ params.query }}\""}}],
        [{"/steps/0/request": {"method": "GET", "url": "/topics/graphql/search", "query": {"query": "{{ params.query }}"}}}],
        [{"/steps/0/request": {"method": "POST", "url": "/", "text": "{ q: {{ params.query }} }"}}],
            [{"/steps/0/request": {"method": "POST", "url": "/", "body": {"query": "{a{b}}", "variables": {"q": "{{ params.query }}"}}}}],
        ]),
    );
}

#[test]
fn errors_of_writes() {
    let write = |id, more: Value| {
        let mut step = step(id, more);
        step["write"] = true.into();
        step
    };
    assert_each(
        Severity::Error,
        json!([
            [{"/effect": "write"}, "unmarked_write \"write\""],
            [{"/steps/0/write": true}, "unmarked_write \"read\""],
            [{"/steps/0/summary": "'x'"}, "invalid_value \"'x'\""],
            [{"/steps/0/request/method": "DELETE"}, "unmarked_write \"DELETE\""],
            [{"/steps/0/request/method": "PUT"}, "unmarked_write \"PUT\""],
            [{"/steps/0/request": {"method": "POST", "url": "/", "body": {"query": "mutation { a }"}}}, "unmarked_write \"body\""],
            [{"/effect": "write", "/steps/1": write("a", json!({"paginate": {"next": "`1`", "max_pages": 2}}))}, "invalid_value \"paginate\""],
            [{"/effect": "write", "/steps/1": write("a", json!({})), "/steps/2": write("b", json!({"when": "steps.search"}))}],
            [{"/effect": "write", "/steps/1": write("a", json!({})), "/steps/2": write("b", json!({"when": "steps.a"}))}, "write_order a"],
            [{"/effect": "write", "/steps/1": write("a", json!({})), "/steps/2": step("r", json!({})), "/steps/3": write("b", json!({"for_each": "[steps.r]"}))}, "write_order r"],
        ]),
    );
}

#[test]
fn errors_of_names_and_tokens() {
    let q = "/steps/0/request/query/q";
    assert_each(
        Severity::Error,
        json!([
            [{q: "ä\"{{ params.qeury }} {{ lenght(params.query) }}"}, "unknown_param qeury", "unknown_function lenght"],
            [{q: "{{ steps.search.items }}"}, "unknown_step search"],
            [{q: "{{ item }}{{ page.number }}{{ response }}"}, "unknown_name item", "unknown_name page", "unknown_name response"],
            [{"/steps/0/request/query": {"{{ nobody }}": 1}}, "unknown_name nobody"],
            [{q: "🍅\n{{ params.query > 0 }}"}, "invalid_expression 0"],
            [{"/steps/0/when": "params.query == true"}, "unknown_name true"],
            [{"/output/value": "steps.serch"}, "unknown_step serch"],
            [{"/output/value": "$a"}, "invalid_expression a"],
            [{"/verify/checks": ["steps.search"], "/verify/example_params/query": "{{ params.query }}"}, "unknown_name params", "unknown_name steps"],
            [{q: "{{ tokens.csrf }}"}, "unknown_token csrf"],
            [{"/tokens": {"t": {"cookie": "t"}}, q: "a {{ tokens.t }}"}],
            [{"/tokens": {"t": {"cookie": "t"}}, q: "{{ upper(tokens.t) }}"}, "token_read tokens"],
            [{"/tokens": {"t": {"cookie": "t"}}, "/output/value": "tokens.t"}, "token_read tokens"],
            [{"/tokens": {"t": {}, "a-b": {"cookie": "a", "local_storage": "a"}}}, "invalid_value {}", "invalid_value \"a-b\"", "invalid_value \"a-b\""],
            [{"/tokens": {"a": {"cookie": "a*b"}, "b": {"session_storage": ""}}}, "invalid_value \"a*b\"", "invalid_value \"\""],
            [{"/tokens": {"t": {"cookie": "{{ params.query }}"}}}, "unknown_name params"],
            [{"/tokens": {"t": {"cookie": "t", "optional": true}}, "/steps/0/request/headers": {"A": "a {{ tokens.t }}"}}],
        [{"/tokens": {"t": {"cookie": "t", "optional": true}}, q: "{{ tokens.t }}"}, "token_read t"],
        [{"/tokens": {"t": {"step": "search", "field": "items", "optional": true}}}, "invalid_value true"],
        [{"/tokens": {"t": {"step": "search"}}}, "invalid_value \"t\""],
            [{"/tokens": {"t": {"step": "serch", "field": "items", "path": "a"}}}, "unknown_step serch", "invalid_value \"a\""],
            [{"/tokens": {"t": {"step": "search", "field": "csrf"}}}, "unknown_name csrf"],
            [{"/tokens": {"t": {"step": "search", "field": "items"}}, q: "{{ tokens.t }}"}, "unknown_step t"],
            [{"/tokens": {"t": {"cookie": "a{{ steps.search.items }}"}}, q: "{{ tokens.t }}"}, "unknown_step t"],
        ]),
    );
}

#[test]
fn warnings() {
    let (api, cdn) = ("https://api.shop.example", "https://cdn.other.co.uk");
    let to = |origin: &str| json!({"method": "GET", "url": format!("{origin}/s"), "credentials": "omit"});
    let check = |source: &str| json!({"/verify/checks": [source]});
    assert_each(
        Severity::Warning,
        json!([
            [{"/site/origins/1": api}, "unused_origin \"https://api.shop.example\""],
            [{"/site/origins/1": api, "/steps/0/request": to(api)}],
            [{"/site/origins/1": api, "/steps/0/request/url": "https://api.shop.example/s"}, "unstated_credentials \"https://api.shop.example/s\""],
            [{"/steps/0/request/url": "https://shop.example/s"}],
            [{"/site/origins/1": cdn, "/steps/0/request": to(cdn), "/provenance": {"notes": "See another.co.uk"}}, "foreign_host \"https://cdn.other.co.uk\""],
            [{"/site/origins/1": cdn, "/steps/0/request": to(cdn), "/provenance": {"notes": "Prices come from cdn.other.co.uk."}}],
            [{"/site/origins": [cdn], "/site/origin": cdn}, "foreign_host \"https://cdn.other.co.uk\""],
            [{"/site": {"id": "shop.example", "name": "S", "instance": true}, "/steps/0/request": to(cdn)}, "foreign_host \"https://cdn.other.co.uk/s\""],
            [{"/site/login_url": cdn}, "foreign_host \"https://cdn.other.co.uk\""],
            [{"/site/login_url": cdn, "/provenance": {"notes": "People log in at cdn.other.co.uk."}}],
            [{"/site/login_url": "https://accounts.shop.example/in"}],
            [{"/site/login_url": "/in?next=https://cdn.other.co.uk"}],
            [{"/site": {"id": "shop.example", "name": "S", "instance": true, "login_url": api}}, "foreign_host \"https://api.shop.example\""],
            [{"/steps/0/request/method": "POST", "/provenance": {"notes": "From a blog post."}}, "post_read \"POST\""],
            [{"/steps/0/request/method": "POST", "/provenance": {"notes": "The search is a POST."}}],
            [{"/params/properties/query": {"type": "string"}}, "param_description \"query\"", "param_example \"query\""],
            [{"/params/additionalProperties": null}, "open_params \"params\""],
            [{"/params/additionalProperties": true}, "open_params true"],
            [{"/params/properties/query/properties": {}}, "open_params \"query\""],
            [{"/verify/example_params/query": 1}, "example_params \"example_params\""],
            [{"/verify/checks": []}, "idle_check []"],
            [check("`true`"), "idle_check \"`true`\""],
            [check("params.query == 'a'"), "idle_check \"params.query == 'a'\""],
            [check("length(output) >= `0`"), "idle_check \"length(output) >= `0`\""],
            [check("output.a || `-1` < length(output)"), "idle_check \"output.a || `-1` < length(output)\""],
            [check("output.a[0] == output.a[0]"), "idle_check \"output.a[0] == output.a[0]\""],
            [check("output != `null`"), "idle_check \"output != `null`\""],
            [check("output.a[0] == output.a[1]")],
            [check("length(output) != `3` && length(output) >= `0`")],
            [check("length(output) <= `20`")],
            [{"/description": null}, "no_description {"],
        [{"/params/properties/query/minLenght": 1, "/params/x-note": 1}, "no_effect \"minLenght\""],
        [{"/steps/0/expect": {"message": "'a'"}}, "no_effect \"'a'\""],
        [{"/steps/0/paginate": {"next": "current.items", "max_pages": 2}}, "no_effect \"paginate\""],
        [{"/steps/0/request/url": "/u/{params.query}"}, "no_effect \"/u/{params.query}\""],
        [{"/steps/0/when": "!params.query"}, "always_null \"!params.query\""],
        [{"/steps/0/extract/json/a": "a[?!author.bot]"}, "always_null \"a[?!author.bot]\""],
        [{"/steps/0/extract/json/a": "a[?id == params.query && b == true && c == \"open\"]"}, "always_null params", "always_null true", "always_null open"],
        [{"/steps/0/extract/json/a": "[@.params.query, a.site.url, a[0].site.url, params.other, a == b, a == \"b-c\"]"}],
        [{"/output/value": "steps.search.items[].{u: site.url}"}, "always_null site"],
        [{"/output/value": "let $u = site.url in steps.search.items[?!(a.b)].{u: $u}"}],
        [{"/tos": null}, "no_terms {"],
            [{"/tos/notes": " "}, "no_terms \" \""],
            [{"/output/value": "[steps.search.itmes, site.origin]"}, "always_null itmes", "always_null origin"],
            [{"/output/value": "steps.search.items", "/steps/0/for_each": "[`1`]"}, "always_null items"],
            [{"/output/value": "steps.search.items", "/tokens": {"t": {"step": "search", "field": "items"}}}, "always_null items"],
            [{"/steps/0/expect": {"check": "current.item || response.body || response.headers.ETag"}}, "always_null item", "always_null body", "always_null ETag"],
        ]),
    );
    let explained =
        json!({"/steps/0/request/method": "POST", "/provenance": {"notes": "/s only reads."}});
    assert_each(Severity::Note, json!([[explained, "post_read \"POST\""]]));
}

#[test]
fn what_looks_like_a_secret_is_pointed_out() {
    let hex = "0a1b2c3d4e5f6a7b";
    for (name, value, is_secret) in [
        ("Authorization", format!("Bearer {hex}"), true),
        ("X-Api-Key", hex.to_owned(), true),
        ("password", "hunter two".to_owned(), true),
        ("a", format!("ghp_{hex}{hex}"), true),
        ("a", format!("eyJ{hex}.{hex}.{hex}"), true),
        ("a", format!("/feed?access_token={hex}"), true),
        ("Authorization", "Bearer {{ params.query }}".to_owned(), false),
        ("tokenizer", "standard_english_v2".to_owned(), false),
        ("sort_key", "created_at".to_owned(), false),
        ("sha256Hash", hex.repeat(4), false),
    ] {
        let text = changed(json!({"/steps/0/request/headers": {name: value}})).to_string();
        assert_eq!(
            found(&text, Severity::Warning).len(),
            usize::from(is_secret),
            "{name}: {value}"
        );
    }
    let in_default = json!({"/params/properties/api_key": {"default": hex, "description": "a", "examples": ["a"]}});
    assert_each(Severity::Warning, json!([[in_default, "secret \"0a1b2c3d4e5f6a7b\""]]));
}

#[test]
fn slips_of_the_hand_are_named_with_their_line_and_do_not_hide_other_problems() {
    let text = format!("{:#}", changed(json!({"/output/value": "nope(@)"}))).replace('\n', "\r\n");
    let first = |from, to| Recipe::lint(&text.replacen(from, to, 1));
    for (from, to, place, words, goes_on) in [
        (
            r#""version": 1,"#,
            r#""version": 1, "version": 2,"#,
            (4, 17),
            "`version` is repeated",
            true,
        ),
        (r#""version": 1,"#, r#""version": 1, // "ä", ]"#, (4, 17), "no comments", true),
        (r#""Läden","#, "\"Läden\", /* a\n */", (7, 22), "no comments", true),
        ("example\"\r\n    ]", "example\",\r\n    ]", (10, 29), "no trailing comma", true),
        (r#""read""#, "“read”", (15, 13), "straight double quotes", false),
        (r#""Search""#, r#""\d // a""#, (13, 13), "invalid escape", false),
        (r#""Search","#, r#""Search""#, (14, 3), "expected `,`", false),
    ] {
        let problems = first(from, to);
        assert_eq!((problems[0].line, problems[0].column), place, "{to}");
        assert!(problems[0].cause.contains(words), "{}", problems[0]);
        assert_eq!(problems.len(), 1 + usize::from(goes_on), "{to}");
    }
    assert!(Recipe::parse(" \n").unwrap_err().to_string().contains("the file is empty"));
}

#[test]
fn a_fix_names_what_was_meant() {
    for (changes, words) in [
        (json!({"/task": null, "/tsak": "a"}), "tsak: unknown field `tsak`. Did you mean `task`?"),
        (json!({"/output/value": "lenght(@)"}), "Did you mean `length`?"),
        (json!({"/output/value": "query"}), "Did you mean `params.query`?"),
        (json!({"/output/value": "{{ steps }}"}), "this is no template"),
        (json!({"/output/value": "steps.a-b"}), "in double quotes"),
        (json!({"/steps/0/extract/xml": {"a": "dc:creator"}}), "Leave out an XML prefix"),
    ] {
        let message = Recipe::parse(&changed(changes).to_string()).unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
        assert!(!message.ends_with(['.', '?']), "a full stop cannot follow: {message}");
    }
}
