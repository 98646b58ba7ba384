mod support;

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use proptest::prelude::*;
use serde_json::{Value, json};
use support::*;
use wield_engine::{Outgoing, Progress, Response, Run, Secrets};
use wield_recipe::{ErrorCode, Failure};

const TOKEN: &str = "s3cr/et+\\";

fn run_with(tokens: Value, steps: Value) -> Run {
    let (recipe, target) = prepare(json!({"tokens": tokens, "steps": steps}));
    let mut run = Run::start(recipe, target, json!({}), now()).unwrap();
    run.keep_trace(true);
    run
}

/// `early` and `form` run side by side, and `use` needs the token that `form` extracts.
fn with_step_token(in_use: Value) -> Run {
    let readers = json!({"extract": {"json": {"t": "t", "v": "upper(t)"}}, "expect": {"login_required": "current.t == '0'"}});
    let steps = json!([
        step("form", "/form", readers),
        step("early", "/early", json!({})),
        step("use", "/use/{{ tokens.t }}", in_use)
    ]);
    run_with(json!({"t": {"step": "form", "field": "t"}}), steps)
}

fn sent(run: &mut Run) -> Vec<Outgoing> {
    let Ok(Progress::Send(requests)) = run.poll() else { panic!("nothing was sent") };
    requests
}

fn site(token: Value, to_use: Response) -> impl Fn(&str) -> Response {
    move |path| match path {
        "/form" => answer(200, json!({"t": token})),
        "/early" => answer(200, json!({"v": {TOKEN: format!("<{TOKEN}>")}})),
        _ => to_use.clone(),
    }
}

#[test]
fn a_step_s_token_is_sent_and_shows_nowhere() {
    let mut run = with_step_token(json!({}));
    let site = site(json!(TOKEN), answer(200, json!({"v": "next=s3cr%2fet%2B%5C"})));
    for request in sent(&mut run).iter().rev() {
        run.handle(request.id, &site(&path(request))).unwrap();
    }
    let using = sent(&mut run).remove(0);
    assert_eq!(path(&using), "/use/[redacted]");
    assert_eq!(run.request(using.id, |_| None).unwrap().url, format!("{BASE}/use/s3cr%2Fet%2B%5C"));
    run.handle(using.id, &site("/use")).unwrap();
    let Ok(Progress::Done(outcome)) = run.poll() else { panic!("it is not done") };
    assert_eq!(
        outcome.output,
        json!({
            "form": {"v": "[REDACTED]"},
            "early": {"v": {"[redacted]": "<[redacted]>"}},
            "use": {"v": "next=[redacted]"},
        })
    );
    let trace = run.take_trace();
    assert_eq!(trace[0].extracted, Some(json!({"t": "[redacted]", "v": "[REDACTED]"})));
    let bodies: Vec<_> = trace
        .iter()
        .map(|one| String::from_utf8_lossy(&one.response.as_ref().unwrap().body))
        .collect();
    assert!(trace.len() == 3 && !format!("{trace:?} {bodies:?}").contains("s3cr"));
}

#[test]
fn a_token_is_also_taken_out_of_what_came_before_it() {
    let steps = json!([
        step("early", "/early", json!({})),
        step(
            "form",
            "/form/{{ steps.early.v }}",
            json!({"extract": {"json": {"t": "v"}}, "expect": {"check": "current.t == '[redacted]'"}})
        ),
        step(
            "late",
            "/{{ upper(steps.early.v) }}/{{ params.a }}",
            json!({"when": "steps.form != `null`"})
        ),
    ]);
    let output = json!({"schema": {}, "value": "params.a"});
    let (recipe, target) = prepare(
        json!({"tokens": {"t": {"step": "form", "field": "t"}}, "steps": steps, "output": output}),
    );
    let mut run = Run::start(recipe, target, json!({"a": "s3cret"}), now()).unwrap();
    run.keep_trace(false);
    let mut paths = Vec::new();
    for id in 1..=3 {
        paths.push(path(&sent(&mut run)[0]));
        run.handle(id, &answer(200, json!({"v": "s3cret"}))).unwrap();
    }
    assert_eq!(paths[2], "/%5BREDACTED%5D/[redacted]");
    assert!(matches!(run.poll(), Ok(Progress::Done(outcome)) if outcome.output == "[redacted]"));
    assert!(!format!("{:?}", run.take_trace()).contains("s3cret"));
}

#[test]
fn an_answer_that_overtakes_a_token_s_step_waits_for_it() {
    let fails = json!({"expect": {"check": "`false`", "message": "response.json.v"}});
    let steps = json!([step("a", "/a", json!({})), step("b", "/b", fails)]);
    let run = run_with(json!({"t": {"step": "a", "field": "v"}}), steps);
    let failure = drive(run, |_| answer(200, json!({"v": TOKEN}))).1.unwrap_err();
    assert!(failure.message.contains("step `b`: \"[redacted]\""), "{failure}");
}

