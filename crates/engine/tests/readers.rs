mod support;

use proptest::prelude::*;
use serde_json::{Value, json};
use support::*;
use wield_engine::Response;
use wield_recipe::ErrorCode;

/// What one reader of `kind` gives.
fn one(kind: &str, reader: Value, response: &Response) -> Value {
    read(json!({kind: {"v": reader}}), response).unwrap()["v"].take()
}

fn html(reader: Value, page: &str) -> Value {
    one("html", reader, &typed("text/html", page))
}

#[test]
fn json_reads_through_its_wrappers() {
    for body in [
        r#"{"a": "f(1)"}"#,
        "\u{feff}{\"a\": \"f(1)\"}\r\n",
        ")]}'\n{\"a\": \"f(1)\"}",
        ")]}',\n{\"a\": \"f(1)\"}",
        r#"while(1);{"a": "f(1)"}"#,
        r#"for (;;); {"a": "f(1)"}"#,
        r#"{}&&{"a": "f(1)"}"#,
        r#"])}while(1);</x>{"a": "f(1)"}"#,
        r#"cb({"a": "f(1)"})"#,
        "// API callback\nwindow[\"cb\"][0]({\"a\": \"f(1)\"});",
        r#"try{cb({"a": "f(1)"})}catch(e){}"#,
        "jQuery.cb_1$ ( {\"a\": \"f(1)\"} ) ;\n",
        r#"/**/ typeof cb === 'function' && cb({"a": "f(1)"});"#,
    ] {
        assert_eq!(
            one("json", json!("@"), &typed("text/plain", body)),
            json!({"a": "f(1)"}),
            "{body}"
        );
    }
    let all = |content_type, body: &str| one("json", json!("@"), &typed(content_type, body));
    assert_eq!(all("text/plain", "{\"a\":1}\r\n\n{\"a\":2}\n"), json!([{"a": 1}, {"a": 2}]));
    assert_eq!(all("application/x-ndjson", "{\"a\":1}\n"), json!([{"a": 1}]));
    let long = json!([1, [2, Vec::from_iter(0..3000), 3], 4]);
    assert_eq!(all("", &long.to_string()), long);
    assert_eq!(all("application/x-ndjson", ""), json!([]));
    assert_eq!(all("", r#"["\ud83c", 18446744073709551615]"#), json!(["\u{fffd}", u64::MAX]));
    assert_eq!(
        one("json", json!("a"), &Response { status: 204, ..Response::default() }),
        json!(null)
    );
}

#[test]
fn a_body_of_the_wrong_kind_is_a_changed_site_and_names_the_step() {
    let page = typed("text/html", "<!DOCTYPE html><title>Sorry</title><p>a,b");
    let (json, text) = (typed("application/json", r#"{"a": 1}"#), typed("text/plain", "Sorry"));
    let binary = typed("image/png", b"\x89PNG\r\n\x1a\n\0\0");
    for (kind, reader, response, words) in [
        ("json", json!("a"), &page, "expects JSON, and got a web page"),
        ("json", json!("a"), &typed("", ""), "got an empty body"),
        ("json", json!("a"), &typed("", r#"{"a": "#), "not JSON (EOF"),
        ("json", json!("a"), &typed("", "1 2"), "not JSON (trailing"),
        ("json", json!("a"), &typed("", "Error (404)"), "not JSON"),
        ("csv", json!("@"), &typed("", "a,b\n\"1,2\n3,4\n"), "never closed"),
        (
            "embedded_json",
            json!({"after": "id"}),
            &typed("", r#"<a id>f("id", "b")"#),
            "no JSON after it",
        ),
        ("html", json!("a"), &json, "expects HTML, and got JSON"),
        ("html", json!("a"), &typed("text/html", r#"{"a": 1}"#), "got JSON"),
        ("html", json!("a"), &text, "got plain text"),
        ("html", json!("a"), &binary, "got a binary file"),
        ("xml", json!("a"), &page, "expects XML, and got a web page"),
        ("xml", json!("a"), &json, "got JSON"),
        ("xml", json!("a"), &typed("", "<a>\n<b></a>"), "breaks at line 2"),
        ("xml", json!("a"), &typed("", "<a><b/>"), "breaks at line 1"),
        ("xml", json!("a"), &typed("", "<a/><a/>"), "breaks"),
        ("xml", json!("a"), &typed("", "<a b=c/>"), "breaks"),
        ("xml", json!("a"), &typed("", "<?xml version='1.0'?>"), "breaks"),
        ("csv", json!("@"), &page, "expects CSV, and got a web page"),
        ("csv", json!("@"), &json, "got JSON"),
        ("csv", json!("@"), &text, "got plain text"),
        ("csv", json!("@"), &typed("", "a,b\n1,2,3"), "row 1 has more cells"),
        ("embedded_json", json!({"select": "title"}), &page, "expects embedded JSON"),
        ("embedded_json", json!({"after": "<title>"}), &page, "expects embedded JSON"),
    ] {
        let failure = read(json!({kind: {"v": reader}}), response).expect_err(words);
        assert_eq!(failure.code, ErrorCode::SiteChanged);
        assert!(
            failure.message.contains("step `a`") && failure.message.contains(words),
            "{failure}"
        );
        assert!(!failure.message.contains("Sorry"));
    }
}

#[test]
fn what_is_not_found_is_null_or_an_empty_list() {
    let all = json!({"select": "b", "all": true});
    let extract = json!({
        "html": {"a": "b", "b": all, "c": {"select": "a", "attr": "x"}, "d": {"select": "b", "fields": {}}},
        "xml": {"e": "b", "f": all},
        "embedded_json": {"g": {"select": "b", "path": "length(a)"}, "h": {"after": "b =", "path": "a"}},
        "regex": {"i": "(b)", "j": {"pattern": "(b)", "all": true}},
        "headers": {"k": "b"},
    });
    let found = read(extract, &typed("text/html", "<a/>")).unwrap();
    for (name, value) in found.as_object().unwrap() {
        assert_eq!(*value, if "bfj".contains(name) { json!([]) } else { json!(null) }, "{name}");
    }
}

#[test]
fn html_gives_the_text_that_a_person_sees() {
    let page = "<div>\n A&nbsp;&amp; <b>b</b>c<br>d<p>e</p><script>f</script><!-- g --></div>\
                <textarea>\n x  y\n</textarea><h1>y<noscript>z</noscript></h1>";
    assert_eq!(html(json!("div"), page), "A & bc d e");
    assert_eq!(html(json!({"select": "div", "raw": true}), page), "\n A\u{a0}& bc\nde");
    assert_eq!(html(json!("textarea"), page), " x  y\n");
    assert_eq!(html(json!("SCRIPT"), page), "f");
    assert_eq!(html(json!("h1"), page), "y");
    assert_eq!(html(json!("head title"), "<head><noscript><img></noscript><title>t"), "t");
    assert_eq!(html(json!("td"), "<!-- rows --> <TR\r\n><TD>1"), "1");
    assert_eq!(html(json!({"select": "html", "attr": "LANG"}), "<html lang=de>"), "de");
    assert_eq!(html(json!({"select": "tr td", "all": true}), "<tr><td>1<td>2"), json!(["1", "2"]));
}

#[test]
fn links_come_back_absolute() {
    let link = |attr, page| html(json!({"select": "a", "attr": attr}), page);
    assert_eq!(link("href", "<a href='b?x=1&amp;y=ä'>"), "https://wiki.example/w/b?x=1&y=%C3%A4");
    assert_eq!(link("src", "<base href='/base/'><a src=' c '>"), "https://wiki.example/base/c");
    assert_eq!(link("data-href", "<a data-href='b'>"), "b");
    let extract = json!({"extract": {"html": {"v": {"select": "a", "attr": "href"}}}});
    let run = start(json!([step("a", "/a", extract)]), json!({})).unwrap();
    let site =
        |path: &str| if path == "/a" { redirect("/w/new/") } else { typed("", "<a href=b>") };
    assert_eq!(drive(run, site).1.unwrap().output["a"]["v"], "https://wiki.example/w/new/b");
}

#[test]
fn fields_read_inside_each_match() {
    let page = "<table><tr class=a id=1><td><a>x</a><a>y</a><tr><td><i>7</i>\
                <tr class=a id=2><td><tr><td></table><i>outside</i>";
    let fields = json!({
        "id": {"attr": "id"},
        "same": {"select": ":scope", "attr": "id"},
        "row": "tr",
        "links": {"select": ":scope > td > a", "all": true},
        "next": ":scope + tr i",
    });
    assert_eq!(
        html(json!({"select": "tr.a", "all": true, "fields": fields}), page),
        json!([
            {"id": "1", "same": "1", "row": null, "links": ["x", "y"], "next": "7"},
            {"id": "2", "same": "2", "row": null, "links": [], "next": null},
        ])
    );
    assert_eq!(html(json!({"select": "tr:has(i) ~ .a", "attr": "id"}), page), "2");
}

#[test]
fn xml_names_match_without_their_prefix() {
    let feed = typed(
        "",
        r#"<?xml version="1.0"?><!DOCTYPE f [<!ENTITY own "x">]>
        <a:feed xmlns:a="urn:a" xmlns:href="urn:h" a:total="2"><pubDate>1</pubDate><pubdate>2</pubdate>
        <link xlink:href="/b?c&amp;d&e"/><title>A &lt;&#x1F345;&nbsp;&own; & <![CDATA[<b>]]><i>c</i></title></a:feed>"#,
    );
    let xml = |reader| one("xml", reader, &feed);
    assert_eq!(xml(json!({"select": "feed", "attr": "total"})), "2");
    assert_eq!(xml(json!({"select": "feed > pubDate", "all": true})), json!(["1"]));
    assert_eq!(xml(json!({"select": "link[href]", "attr": "xlink:href"})), "/b?c&d&e");
    assert_eq!(xml(json!({"select": "feed", "attr": "href"})), json!(null));
    assert_eq!(xml(json!("title")), "A <🍅 &own; & <b>c");
}

#[test]
fn csv_reads_as_sites_export_it() {
    let expected = json!([{"a": "1,;", "b": "x\n\"y\""}, {"a": "2", "b": null}]);
    for body in [
        "a,b\n\"1,;\",\"x\n\"\"y\"\"\"\n2",
        "\u{feff}\"a\"; b \r\n\"1,;\";\"x\n\"\"y\"\"\";;\r\n\r\n;\r\n2\r\n",
        "a\tb\n1,;\t\"x\n\"\"y\"\"\"\n2\n",
        "sep=:\na:b\n1,;:\"x\n\"\"y\"\"\"\n2\n",
    ] {
        assert_eq!(one("csv", json!("@"), &typed("", body)), expected, "{body}");
    }
    assert_eq!(one("csv", json!("@"), &typed("", "a,a\n1,2")), json!([{"a": "1", "a_2": "2"}]));
    for body in [
        "Report\n\na;b;c\n1;2;3\n",
        "Report,,\n,,\na,b,c\n1,2,3",
        "a, b, c\n1, 2, 3",
        "a,b,c,\n1,2,3,",
    ] {
        assert_eq!(
            one("csv", json!("@"), &typed("", body)),
            json!([{"a": "1", "b": "2", "c": "3"}]),
            "{body}"
        );
    }
    assert_eq!(one("csv", json!("@"), &typed("", ",a\n0,1")), json!([{"": "0", "a": "1"}]));
    assert_eq!(one("csv", json!("@"), &typed("", "a\n1;2")), json!([{"a": "1;2"}]));
    assert_eq!(one("csv", json!("@"), &typed("", "1,2\n")), json!([]));
    assert_eq!(one("csv", json!("@"), &typed("text/csv", "a\n")), json!([]));
}

#[test]
fn embedded_json_is_found_by_selector_or_marker() {
    let page = typed(
        "text/html",
        r#"<script>if (state) f(state.a); state = {"a": "};\u003c"}; go()</script>
        <script id=j><!-- {"a": [1]} --></script><div data-page="{&quot;a&quot;: 2}">"#,
    );
    let embedded = |reader| one("embedded_json", reader, &page);
    assert_eq!(embedded(json!({"after": "state", "path": "a"})), "};<");
    for (text, marker, expected) in [
        (r#"<div id="data"></div><script>data = {"a":1}; f("x")"#, "data", json!({"a": 1})),
        (r#"var data2={"z":1};var data={"a":1}"#, "var data", json!({"a": 1})),
        (r#"x={"cfg":{"a":1}}"#, "cfg", json!({"a": 1})),
        (r#"if (w["n"] == 1) w["n"] = 2"#, "n", json!(2)),
        (r#"name = "a""#, "name =", json!("a")),
    ] {
        assert_eq!(
            one("embedded_json", json!({"after": marker}), &typed("", text)),
            expected,
            "{text}"
        );
    }
    assert_eq!(embedded(json!({"select": "#j", "path": "a[0]"})), 1);
    assert_eq!(embedded(json!({"select": "div", "attr": "data-page"})), json!({"a": 2}));
}

#[test]
fn regex_and_headers() {
    let mut response = typed("text/plain", "a=1 b=2");
    response.headers.extend([("link".into(), "x".into()), ("Link".into(), "y".into())]);
    assert_eq!(one("regex", json!(r"b=(\d)"), &response), "2");
    assert_eq!(
        one("regex", json!({"pattern": r"\w=(\d)", "all": true}), &response),
        json!(["1", "2"])
    );
    assert_eq!(one("headers", json!("LINK"), &response), "x, y");
}

#[test]
fn bodies_are_decoded_by_the_charset_that_they_declare() {
    let utf16: Vec<u8> = "\u{feff}<p>ä€</p>".encode_utf16().flat_map(u16::to_be_bytes).collect();
    for (content_type, body) in [
        ("text/html; Charset=\"ISO-8859-1\"", b"<meta charset=utf-8><p>\xe4\x80".as_slice()),
        ("text/html", b"<!-- <meta charset=koi8-r> --><meta content='charset=koi8-r'><META charset='l9'><p>\xe4\xa4"),
        ("text/html", b"<meta http-equiv=Content-Type content=\"text/html; charset=iso-8859-15\"><p>\xe4\xa4"),
        ("text/xml", b"<?xml version='1.0' encoding='ISO-8859-15'?><p>\xe4\xa4</p>"),
        ("text/html; charset=latin1", "\u{feff}<p>ä€".as_bytes()),
        ("text/html; charset=nonsense", "<meta charset=utf-16><p>ä€".as_bytes()),
        ("text/html", "<p>ä€".as_bytes()),
        ("text/html", b"<p>\xe4\x80"),
        ("text/html", &utf16),
    ] {
        assert_eq!(one("html", json!("p"), &typed(content_type, body)), "ä€", "{content_type}");
    }
    assert_eq!(
        one("json", json!("@"), &typed("a; charset=shift_jis", b"[\"\x8d\xf7\"]")),
        json!(["桜"])
    );
    assert_eq!(one("json", json!("@"), &typed("", b"[\"\xc3\xa4\xff\"]")), json!(["ä\u{fffd}"]));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, ..common::seeded() })]

    #[test]
    fn text_comes_through_each_reader_unchanged(text in "x([<>&\"',;\n\t)(]|\\]\\]>|\\[redacted\\]|\\PC){0,8}") {
        let escaped = text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;");
        let markup = typed("", format!("<p a=\"{escaped}\">{escaped}</p>"));
        for kind in ["html", "xml"] {
            let fields = json!({"select": "p", "fields": {"text": {"raw": true}, "attr": {"attr": "a"}}});
            prop_assert_eq!(one(kind, fields, &markup), json!({"text": text, "attr": text}));
        }
        let csv = typed("", format!("a;b\r\n\"{}\";1\r\n", text.replace('"', "\"\"")));
        prop_assert_eq!(one("csv", json!("[0].a"), &csv), text.as_str());
        let call = typed("", format!("cb([{}, \"\\ud83c\"]);", json!(text)));
        prop_assert_eq!(one("json", json!("[0]"), &call), text.as_str());
        prop_assert_eq!(one("embedded_json", json!({"after": "cb", "path": "[0]"}), &call), text.as_str());
    }

    #[test]
    fn json_is_built_as_serde_json_builds_it(text in r#"\[((\{"[ab]":[01],"[ab]":\[\]\}|\[\{\}\]|-?[1-9][0-9]{0,20}(\.[0-9]{1,18})?|"\\u00e4"|true|null),){0,6}0\]"#) {
        let expected: Value = serde_json::from_str(&text).unwrap();
        prop_assert_eq!(one("json", json!("@"), &typed("", text)).to_string(), expected.to_string());
    }

    #[test]
    fn any_body_reads_or_is_a_changed_site(body in "([<>&\"'=,;\n{}\\[\\]()/!?#ä]|<a|</a>|<meta |charset|<\\?xml|sep=|\\[redacted\\]|\\\\u|1){0,14}") {
        for (kind, reader) in [("json", json!("@")), ("html", json!("a")), ("xml", json!("a")), ("csv", json!("@")), ("embedded_json", json!({"after": "="}))] {
            let code = read(json!({kind: {"v": reader}}), &typed("text/html", body.as_str())).err().map(|failure| failure.code);
            prop_assert!(matches!(code, None | Some(ErrorCode::SiteChanged)));
        }
    }
}
