//! How close a recorded request is to the one that a run asks for.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::REDACTED;

/// The named values of a query or a body.
#[derive(Default)]
pub(super) struct Fields(BTreeMap<String, Vec<String>>);

pub(super) struct Difference {
    agreeing: usize,
    pub names: Vec<String>,
}

impl Fields {
    pub fn of_query(url: &Url) -> Self {
        Self::of_form(url.query().unwrap_or_default())
    }

    pub fn of_body(body: Option<&str>) -> Self {
        let (body, mut fields) = (body.unwrap_or_default(), Self::default());
        if let Ok(json) = serde_json::from_str(body) {
            fields.add_json("", &json);
        } else if !body.contains(char::is_whitespace) && body.contains('=') {
            return Self::of_form(body);
        } else {
            // A multipart boundary differs from one request to the next.
            let lines = body.lines().filter(|line| !line.starts_with("--")).enumerate();
            lines.for_each(|(at, line)| fields.add(&format!("line {}", at + 1), line));
        }
        fields
    }

    pub fn of_headers(headers: &[(String, String)]) -> Self {
        let mut fields = Self::default();
        headers.iter().for_each(|(name, value)| fields.add(&name.to_ascii_lowercase(), value));
        fields
    }

    pub fn compare(&self, recorded: &Self) -> Difference {
        let agrees = |(name, values): &(&String, &Vec<String>)| {
            recorded.0.get(*name).is_some_and(|others| all_fit(values, others))
        };
        let (agreeing, differing): (Vec<_>, Vec<_>) = self.0.iter().partition(agrees);
        let extra = recorded.0.keys().filter(|name| !self.0.contains_key(*name));
        let names = differing.into_iter().map(|(name, _)| name).chain(extra).cloned().collect();
        Difference { agreeing: agreeing.len(), names }
    }

    /// What `recorded` has where these fields have a token.
    pub fn tokens_in(&self, recorded: &Self) -> Vec<String> {
        let both = self.0.iter().filter_map(|(name, values)| Some((values, recorded.0.get(name)?)));
        both.flat_map(|(values, others)| tokens_in(values, others)).collect()
    }

    fn of_form(form: &str) -> Self {
        let mut fields = Self::default();
        form_urlencoded::parse(form.as_bytes()).for_each(|(name, value)| fields.add(&name, &value));
        fields
    }

    fn add_json(&mut self, path: &str, value: &Value) {
        match value {
            Value::Object(members) => members.iter().for_each(|(name, member)| {
                self.add_json(format!("{path}.{name}").trim_start_matches('.'), member);
            }),
            Value::Array(items) => items.iter().for_each(|item| self.add_json(path, item)),
            Value::String(text) => self.add(path, text),
            other => self.add(path, &other.to_string()),
        }
    }

    fn add(&mut self, name: &str, value: &str) {
        self.0.entry(name.to_owned()).or_default().push(value.to_owned());
    }
}

impl Difference {
    /// Lower is closer. Agreement counts first, so that `page=2&t=9` is nearer to `page=2` than
    /// `page=1` is.
    pub fn rank(&self) -> (Reverse<usize>, usize) {
        (Reverse(self.agreeing), self.names.len())
    }
}

/// Decoded, since tools differ in what they escape.
pub(super) fn segments(url: &Url) -> Vec<String> {
    let segments = url.path_segments().into_iter().flatten();
    segments.map(|segment| percent_decode_str(segment).decode_utf8_lossy().into_owned()).collect()
}

pub(super) fn all_fit(these: &[String], those: &[String]) -> bool {
    let fits = |(a, b): (&String, &String)| a == b || hidden_by(a, b).or(hidden_by(b, a)).is_some();
    these.len() == those.len() && these.iter().zip(those).all(fits)
}

pub(super) fn tokens_in(asked: &[String], recorded: &[String]) -> Vec<String> {
    asked.iter().zip(recorded).filter_map(|(a, b)| Some(hidden_by(a, b)?.to_owned())).collect()
}

/// The part of `text` that a secret in `redacted` stands for, if the rest agrees.
fn hidden_by<'a>(redacted: &str, text: &'a str) -> Option<&'a str> {
    let ((start, _), (_, end)) = (redacted.split_once(REDACTED)?, redacted.rsplit_once(REDACTED)?);
    text.strip_prefix(start)?.strip_suffix(end)
}
