//! Drafting on another machine. `support` also sends every other test's trace that way.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use wield_builder::remote::{self, Refusal};
use wield_builder::{Stripped, Wishes};
use wield_recipe::{ErrorCode, Failure, Instance};

use crate::support::*;

const TOMATO: Given = &[("query", "tomato")];
const TOKEN: &str = "Zk3q9XvB7nR2mT8w";
const TAG: &str = "0123456789abcdef";

/// Orders of real recordings, which between them use most of what a trace can hold.
static ORDERS: LazyLock<Vec<Value>> = LazyLock::new(|| {
    let site = |request: &Request| match request.path() {
        "/find" | "/tag/tomato" => {
            let row = |(id, name)| {
                format!(
                    "<li class=item><a class=title href='/item/7{id}0'>{name}</a> \
                     <span class=price>€{id}.50</span> <span class=date>2{id}.03.2026</span></li>"
                )
            };
            let rows: String = found("tomato").into_iter().map(row).collect();
            let next = if request.path() == "/find" { "?q=tomato&page=2" } else { "tomato/page/2" };
            page(format!("<ul class=hits>{rows}</ul><a href='{next}'>Next</a>"))
        }
        "/item/710" => page(format!(
            "<h1>Tomato seeds</h1><script>var config = {{\"nonce\": \"{TOKEN}\"}}; sign('pQ7rT2vX9kL4');\
             </script><form method=post action=/save><input name=title value='Tomato seeds'>\
             <input type=checkbox name=public value=yes checked><textarea name=note></textarea></form>"
        )),
        "/save" => redirect("/item/710"),
        _ => with_header(
            data(json!({"total": 3, "items": products("tomato"), "owner": {"id": 4711}})),
            "link",
            "</api/search?q=tomato&page=2>; rel=\"next\"",
        ),
    };
    let stored = json!({"stored": [{
        "origin": ORIGIN, "store": "local_storage", "key": "auth",
        "value": json!({"user": {"token": TOKEN}}).to_string(),
    }]});
    let search = Visit::to(&site).header("Authorization", &format!("Bearer {TOKEN}"));
    let search = search.get("/api/search?q=tomato&page=1&filter/1234=x&day=01.03.2026");
    let form = Visit::to(&site).open("/find?q=tomato").open("/item/710");
    let form = form.header("X-Nonce", TOKEN).header("X-Sig", "pQ7rT2vX9kL4");
    let form = form.submit("/save", "title=Tomato+seeds&public=yes&note=Sow+early");
    let change =
        json!({"item": {"id": 1, "owner": 4711, "tags": ["SOW-EARLY"], "at": 1_790_000_000}});
    let change =
        Visit::to(&site).get("/api/search?q=tomato").pause().send("PUT", "/api/items", change);
    let note = [("query", "tomato"), ("name", "Tomato seeds"), ("note", "Sow early")];
    let day = [("query", "tomato"), ("day", "2026-03-01")];
    vec![
        order_of(&search.recorded(stored), &day),
        order_of(&strip(form.har().as_bytes(), &note), &note),
        order_of(&strip(change.har().as_bytes(), &note), &note),
        order_of(&strip(Visit::to(&site).open("/tag/tomato").har().as_bytes(), TOMATO), TOMATO),
    ]
});

fn order_of(stripped: &Stripped, given: Given) -> Value {
    let mut order = Value::Null;
    let built = remote::build(stripped, &examples(given), &Wishes::default(), |bytes| {
        order = serde_json::from_slice(bytes).unwrap();
        draft_elsewhere(bytes)
    });
    built.unwrap();
    order
}

fn verdict(order: &Value) -> Result<(), Refusal> {
    remote::draft(order.to_string().as_bytes()).map(drop)
}

/// The JSON pointer of everything in it.
fn places(value: &Value) -> Vec<String> {
    let inside: Vec<(String, &Value)> = match value {
        Value::Object(all) => all.iter().map(|(name, it)| (name.clone(), it)).collect(),
        Value::Array(all) => all.iter().enumerate().map(|(at, it)| (at.to_string(), it)).collect(),
        _ => Vec::new(),
    };
    let inside = inside
        .into_iter()
        .flat_map(|(name, it)| places(it).into_iter().map(move |place| format!("/{name}{place}")));
    [String::new()].into_iter().chain(inside).collect()
}