#[test]
fn a_host_that_stands_in_for_the_page_redacts_as_the_tab_does() {
    let tokens = json!({"c": {"cookie": "c"}, "gone": {"cookie": "gone", "optional": true}, "t": {"step": "a", "field": "v"}});
    let headers = json!({"C": "{{ tokens.c }}", "Gone": "Bearer {{ tokens.gone }}"});
    let first = json!({"request": {"method": "GET", "url": "/a", "headers": headers}});
    let mut run =
        run_with(tokens, json!([step("a", "", first), step("b", "/{{ tokens.t }}", json!({}))]));
    sent(&mut run);
    let request = run.request(1, |token| token.read([("c", "s3cret")].into_iter())).unwrap();
    assert_eq!(request.headers, [("C".to_owned(), "s3cret".to_owned())]);
    run.handle(1, &answer(200, json!({"v": "s3cret"}))).unwrap();
    assert_eq!(run.poll().unwrap_err().code, ErrorCode::RecipeInvalid);
    assert_eq!(run.redact("s3cret"), "[redacted]");
}

#[test]
fn errors_hold_no_token() {
    let reports = json!({"expect": {"check": "`false`", "message": "[upper(response.json.v), response.url, response.headers]"}});
    let mut echoed = answer(200, json!({"v": TOKEN}));
    echoed.headers.push(("x-echo".into(), TOKEN.into()));
    let failure = drive(with_step_token(reports), site(json!(TOKEN), echoed)).1.unwrap_err();
    assert!(
        failure.code == ErrorCode::SiteError && !failure.message.to_lowercase().contains("s3cr"),
        "{failure}"
    );
    let away = redirect("https://abcd1234.example/");
    let failure = drive(with_step_token(json!({})), site(json!("abcd1234"), away)).1.unwrap_err();
    assert!(failure.message.contains("https://[redacted].example"), "{failure}");
}

#[test]
fn a_token_that_is_a_number_leaves_the_json_readable() {
    let readers = json!({"extract": {"json": {"t": "t", "v": "v"}}});
    let run =
        run_with(json!({"t": {"step": "a", "field": "t"}}), json!([step("a", "/a", readers)]));
    let body = json!({"t": 48213, "v": [-1482130.5, "\"48213", 7]});
    let output = drive(run, |_| answer(200, body.clone())).1.unwrap().output;
    assert_eq!(output["a"], json!({"v": ["[redacted]", "\"[redacted]", 7]}));
}

#[test]
fn a_step_s_token_that_is_not_there_ends_the_run_before_it_is_needed() {
    let end = |token| {
        let (waves, end) = drive(with_step_token(json!({})), site(token, echo("/x")));
        assert_eq!(waves.len(), 1);
        end.unwrap_err()
    };
    for token in [json!(null), json!("")] {
        let Failure { code, message, .. } = end(token);
        assert!(
            code == ErrorCode::SiteChanged && message.contains("`form` did not find the token `t`")
        );
    }
    assert_eq!(end(json!("0")).code, ErrorCode::LoginRequired);
    assert_eq!(end(json!("[redacted]")).code, ErrorCode::RecipeInvalid);
}

#[test]
fn a_recording_whose_token_was_redacted_still_replays() {
    let steps = json!([
        step("a", "/a", json!({"extract": {"regex": {"t": "t=([0-9a-f]{8})"}}})),
        step("b", "/{{ tokens.t }}", json!({})),
    ]);
    let (recipe, target) =
        prepare(json!({"tokens": {"t": {"step": "a", "field": "t"}}, "steps": steps}));
    let ends_well = |body: &str| {
        let run = Run::replay(recipe.clone(), target.clone(), json!({}), now()).unwrap();
        drive(run, |path| if path == "/a" { typed("", body) } else { echo(path) }).1.is_ok()
    };
    assert!(ends_well("t=[redacted]") && !ends_well("t="));
}

