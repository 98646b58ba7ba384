//! Ids and tokens are taken from where the page had them.

use std::cell::Cell;

use serde_json::{Value, json};
use wield_engine::{Response, Store};
use wield_recipe::ErrorCode;

use crate::support::*;

const STATIONS: [(&str, &str); 4] = [
    ("Berlin Hbf", "8011160"),
    ("Berlin Ost", "8010255"),
    ("Hamburg Hbf", "8002549"),
    ("Köln Hbf", "8000207"),
];

fn trains(request: &Request) -> Response {
    if request.path() == "/api/places" {
        let fitting = STATIONS.iter().filter(|it| it.0.starts_with(&request.field("text")));
        return data(fitting.map(|(name, id)| json!({"extId": id, "name": name})).collect());
    }
    let (from, to) = (request.json()["origin"].clone(), request.json()["destination"].clone());
    data(
        json!({"connections": [{"from": from, "to": to, "changes": 0}, {"from": from, "to": to, "changes": 1}]}),
    )
}

#[test]
fn ids_come_from_the_lookups_of_the_examples() {
    let visit = Visit::to(&trains)
        .get("/api/places?text=Berlin")
        .pause()
        .get("/api/places?text=Hamburg")
        .pause();
    let visit = visit.send(
        "POST",
        "/api/connections/search",
        json!({"origin": "8011160", "destination": "8002549"}),
    );
    let taught = visit.build(&[("from", "Berlin"), ("to", "Hamburg")]);
    let output = taught.run(&trains, json!({"from": "Köln", "to": "Berlin"}));
    assert_eq!(output["connections"][0], json!({"from": "8000207", "to": "8011160", "changes": 0}));
    let failure = taught.try_run(&trains, json!({"from": "Atlantis", "to": "Berlin"})).unwrap_err();
    assert!(
        failure.code == ErrorCode::SiteError && failure.message.contains("param from"),
        "{failure}"
    );
}

fn projects(request: &Request) -> Response {
    match request.path() {
        "/api/projects" => data(
            json!([{"id": 1, "name": "Shed"}, {"id": 2, "name": "Garden"}, {"id": 3, "name": "Roof"}]),
        ),
        "/projects" => page(
            "<ul id=all><li><a href=/projects/1/tasks>Shed</a><li><a href=/projects/2/tasks>Garden</a><li><a href=/projects/3/tasks>Roof</a></ul>",
        ),
        "/filter" => page(
            "<form action=/tasks><select name=project><option value=''>All<option value=1>Shed<option value=2>Garden<option value=3>Roof</select></form>",
        ),
        "/api/me" => data(json!({"user": {"id": 70412, "name": "Ada"}})),
        path => {
            let id = path
                .split('/')
                .find(|it| it.parse::<u32>().is_ok())
                .map_or(request.field("project"), str::to_owned);
            data(
                json!({"tasks": [{"title": format!("Plan {id}"), "done": true}, {"title": format!("Build {id}"), "done": false}]}),
            )
        }
    }
}

#[test]
fn a_thing_that_was_picked_by_name_is_looked_up_by_name() {
    let visits = [
        Visit::to(&projects).get("/api/projects").pause().get("/api/projects/2/tasks?page=1"),
        Visit::to(&projects).open("/projects").open("/projects/2/tasks"),
        Visit::to(&projects).open("/filter").open("/tasks?project=2"),
    ];
    for visit in visits {
        let taught = visit.build(&[("project", "Garden")]);
        assert_eq!(
            column(&taught.run(&projects, json!({"project": "roof"}))["tasks"], "title"),
            json!(["Plan 3", "Build 3"])
        );
        assert_eq!(
            taught.try_run(&projects, json!({"project": "Cellar"})).unwrap_err().code,
            ErrorCode::SiteError
        );
    }
}

#[test]
fn the_person_s_id_is_followed_where_it_can_be_and_else_pointed_out() {
    let followed = Visit::to(&projects)
        .get("/api/me")
        .get("/api/users/70412/tasks?label=soon")
        .build(&[("label", "soon")]);
    assert!(!followed.built.recipe.contains("70412") && followed.built.notes.is_empty());
    followed.run(&projects, json!({"label": "x"}));
    assert_eq!(followed.paths_sent(), ["GET /api/me", "GET /api/users/70412/tasks"]);

    let fixed = Visit::to(&projects)
        .get("/api/users/70412/tasks?label=soon&notify=ada@mail.example&sort=due")
        .build(&[("label", "soon")]);
    let [note] = fixed.built.notes.as_slice() else { panic!("{:?}", fixed.built.notes) };
    assert!(
        note.contains("\"70412\" in the path and \"ada@mail.example\" as `notify`")
            && !note.contains("due"),
        "{note}"
    );
}