/// Each way to put `secret` at this place.
fn planted(old: &Value, secret: &str) -> Vec<Value> {
    let mut ways = vec![json!(secret), json!([secret]), json!(4_111_111_111_111_111_u64)];
    match old {
        Value::String(text) => {
            let joined = [format!("{text} {secret}"), format!("{secret}.{text}")];
            ways.extend(joined.into_iter().map(Value::from));
            ways.push(format!("{text}[name='{secret}']").into());
        }
        Value::Array(all) => ways.push([&all[..], &[json!(secret)]].concat().into()),
        Value::Object(all) => {
            let some_value = all.values().next().cloned().unwrap_or_default();
            for (name, value) in [(secret, some_value), ("extra", json!(secret))] {
                let mut more = old.clone();
                more[name] = value;
                ways.push(more);
            }
        }
        _ => {}
    }
    ways
}

fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..Default::default() }
}

const SECRETS: &str = "[a-z]{4,8}@[a-z]{4}\\.org|([A-Z][a-z][0-9]){5}|[1-9][0-9]{9}\
    |https://shop\\.example/[a-z]{6}\\?sid=[a-z]{4}|sid=[a-z]{6}[0-9]{4}; Path=/\
    |\\+49 [0-9]{3} [0-9]{7}|ghp_([a-zA-Z][0-9]){12}";

proptest! {
    #![proptest_config(seeded(1))]

    #[test]
    fn a_value_in_any_place_is_refused_and_not_quoted(secrets in prop::collection::vec(SECRETS, 101)) {
        let mut secrets = secrets.iter().cycle();
        for order in ORDERS.iter() {
            let mut changed = order.clone();
            for place in places(order) {
                let (old, secret) = (order.pointer(&place).unwrap(), secrets.next().unwrap());
                for new in planted(old, secret) {
                    *changed.pointer_mut(&place).unwrap() = new.clone();
                    let refusal = verdict(&changed);
                    let Err(Refusal::NotStripped(said) | Refusal::TooLarge(said)) = refusal else {
                        panic!("{new} passed at {place}");
                    };
                    assert!(!said.contains(secret) && !said.contains("41111"), "{said}");
                }
                *changed.pointer_mut(&place).unwrap() = old.clone();
            }
        }
    }
}

proptest! {
    #![proptest_config(seeded(1500))]

    /// A part is replaced by another of its kind, so that most of these pass the check.
    #[test]
    fn no_trace_that_passes_makes_drafting_panic(
        which: Index,
        changes in prop::collection::vec(any::<(Index, Index, u8)>(), 1..6),
    ) {
        static PARTS: LazyLock<Vec<(String, &Value)>> = LazyLock::new(|| {
            let of = |order: &'static Value| {
                places(order).into_iter().map(move |it| (kind(&it), order.pointer(&it).unwrap()))
            };
            ORDERS.iter().flat_map(of).collect()
        });
        let mut order = which.get(&ORDERS).clone();
        for (place, donor, way) in changes {
            let place = place.get(&places(&order)).clone();
            let own = kind(&place);
            let alike: Vec<_> = PARTS.iter().filter(|it| it.0 == own).collect();
            match (order.pointer_mut(&place).unwrap(), way % 4) {
                (Value::Bool(flag), _) => *flag = !*flag,
                (number @ Value::Number(_), _) => *number = json!(donor.get(&[0, 1, 2, 3, 100, 10_485_760])),
                (text @ Value::String(_), 0) => *text = json!(donor.get(&["", "_", "é", "a.b", "page", "variables", "$"])),
                (Value::Array(all), 0) => all.truncate(donor.index(all.len().max(1))),
                (Value::Array(all), 1) => all.extend(all.clone()),
                (Value::Array(all), 2) => all.reverse(),
                (part, _) if !alike.is_empty() => *part = donor.get(&alike).1.clone(),
                _ => {}
            }
        }
        if let Err(refusal) = verdict(&order) {
            prop_assert!(refusal.message().ends_with('.'), "{refusal:?}");
        }
    }

    #[test]
    fn no_draft_makes_filling_panic(place: Index, new: Index) {
        static DRAFT: LazyLock<(Stripped, Value)> = LazyLock::new(|| {
            let (stripped, mut draft) = (search_at("http://localhost:3000"), Value::Null);
            changed_draft(&stripped, |it| draft = it.clone()).unwrap();
            (stripped, draft)
        });
        let (stripped, mut draft) = DRAFT.clone();
        let place = place.get(&places(&draft)).clone();
        let others = [json!(null), json!(1), json!("/"), json!([]), json!([1]), json!({}), json!(true)];
        *draft.pointer_mut(&place).unwrap() = new.get(&others).clone();
        let answer = |_: &[u8]| Ok(draft.to_string().into_bytes());
        match remote::build(&stripped, &examples(TOMATO), &bound_wishes(), answer) {
            Ok(built) => prop_assert!(wield_recipe::Recipe::parse(&built.recipe).is_ok()),
            Err(failure) => prop_assert_eq!(failure.code, ErrorCode::BuildFailed),
        }
    }
}

