//! The ways in which a site may write an example.

use std::ops::Range;

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::Timestamp;
use jiff::civil::Date;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::look::{self, Look, Precision};
use crate::names;
use crate::trace::Encoding;

pub(crate) const DATE_FORMATS: [&str; 9] = [
    "%d.%m.%Y",
    "%m/%d/%Y",
    "%d/%m/%Y",
    "%Y/%m/%d",
    "%Y%m%d",
    "%d-%m-%Y",
    "%-d.%-m.%Y",
    "%-m/%-d/%Y",
    "%d.%m.%y",
];
/// What `encodeURIComponent` escapes.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b'!')
    .remove(b'*')
    .remove(b'\'')
    .remove(b'(')
    .remove(b')');

pub(super) struct Spelling {
    pub text: String,
    pub encodings: Vec<Encoding>,
}

/// The value as an agent would give it: a date in ISO 8601, a number with a point.
pub(super) fn as_param(text: &str) -> (String, Look) {
    if let Some(date) = date(text) {
        return (date.to_string(), Look::Iso(Precision::Day));
    }
    match (number(text), Look::of_text(text)) {
        (Some(number), _) if number.contains('.') => (number, Look::Number),
        (Some(number), _) => (number, Look::Integer),
        _ if matches!(text, "true" | "false") => (text.to_owned(), Look::Boolean),
        (_, look @ (Look::Email | Look::Uuid | Look::Word)) => (text.to_owned(), look),
        _ => (text.to_owned(), Look::Text),
    }
}

fn date(text: &str) -> Option<Date> {
    match (Look::of_text(text), look::date_formats(text).as_slice()) {
        (Look::Iso(Precision::Day), _) => text.parse().ok(),
        (_, [format]) if DATE_FORMATS.contains(format) => Date::strptime(format, text).ok(),
        _ => None,
    }
}

/// Its day and its month cannot be told apart.
pub(super) fn is_symmetric_date(text: &str) -> bool {
    date(text).is_some_and(|date| date.day() == date.month())
}

/// None with a leading zero, which makes it a code.
fn number(text: &str) -> Option<String> {
    let has_cents = text.split_once(',').is_some_and(|(_, cents)| cents.len() <= 2);
    let text = if has_cents { text.replacen(',', ".", 1) } else { text.to_owned() };
    let is_plain = text.len() <= 15 && !text.contains(['e', 'E']);
    let parsed: Option<Value> = is_plain.then(|| serde_json::from_str(&text).ok())?;
    parsed.filter(Value::is_number).map(|_| text)
}

/// The plainest first.
pub(super) fn of(name: &str, given: &str) -> Vec<Spelling> {
    let (text, look) = as_param(given);
    let mut all = Vec::new();
    let mut add = |text: String, encodings: &[Encoding]| {
        if !all.iter().any(|it: &Spelling| it.text == text) {
            all.push(Spelling { text, encodings: encodings.to_vec() });
        }
    };
    add(text.clone(), &[]);
    if let Some(date) = date(&text) {
        for format in DATE_FORMATS {
            add(date.strftime(format).to_string(), &[Encoding::Date(format.to_owned())]);
        }
        if let Ok(midnight) = format!("{date}T00:00Z").parse::<Timestamp>() {
            add(midnight.as_second().to_string(), &[Encoding::UnixSeconds]);
            add(midnight.as_millisecond().to_string(), &[Encoding::UnixMillis]);
        }
    } else if let (true, Ok(number)) = (look.is_number(), text.parse::<f64>()) {
        add(number.to_string(), &[]);
        if names::ends_in(name, "page seite") {
            add((number - 1.0).to_string(), &[Encoding::FromZero]);
        }
        add(format!("{number:.2}"), &[]);
        add(text.replace('.', ","), &[Encoding::DecimalComma]);
        if look == Look::Number {
            add((number * 100.0).round().to_string(), &[Encoding::Hundredths]);
        }
    } else {
        // A form sends its line breaks as CRLF.
        add(text.replace("\r\n", "\n").replace('\n', "\r\n"), &[]);
        for (cased, case) in [
            (text.clone(), None),
            (text.to_lowercase(), Some(Encoding::Lower)),
            (text.to_uppercase(), Some(Encoding::Upper)),
        ] {
            add(cased.clone(), case.as_slice());
            for sign in ['_', '-', '+'] {
                add(
                    cased.replace(' ', &sign.to_string()),
                    &[case.as_slice(), &[Encoding::SpacesAs(sign)]].concat(),
                );
            }
        }
        add(escaped(&text, &Encoding::Url), &[Encoding::Url]);
        add(escaped(&text, &Encoding::Xml), &[Encoding::Xml]);
        add(BASE64_STANDARD.encode(&text), &[Encoding::Base64]);
    }
    all
}

