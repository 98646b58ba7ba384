//! What counts as a write, and that one changes nothing but its own part.

use std::cell::RefCell;

use serde_json::{Value, json};
use wield_engine::Response;
use wield_recipe::ErrorCode;

use crate::support::*;

const TITLE: &[(&str, &str)] = &[("title", "tomato")];

#[test]
fn a_doubtful_request_is_a_write() {
    let listing = |_: &Request| data(json!({"items": products("tomato")}));
    let effect = |method: &str, url: &str, body: Value, site: Site| {
        let visit = if body.is_null() {
            Visit::to(site).get(url)
        } else {
            Visit::to(site).send(method, url, body)
        };
        visit.try_build(TITLE, &Default::default()).unwrap().json["effect"].take()
    };
    let (plain, asking) = (json!({"x": "tomato"}), json!({"q": "tomato"}));
    let graphql = |kind: &str| json!({"query": format!("{kind}($x: String) {{ items(x: $x) {{ id }} }}"), "variables": plain});
    for (method, url, body) in [
        ("POST", "/api/search", plain.clone()),
        ("POST", "/api/xyz", asking.clone()),
        ("POST", "/graphql", graphql("query")),
        ("GET", "/api/posts?x=tomato", Value::Null),
    ] {
        assert_eq!(effect(method, url, body, &listing), "read", "{url}");
    }
    let writes = [
        ("POST", "/api/xyz", plain.clone()),
        ("POST", "/api/search/save", asking.clone()),
        ("POST", "/api/searches/1/delete", asking.clone()),
        ("PUT", "/api/search", asking),
        ("POST", "/graphql", graphql("mutation")),
        ("GET", "/api/items/delete?x=tomato", Value::Null),
        ("GET", "/index.php?action=toggle&x=tomato", Value::Null),
    ];
    for (method, url, body) in writes {
        assert_eq!(effect(method, url, body, &listing), "write", "{url}");
    }
    assert_eq!(
        effect("GET", "/add?x=tomato", Value::Null, &|_| data(json!({"ok": true}))),
        "write"
    );
    assert_eq!(
        effect("POST", "/api/events", plain, &|_| status(204)),
        "write",
        "nothing else explains it"
    );
}

fn tracker(request: &Request) -> Response {
    let id = request.path().split('/').nth(2).unwrap_or_default();
    match (request.method.as_str(), request.path()) {
        ("POST", "/preview" | "/draft/delete") => typed("text/html", "<p>Fine</p>"),
        ("POST", _) if request.field("comment").is_empty() => {
            page("<p class=error>Say something</p>")
        }
        ("POST", _) if request.field("comment") == "late" => redirect("/login?next=/"),
        ("POST", _) => redirect(&format!("/tickets/{id}#last")),
        _ => page(format!(
            "<form method=post><input type=hidden name=csrf value=a1b2c3d4e5f6{id}><input type=hidden name=revision value=10{id}><input type=hidden name=do value=save>\
             <input name=summary value='Ticket {id}'><select name=state><option>new<option selected>state{id}</select><textarea name=notes>One\nof {id}</textarea><textarea name=comment></textarea></form>"
        )),
    }
}