/// The last name in a pointer, and how many positions follow it.
fn kind(place: &str) -> String {
    let positions = place.rsplit('/').take_while(|it| it.parse::<usize>().is_ok()).count();
    format!("{} {positions}", place.rsplit('/').nth(positions).unwrap_or_default())
}

#[test]
fn a_refusal_names_the_place_or_the_kind_of_file() {
    let refusal = |body: String| remote::draft(body.as_bytes()).unwrap_err().message().to_owned();
    let with = |place: &str, value: Value| {
        let mut order = ORDERS[0].clone();
        let (holder, name) = place.rsplit_once('/').unwrap();
        order.pointer_mut(holder).unwrap()[name] = value;
        order.to_string()
    };
    let site = |_: &Request| data(json!([]));
    let visit = Visit::to(&site).get("/api/search?q=tomato");
    let twice = ORDERS[0].to_string().replacen("\"id\":", "\"id\":\"tomato\",\"id\":", 1);
    let word = "/trace/requests/0/path/0/text/0/word";
    for (body, expected) in [
        (with(word, json!("tomato")), "trace.requests[0].path[0].text[0].word is not words of"),
        (with(word, json!("731")), "trace.requests[0] spells out a number that is no page's"),
        (with("/trace/requests/0/headers/0/1/text/1/word", json!("admin")), "spells out a secret"),
        (with("/trace/requests/0/leads_to", json!(0)), "leads to no later request"),
        (with("/trace/requests/0/leads_to", json!(9)), "leads to no later request"),
        (with("/trace/examples", json!([])), "uses an unknown example"),
        (with("/wishes/task", json!("tomato")), "wishes has a member that no trace has"),
        (with("/trace/format", json!(2)), "not of format 1"),
        (twice, "the same member twice"),
        (visit.har(), "is a HAR"),
        (format!("{{\"trace\":{}}}", visit.har()), "is a HAR"),
        (json!({"requests": [{"url": "/?q=tomato"}]}).to_string(), "is a raw recording"),
        (json!(strip(visit.har().as_bytes(), TOMATO).side).to_string(), "is a side file"),
        ("curl https://shop.example/?q=tomato".to_owned(), "is not JSON"),
        ("[".repeat(100_000), "levels deep"),
        (format!("[{}0]", "0,".repeat(400_000)), "parts"),
        (" ".repeat(remote::MOST_ORDER_BYTES + 1), "over 4 MB"),
    ] {
        let said = refusal(body);
        assert!(said.contains(expected) && !said.contains("tomato"), "{expected}: {said}");
    }
}

/// Each request takes two lists from the one before, so that a search back through them doubles.
fn chain(length: usize, width: usize) -> Value {
    let tag = |at: usize, which: usize| format!("{at:08x}{which:08x}");
    let request = |at: usize| {
        let sent = (0..width).map(|which| {
            json!(["ids", {"tag": tag(at, which), "text": [{"tag": tag(at, which), "look": "text"}]}])
        });
        let seen = (0..width).map(|which| {
            json!({"tag": tag(at + 1, which), "name": "ids", "place": {"path": "ids"}, "look": "array", "is_telling": true})
        });
        let example = json!([{"tag": TAG, "text": [{"example": "owner"}]}]);
        json!({
            "kind": "fetch", "ms": 0, "times": 1, "page": ORIGIN, "method": "GET", "origin": ORIGIN,
            "path": if at == 0 { example } else { json!([]) }, "query": sent.collect::<Value>(),
            "has_credentials": false, "status": 200,
            "answer": {"format": "json", "sightings": seen.collect::<Value>()},
        })
    };
    let mut order = ORDERS[3].clone();
    order["trace"]["examples"][0]["name"] = "owner".into();
    order["trace"]["requests"] = (0..length).map(request).collect();
    order
}

#[test]
fn drafting_gives_up_on_a_trace_that_multiplies_its_work() {
    assert_eq!(verdict(&chain(3, 2)), Ok(()));
    let refusal = verdict(&chain(2000, 2)).unwrap_err();
    assert!(refusal.message().contains("too many steps"), "{refusal:?}");
}

