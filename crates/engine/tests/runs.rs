use std::sync::Arc;

use rustix::process::{Resource, Rlimit, setrlimit};
use serde_json::{Value, json};
use wield_engine::{Outcome, Outgoing, Progress, Response, Run};
use wield_recipe::{ErrorCode, Failure, Instance, Recipe, Target};

const BASE: &str = "https://wiki.example/w";

fn start(steps: Value, params: Value) -> Result<Run, Failure> {
    let file = json!({
        "schema": "https://wield.run/schema/recipe/v1.json",
        "id": "wiki/read",
        "version": 1,
        "site": {"id": "wiki", "name": "Wiki", "instance": true, "login_url": "/index.php?title=Log:In"},
        "task": "Read",
        "effect": "read",
        "requires_login": true,
        "params": {"type": "object", "properties": {"a": {}}},
        "steps": steps,
        "output": {"schema": {}, "value": "steps"},
        "verify": {},
    });
    let recipe = Recipe::parse(&file.to_string()).unwrap();
    let site = recipe.site.id.clone();
    let instance =
        Instance { site, name: "default".into(), url: BASE.into(), more_origins: vec![] };
    let target = Target::resolve(&recipe.site, None, &[instance]).unwrap();
    Run::start(Arc::new(recipe), target, params, "2026-03-01T08:00:00.5Z".parse().unwrap())
}

/// A GET step that extracts the answer's `v`, with `more` members.
fn step(id: &str, url: &str, more: Value) -> Value {
    let mut step = json!({"id": id, "request": {"method": "GET", "url": url}, "extract": {"json": {"v": "v"}}});
    step.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    step
}

fn answer(status: u16, body: Value) -> Response {
    Response { status, headers: vec![], body: body.to_string().into(), ..Response::default() }
}

fn redirect(to: &str) -> Response {
    Response { status: 302, headers: vec![("Location".into(), to.into())], ..Response::default() }
}

fn path(request: &Outgoing) -> String {
    request.shown.url.strip_prefix(BASE).unwrap().to_owned()
}

/// Answers each wave of requests last to first. Gives the paths of each wave, and the end.
fn drive(
    mut run: Run,
    site: impl Fn(&str) -> Response,
) -> (Vec<Vec<String>>, Result<Outcome, Failure>) {
    let mut waves = Vec::new();
    let mut go = || loop {
        let requests = match run.poll()? {
            Progress::Done(outcome) => return Ok(outcome),
            Progress::Send(requests) => requests,
        };
        assert!(!requests.is_empty(), "the run waits for nothing");
        waves.push(requests.iter().map(path).collect());
        requests
            .iter()
            .rev()
            .try_for_each(|request| run.handle(request.id, &site(&path(request))))?;
    };
    let end = go();
    (waves, end)
}

fn echo(path: &str) -> Response {
    answer(200, json!({"v": path[1..]}))
}

fn end_of(more: Value, response: &Response) -> Result<Outcome, Failure> {
    let run = start(json!([step("a", "/a", more)]), json!({})).unwrap();
    drive(run, |path| if path == "/a" { response.clone() } else { echo(path) }).1
}

#[test]
fn a_get_waits_only_for_the_steps_that_it_reads() {
    let steps = json!([
        step("a", "/a", json!({})),
        step("b", "/b-{{ steps.a.v }}", json!({})),
        step("c", "/c", json!({}))
    ]);
    let mut run = start(steps, json!({})).unwrap();
    let Ok(Progress::Send(first)) = run.poll() else { panic!("nothing was sent") };
    assert_eq!(first.iter().map(path).collect::<Vec<_>>(), ["/a", "/c"]);
    run.handle(first[0].id, &echo("/a")).unwrap();
    let Ok(Progress::Send(second)) = run.poll() else { panic!("nothing was sent") };
    assert_eq!(second.iter().map(path).collect::<Vec<_>>(), ["/b-a"]);
}

#[test]
fn any_other_method_runs_alone() {
    let head = json!({"id": "b", "request": {"method": "HEAD", "url": "/b"}});
    let steps = json!([step("a", "/a", json!({})), head, step("c", "/c", json!({}))]);
    assert_eq!(drive(start(steps, json!({})).unwrap(), echo).0, [["/a"], ["/b"], ["/c"]]);
}

