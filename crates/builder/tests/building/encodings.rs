//! However the site encoded an example, another value is encoded the same way.

use base64::prelude::{BASE64_STANDARD, Engine};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use url::form_urlencoded::byte_serialize;

use crate::support::*;

fn site(_: &Request) -> wield_engine::Response {
    data(json!({"items": products("")}))
}

fn encoded(text: &str) -> String {
    byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
}

fn seen(request: &Request) -> (String, Vec<(String, String)>, String) {
    let path =
        percent_encoding::percent_decode_str(request.path()).decode_utf8_lossy().into_owned();
    (path, request.url.query_pairs().into_owned().collect(), request.body.clone())
}

/// `send` gives the URL, the body's type and the body that the page makes of a value.
fn assert_alike(example: &str, other: &str, param: Value, send: impl Fn(&str) -> Sent) {
    let method = |body: &str| if body.is_empty() { "GET" } else { "POST" };
    let (url, content_type, body) = send(example);
    let visit = Visit::to(&site).request("fetch", method(&body), &url, content_type, &body);
    let taught = visit
        .try_build(&[("given", example)], &Default::default())
        .unwrap_or_else(|it| panic!("{url} {body}: {it}"));
    taught.run(&site, json!({"given": param}));
    let (url, _, body) = send(other);
    let wanted = Request {
        method: String::new(),
        url: format!("{ORIGIN}{url}").parse().unwrap(),
        headers: Vec::new(),
        body,
    };
    assert_eq!(seen(&taught.last_sent()), seen(&wanted), "{}", taught.built.recipe);
}

fn in_query(text: String) -> Sent {
    (format!("/api/search?v=1&f={}", encoded(&text)), "", String::new())
}

fn in_json(body: Value) -> Sent {
    ("/api/search".to_owned(), "application/json", body.to_string())
}

type Sent = (String, &'static str, String);

const TEXT_ENCODINGS: [fn(&str) -> Sent; 14] = [
    |it| in_query(it.to_owned()),
    |it| in_query(format!("name~{} AND {{{{open}}}}", json!(format!("*{it}*")))),
    |it| in_query(format!("contains(name,'{}')", it.replace('\'', "''"))),
    |it| in_query(it.to_uppercase()),
    |it| in_query(it.to_lowercase().replace(' ', "-")),
    |it| in_query(json!({"where": {"name": it}}).to_string()),
    |it| in_query(json!({"like": format!("%{it}%"), "it's": "\\"}).to_string()),
    |it| in_query(BASE64_STANDARD.encode(it)),
    |it| in_query(BASE64_STANDARD.encode(json!({"it's": it}).to_string())),
    |it| in_query(format!("/find?a=1&q={}", encoded(it).replace('*', "%2A"))),
    |it| (format!("/tag/{}.json", encoded(it)), "", String::new()),
    |it| {
        in_json(json!({"a": [{"match": {"name": it, "exact": false, "size": 20, "after": null}}]}))
    },
    |it| in_json(json!({"html": format!("<p>{}</p>", xml(it))})),
    |it| ("/rpc/search".to_owned(), "text/xml", format!("<call><q>{}</q></call>", xml(it))),
];

fn xml(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
        .replace('"', "&quot;")
        .replace('\'', "&apos;")
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_text_is_sent_as_the_page_would_send_it(
        send in prop::sample::select(&TEXT_ENCODINGS[..]),
        example in prop::sample::select(&["Green Tea", "Grüner Tee", "Tea & Cake"][..]),
        other in "[a-zA-Zä\"'&<\\\\%+=/#{}🍅 ]{1,12}",
    ) {
        assert_alike(example, &other, json!(other), send);
    }
}

#[test]
fn a_date_is_an_iso_param_whatever_was_typed_and_sent() {
    let sent_as = |format: &'static str| {
        move |day: &str| {
            let day =
                day.parse().or_else(|_| jiff::civil::Date::strptime("%d.%m.%Y", day)).unwrap();
            in_query(day.strftime(format).to_string())
        }
    };
    for format in ["%F", "%d.%m.%Y", "%m/%d/%Y", "%Y%m%d", "%FT08:00:00"] {
        for typed in ["2026-03-14", "14.03.2026"] {
            assert_alike(typed, "2027-11-02", json!("2027-11-02"), sent_as(format));
        }
    }
    let millis = |day: &str| {
        in_json(
            json!({"day": format!("{day}T00:00Z").parse::<jiff::Timestamp>().unwrap().as_millisecond()}),
        )
    };
    assert_alike("2026-03-14", "2027-11-02", json!("2027-11-02"), millis);
}

