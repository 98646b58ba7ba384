//! What is saved reads back the same, and no file makes the reader panic.

use std::time::Duration;

use jiff::Timestamp;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use wield_engine::{Exchange, Response};
use wield_hosts::Played;
use wield_hosts::har::{self, Har};
use wield_recipe::{ErrorCode, Failure, Target};

const URL: &str = "https://a.test/get";
const NOW: Timestamp = Timestamp::UNIX_EPOCH;

fn saved(url: &str, content_type: &str, body: &[u8]) -> String {
    let headers = vec![("content-type".to_owned(), content_type.to_owned())];
    let took = Duration::from_millis(250);
    let response = Some(Response { status: 200, headers, body: body.to_vec(), took });
    let request = json!({"method": "GET", "url": url, "headers": [], "credentials": "omit"});
    let mut exchange: Exchange =
        serde_json::from_value(json!({"step": "get", "request": request})).unwrap();
    exchange.response = response;
    let played = Played::new(Err(Failure::new(ErrorCode::Cancelled, "")), vec![exchange]);
    let target = Target { url: "https://a.test".into(), origins: Vec::new(), instance: None };
    har::save(&played, &target, NOW).unwrap()
}

fn body_after_saving(content_type: &str, body: &[u8]) -> Vec<u8> {
    let har = Har::parse(saved(URL, content_type, body).as_bytes()).unwrap();
    har.entries[0].response_body.bytes().unwrap()
}

/// Its texts look like the places where secrets stand, and name none.
fn any_json() -> impl Strategy<Value = Value> {
    let text = r#"(id|nextPageToken|[=:&?<>"'\\ ä{\[,]|<input name=){0,6}"#;
    let leaf = prop_oneof![text.prop_map(Value::from), any::<i64>().prop_map(Value::from)];
    leaf.prop_recursive(3, 16, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
            prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
        ]
    })
}

#[test]
fn a_secret_in_utf_16_is_found() {
    let page = "<input name=csrf value=hush>ä".encode_utf16().flat_map(u16::to_le_bytes);
    let body = body_after_saving("text/html; charset=utf-16le", &page.collect::<Vec<_>>());
    assert_eq!(String::from_utf8(body).unwrap(), "\u{feff}<input name=csrf value=[redacted]>ä");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn a_body_keeps_its_bytes(
        content_type in "(|text/html)(|; charset=(utf-8|iso-8859-1|shift_jis|nonsense))",
        start in "(|\u{feff}|<meta charset=latin1>|<\\?xml encoding='koi8-r')",
        rest in prop_oneof![any::<Vec<u8>>(), any::<String>().prop_map(String::into_bytes)],
    ) {
        let body = [start.as_bytes(), &rest].concat();
        prop_assert_eq!(body_after_saving(&content_type, &body), body);
    }

    #[test]
    fn a_request_keeps_its_url_and_times(rest in "(/[a-c%20:@]{1,4}){1,3}(\\?[a-c=&+%]{0,12})?") {
        let url = format!("https://a.test:8443{rest}");
        let har = Har::parse(saved(&url, "", b"").as_bytes()).unwrap();
        prop_assert_eq!(har.entries[0].url.as_str(), url);
        prop_assert_eq!((har.started(), har.entries[0].took.as_millis()), (Some(NOW), 250));
    }

    #[test]
    fn json_loses_its_secret_and_nothing_else(around in any_json(), secret in "[a-z\"\\\\/ä]{3}[0-9]{5}") {
        let with = |secret: &str| json!([around, {"apiKey": secret, "echo": format!("<{secret}>")}, around]);
        let body = body_after_saving("application/json", with(&secret).to_string().as_bytes());
        prop_assert_eq!(serde_json::from_slice::<Value>(&body).unwrap(), with("[redacted]"));
    }

    #[test]
    fn a_damaged_file_never_panics(at in any::<prop::sample::Index>(), cut in 0..9_usize, put in any::<Vec<u8>>()) {
        let mut file = saved(URL, "image/png", &[0x89, 1, 2]).into_bytes();
        let at = at.index(file.len() - cut);
        file.splice(at..at + cut, put.into_iter().take(2));
        for entry in Har::parse(&file).into_iter().flat_map(|har| har.entries) {
            entry.response_body.bytes().ok();
        }
    }
}
