//! Files as tools write them, the site that a draft is for, and what is said when there is none.

use serde_json::json;
use wield_builder::{MOST_FILE_BYTES, Recording, Stripped, Wishes, read};
use wield_recipe::Instance;

use crate::support::*;

const TOMATO: &[(&str, &str)] = &[("query", "tomato")];

fn site(request: &Request) -> wield_engine::Response {
    data(json!(products(&request.field("q"))))
}

#[test]
fn each_real_file_gives_its_request_or_the_reason_why_not() {
    let Some(folder) = std::env::var_os("WIELD_TEST_DATA") else {
        assert!(std::env::var_os("CI").is_none(), "WIELD_TEST_DATA is not set");
        return eprintln!("skipped: WIELD_TEST_DATA is not set");
    };
    let cases: [(&str, Given, &str); 17] = [
        ("har/charles.har", &[], "GET /"),
        ("har/chrome-bom.har", &[], "1 request (for analytics)"),
        ("har/chrome-json.har", &[("id", "1")], "GET /posts/{{ params.id }}"),
        ("har/chrome-post.har", &[], "1 request (for analytics)"),
        ("har/firefox.har", &[], "GET /"),
        ("har/insomnia.har", &[], "GET /"),
        ("har/mitmproxy-errors.har", &[], "was answered with status 405"),
        ("har/mitmproxy.har", &[], "POST /post"),
        ("har/safari.har", &[], "GET /"),
        ("curl/chrome-bash-cookies.txt", &[], "POST /api/v1/bins"),
        (
            "curl/chrome-bash-form.txt",
            &[("zoom", "13")],
            "POST /api/Listing.svc/PropertySearch_Post",
        ),
        (
            "curl/chrome-bash-multipart.txt",
            &[],
            "POST /wp-json/contact-form-7/v1/contact-forms/295/feedback",
        ),
        ("curl/chrome-bash.txt", &[("query", "Tokyo")], "GET /search"),
        ("curl/chrome-cmd-caret-handwritten.txt", &[], "GET /x"),
        ("curl/chrome-cmd-old.txt", &[], "Copy the request that follows it"),
        ("curl/chrome-cmd.txt", &[("language", "en")], "POST /youtubei/v1/guide"),
        ("curl/firefox.txt", &[("query", "Q")], "GET /complete/search"),
    ];
    for (name, given, wanted) in cases {
        let stripped =
            strip(&std::fs::read(std::path::Path::new(&folder).join(name)).unwrap(), given);
        match build(&stripped, given, &Wishes::default()) {
            Ok(taught) => {
                let request = &taught.json["steps"][0]["request"];
                assert_eq!(
                    format!("{} {}", request["method"], request["url"]).replace('"', ""),
                    wanted,
                    "{name}"
                );
                assert!(!taught.built.recipe.contains("REDACTED"), "{name}");
            }
            Err(failure) => assert!(failure.message.contains(wanted), "{name}: {failure}"),
        }
    }
}

