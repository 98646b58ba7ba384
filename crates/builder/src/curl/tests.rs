use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{looks_like, read};
use crate::capture::{Captured, Kind};

fn one(text: &str) -> Captured {
    assert!(looks_like(text), "{text}");
    let mut requests = read(text).unwrap_or_else(|why| panic!("{text}: {why}")).requests;
    assert_eq!(requests.len(), 1, "{text}");
    requests.remove(0)
}

fn header<'a>(request: &'a Captured, name: &str) -> &'a str {
    request.request_headers.iter().find(|(it, _)| it == name).map_or("none", |(_, value)| value)
}

#[test]
fn reads_what_real_browsers_copied() {
    let Some(data) = std::env::var_os("WIELD_TEST_DATA") else {
        return eprintln!("skipped: WIELD_TEST_DATA is not set");
    };
    let folder = std::path::Path::new(&data).join("curl");
    for file in std::fs::read_dir(&folder).unwrap() {
        one(&std::fs::read_to_string(file.unwrap().path()).unwrap());
    }
    let json = r#"{"context":{"client":{"hl":"en"}},"state":true}"#;
    let brands = r#""Not_A Brand";v="99", "Chromium";v="109""#;
    let cookies = "CGIC=REDACTED; NID=REDACTED; DV=REDACTED";
    let part = "------WebKitFormBoundaryXSzdE07OT2MkeOO7\r\nContent-Disposition: form-data; name";
    for (name, method, url_end, headers, (key, value), body_start) in [
        ("chrome-bash-cookies", "POST", "/v1/bins", 10, ("accept", "*/*"), "private=false"),
        ("chrome-bash-form", "POST", "_Post", 8, ("accept", "*/*"), "CultureId=1&Application"),
        ("chrome-bash-multipart", "POST", "/feedback", 15, ("cookie", "pll_language=en"), part),
        ("chrome-bash", "GET", "&ie=UTF-8", 12, ("cookie", cookies), ""),
        ("chrome-cmd-caret-handwritten", "GET", "test/x", 1, ("accept", "application/json"), ""),
        ("chrome-cmd-old", "OPTIONS", "&mediaOwnerCustomerId=xxx", 12, ("dnt", "1"), ""),
        ("chrome-cmd", "POST", "&prettyPrint=false", 5, ("sec-ch-ua", brands), json),
        ("firefox", "GET", "&dpr=2", 10, ("cookie", cookies), ""),
    ] {
        let text = std::fs::read_to_string(folder.join(format!("{name}.txt"))).unwrap();
        for request in ["\n", "\r\n", "\r"].map(|end| one(&text.replace('\n', end))) {
            assert_eq!(
                (&*request.method, request.request_headers.len()),
                (method, headers),
                "{name}"
            );
            assert!(request.url.ends_with(url_end), "{name}");
            assert_eq!(header(&request, key), value, "{name}");
            assert_eq!(request.request_body.is_none(), body_start.is_empty(), "{name}");
            assert!(request.request_body.unwrap_or_default().starts_with(body_start), "{name}");
        }
    }
}

