//! A write changes its own part of the right thing, and nothing else.

use std::cell::RefCell;

use serde_json::{Value, json};
use wield_engine::Response;
use wield_recipe::ErrorCode;

use crate::support::*;

const TITLE: &[(&str, &str)] = &[("title", "tomato")];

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
fn a_post_that_only_goes_on_to_the_new_thing_is_left_out() {
    let site = |it: &Request| match it.path() {
        "/issues" => data(json!({"redirect": "/issues/46"})),
        "/go" => redirect(&it.field("redirect")),
        _ => page("Done"),
    };
    let taught = Visit::to(&site)
        .send("POST", "/issues", json!({"title": "tomato"}))
        .submit("/go", "redirect=/issues/46")
        .build(TITLE);
    assert_eq!(
        taught.run(&site, json!({"title": "x"})),
        json!({"url": format!("{ORIGIN}/issues/46")})
    );
    assert_eq!(taught.paths_sent(), ["POST /issues"]);
}

#[test]
fn a_form_of_settings_keeps_what_has_changed_since() {
    let site = |fields: &'static str| {
        move |it: &Request| {
            if it.method == "GET" {
                page(format!("<form method=post><input name=title>{fields}</form>"))
            } else {
                redirect("/")
            }
        }
    };
    let then =
        site("<input name=city value=Bonn><input name=phone><input type=checkbox name=news>");
    let taught = Visit::to(&then)
        .open("/settings")
        .submit("/settings", "title=tomato&city=Bonn&phone=")
        .build(TITLE);
    let now = site(
        "<input name=city value=Ulm><input name=phone value=7><input type=checkbox name=news checked>",
    );
    taught.run(&now, json!({"title": "x"}));
    assert_eq!(taught.last_sent().body, "title=x&city=Ulm&phone=7&news=on");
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

#[test]
fn a_write_to_a_row_needs_exactly_one_that_is_named_so() {
    let site = |request: &Request| match request.path() {
        "/api/items" => data(json!(products(&request.field("q")))),
        _ => status(204),
    };
    let deleting = |word: &str| {
        Visit::to(&site).get(&format!("/api/items?q={word}")).pause().request(
            "fetch",
            "DELETE",
            "/api/items/7",
            "",
            "",
        )
    };
    let taught = deleting("Spade").build(&[("name", "Spade")]);
    taught.run(&site, json!({"name": "hose reel"}));
    assert_eq!(taught.paths_sent(), ["GET /api/items", "DELETE /api/items/5"]);
    for name in ["hose", "reel", "nothing"] {
        assert_eq!(
            taught.try_run(&site, json!({"name": name})).unwrap_err().code,
            ErrorCode::SiteError
        );
        assert_eq!(taught.paths_sent(), ["GET /api/items"]);
    }
    let one_of_many = deleting("de").try_build(&[("query", "de")], &Default::default());
    assert!(one_of_many.err().unwrap().message.contains("nothing says which"));
}

#[test]
fn a_row_s_own_form_gives_the_id() {
    let row = |(id, name): &(usize, &str)| {
        format!(
            "<tr><td>{name}<td>{id}0<td><form method=post action=/items/10{id}/delete><button>Go</button></form>"
        )
    };
    let table = found("").iter().map(row).collect::<String>();
    let site = |it: &Request| {
        if it.method == "GET" {
            page(format!("<table>{table}</table>"))
        } else {
            redirect("/items")
        }
    };
    let taught = Visit::to(&site)
        .open("/items")
        .submit("/items/107/delete", "sure=yes")
        .build(&[("name", "Spade")]);
    taught.run(&site, json!({"name": "Basil pot"}));
    assert_eq!(taught.paths_sent(), ["GET /items", "POST /items/102/delete"]);
}

#[test]
fn a_line_is_added_to_the_text_that_is_there_now() {
    let site = |it: &Request| data(json!({"content": format!("Notes of {}", it.path())}));
    let added = json!({"content": "Notes of /api/pages/Shed\n- buy milk", "colour": "teal"});
    let visit =
        Visit::to(&site).get("/api/pages/Shed").pause().send("PUT", "/api/pages/Shed", added);
    let taught = visit.build(&[("name", "Shed"), ("line", "buy milk")]);
    taught.run(&site, json!({"name": "Roof", "line": "mend it"}));
    assert_eq!(taught.last_sent().json()["content"], "Notes of /api/pages/Roof\n- mend it");
    assert!(
        taught.built.notes[0].contains("values of the one that you recorded: \"teal\" as `colour`"),
        "{:?}",
        taught.built.notes
    );
}