#[test]
fn requests_for_each_row_are_not_the_task() {
    let site = |request: &Request| match request.path() {
        "/api/search" => data(json!({"products": products(&request.field("q"))})),
        _ => data(json!({"stock": 4, "warehouse": "North", "reserved": 1})),
    };
    let visit = Visit::to(&site)
        .get("/api/search?q=tomato")
        .get("/api/products/1/stock")
        .get("/api/products/3/stock");
    let taught = visit.build(&[("query", "tomato")]);
    assert_eq!(column(&taught.run(&site, json!({"query": "spade"}))["products"], "id"), json!([7]));
}

const TOKENS: [&str; 2] = ["Zk3q9XvB7nR2mT8w/Lp4+Y=", "Qw7e2Rt9yU4iO1pA/Sd6+F="];

#[test]
fn a_token_is_read_anew_from_wherever_an_answer_had_it() {
    let places: [fn(&str) -> Response; 9] = [
        |it| page(format!("<form><input type=hidden name=_token value='{it}'></form>")),
        |it| page(format!("<meta name=csrf-token content='{it}'>")),
        |it| page(format!("<div data-guard='{it}'></div>")),
        |it| page(format!("<script>app.start({{ debug: false, guard: '{it}' }})</script>")),
        |it| {
            page(format!(
                "<script>window.conf = {{\"a\":1,\"guard\":\"{}\"}}</script>",
                it.replace('/', "\\/")
            ))
        },
        |it| page(format!("<script>use( createGuard( \"{it}\" ) )</script>")),
        |it| data(json!({"session": {"guard": it}})),
        |it| typed("text/plain", it),
        |it| with_header(page(""), "x-guard", it),
    ];
    for (number, place) in places.into_iter().enumerate() {
        let current = Cell::new(TOKENS[0]);
        let site = |request: &Request| match request.path() {
            "/start" => place(current.get()),
            _ if request.header("x-guard") == current.get() => {
                data(json!({"products": products(&request.field("q"))}))
            }
            _ => status(403),
        };
        let taught = Visit::to(&site)
            .open("/start")
            .header("X-Guard", TOKENS[0])
            .get("/api/search?q=tomato")
            .build(&[("query", "tomato")]);
        current.set(TOKENS[1]);
        assert_eq!(
            column(&taught.run(&site, json!({"query": "spade"}))["products"], "id"),
            json!([7]),
            "place {number}"
        );
    }
}

fn guarded(request: &Request) -> Response {
    data(json!({"products": products(&request.field("q"))}))
}

#[test]
fn a_token_in_a_cookie_comes_from_there_unless_scripts_cannot_read_it() {
    let sent = |visit: Visit| {
        let visit = visit
            .header("Cookie", "XSRF-TOKEN=Zk3q9XvB7nR2%3D; other=1")
            .header("X-XSRF-TOKEN", "Zk3q9XvB7nR2=");
        visit.get("/api/search?q=tomato").build(&[("query", "tomato")])
    };
    assert_eq!(sent(Visit::to(&guarded)).json["tokens"], json!({"csrf": {"cookie": "XSRF-TOKEN"}}));

    let hiding = |request: &Request| match request.path() {
        "/" => with_header(
            page("<meta name=csrf content='Zk3q9XvB7nR2='>"),
            "set-cookie",
            "XSRF-TOKEN=Zk3q9XvB7nR2%3D; Path=/; HttpOnly",
        ),
        _ => guarded(request),
    };
    assert_eq!(
        sent(Visit::to(&hiding).open("/")).json["tokens"],
        json!({"csrf": {"step": "view", "field": "csrf"}})
    );
}