#[test]
fn a_file_that_cannot_be_read_is_named_for_what_it_is() {
    let cause = |bytes: &[u8]| read(bytes).err().unwrap();
    assert!(cause(b"").contains("it is empty"));
    assert!(cause(b"<html>").contains("neither a HAR"));
    assert!(cause(br#"{"log": {"entries": [{"requ"#).contains("cut short"));
    assert!(cause(br#"{"kind": "wield-trace", "format": 2}"#).contains("Upgrade Wield"));
    assert!(cause(br#"{"kind": "wield-trace", "format": 1}"#).contains("damaged trace"));
    assert!(cause(&vec![0; MOST_FILE_BYTES + 1]).contains("over the limit of 128 MB"));
    let in_utf_16: Vec<u8> = "\u{feff}curl 'https://a.example/x'\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert!(matches!(read(&in_utf_16), Ok(Recording::Raw(_))));
}

#[test]
fn a_trace_and_a_side_file_of_format_1_build_and_only_with_each_other() {
    let Ok(Recording::Trace(trace)) = read(include_bytes!("format-1/trace.json")) else {
        panic!("no trace")
    };
    let stored =
        Stripped { trace, side: serde_json::from_str(include_str!("format-1/side.json")).unwrap() };
    let taught = build(&stored, TOMATO, &Wishes::default()).unwrap();
    assert_eq!(taught.run(&site, json!({"query": "spade"})), json!({"results": products("spade")}));

    let other = strip(Visit::to(&site).get("/api/search?q=tomato").har().as_bytes(), TOMATO);
    let mixed = Stripped { side: other.side, ..stored };
    assert!(
        build(&mixed, TOMATO, &Wishes::default())
            .err()
            .unwrap()
            .message
            .contains("not that of this trace")
    );
}

#[test]
fn a_command_has_no_answer_so_its_recipe_gives_all_of_it() {
    let command = "curl 'https://www.shop.example/api/search?q=tomato' -H 'Accept: application/json' -b 'sid=1'";
    let taught = build(&strip(command.as_bytes(), TOMATO), TOMATO, &Wishes::default()).unwrap();
    assert_eq!(taught.run(&site, json!({"query": "spade"})), json!({"data": products("spade")}));
    assert!(taught.built.notes[0].contains("No field was found in the answer to step `search`"));
    assert_eq!(taught.json["requires_login"], true);
}

#[test]
fn a_private_address_or_the_wish_makes_an_instance_recipe() {
    let draft = |origin: &str, wishes: &Wishes| {
        Visit::at(origin, &site).get("/wiki/search?q=tomato").try_build(TOMATO, wishes).unwrap()
    };
    let ids = [
        ("http://127.0.0.1:3000", "app-3000"),
        ("https://10.1.2.3", "app"),
        ("https://parts.corp", "parts"),
        ("http://intranet", "intranet"),
    ];
    for (origin, id) in ids {
        let taught = draft(origin, &Wishes::default());
        assert_eq!(
            (&taught.json["site"]["instance"], &taught.json["site"]["id"]),
            (&json!(true), &json!(id))
        );
        assert_eq!(taught.built.instance.unwrap().url, origin);
    }
    let mut wishes = Wishes::default();
    (wishes.instance, wishes.id) = (true, Some("parts/find".parse().unwrap()));
    assert_eq!(
        draft(ORIGIN, &wishes).json["site"],
        json!({"id": "parts", "name": "Parts", "instance": true})
    );

    let mut wishes = Wishes::default();
    wishes.bound = vec![Instance {
        site: "wiki".parse().unwrap(),
        name: "work".into(),
        url: format!("{ORIGIN}/wiki"),
        more_origins: vec![],
    }];
    let taught = draft(ORIGIN, &wishes);
    assert_eq!(
        (&taught.json["steps"][0]["request"]["url"], taught.built.instance),
        (&json!("/search"), wishes.bound.pop())
    );
}

#[test]
fn with_no_recipe_it_says_what_it_saw_and_what_to_try() {
    let failure =
        |visit: Visit, given| visit.try_build(given, &Wishes::default()).err().unwrap().message;
    let visit =
        || Visit::to(&site).request("image", "GET", "/a.png", "", "").get("/api/search?q=hose");
    assert_eq!(
        failure(visit(), &[("query", "rake")]),
        "The recording holds 2 requests: 1 for a page or for data and 1 for scripts, styles or images. The example `query` is in \
         none of the requests, and in no list that they brought. Give each value exactly as you typed or picked it. If the site \
         sends it over a WebSocket or from a worker, or encrypts it, no recipe can."
    );
    assert!(
        failure(visit(), &[("query", "hose"), ("colour", "red")])
            .contains("The example `colour` is in none")
    );
    assert!(failure(visit(), &[("my query", "hose")]).contains("cannot name a param"));
    assert!(
        failure(Visit::to(&|_| status(500)).get("/api/search?q=tomato"), TOMATO)
            .contains("was answered with status 500")
    );
    let of_webdav = failure(Visit::to(&site).send("REPORT", "/dav?q=tomato", json!({})), TOMATO);
    assert!(of_webdav.contains("A recipe can send only GET") && !of_webdav.contains("preflight"));
    assert!(of_webdav.contains("1 request (that no recipe can send)"));
    let upload = "--b\r\nContent-Disposition: form-data; name=\"f\"; filename=\"a.txt\"\r\n\r\nhi\r\n--b--\r\n";
    assert!(
        failure(
            Visit::to(&site).request("fetch", "POST", "/upload", "multipart/form-data", upload),
            &[]
        )
        .contains("uploads a file")
    );

    let recorded = visit().recorded(json!({"inputs": [{"at": 0, "name": "searchTerm", "value": "hose"}, {"at": 0, "name": "note", "value": "unsent"}]}));
    assert_eq!(recorded.suggested_examples(), examples(&[("query", "hose")]));
    assert!(
        build(&recorded, &[("query", "rake")], &Wishes::default())
            .err()
            .unwrap()
            .message
            .ends_with("You typed: query=\"hose\".")
    );
}

#[test]
fn the_trace_of_each_real_site_counts_as_stripped() {
    let Some(folder) = std::env::var_os("WIELD_TEST_DATA") else {
        assert!(std::env::var_os("CI").is_none(), "WIELD_TEST_DATA is not set");
        return eprintln!("skipped: WIELD_TEST_DATA is not set");
    };
    let entries =
        |folder| std::fs::read_dir(folder).into_iter().flatten().map(|it| it.unwrap().path());
    let files = entries(std::path::Path::new(&folder).join("sites")).flat_map(entries);
    let hars = files.filter(|path| path.extension().is_some_and(|it| it == "har"));
    // `strip` asserts it.
    let requests = hars.map(|path| strip(&std::fs::read(path).unwrap(), &[]).trace.request_count());
    assert!(requests.sum::<usize>() > 20);
}