#[test]
fn a_page_s_token_waits_for_the_step_in_its_name_and_is_read_as_the_tab_reads_it() {
    let header =
        json!({"request": {"method": "GET", "url": "/b", "headers": {"A": "{{ tokens.t }}"}}});
    let value = |source: Value, entries: &[(&str, &str)]| {
        let mut run = run_with(
            json!({"t": source}),
            json!([step("a", "/a", json!({})), step("b", "", header.clone())]),
        );
        let mut requests = sent(&mut run);
        if requests.len() == 1 {
            run.handle(1, &answer(200, json!({"v": "*"}))).unwrap();
            requests = sent(&mut run);
        }
        assert_eq!(requests.last().unwrap().shown.headers[0].1, "[redacted]");
        let request = run.request(2, |token| token.read(entries.iter().copied()));
        request.map(|mut request| request.headers.remove(0).1).map_err(|failure| failure.code)
    };
    let missing = Err(ErrorCode::LoginRequired);
    assert_eq!(
        value(json!({"cookie": "a"}), &[("ab", "1"), ("a", "%22b+%3D%22"), ("a", "2")]).unwrap(),
        "\"b+=\""
    );
    assert_eq!(value(json!({"cookie": "a*"}), &[("ab", "1"), ("b", "2")]).unwrap(), "1");
    assert_eq!(value(json!({"cookie": "a*"}), &[("ab", "1"), ("ac", "2")]), missing);
    assert_eq!(
        value(json!({"cookie": "a{{ steps.a.v }}"}), &[("ab", "1"), ("a*", "2")]).unwrap(),
        "2"
    );
    assert_eq!(value(json!({"local_storage": "a"}), &[("a", "\"b%3D\"")]).unwrap(), "b%3D");
    assert_eq!(value(json!({"local_storage": "a"}), &[("a", "null")]), missing);
    assert_eq!(
        value(json!({"session_storage": "a", "path": "b.0"}), &[("a", r#"{"b": ["c"]}"#)]).unwrap(),
        "c"
    );
    assert_eq!(value(json!({"session_storage": "a", "path": "b"}), &[("a", "b")]), missing);
}

fn secrets_of(values: &[String]) -> Secrets {
    let mut secrets = Secrets::default();
    values.iter().for_each(|value| secrets.add(value));
    secrets
}

fn escaped(text: &str, way: u8) -> String {
    let in_json =
        || json!(text).to_string().strip_prefix('"').unwrap().strip_suffix('"').unwrap().to_owned();
    match way {
        0 => in_json(),
        1 => in_json().replace('/', "\\/").replace('+', "\\u002B"),
        2 => text.encode_utf16().map(|unit| format!("\\u{unit:04x}")).collect(),
        3 => utf8_percent_encode(text, NON_ALPHANUMERIC).to_string(),
        4 => text.bytes().map(|byte| format!("%{byte:02x}")).collect(),
        5 => text
            .replace('&', "&amp;")
            .replace('"', "&quot;")
            .replace('+', "&#43;")
            .replace('/', "&#x2F;"),
        _ => text.to_owned(),
    }
}

const SECRET: &str = "k[a-f0-9]{4}([+/=&\"\\\\% äü🍅]|%41|\\\\n|[a-z]){0,6}";

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, ..common::seeded() })]

    #[test]
    fn an_echo_is_redacted_through_three_layers_of_escapes(secret in SECRET, ways in [0..7_u8, 0..7_u8]) {
        let echo = ways.iter().fold(secret.clone(), |text, way| escaped(&text, *way));
        let body = json!({"before": "\"ä\" %41", "echo": format!("<{echo}>"), "after": 1}).to_string();
        let redacted: Value = serde_json::from_str(&secrets_of(&[secret]).redact_text(&body)).unwrap();
        prop_assert_eq!(redacted, json!({"before": "\"ä\" %41", "echo": "<[redacted]>", "after": 1}));
    }
}

#[test]
fn an_echo_in_a_form_or_in_utf_16_is_redacted_and_a_short_value_is_not() {
    let secrets = secrets_of(&["ab cd".into(), "ef+gh".into(), "abc".into(), "".into()]);
    assert_eq!(secrets.redact_text("ab+cd, ef gh, abc"), "[redacted], [redacted], abc");
    let wide = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    assert_eq!(secrets.redact_bytes(&wide("ab cd<ef\\u002bgh>")), wide("[redacted]<[redacted]>"));
    let others = secrets_of(&["\"a/b=\"".into(), "grün".into()]);
    assert_eq!(
        others.redact_bytes(b"a&sol;b&equals; gr\xfcn"),
        b"[redacted] [redacted]".as_slice()
    );
}

#[test]
fn the_tab_redacts_exactly_as_the_engine_does() {
    let noise = r#"([\\%&#;"xu+ ä\x00]|\\u|d83c|\\udf45|&amp;|&#|[0-9a-fA-F]|k){0,12}"#;
    let samples = common::samples(
        (SECRET, "[k0-9% ]{0,5}", noise, [0..7_u8, 0..7_u8, 0..7_u8], any::<u8>()),
        3000,
    );
    let cases = samples.iter().map(|(secret, other, noise, ways, byte)| {
        let echo = ways.iter().fold(secret.clone(), |text, way| escaped(&text, *way));
        let mut bytes = [noise.as_str(), &echo, noise, other, &echo].concat().into_bytes();
        bytes.insert(0, *byte);
        json!({"bytes": bytes, "secrets": [secret, other]})
    });
    let cases: Vec<Value> = cases.collect();
    for (case, theirs) in cases.iter().zip(common::in_javascript("redact", &cases)) {
        let (bytes, values): (Vec<u8>, Vec<String>) =
            serde_json::from_value(json!([case["bytes"], case["secrets"]])).unwrap();
        let ours = secrets_of(&values).redact_bytes(&bytes);
        assert!(json!(ours) == theirs, "{values:?} in {}", String::from_utf8_lossy(&bytes));
    }
}
