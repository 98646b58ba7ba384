//! Runs recipes in the real engine against a site that is a function, and repairs as a host does.

use std::sync::Arc;

use jiff::Timestamp;
use serde_json::{Value, json};
use wield_builder::repair::{Mending, Question, Repair, Shape, Verdict};
use wield_engine::{Exchange, Progress, Response, Run};
use wield_recipe::{Failure, Recipe, Target};

/// From a request's path and query to its answer. An empty answer is a 404.
pub type Site<'a> = &'a dyn Fn(&str) -> String;

pub const ORIGIN: &str = "https://a.test";

pub fn recipe(steps: Value, output: &str) -> Value {
    json!({
        "schema": "https://wield.run/schema/recipe/v1.json", "id": "a.test/search", "version": 1,
        "site": {"id": "a.test", "name": "A", "origin": ORIGIN, "origins": [ORIGIN]},
        "task": "Search", "effect": "read", "requires_login": false,
        "params": {"type": "object", "properties": {"query": {"type": "string"}}},
        "steps": steps,
        "output": {
            "schema": {"type": "object", "properties": {"rows": {"type": "array"}}},
            "value": output,
        },
        "verify": {"example_params": {"query": "tomato"}, "checks": []},
    })
}

pub fn step(id: &str, url: &str, extract: Value) -> Value {
    let request = json!({"method": "GET", "url": url, "query": {"q": "{{ params.query }}"}});
    json!({"id": id, "request": request, "extract": extract})
}

/// Its output is all that its one step extracts.
pub fn search(extract: Value) -> Value {
    recipe(json!([step("search", "/search", extract)]), "steps.search")
}

fn target(recipe: &Recipe) -> Target {
    Target::resolve(&recipe.site, None, &[]).unwrap()
}

fn repair(text: &str, shape: Option<Shape>) -> Repair {
    let recipe = Recipe::parse(text).unwrap();
    Repair::new(text, shape, target(&recipe), recipe.example_params())
}

pub fn run(text: &str, site: Site) -> (Result<Value, Failure>, Vec<Exchange>) {
    let recipe = Arc::new(Recipe::parse(text).unwrap());
    let (target, params) = (target(&recipe), recipe.example_params());
    let mut run = Run::start(recipe, target.clone(), params, Timestamp::UNIX_EPOCH).unwrap();
    run.keep_trace(true);
    let mut drive = || loop {
        match run.poll()? {
            Progress::Done(outcome) => return Ok(outcome.output),
            Progress::Ask(_) => {}
            Progress::Send(requests) => {
                for request in requests {
                    let body = site(&request.shown.url[target.url.len()..]).into_bytes();
                    let status = if body.is_empty() { 404 } else { 200 };
                    run.handle(request.id, &Response { status, body, ..Response::default() })?;
                }
            }
        }
    };
    (drive(), run.take_trace())
}

pub fn shape_of(recipe: &Value, site: Site) -> String {
    let (output, exchanges) = run(&recipe.to_string(), site);
    output.unwrap();
    let recipe = Recipe::parse(&recipe.to_string()).unwrap();
    json!(Shape::of(&recipe, &target(&recipe), &recipe.example_params(), &exchanges)).to_string()
}

/// With the shape that `before` gives, as it comes back from its file.
pub fn verified(recipe: &Value, before: Site) -> Repair {
    let shape = serde_json::from_str(&shape_of(recipe, before)).unwrap();
    repair(&format!("{recipe:#}"), Some(shape))
}

pub fn unverified(text: &str) -> Repair {
    repair(text, None)
}

pub fn verdict(repair: &mut Repair, today: Site) -> Result<Verdict, Failure> {
    for _ in 0..6 {
        let exchanges = repair.to_run()?.map(|text| run(&text, today).1).unwrap_or_default();
        match repair.mend(&exchanges, Timestamp::UNIX_EPOCH)? {
            Verdict::RunAgain => {}
            verdict => return Ok(verdict),
        }
    }
    panic!("it never settles")
}

#[track_caller]
pub fn mended(repair: &mut Repair, today: Site) -> Mending {
    match verdict(repair, today) {
        Ok(Verdict::Mended(mending)) => mending,
        other => panic!("not mended: {other:#?}"),
    }
}

#[track_caller]
pub fn asked(repair: &mut Repair, today: Site) -> Question {
    match verdict(repair, today) {
        Ok(Verdict::Ask(mut questions)) if questions.len() == 1 => questions.remove(0),
        other => panic!("not one question: {other:#?}"),
    }
}

#[derive(Clone)]
pub struct Issue {
    pub id: u32,
    pub title: String,
    pub author: &'static str,
    pub reviewer: &'static str,
    pub created: Timestamp,
    pub updated: Timestamp,
}

/// Six, from the one with this number on.
pub fn issues(first: u32) -> Vec<Issue> {
    const PEOPLE: [&str; 7] = ["alice", "bernhard", "carla", "dimitri", "emil", "fatima", "gus"];
    let day =
        |number: u32| Timestamp::from_second(1_700_000_000 + i64::from(number) * 90_001).unwrap();
    let issue = |n: u32| Issue {
        id: 100 + n,
        title: format!(
            "Stake tomato {} in the {} bed",
            n * 7,
            ["north", "old", "sunny"][n as usize % 3]
        ),
        author: PEOPLE[n as usize % 7],
        reviewer: PEOPLE[(n as usize + 3) % 7],
        created: day(n),
        updated: day(n + 500),
    };
    (first..first + 6).map(issue).collect()
}

/// With the rows as they were, half of them new, and all of them new, the mended recipe reads the
/// new site as the old recipe would have read the old one.
#[track_caller]
pub fn mends(
    recipe: &Value,
    before: impl Fn(&[Issue]) -> String,
    after: impl Fn(&[Issue]) -> String,
) {
    for first in [0, 3, 50] {
        let mut repair = verified(recipe, &|_| before(&issues(0)));
        let mending = mended(&mut repair, &|_| after(&issues(first)));
        let right = run(&recipe.to_string(), &|_| before(&issues(80))).0;
        assert_eq!(run(&mending.recipe, &|_| after(&issues(80))).0, right, "{first} {mending:#?}");
    }
}