#[test]
fn the_deepest_trace_that_passes_is_drafted() {
    let nested = |depth: usize| {
        let leaf = json!({"tag": TAG, "text": [{"example": "query"}]});
        let body = (0..depth).fold(leaf, |inner, _| json!({"tag": TAG, "array": [inner]}));
        let mut order = ORDERS[3].clone();
        order["trace"]["requests"][0]["method"] = "POST".into();
        order["trace"]["requests"][0]["body"] = json!({"json": body});
        verdict(&order)
    };
    assert_eq!(nested(46), Ok(()));
    assert!(matches!(nested(47), Err(Refusal::TooLarge(_))));
}

fn search_at(origin: &str) -> Stripped {
    let site = |_: &Request| data(json!(products("tomato")));
    let path = format!("/shop/api/search?q=tomato&filler={}", "north ".repeat(1000));
    strip(Visit::at(origin, &site).get(&path).har().as_bytes(), TOMATO)
}

fn bound_wishes() -> Wishes {
    let instance = |site: &str, url: &str| Instance {
        site: site.parse().unwrap(),
        name: "default".to_owned(),
        url: url.to_owned(),
        more_origins: Vec::new(),
    };
    let mut wishes = Wishes::default();
    wishes.bound = vec![
        instance("payroll", "https://payroll.example"),
        instance("seeds", "http://localhost:3000/shop"),
    ];
    wishes.site_name = Some("Ada Lovelace".to_owned());
    wishes
}

fn changed_draft(stripped: &Stripped, change: impl FnOnce(&mut Value)) -> Result<(), Failure> {
    let built = remote::build(stripped, &examples(TOMATO), &bound_wishes(), |order| {
        let mut draft = serde_json::from_slice(&draft_elsewhere(order)?).unwrap();
        change(&mut draft);
        Ok(draft.to_string().into_bytes())
    });
    built.map(drop)
}

#[test]
fn an_order_holds_no_base_path_no_other_instance_and_no_site_s_name() {
    let stripped = search_at("http://localhost:3000");
    let built = remote::build(&stripped, &examples(TOMATO), &bound_wishes(), |order| {
        let order: Value = serde_json::from_slice(order).unwrap();
        assert_eq!(order["wishes"]["bound"], json!([["http://localhost:3000", "seeds"]]));
        assert!(!order.to_string().contains("Ada"));
        draft_elsewhere(order.to_string().as_bytes())
    });
    let recipe = built.unwrap().recipe;
    assert!(recipe.contains("on Ada Lovelace") && recipe.contains("\"/api/search\""), "{recipe}");
}

#[test]
fn a_trace_file_that_holds_a_value_is_not_sent() {
    let mut stripped = search_at(ORIGIN);
    let text = json!(stripped.trace).to_string().replace("filler", "ada@example.org");
    stripped.trace = serde_json::from_str(&text).unwrap();
    let failure = changed_draft(&stripped, |_| panic!("it was sent")).unwrap_err();
    assert!(failure.message.starts_with("Nothing was sent."), "{failure}");
}

#[test]
fn a_draft_that_strays_from_the_recording_is_refused() {
    let stripped = search_at(ORIGIN);
    let refusal =
        |change: &dyn Fn(&mut Value)| changed_draft(&stripped, change).unwrap_err().message;
    let elsewhere = refusal(&|draft| {
        draft["recipe"]["site"]["origins"] = json!([ORIGIN, "https://other.example"]);
        draft["recipe"]["steps"][0]["request"]["url"] = "https://other.example/".into();
    });
    assert!(elsewhere.contains("names an origin"), "{elsewhere}");
    let posted = refusal(&|draft| draft["recipe"]["steps"][0]["request"]["method"] = "POST".into());
    assert!(posted.contains("a request that the recording does not have"), "{posted}");
    let inflated = refusal(&|draft| {
        let constant = &draft["recipe"]["steps"][0]["request"]["query"]["filler"];
        draft["notes"] = json!([constant.as_str().unwrap().repeat(1000)]);
    });
    assert!(inflated.contains("too large"), "{inflated}");

    let site = |_: &Request| data(json!({"id": 7}));
    let write = Visit::to(&site).send("POST", "/api/items/create", json!({"name": "tomato"}));
    let as_read = changed_draft(&strip(write.har().as_bytes(), TOMATO), |draft| {
        draft["recipe"]["effect"] = "read".into();
        let step = draft["recipe"]["steps"][0].as_object_mut().unwrap();
        step.retain(|name, _| name != "write" && name != "summary");
    });
    assert!(as_read.unwrap_err().message.contains("calls a write a read"));
}