#[test]
fn options_shape_the_request() {
    let get = one("```sh\n$ curl -sSLG a.test/s?x=1 --data-urlencode 'q=a b&c' -dn=2 | jq .\n```");
    assert_eq!((&*get.method, &*get.url), ("GET", "http://a.test/s?x=1&q=a+b%26c&n=2"));
    assert_eq!(get.request_body, None);

    let put =
        one("curl --url 'https://a.test/?f\\[a\\]=1' -XPUT --json '{}' -u me:pw -b a=1 \\ \n\
         -H 'Cookie: b=2' -H 'X-Empty;' -A bot -e https://a.test/p -H 'Sec-Fetch-Dest: empty'");
    assert_eq!((&*put.method, &*put.url), ("PUT", "https://a.test/?f[a]=1"));
    assert_eq!((put.kind, put.page.as_deref()), (Kind::Fetch, Some("https://a.test/p")));
    let names = ["cookie", "authorization", "content-type", "x-empty", "user-agent"];
    let values = ["a=1; b=2", "Basic bWU6cHc=", "application/json", "", "bot"];
    assert_eq!(names.map(|name| header(&put, name)), values);

    let form = one(r#"curl https://me:pw@a.test -F 'a="x \"y\""' --form-string b=@c"#);
    assert_eq!((&*form.url, header(&form, "authorization")), ("https://a.test/", "Basic bWU6cHc="));
    let body = form.request_body.unwrap();
    assert!(body.contains("\"a\"\r\n\r\nx \"y\"\r\n") && body.contains("\"b\"\r\n\r\n@c\r\n"));
}

#[test]
fn reads_several_commands() {
    for text in [
        "curl 'http://a.test/1' ;\ncurl 'http://a.test/2'",
        "curl.exe ^\"http://a.test/1^\" &\r\ncurl.exe ^\"http://a.test/2^\"",
        "# it's two\ncurl \"http://a.test/1\" && curl http://a.test/2",
    ] {
        let urls: Vec<_> = read(text).unwrap().requests.into_iter().map(|it| it.url).collect();
        assert_eq!(urls, ["http://a.test/1", "http://a.test/2"], "{text}");
    }
}

#[test]
fn a_refusal_names_its_cause_and_no_value() {
    for (text, cause) in [
        ("curl a.test -d @SECRET", "--data from a file"),
        ("curl a.test -F a=@SECRET", "--form from a file"),
        ("curl a.test -b SECRET", "--cookie from a file"),
        ("curl a.test \\\n -H 'a: SECRET", "quote in line 2"),
        ("curl ^\"a.test/SECRET", "never closed"),
        ("curl 'a.test' -H \"a: $SECRET\"", "shell variable"),
        ("curl a.test --aws-sigv=SECRET", "--aws-sigv"),
        ("curl a.test --SECRET", "an option"),
        ("curl a.test -H a: SECRET", "several addresses"),
        ("curl ftp://SECRET", "no http"),
        ("curl a.test -H", "ends after --header"),
        ("curl a.test\nexport A=SECRET", "line 2 that is not curl"),
        ("$session = New-Object SECRET\nInvoke-WebRequest", "PowerShell"),
        ("await fetch(\"SECRET\")", "Copy as fetch"),
    ] {
        assert!(looks_like(text), "{text}");
        let message = read(text).err().unwrap_or_else(|| panic!("{text} was read"));
        assert!(message.contains(cause) && !message.contains("SECRET"), "{text}: {message}");
    }
    assert!(!looks_like("{\"log\": \"curl a.test\"}") && !looks_like("curly"));
}

/// Each way in which a browser has quoted a value.
const QUOTINGS: [fn(&str) -> String; 6] = [
    |value| format!("'{}'", value.replace('\'', r"'\''")),
    |value| {
        let units = value.encode_utf16().map(|unit| match unit {
            0x27 | 0x5c => format!("\\{}", unit as u8 as char),
            0x21 => r"\041".to_owned(),
            0x20..0x7f => (unit as u8 as char).to_string(),
            ..0x100 => format!("\\x{unit:02x}"),
            _ => format!("\\u{unit:04x}"),
        });
        format!("$'{}'", units.collect::<String>())
    },
    |value| format!("^\"{}^\"", with_carets(value, "", "")),
    |value| format!("^\"{}^\"", with_carets(value, "()$&\\{}\"`", "$`")),
    |value| format!("\"{}\"", with_carets(value, "()`&", "")),
    |value| {
        let value = value.replace('"', "\"\"").replace('%', "\"%\"").replace('\\', r"\\");
        format!("\"{value}\"")
    },
];

fn with_carets(value: &str, also_plain: &str, also_backslashed: &str) -> String {
    let mut text = String::new();
    for sign in value.chars() {
        let backslash = ("\\\"".contains(sign) || also_backslashed.contains(sign)).then_some('\\');
        for sign in backslash.into_iter().chain([sign]) {
            let is_in_name = sign.is_ascii_alphanumeric() || sign == '_';
            let is_plain =
                is_in_name || " -:=+~'/.,?;*".contains(sign) || also_plain.contains(sign);
            if !is_plain || is_in_name && text.ends_with('%') {
                text.push('^');
            }
            text.extend([sign].into_iter().chain((sign == '\n').then_some('\n')));
        }
    }
    text
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_quoted_body_comes_back(body in r#"([ -~]|["'\\^%$&\né€🍅]){0,24}"#, way in 0..6_usize) {
        // The oldest way cannot tell a caret of its own from the later ways' escapes.
        let body = if way == 5 { body.replace('^', "") } else { body };
        let (quote, more) = (QUOTINGS[way], if way < 2 { '\\' } else { '^' });
        let text = format!("curl {} {more}\n  --data-raw {} -k", quote("http://a.test/?a=%20&b"), quote(&body));
        let request = one(&text);
        prop_assert_eq!(request.url, "http://a.test/?a=%20&b");
        prop_assert_eq!(request.request_body, Some(body), "{}", text);
    }

    #[test]
    fn any_text_reads_or_gets_a_message(rest in r#"(["'\\^$ \n;&é]|-[a-zA-Z]|\\[xuU][0-9d]{0,8}|a\.b){0,16}"#) {
        match read(&format!("curl {rest}")) {
            Ok(capture) => prop_assert!(capture.requests.iter().all(|it| it.url.starts_with("http"))),
            Err(message) => prop_assert!(message.ends_with('.')),
        }
    }
}