#[test]
fn the_output_does_not_depend_on_which_answer_came_first() {
    let steps = json!([step("a", "/a", json!({})), step("b", "/b", json!({}))]);
    let output = drive(start(steps, json!({})).unwrap(), echo).1.unwrap().output;
    assert_eq!(output.to_string(), r#"{"a":{"v":"a"},"b":{"v":"b"}}"#);
}

#[test]
fn expressions_see_the_site_and_the_time() {
    let steps = json!([step("a", "/{{ now }}/{{ site.url }}", json!({}))]);
    let waves = drive(start(steps, json!({})).unwrap(), echo).0;
    assert_eq!(waves, [["/2026-03-01T08%3A00%3A00Z/https%3A%2F%2Fwiki.example%2Fw"]]);
}

#[test]
fn a_skipped_step_is_null_and_a_loop_keeps_its_order() {
    let steps = json!([
        step("skipped", "/x", json!({"when": "params.a[9]"})),
        step("none", "/x", json!({"for_each": "`[]`"})),
        step("each", "/{{ item }}", json!({"for_each": "params.a"})),
    ]);
    let (waves, end) = drive(start(steps, json!({"a": [1, 2]})).unwrap(), echo);
    assert_eq!(waves, [["/1", "/2"]]);
    assert_eq!(
        end.unwrap().output,
        json!({"skipped": null, "none": [], "each": [{"v": "1"}, {"v": "2"}]})
    );
}

#[test]
fn pages_follow_their_cursor_and_say_when_they_are_cut_short() {
    let pages = |max_pages| {
        let request = json!({"method": "GET", "url": "/{{ page.number }}", "query": {"c": "{{ page.cursor }}"}});
        let paged = step(
            "a",
            "",
            json!({"request": request, "paginate": {"next": "current.v", "max_pages": max_pages}}),
        );
        let site =
            |path: &str| answer(200, json!({"v": if path.starts_with("/3") { "" } else { "k" }}));
        let (waves, end) = drive(start(json!([paged]), json!({})).unwrap(), site);
        (waves.concat(), end.unwrap().truncated)
    };
    assert_eq!(pages(3), (vec!["/1".to_owned(), "/2?c=k".into(), "/3?c=k".into()], false));
    assert_eq!(pages(2), (vec!["/1".to_owned(), "/2?c=k".into()], true));
}

#[test]
fn each_limit_ends_the_run_and_is_named() {
    let loops = |counts: &[usize]| {
        let each = |(n, count): (usize, &usize)| {
            step(&format!("s{n}"), "/x", json!({"for_each": format!("params.a[:{count}]")}))
        };
        let steps = counts.iter().enumerate().map(each).collect();
        drive(start(steps, json!({"a": vec![0; 30]})).unwrap(), echo).1.map(drop)
    };
    assert_eq!(loops(&[20, 20]), Ok(()));
    let large = Response { body: vec![b' '; (5 << 20) + 1], ..answer(200, json!({})) };
    let deep = answer(200, (0..110).fold(json!(1), |inner, _| json!({"v": inner})));
    for (failure, words) in [
        (loops(&[21]).unwrap_err(), "20 iterations"),
        (loops(&[20, 20, 1]).unwrap_err(), "40 requests"),
        (end_of(json!({}), &large).unwrap_err(), "5 MB"),
        (end_of(json!({}), &deep).unwrap_err(), "100 levels"),
    ] {
        assert!(
            failure.code == ErrorCode::LimitExceeded && failure.message.contains(words),
            "{failure}"
        );
    }
}

#[test]
fn a_param_that_a_later_step_cannot_use_is_refused_before_the_first() {
    let steps = json!([
        step("a", "/a", json!({})),
        step("b", "/{{ steps.a.v }}/{{ params.a }}", json!({}))
    ]);
    let refused = start(steps.clone(), json!({"a": ".."})).err().unwrap();
    assert_eq!(refused.code, ErrorCode::InvalidParams);
    let end = drive(start(steps, json!({"a": "x"})).unwrap(), |_| answer(200, json!({}))).1;
    assert_eq!(end.unwrap_err().code, ErrorCode::SiteChanged);
}

#[test]
fn only_the_login_page_means_logged_out() {
    let code = |to| end_of(json!({}), &redirect(to)).err().map(|failure| failure.code);
    assert_eq!(code("index.php?from=a&title=Log%3AIn"), Some(ErrorCode::LoginRequired));
    assert_eq!(code("/w/index.php?title=Main"), None);
    assert_eq!(code("/w/other.php?title=Log:In"), None);
    assert_eq!(
        code("https://evil.example/w/index.php?title=Log:In"),
        Some(ErrorCode::OriginBlocked)
    );
    assert_eq!(code("javascript:1"), Some(ErrorCode::OriginBlocked));
    assert_eq!(code("https://"), Some(ErrorCode::OriginBlocked));
    let failure = end_of(json!({}), &answer(401, json!({}))).unwrap_err();
    assert_eq!(failure.url.unwrap(), "https://wiki.example/w/index.php?title=Log:In");
}

#[test]
fn expectations_are_tried_in_the_order_of_the_format() {
    let expect = json!({"expect": {
        "status": [200, 401],
        "login_required": "response.json.error == 'who'",
        "check": "response.json.ok",
        "message": "response.json.error",
    }, "extract": {"json": {"count": "length(v)"}}});
    let code = |status, body| end_of(expect.clone(), &answer(status, body)).err().map(|f| f.code);
    assert_eq!(code(401, json!({"ok": true, "v": []})), None);
    assert_eq!(code(500, json!({"error": "who"})), Some(ErrorCode::LoginRequired));
    assert_eq!(code(201, json!({"ok": true, "v": []})), Some(ErrorCode::UnexpectedStatus));
    assert_eq!(code(200, json!({"ok": true})), Some(ErrorCode::SiteChanged));
    let reported = end_of(expect.clone(), &answer(200, json!({"error": "busy"}))).unwrap_err();
    assert!(reported.code == ErrorCode::SiteError && reported.message.contains("\"busy\""));
    let page = Response { body: b"<html>".into(), ..answer(200, json!({})) };
    assert_eq!(end_of(expect, &page).unwrap_err().code, ErrorCode::SiteChanged);
}

#[test]
fn a_run_cannot_keep_more_than_its_limit() {
    for (resource, most) in [(Resource::Data, 1 << 30), (Resource::Cpu, 120)] {
        setrlimit(resource, Rlimit { current: Some(most), maximum: Some(most) }).unwrap();
    }
    let steps = json!([step("a", "/a", json!({"for_each": "params.a"}))]);
    let dense =
        Response { body: format!("{{\"v\": [{}0]}}", "0,".repeat(500_000)).into(), ..echo("/") };
    let failure = drive(start(steps, json!({"a": vec![0; 20]})).unwrap(), |_| dense.clone())
        .1
        .map(drop)
        .unwrap_err();
    assert!(failure.code == ErrorCode::LimitExceeded && failure.message.contains("keep more"));
}