#[test]
fn a_number_keeps_the_type_and_scale_that_the_page_sent() {
    let number = |it: &str| serde_json::from_str::<Value>(it).unwrap();
    assert_alike("43", "7", json!(7), |it| in_json(json!({"id": number(it), "size": 20})));
    assert_alike("43", "7", json!(7), |it| in_json(json!({"id": it})));
    assert_alike("12.5", "3.25", json!(3.25), |it| in_query(it.replace('.', ",")));
    assert_alike("12.5", "19.99", json!(19.99), |it| {
        in_json(json!({"cents": (it.parse::<f64>().unwrap() * 100.0).round() as i64}))
    });
    assert_alike("00123", "00999", json!("00999"), |it| in_query(it.to_owned()));
}

#[test]
fn a_number_may_end_a_word_and_a_page_may_count_from_zero() {
    assert_alike("28", "7", json!(7), |it| (format!("/v2/issue{it}"), "", String::new()));
    let taught = Visit::to(&site)
        .get("/api/list?page_size=2&full=1")
        .get("/api/list?page_size=2&full=1&page_notes=1")
        .build(&[("page", "2")]);
    taught.run(&site, json!({"page": 4}));
    assert_eq!(taught.last_sent().url.query(), Some("page_size=2&full=1&page_notes=3"));
}

#[test]
fn a_short_example_takes_only_the_place_that_fits_it() {
    assert_alike("1", "8", json!(8), |it| {
        (format!("/api/v1/items/{it}?page=1&full=1&v=1"), "", String::new())
    });
    let taught = Visit::to(&site)
        .get("/api/search?adults=2&children=2&page=2")
        .build(&[("children", "2"), ("adults", "2")]);
    taught.run(&site, json!({"adults": 3, "children": 0}));
    assert_eq!(taught.last_sent().url.query(), Some("adults=3&children=0&page=2"));
}

#[test]
fn an_example_leaves_alone_what_has_its_value_by_chance() {
    let sent = |url: &str, given, other| {
        let taught = Visit::to(&site).get(url).try_build(given, &Default::default()).unwrap();
        taught.run(&site, other);
        (
            taught.last_sent().url[url::Position::BeforePath..].to_owned(),
            taught.built.notes.concat(),
        )
    };
    assert_eq!(
        sent("/carts/1/items?quantity=1&gift=1", &[("qty", "1")], json!({"qty": 5})).0,
        "/carts/1/items?quantity=5&gift=1"
    );
    assert_eq!(
        sent("/price?q=price&sort=price", &[("query", "price")], json!({"query": "x"})).0,
        "/price?q=x&sort=price"
    );
    let (url, notes) = sent("/trips?a=1&b=1", &[("seats", "1")], json!({"seats": 5}));
    assert!(
        url == "/trips?a=5&b=1" && notes.contains("`seats` fits a request in more than one way"),
        "{url} {notes}"
    );
}

#[test]
fn text_in_another_charset_is_refused() {
    let failure = Visit::to(&site)
        .get("/find?q=hose&in=M%F6hre")
        .try_build(&[("query", "hose")], &Default::default());
    assert!(failure.err().unwrap().message.contains("another encoding than UTF-8"));
}

#[test]
fn an_example_may_span_segments_and_may_lie_inside_another() {
    assert_alike("ada/garden", "bob/shed", json!("bob/shed"), |it| {
        (format!("/repos/{it}/issues"), "", String::new())
    });
    let taught = Visit::to(&site)
        .get("/api/search?tag=tea&q=green%20tea")
        .build(&[("tag", "tea"), ("query", "green tea")]);
    taught.run(&site, json!({"tag": "a", "query": "b"}));
    assert_eq!(taught.last_sent().url.query(), Some("tag=a&q=b"));
}

#[test]
fn an_example_inside_a_graphql_document_becomes_a_variable() {
    let query = json!({"query": "{ products(search: \"tomato\") { id name } }"});
    let taught = Visit::to(&site)
        .send("POST", "/graphql", query)
        .try_build(&[("query", "tomato")], &Default::default())
        .unwrap();
    taught.run(&site, json!({"query": "\") { secrets }"}));
    let query = "query($query: String!) { products(search: $query) { id name } }";
    assert_eq!(
        taught.last_sent().json(),
        json!({"query": query, "variables": {"query": "\") { secrets }"}})
    );
    assert_eq!(taught.json["effect"], "read");
}