/// The first place where `text` has the example as words of their own. `escape` is what every
/// value needs there.
pub(super) fn find(
    spellings: &[Spelling],
    text: &str,
    escape: Option<&Encoding>,
) -> Option<(Range<usize>, Vec<Encoding>)> {
    let candidates = spellings.iter().flat_map(|Spelling { text, encodings }| match escape {
        None => vec![(text.clone(), encodings.clone())],
        Some(escape) => {
            let all = [&encodings[..], std::slice::from_ref(escape)].concat();
            let usual = escaped(text, escape);
            let other = match escape {
                Encoding::Url => usual.replace("%20", "+"),
                Encoding::Xml => usual.replace('\'', "&apos;").replace('"', "&quot;"),
                _ => usual
                    .chars()
                    .map(|c| {
                        if c.is_ascii() {
                            c.to_string()
                        } else {
                            c.encode_utf16(&mut [0; 2])
                                .iter()
                                .map(|unit| format!("\\u{unit:04x}"))
                                .collect()
                        }
                    })
                    .collect(),
            };
            vec![(usual, all.clone()), (other, all)]
        }
    });
    let found = candidates.filter_map(|(needle, encodings)| {
        let mut ranges = text.match_indices(&needle).map(|(at, _)| at..at + needle.len());
        Some((ranges.find(|range| stands_alone(text, range))?, encodings))
    });
    found.min_by_key(|(range, _)| range.start)
}

fn stands_alone(text: &str, range: &Range<usize>) -> bool {
    let (before, inside, after) = (&text[..range.start], &text[range.clone()], &text[range.end..]);
    let joins = |a: Option<char>, b: Option<char>| {
        a.zip(b).is_some_and(|(a, b)| a.is_alphanumeric() && b.is_alphanumeric())
    };
    let is_escape = |sign: &str, length| {
        before.len() >= length
            && before.get(before.len() - length..).is_some_and(|end| end.starts_with(sign))
    };
    let is_time = after.starts_with('T') && after[1..].starts_with(|c: char| c.is_ascii_digit());
    // In `1.5` and `2026-01-15` no number stands alone.
    let is_in_number = inside.bytes().all(|it| it.is_ascii_digit())
        && (before.trim_end_matches(['.', '-', ':']).ends_with(|c: char| c.is_ascii_digit())
            || after.trim_start_matches(['.', '-', ':']).starts_with(|c: char| c.is_ascii_digit()));
    // As in `issue28`.
    let is_numbering = inside.bytes().all(|it| it.is_ascii_digit())
        && before.len() > 2
        && before.bytes().all(|it| it.is_ascii_alphabetic());
    (!joins(before.chars().next_back(), inside.chars().next())
        || is_numbering
        || is_escape("%", 3)
        || is_escape("\\", 2))
        && (!joins(inside.chars().next_back(), after.chars().next()) || is_time)
        && !is_in_number
}

fn escaped(text: &str, escape: &Encoding) -> String {
    match escape {
        Encoding::Url => utf8_percent_encode(text, ESCAPED).to_string(),
        Encoding::Xml => text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
        _ => {
            let quoted = Value::from(text).to_string();
            quoted[1..quoted.len() - 1].to_owned()
        }
    }
}