#[test]
fn a_token_in_the_page_s_storage_comes_from_there() {
    let visit = Visit::to(&guarded)
        .header("Authorization", &format!("Bearer {}", TOKENS[0]))
        .get("/api/search?q=tomato");
    let kept = json!({"user": {"name": "Ada"}, "tokens": {"access": TOKENS[0]}}).to_string();
    let stripped = visit.recorded(json!({"stored": [{"origin": ORIGIN, "store": "local_storage", "key": "auth", "value": kept}]}));
    let mut taught = build(&stripped, &[("query", "tomato")], &Default::default()).unwrap();
    taught.stored = vec![(Store::LocalStorage, "auth", r#"{"tokens": {"access": "today"}}"#)];
    taught.run(&guarded, json!({"query": "spade"}));
    assert_eq!(taught.last_sent().header("authorization"), "Bearer today");

    let from_a_har = visit.build(&[("query", "tomato")]);
    assert_eq!(from_a_har.json["steps"][0]["request"]["headers"], Value::Null);
    assert!(
        from_a_har.built.notes[0].contains("leaves out `authorization`")
            && from_a_har.built.notes[0].contains("wield record")
    );
}

#[test]
fn for_a_har_the_storage_key_is_guessed_only_if_the_scripts_read_one() {
    let tokens = |script: &'static str| {
        let site = move |it: &Request| {
            if it.path() == "/app.js" { typed("text/javascript", script) } else { guarded(it) }
        };
        let visit = Visit::to(&site)
            .get("/app.js")
            .header("Authorization", &format!("Bearer {}", TOKENS[0]));
        visit.get("/api/search?q=tomato").build(&[("query", "tomato")]).json["tokens"].take()
    };
    let guessed = tokens(
        "sessionStorage.getItem('app.token'); s.getItem('refresh_token'); s.getItem('theme')",
    );
    assert_eq!(guessed, json!({"access": {"session_storage": "app.token"}}));
    assert_eq!(tokens("s.getItem('a_token'); s.getItem('b_token')"), Value::Null);
}

#[test]
fn a_random_value_in_an_address_is_a_token_so_that_no_log_has_it() {
    let site = |it: &Request| {
        if it.path() == "/" {
            page("<script>load({ feed: 'Zk3q9XvB7nR2mT8w' })</script>")
        } else {
            guarded(it)
        }
    };
    let taught = Visit::to(&site)
        .open("/")
        .get("/api/Zk3q9XvB7nR2mT8w/search?q=tomato")
        .build(&[("query", "tomato")]);
    assert_eq!(taught.json["steps"][1]["request"]["url"], "/api/{{ tokens.key }}/search");
}

#[test]
fn another_origin_is_listed_with_the_credentials_that_it_allows() {
    let site =
        |request: &Request| with_header(guarded(request), "access-control-allow-origin", "*");
    let taught = Visit::to(&site)
        .get("https://api.finder.example/search?q=tomato")
        .build(&[("query", "tomato")]);
    assert_eq!(taught.json["site"]["origins"], json!([ORIGIN, "https://api.finder.example"]));
    assert_eq!(taught.json["steps"][0]["request"]["credentials"], "omit");
}

#[test]
fn what_a_page_loads_by_itself_loses_to_what_the_person_then_opens() {
    let site = |it: &Request| match it.path() {
        "/api/config" => data(json!({"folders": [
            {"id": "garden", "devices": [{"deviceID": "70412"}]},
            {"id": "shed", "devices": [{"deviceID": "70412"}]},
        ]})),
        "/api/progress" => data(json!({"done": 100, "bytes": 0, "files": 0, "state": "idle"})),
        _ if it.field("folder") == "shed" => data(json!({"patterns": ["*.iso"], "broken": false})),
        _ => data(json!({"patterns": ["*.bak"], "broken": false})),
    };
    let visit = Visit::to(&site)
        .get("/api/config")
        .get("/api/progress?device=70412&folder=garden")
        .get("/api/progress?device=70412&folder=shed");
    let taught = visit.pause().get("/api/patterns?folder=garden").build(&[("folder", "garden")]);
    assert_eq!(taught.run(&site, json!({"folder": "shed"}))["patterns"], json!(["*.iso"]));
}

fn tracker(request: &Request) -> Response {
    match request.path().strip_prefix("/issue") {
        Some(number) => page(format!(
            "<nav><ul id=kinds><li><a href=/user>Users</a><li><a href=/keyword>Keywords</a></ul></nav>
             <h1>Fault {number}</h1><p>It happens on each start.</p>"
        )),
        None => data(json!({"collection": [], "size": 0, "limit": 50})),
    }
}

#[test]
fn a_word_in_a_menu_s_link_is_no_id_that_the_example_found() {
    let taught =
        Visit::to(&tracker).open("/issue7").get("/rest/data/keyword").build(&[("number", "7")]);
    assert_eq!(taught.run(&tracker, json!({"number": 12}))["title"], "Fault 12");
}

#[test]
fn the_ids_that_a_search_found_are_sent_on_for_their_rows() {
    let site = |it: &Request| {
        let call = it.json();
        let result: Value = match call["method"].as_str().unwrap() {
            "model.product.search" => {
                found(call["params"][0].as_str().unwrap()).iter().rev().map(|it| it.0).collect()
            }
            _ => {
                let is_asked =
                    |it: &Value| call["params"][0].as_array().unwrap().contains(&it["id"]);
                products("").into_iter().filter(is_asked).collect()
            }
        };
        data(json!({"id": call["id"], "result": result}))
    };
    let call = |id, method, param| json!({"id": id, "method": method, "params": [param]});
    let teach = |method| {
        Visit::to(&site)
            .send("POST", "/rpc", call(25, "model.product.search", json!("tomato")))
            .send("POST", "/rpc", call(26, method, json!([1, 3, 6])))
            .build(&[("query", "tomato")])
    };
    let may_mark_them = teach("model.ticket.read");
    assert_eq!(may_mark_them.json["steps"].as_array().unwrap().len(), 1);
    assert!(may_mark_them.built.notes[0].contains("leaves out what may be writes"));
    let taught = teach("model.product.get");
    assert_eq!(taught.json["id"], "shop.example/search-products");
    assert_eq!(taught.json["effect"], "read");
    assert_eq!(taught.built.notes, [""; 0]);
    let names = |word| column(&taught.run(&site, json!({"query": word}))["products"], "name");
    assert_eq!(names("reel"), json!(["Hose reel"]));
    assert_eq!(names("nothing"), json!([]));
}