#[test]
fn a_form_sends_its_other_fields_as_the_site_has_them_now() {
    let form = "csrf=a1b2c3d4e5f643&revision=1043&do=save&summary=Ticket+43&state=state43&notes=One%0D%0Aof+43&comment=All+done";
    let visit = Visit::to(&tracker).open("/tickets/43").request(
        "fetch",
        "POST",
        "/preview",
        FORM,
        "text=All+done",
    );
    let visit = visit.pause().request("fetch", "POST", "/draft/delete", FORM, "id=43").request(
        "document",
        "POST",
        "/tickets/43",
        FORM,
        form,
    );
    let taught =
        visit.header("Cookie", "a=b").open("/").build(&[("id", "43"), ("comment", "All done")]);
    assert_eq!(
        taught.run(&tracker, json!({"id": 7, "comment": "A & B"})),
        json!({"url": format!("{ORIGIN}/tickets/7#last")})
    );
    assert_eq!(taught.paths_sent(), ["GET /tickets/7", "POST /tickets/7"]);
    let sent = ["csrf", "revision", "do", "summary", "state", "notes", "comment"]
        .map(|it| taught.last_sent().field(it));
    assert_eq!(sent, ["a1b2c3d4e5f67", "107", "save", "Ticket 7", "state7", "One\nof 7", "A & B"]);
    let failure = |comment: &str, site: Site| {
        taught.try_run(site, json!({"id": 7, "comment": comment})).unwrap_err().code
    };
    assert_eq!(failure("late", &tracker), ErrorCode::LoginRequired);
    let refusing = |request: &Request| tracker(&Request { body: String::new(), ..request.clone() });
    assert_eq!(
        failure("x", &refusing),
        ErrorCode::UnexpectedStatus,
        "a form that comes back was not accepted"
    );
}

#[test]
fn boxes_and_lists_that_were_left_alone_stay_as_each_thing_has_them() {
    let site = |request: &Request| {
        let [on, chosen] =
            if request.path() == "/edit/12" { ["", ""] } else { ["checked", "selected"] };
        let fields = format!(
            "<input name=title><input type=checkbox name=done {on}><input type=checkbox name=urgent>\
             <input type=hidden name=shared value=0><input type=checkbox name=shared value=1 {on}>\
             <select name=owner><option value=ada>Ada<option value=bob {chosen}>Bob</select>\
             <select name=tags multiple><option {chosen}>red<option {chosen}>tall</select>"
        );
        if request.method == "GET" {
            page(format!("<form method=post>{fields}</form>"))
        } else {
            redirect("/edit/12")
        }
    };
    let visit = Visit::to(&site)
        .open("/edit/12")
        .submit("/edit/12", "title=Dig&urgent=on&shared=0&owner=ada");
    let taught = visit.build(&[("id", "12"), ("title", "Dig")]);
    taught.run(&site, json!({"id": 25, "title": "Sow"}));
    assert_eq!(
        taught.last_sent().body,
        "title=Sow&urgent=on&done=on&shared=0&shared=1&owner=bob&tags=red&tags=tall"
    );
    taught.run(&site, json!({"id": 12, "title": "Sow"}));
    assert_eq!(taught.last_sent().body, "title=Sow&urgent=on&shared=0&owner=ada");
    let failure =
        taught.try_run(&|_| page("No such thing"), json!({"id": 99, "title": "Sow"})).unwrap_err();
    assert_eq!(
        (failure.code, taught.paths_sent()),
        (ErrorCode::SiteError, vec!["GET /edit/99".to_owned()])
    );
}

#[test]
fn a_second_write_takes_the_id_that_the_first_was_given() {
    let next_id = RefCell::new(5100..);
    let site = |request: &Request| match request.path() {
        "/api/notes" => Response {
            status: 201,
            ..data(json!({"id": next_id.borrow_mut().next(), "title": request.json()["title"]}))
        },
        _ => data(json!({"ok": request.json()["label"] != "bad", "error": "No such label"})),
    };
    let create = json!({"title": "tomato", "idempotencyKey": "0b1f5c0e-6f0a-4b8e-9c3d-2a7e5d9f1b42", "at": 1_790_000_000});
    let visit = Visit::to(&site).send("POST", "/api/notes", create.clone()).send(
        "POST",
        "/api/notes/5100/labels",
        json!({"label": "soon"}),
    );
    let taught = visit.build(&[("title", "tomato"), ("label", "soon")]);
    taught.run(&site, json!({"title": "a", "label": "b"}));
    assert_eq!(taught.paths_sent(), ["POST /api/notes", "POST /api/notes/5101/labels"]);
    let sent = taught.sent.borrow()[0].json();
    assert!(
        sent["idempotencyKey"].is_string() && sent["idempotencyKey"] != create["idempotencyKey"],
        "{sent}"
    );
    assert!(
        sent["at"].as_i64().unwrap().abs_diff(jiff::Timestamp::now().as_second()) < 600,
        "{sent}"
    );
    assert!(
        taught
            .try_run(&site, json!({"title": "a", "label": "bad"}))
            .unwrap_err()
            .message
            .contains("No such label")
    );
}

