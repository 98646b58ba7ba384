//! Reads a request's body by its type, or by its look where a tool left the type out.

use serde_json::Value;
use url::form_urlencoded;

use crate::side::spelling;

/// A recipe has 256 KB for everything.
const MOST_BYTES: usize = 200 * 1024;

pub(super) enum Parsed<'a> {
    Json(Value),
    Form(Vec<(String, String)>),
    Multipart(Vec<(String, String)>),
    Text(&'a str),
    Unusable,
}

pub(super) fn parse<'a>(body: &'a str, content_type: Option<&str>) -> Parsed<'a> {
    let content_type = content_type.unwrap_or_default().to_ascii_lowercase();
    let start = body.trim_start();
    if body.len() > MOST_BYTES || body.contains('\0') {
        return Parsed::Unusable;
    }
    if let Some(Ok(json)) = start.starts_with(['{', '[']).then(|| serde_json::from_str(body)) {
        return Parsed::Json(json);
    }
    let is_multipart = content_type.starts_with("multipart/");
    if is_multipart && start.starts_with("--") {
        return multipart(start).map_or(Parsed::Unusable, Parsed::Multipart);
    }
    let looks_like_form = body.contains('=') && !body.contains([' ', '\n', '<']);
    let fields = || form_urlencoded::parse(body.as_bytes()).into_owned().collect();
    match content_type.as_str() {
        // Some tools list a multipart body's fields, which the HAR's reader joins.
        _ if is_multipart => Parsed::Multipart(fields()),
        it if it.contains("urlencoded") || it.is_empty() && looks_like_form => {
            Parsed::Form(fields())
        }
        _ => Parsed::Text(body),
    }
}

/// `None` if it holds a file.
fn multipart(body: &str) -> Option<Vec<(String, String)>> {
    let line_end = if body.contains("\r\n") { "\r\n" } else { "\n" };
    let (boundary, rest) = body.split_once(line_end)?;
    let (between, blank_line) = (format!("{line_end}{boundary}"), line_end.repeat(2));
    let mut fields = Vec::new();
    for part in rest.split(&between).take_while(|part| !part.starts_with("--")) {
        let (head, value) = part.split_once(&blank_line)?;
        let quoted = |key: &str| head.split_once(key)?.1.split('"').next();
        match quoted("; filename=\"") {
            None => fields.push((quoted("; name=\"")?.replace("%22", "\""), value.to_owned())),
            // A file field that was left empty.
            Some("") => {}
            Some(_) => return None,
        }
    }
    Some(fields)
}

impl Parsed<'_> {
    /// Each value, with the name of the nearest member.
    pub fn fields(&self) -> Vec<(String, String)> {
        fn leaves(name: &str, value: &Value, into: &mut Vec<(String, String)>) {
            match value {
                Value::Object(members) => {
                    members.iter().for_each(|(name, it)| leaves(name, it, into))
                }
                Value::Array(elements) => elements.iter().for_each(|it| leaves(name, it, into)),
                _ => into.push((name.to_owned(), spelling(value))),
            }
        }
        let mut fields = Vec::new();
        match self {
            Self::Json(json) => leaves("", json, &mut fields),
            Self::Form(members) | Self::Multipart(members) => fields.clone_from(members),
            Self::Text(text) => fields.push((String::new(), (*text).to_owned())),
            Self::Unusable => {}
        }
        fields
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn multipart_fields_come_back_as_they_were_sent(
            fields in prop::collection::vec(("[a-z\\[\\]ä]{1,6}", "[-a \r\n\"=;🍅]{0,12}"), 1..5),
        ) {
            let part = |(name, value): &(String, String)| {
                format!("--XyZ\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{value}\r\n")
            };
            let body = fields.iter().map(part).collect::<String>() + "--XyZ--\r\n";
            prop_assert_eq!(multipart(&body), Some(fields));
        }

        #[test]
        fn no_body_makes_it_panic(body in "(--b|\r\n|\n|; name=\"|\"|ä|=|\\{|--){0,12}") {
            parse(&body, Some("multipart/form-data")).fields();
        }
    }
}
