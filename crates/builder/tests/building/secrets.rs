//! What a trace, a side file and a draft may hold.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use wield_builder::{Examples, Stripped, Wishes};

use crate::support::*;

const TOMATO: &[(&str, &str)] = &[("query", "tomato")];

/// A search that has `secret(place)` in each place that a site can keep one.
fn planted(secret: &dyn Fn(&str) -> String) -> [Stripped; 2] {
    let site = |request: &Request| match request.path() {
        "/" => {
            let body = format!(
                "<meta name=csrf-token content={}><input type=hidden name=state value={}><!-- {} --><div id={} class='card {}' data-key={}>{}</div>\
                 <script>var config = {{\"apiKey\": \"{}\", \"{}\": 1}}</script><a href='/logout?t={}'>Out</a>",
                secret("meta"),
                secret("hidden"),
                secret("comment"),
                secret("id"),
                secret("class"),
                secret("data"),
                secret("text"),
                secret("script"),
                secret("script key"),
                secret("link"),
            );
            with_header(
                page(body),
                "set-cookie",
                &format!("sid={}; HttpOnly", secret("set cookie")),
            )
        }
        "/login" => data(json!({"token": secret("login answer")})),
        _ => {
            let mut rows = products("tomato");
            rows.iter_mut().for_each(|row| {
                (row["api_token"], row[secret("json key")]) =
                    (secret("json value").into(), 1.into())
            });
            with_header(data(json!({"items": rows})), "x-session", &secret("response header"))
        }
    };
    let url = format!(
        "/api/search?q=tomato&access_token={}&x={}#{}",
        secret("query"),
        secret("plain query"),
        secret("fragment")
    );
    let body = json!({"auth": {"secret": secret("body")}, "inner": json!({"token": secret("nested")}).to_string(), "state": secret("hidden"), secret("body key"): 1});
    let visit = Visit::to(&site)
        .open("/")
        .submit("/login", &format!("user=ada&password={}", secret("password")));
    let visit = visit
        .get(&format!("/feed/{}/news", secret("path")))
        .header("Cookie", &format!("sid={}", secret("cookie")));
    let visit = visit
        .header("Authorization", &format!("Bearer {}", secret("bearer")))
        .header("X-Api-Key", &secret("api key"));
    let visit = visit
        .header("X-CSRF-Token", &secret("meta"))
        .header("X-Whatever", &secret("storage"))
        .send("POST", &url, body);
    let stored = [
        ("local_storage", secret("storage")),
        ("session_storage", json!({"a": secret("session")}).to_string()),
    ];
    let stored = stored.map(
        |(store, value)| json!({"origin": ORIGIN, "store": store, "key": "kept", "value": value}),
    );
    let inputs = json!([{"at": 0, "name": "q", "value": "tomato"}, {"at": 0, "name": "api_key", "value": secret("query")}]);
    [
        strip(visit.har().as_bytes(), TOMATO),
        visit.recorded(
            json!({"stored": stored, "inputs": inputs, "passwords": [secret("password")]}),
        ),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn no_planted_secret_reaches_a_trace_a_side_file_or_a_draft(
        stem in prop_oneof!["[a-f]{3}[0-9][a-f0-9]{28}", "[A-Za-z0-9]{31}[0-9]", "sk_live_[A-Za-z0-9]{23}[0-9]", "SECRET-[a-z]{8}-[0-9]{4}"],
    ) {
        for stripped in planted(&|place| format!("{stem}{}", place.replace(' ', ""))) {
            let built = build(&stripped, TOMATO, &Wishes::default()).unwrap().built;
            let (trace, side) = (json!(stripped.trace).to_string(), json!(stripped.side).to_string());
            for text in [trace, side, built.recipe, built.notes.concat()] {
                prop_assert!(!text.contains(&stem), "{text}");
            }
        }
    }
}

#[test]
fn a_secret_of_plain_words_is_known_by_its_name_or_by_where_it_is_kept() {
    let site = |request: &Request| {
        data(json!({"items": products(&request.field("q")), "refresh_token": "open-sesame-answer"}))
    };
    let visit = Visit::to(&site)
        .get("/api/start")
        .header("Cookie", "session=open-sesame-cookie")
        .header("X-Api-Key", "sesame");
    let visit = visit.get(
        "/api/search?q=tomato&token=open-sesame-query&a=open-sesame-cookie&b=open-sesame-answer",
    );
    let stripped = strip(visit.har().as_bytes(), TOMATO);
    let recipe = build(&stripped, TOMATO, &Wishes::default()).unwrap().built.recipe;
    assert!(
        ![json!(stripped.trace).to_string(), json!(stripped.side).to_string(), recipe]
            .concat()
            .contains("sesame")
    );
}

#[test]
fn a_secret_is_known_by_what_it_stands_in() {
    let site = |_: &Request| {
        data(json!({"items": products("tomato"), "tokens": {"sesame": {"scope": "all"}}}))
    };
    let bodies = [
        json!({"token": {"value": "sesame"}}),
        json!({"vars": [{"name": "api_token", "value": "sesame"}]}),
        json!({"next": "https://bob:sesame@h.example/", "back": "/x?a%3D1%26token%3Dsesame", "note": "password: sesame"}),
        json!({"id": "eyJsesame0000.eyJzdWIiOiIx.dBjftJ", "auth_id": "sesame7Lm2Xv9Rt4", "session": "opensesame"}),
        json!({"query": "{ search(apiKey: \"sesame\") { id } }"}),
        json!({"paid": "4111 1111 1111 1111", "security_answer": "sesame"}),
    ];
    for body in bodies {
        let stripped =
            strip(Visit::to(&site).send("POST", "/search?q=tomato", body).har().as_bytes(), TOMATO);
        let stored = json!([stripped.trace, stripped.side]).to_string();
        assert!(!stored.contains("sesame") && !stored.contains("1111 1111"), "{stored}");
    }
}

#[test]
fn a_result_gives_no_secret() {
    let row = |id: u8| json!({"name": "tomato", "echo": "Zk3q9XvB7nR2", "session": format!("opensesame{id}"), "api_key": "x"});
    let site = |_: &Request| data(json!([row(1), row(2)]));
    let taught = Visit::to(&site)
        .header("Cookie", "sid=Zk3q9XvB7nR2")
        .get("/api/search?q=tomato")
        .build(TOMATO);
    assert_eq!(taught.built.fields, ["name"]);
}

#[test]
fn a_trace_holds_no_value_and_its_tags_differ_from_the_next_one_s() {
    let site = |_: &Request| {
        page(
            "<ul><li class=hit><a href=/ada/1>Tomato of Lovelace</a><li class=hit><a href=/ada/2>Tomato of Babbage</a></ul>",
        )
    };
    let har = Visit::to(&site).open("/lovelace/search?q=tomato&owner=babbage&year=1843").har();
    let [first, second] = [(); 2]
        .map(|()| json!(strip(har.as_bytes(), TOMATO).marked(&examples(TOMATO)).unwrap().trace));
    let text = first.to_string().to_lowercase();
    assert!(
        ["tomato", "lovelace", "babbage", "\"1843"].iter().all(|value| !text.contains(value)),
        "{text}"
    );
    assert!(text.contains("\"owner\"") && text.contains("\"search\""));
    assert_ne!(first["examples"][0]["tag"], second["examples"][0]["tag"]);
}

#[test]
fn a_draft_is_made_from_the_trace_alone_and_filled_on_the_device() {
    let site = |request: &Request| data(json!(products(&request.field("q"))));
    let stripped =
        strip(Visit::to(&site).get("/api/search?q=tomato&shop=north").har().as_bytes(), TOMATO)
            .marked(&examples(TOMATO))
            .unwrap();
    let uploaded = serde_json::from_value(json!(stripped.trace)).unwrap();
    let draft = json!(wield_builder::draft(&uploaded, &Wishes::default()).unwrap());
    assert!(!draft.to_string().contains("north") && !draft.to_string().contains("tomato"));
    let built = wield_builder::fill(
        serde_json::from_value(draft).unwrap(),
        &stripped.side,
        &Wishes::default(),
    )
    .unwrap();
    assert!(
        built.recipe.contains(r#""query": { "q": "{{ params.query }}", "shop": "north" }"#),
        "{}",
        built.recipe
    );
}

#[test]
fn a_login_is_dropped_whole() {
    let site = |_: &Request| data(json!({"welcome": {"back": true}}));
    let logins = [
        Visit::to(&site).submit("/session", "account_name=ada&passwort=x1"),
        Visit::to(&site).submit("/doku.php", "do=login&u=ada&p=x1"),
        Visit::to(&site).send("POST", "/graphql", json!({"query": "mutation { in }", "variables": {"account_name": "ada", "password": "x1"}})),
    ];
    for login in logins {
        let stripped = strip(login.har().as_bytes(), &[]);
        assert_eq!(
            (stripped.trace.request_count(), json!(stripped.side)["constants"].take()),
            (0, json!({}))
        );
        let failure =
            wield_builder::build(&stripped, &Examples::new(), &Wishes::default()).unwrap_err();
        assert!(failure.message.contains("A login is dropped whole"), "{failure}");
    }
    let granting = |_: &Request| data(json!({"grant": "Zk3q9XvB7nR2mT8w", "items": products("")}));
    let unlocked =
        Visit::to(&granting).send("POST", "/api/get", json!({"who": "ada", "word": "opensesame"}));
    let unlocked =
        unlocked.header("Authorization", "Bearer Zk3q9XvB7nR2mT8w").get("/api/search?q=tomato");
    assert!(
        !json!(strip(unlocked.har().as_bytes(), TOMATO).side).to_string().contains("opensesame")
    );
    let unnamed = Visit::to(&site).send("POST", "/in", json!(["ada", "correct horse"]));
    assert_eq!(unnamed.recorded(json!({"passwords": ["correct horse"]})).trace.request_count(), 0);
}

#[test]
fn a_secret_cannot_be_an_example_but_an_id_that_looks_like_one_can() {
    let site = |_: &Request| data(json!({"title": "Plan", "body": "Dig"}));
    let visit = Visit::to(&site).get("/api/docs/9fQz1Xk2a8Lm3Np7Rt5V?token=Zk3q9XvB7nR2");
    let failure = |given| visit.try_build(given, &Wishes::default()).err().unwrap().message;
    assert!(failure(&[]).contains("If it is an id and no secret, give it as an example"));
    assert!(failure(&[("key", "Zk3q9XvB7nR2")]).contains("is a token or a password"));
    let later =
        build(&visit.recorded(json!({})), &[("id", "9fQz1Xk2a8Lm3Np7Rt5V")], &Wishes::default())
            .unwrap();
    assert_eq!(later.json["steps"][0]["request"]["url"], "/api/docs/{{ params.id }}");
}