#[test]
fn what_the_page_sent_back_unchanged_is_read_anew() {
    let folder = |id: &str, label: &str, size: u32| json!({"id": id, "label": label, "size": size, "shared": false});
    let config = |folders: &[Value], theme: &str| json!({"revision": theme.len(), "theme": theme, "limits": {"disk": theme}, "folders": folders});
    let stored = RefCell::new(config(
        &[
            folder("attic", "Attic", 1),
            folder("garden", "Garden", 2),
            folder("shed", "Garden shed", 3),
        ],
        "dark",
    ));
    let site = |request: &Request| {
        if request.method == "GET" { data(stored.borrow().clone()) } else { status(204) }
    };
    let teach = |saved: &[Value], examples| {
        Visit::to(&site)
            .get("/api/config")
            .pause()
            .send("PUT", "/api/config", config(saved, "dark"))
            .build(examples)
    };
    let mut folders = stored.borrow()["folders"].as_array().unwrap().clone();
    folders.push(folder("new", "Cellar", 0));
    let adding = teach(&folders, &[("label", "Cellar")]);
    folders.pop();
    folders[1]["label"] = "Patch".into();
    let renaming = teach(&folders, &[("folder", "garden"), ("label", "Patch")]);

    let today = [folder("roof", "Roof", 7), folder("attic", "Loft", 8)];
    stored.replace(config(&today, "light"));
    assert_eq!(
        renaming.run(&site, json!({"folder": "attic", "label": "Top"})),
        json!({"done": true})
    );
    assert_eq!(
        renaming.last_sent().json(),
        config(&[today[0].clone(), folder("attic", "Top", 8)], "light")
    );
    adding.run(&site, json!({"label": "Top"}));
    assert_eq!(
        adding.last_sent().json(),
        config(&[today[0].clone(), today[1].clone(), folder("new", "Top", 0)], "light")
    );
}

#[test]
fn only_the_members_that_the_page_sent_back_are_sent_back() {
    let site = |request: &Request| {
        let id = request.path().rsplit('/').next().unwrap();
        data(
            json!({"title": "Old", "slug": format!("s{id}"), "lang": format!("l{id}"), "open": id == "12", "__kind": "Note"}),
        )
    };
    let saved = json!({"title": "Dig", "slug": "s12", "lang": "l12", "open": true, "extra": {}});
    let visit = Visit::to(&site).get("/api/notes/12").pause().send("PUT", "/api/notes/12", saved);
    let taught = visit.build(&[("id", "12"), ("title", "Dig")]);
    taught.run(&site, json!({"id": 25, "title": "Sow"}));
    assert_eq!(
        taught.last_sent().json(),
        json!({"title": "Sow", "slug": "s25", "lang": "l25", "open": false, "extra": {}})
    );
}

#[test]
fn a_post_that_only_leads_to_a_search_is_no_write() {
    let site = |request: &Request| match request.method.as_str() {
        "POST" => redirect(&format!("/results?q={}", request.field("words"))),
        _ => data(json!(products(&request.field("q")))),
    };
    let taught = Visit::to(&site).submit("/go", "words=tomato").build(&[("query", "tomato")]);
    taught.run(&site, json!({"query": "spade"}));
    assert_eq!(
        (taught.paths_sent(), &taught.json["effect"]),
        (vec!["GET /results".to_owned()], &json!("read"))
    );
}

#[test]
fn an_overridden_method_is_sent_as_itself() {
    let site = |_: &Request| data(json!({"id": 4}));
    let taught = Visit::to(&site)
        .header("X-HTTP-Method-Override", "PUT")
        .send("POST", "/api/items/4", json!({"title": "tomato"}))
        .build(TITLE);
    taught.run(&site, json!({"title": "x"}));
    assert_eq!(taught.paths_sent(), ["PUT /api/items/4"]);
}