#[test]
fn writes_that_carry_no_example_count_if_they_begin_or_finish_the_task() {
    let next_id = RefCell::new(88100..);
    let site = |request: &Request| match request.path() {
        "/api/drafts" => {
            Response { status: 201, ..data(json!({"id": next_id.borrow_mut().next()})) }
        }
        _ => data(json!({"ok": true})),
    };
    let visit = Visit::to(&site).send("POST", "/api/drafts", json!({})).send(
        "PUT",
        "/api/letters/88100",
        json!({"title": "tomato"}),
    );
    let visit =
        visit.send("POST", "/api/outbox/send", json!({})).send("POST", "/api/other", json!({}));
    let taught = visit.build(TITLE);
    taught.run(&site, json!({"title": "x"}));
    assert_eq!(
        taught.paths_sent(),
        ["POST /api/drafts", "PUT /api/letters/88101", "POST /api/outbox/send"]
    );
    assert_eq!(taught.json["steps"][0]["summary"], "'Create a draft'");
    assert!(taught.built.notes[0].contains("leaves out what may be writes (POST)"));
}

fn expenses(today: &'static str) -> impl Fn(&Request) -> wield_engine::Response {
    move |request| {
        match request.method.as_str() {
        "POST" => redirect("/"),
        _ => page(format!(
            "<form method=post action=/add><input type=date name=date value={today}><input name=what>
             <select name=payer><option value=1>Ada<option value=2>Bob<option value=3>Cy</select>
             <input type=checkbox name=shared value=1 checked></form>
             <table><tr><td>Hose<td>Bob<td><a href=/edit/1>Edit</a><tr><td>Spade<td>Ada<td><a href=/edit/4>Edit</a></table>"
        )),
    }
    }
}

fn expense_of_cy() -> Request {
    let taught = Visit::to(&expenses("2026-03-01"))
        .open("/")
        .submit("/add", "date=2026-03-01&what=Bean+poles&payer=2&shared=1")
        .build(&[("what", "Bean poles"), ("payer", "Bob")]);
    taught.run(&expenses("2026-04-09"), json!({"what": "Paint", "payer": "Cy"}));
    taught.last_sent()
}

#[test]
fn a_small_number_is_not_the_id_of_a_row_that_has_the_example_by_chance() {
    let sent = expense_of_cy();
    assert_eq!([sent.field("payer"), sent.field("shared")], ["3", "1"]);
}

#[test]
fn a_date_that_a_blank_form_proposes_is_read_anew() {
    assert_eq!(expense_of_cy().field("date"), "2026-04-09");
}

#[test]
fn a_post_that_the_page_also_sent_before_any_click_is_not_pointed_out() {
    let site = |it: &Request| data(if it.path() == "/api/notes" { it.json() } else { json!(6) });
    let visit = Visit::to(&site)
        .send("POST", "/api/notes/count", json!({}))
        .send("POST", "/api/notes", json!({"title": "Bean poles"}))
        .send("POST", "/api/notes/count", json!({}));
    let stripped = visit.recorded(json!({"gestures": [0.5]}));
    let taught = build(&stripped, &[("title", "Bean poles")], &Default::default()).unwrap();
    assert_eq!(taught.built.notes, [""; 0]);
}

#[test]
fn an_option_is_looked_up_in_one_list_where_two_have_its_name() {
    let site = |it: &Request| {
        let payers = "<select name=payer><option value=1>Ada<option value=2>Bob</select>";
        let forms = format!("<form class=filter>{payers}</form><form method=post>{payers}</form>");
        if it.method == "POST" { redirect("/") } else { page(forms) }
    };
    let taught = Visit::to(&site).open("/").submit("/add", "payer=2").build(&[("payer", "Bob")]);
    taught.run(&site, json!({"payer": "Ada"}));
    assert_eq!(taught.last_sent().field("payer"), "1");
}

#[test]
fn a_form_s_preview_is_not_sent_again() {
    let site = |it: &Request| match it.field("submit").as_str() {
        "" => page("<form method=post><input name=title><input name=place value=''></form>"),
        _ => redirect("/tickets/9"),
    };
    let taught = Visit::to(&site)
        .open("/tickets/new")
        .submit("/tickets/new", "title=Bean+poles&place=&preview=Preview")
        .submit("/tickets/new", "title=Bean+poles&place=&submit=Submit")
        .build(&[("title", "Bean poles")]);
    taught.run(&site, json!({"title": "Paint"}));
    assert_eq!(taught.paths_sent(), ["POST /tickets/new"]);
    assert_eq!(taught.last_sent().field("submit"), "Submit");
}

#[test]
fn a_short_id_is_not_a_form_s_value_that_equals_it_by_chance() {
    let site = |it: &Request| {
        let [open, done] = if it.path() == "/issue3" { ["", "selected"] } else { ["selected", ""] };
        let form = page(format!(
            "<form method=post><textarea name=note></textarea><select name=status>
             <option value=1 {open}>Open<option value=3 {done}>Done</select></form>"
        ));
        if it.method == "POST" { redirect("/") } else { form }
    };
    let taught = Visit::to(&site)
        .open("/issue3")
        .submit("/issue3", "status=3&note=Seen+today")
        .build(&[("number", "3"), ("note", "Seen today")]);
    taught.run(&site, json!({"number": 8, "note": "Again"}));
    let sent = taught.last_sent();
    assert_eq!((sent.path(), &*sent.field("status")), ("/issue8", "1"));
}
