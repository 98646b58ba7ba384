//! What kind of thing a value is, by its form alone.

use std::ops::Range;
use std::sync::LazyLock;

use regex::{Regex, RegexSet};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wield_recipe::request::graphql;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Look {
    Null,
    Boolean,
    Integer,
    Number,
    Array,
    Object,
    /// Values of several JSON types.
    Mixed,
    Empty,
    /// Letters alone.
    Word,
    Text,
    Digits,
    /// A number in a text, with a sign or a unit, as this locale writes it.
    Amount {
        locale: String,
        is_whole: bool,
    },
    /// RFC 3339, or its start.
    Iso(Precision),
    /// By this strftime.
    Date(String),
    UnixSeconds,
    UnixMillis,
    /// The time at which a request was sent.
    Now(Box<Look>),
    Url,
    /// A relative one.
    Link,
    Html,
    Email,
    Uuid,
    /// It looks random, and its name says that it is no secret.
    Id,
    /// Its bytes were no UTF-8.
    Garbled,
    GraphqlQuery,
    GraphqlMutation,
    /// It looks random, and may be a secret. The side file lacks it.
    Opaque,
    /// It is a secret by its name, or by where the page keeps it. The side file lacks it.
    Secret,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Precision {
    Day,
    LocalTime,
    Instant,
}

/// Each strftime, and the form of its texts. Where two fit all rows, no date is made.
const DATES: [(&str, &str); 18] = [
    ("%Y-%m-%d %H:%M:%S", r"\d{4}-MONTH-DAY \d\d:\d\d:\d\d"),
    ("%Y-%m-%d %H:%M", r"\d{4}-MONTH-DAY \d\d:\d\d"),
    ("%Y-%m-%d %H:%M:%S %z", r"\d{4}-MONTH-DAY \d\d:\d\d:\d\d [+-]\d\d:?\d\d"),
    ("%Y-%m-%dT%H:%M:%S%z", r"\d{4}-MONTH-DAYT\d\d:\d\d:\d\d[+-]\d{4}"),
    ("%Y/%m/%d", r"\d{4}/MONTH/DAY"),
    ("%Y/%m/%d %H:%M", r"\d{4}/MONTH/DAY \d\d:\d\d"),
    ("%d.%m.%Y", r"DAY\.MONTH\.\d{4}"),
    ("%d.%m.%Y %H:%M", r"DAY\.MONTH\.\d{4} \d\d:\d\d"),
    ("%d.%m.%Y, %H:%M", r"DAY\.MONTH\.\d{4}, \d\d:\d\d"),
    ("%d.%m.%Y %H:%M:%S", r"DAY\.MONTH\.\d{4} \d\d:\d\d:\d\d"),
    ("%d/%m/%Y", r"DAY/MONTH/\d{4}"),
    ("%m/%d/%Y", r"MONTH/DAY/\d{4}"),
    ("%b %d, %Y", r"NAME DAY, \d{4}"),
    ("%b %d, %Y, %I:%M:%S %p", r"NAME DAY, \d{4}, \d\d?:\d\d:\d\d [AP]M"),
    ("%d %b %Y", r"DAY NAME \d{4}"),
    ("%d. %b %Y", r"DAY\. NAME \d{4}"),
    ("%H:%M, %d %b %Y", r"\d\d:\d\d, DAY NAME \d{4}"),
    ("%a, %d %b %Y %T %Z", r"[A-Z][a-z]{2}, DAY NAME \d{4} \d\d:\d\d:\d\d (GMT|UTC|[+-]\d{4})"),
];

static DATE_FORMS: LazyLock<RegexSet> = LazyLock::new(|| {
    let name = "(Jan|Feb|Mar|Mär|Apr|Ma[iy]|Jun|Jul|Aug|Sep|O[ck]t|Nov|De[cz])[a-z]{0,6}";
    let forms = DATES.map(|(_, form)| {
        let form = form.replace("MONTH", "(0?[1-9]|1[0-2])").replace("NAME", name);
        format!("^{}$", form.replace("DAY", "(0?[1-9]|[12][0-9]|3[01])").replace(r"\d", "[0-9]"))
    });
    RegexSet::new(forms).expect("valid")
});

static ISO: LazyLock<Regex> = LazyLock::new(|| {
    let form = r"(?-u)^\d{4}-[01]\d-[0-3]\d(T\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:\d\d)?)?$";
    Regex::new(form).expect("valid")
});

static TAG: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u)</[a-z][a-z0-9]*>|<br ?/?>|&(amp|quot|#\d+);").expect("valid")
});

impl Look {
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) if number.is_f64() => Self::Number,
            Value::Number(_) => Self::Integer,
            Value::String(text) => Self::of_text(text),
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
        }
    }

    pub fn of_text(text: &str) -> Self {
        let is_one_word = !text.contains(char::is_whitespace);
        match text {
            "" => Self::Empty,
            _ if text.bytes().all(|byte| byte.is_ascii_digit()) => Self::Digits,
            _ if text.chars().all(char::is_alphabetic) => Self::Word,
            _ if is_uuid(text) => Self::Uuid,
            _ if is_one_word && (text.starts_with("https://") || text.starts_with("http://")) => {
                Self::Url
            }
            _ if is_one_word && text.starts_with('/') => Self::Link,
            _ if is_one_word && is_email(text) => Self::Email,
            _ if text.contains(['<', '&']) && TAG.is_match(text) => Self::Html,
            _ => precision(text).map_or(Self::Text, Self::Iso),
        }
    }

    pub fn of_graphql(text: &str) -> Option<Self> {
        let kind =
            || if graphql::is_mutation(text) { Self::GraphqlMutation } else { Self::GraphqlQuery };
        (text.contains('{') && graphql::is_document(text)).then(kind)
    }

    pub fn is_withheld(&self) -> bool {
        matches!(self, Self::Secret | Self::Opaque)
    }

    pub fn is_number(&self) -> bool {
        matches!(self, Self::Integer | Self::Number | Self::UnixSeconds | Self::UnixMillis)
    }

    pub fn is_date(&self) -> bool {
        matches!(self, Self::Iso(_) | Self::Date(_) | Self::UnixSeconds | Self::UnixMillis)
    }

    pub fn is_link(&self) -> bool {
        matches!(self, Self::Url | Self::Link)
    }

    pub fn is_prose(&self) -> bool {
        matches!(self, Self::Word | Self::Text | Self::Html)
    }

    pub fn is_string(&self) -> bool {
        use Look::*;
        !self.is_number() && !matches!(self, Null | Boolean | Array | Object | Mixed)
    }
}

pub(crate) fn is_date_format(format: &str) -> bool {
    DATES.iter().any(|(known, _)| *known == format)
}

/// Each strftime that reads `text`.
pub(crate) fn date_formats(text: &str) -> Vec<&'static str> {
    if !(8..=40).contains(&text.len()) || !text.contains(|c: char| c.is_ascii_digit()) {
        return Vec::new();
    }
    DATE_FORMS.matches(text).into_iter().map(|at| DATES[at].0).collect()
}

fn precision(text: &str) -> Option<Precision> {
    let found = (text.as_bytes().get(4) == Some(&b'-')).then(|| ISO.captures(text))??;
    Some(match (found.get(1), found.get(4)) {
        (None, _) => Precision::Day,
        (_, None) => Precision::LocalTime,
        _ => Precision::Instant,
    })
}

fn is_uuid(text: &str) -> bool {
    text.len() == 36
        && text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}

fn is_email(text: &str) -> bool {
    let parts = text.split_once('@');
    parts.is_some_and(|(name, host)| !name.is_empty() && host.contains('.'))
        && !text.contains(['/', ':', '"', '<'])
}

/// How often digits and letters take turns.
pub(crate) fn kind_changes(word: &str) -> usize {
    let pairs = word.as_bytes().windows(2);
    pairs.filter(|pair| pair[0].is_ascii_digit() != pair[1].is_ascii_digit()).count()
}

/// The parts of `text` that look as if a machine drew them at random. UUIDs are not among them.
pub(crate) fn opaque_runs(text: &str) -> Vec<Range<usize>> {
    let is_in_run = |c: char| c.is_ascii_alphanumeric() || "_-+.~".contains(c);
    // Base64 has slashes, and so has a path.
    let has_padding = text.ends_with('=') && !text.contains(['&', '?', ' ']);
    let runs = text.split(|c: char| !(is_in_run(c) || has_padding && "/=".contains(c)));
    let opaque = runs.map(|run| run.trim_matches('.')).filter(|run| is_opaque(run));
    let start_of = |run: &str| run.as_ptr() as usize - text.as_ptr() as usize;
    opaque.map(|run| start_of(run)..start_of(run) + run.len()).collect()
}

fn is_opaque(run: &str) -> bool {
    if run.len() < 10 || is_uuid(run) || precision(run).is_some() {
        return false;
    }
    let has = |word: &str, test: fn(&u8) -> bool| word.as_bytes().iter().any(test);
    let is_random = |word: &str| {
        let flips = word
            .as_bytes()
            .windows(2)
            .filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
        let is_mixed = has(word, u8::is_ascii_digit) && has(word, u8::is_ascii_alphabetic);
        let is_hex = word.bytes().all(|byte| byte.is_ascii_hexdigit());
        word.len() >= 8 && (kind_changes(word) >= 3 || is_hex && is_mixed)
            || word.len() >= 12 && flips.count() * 5 >= word.len()
            || word.len() >= 20 && is_mixed
    };
    let words = || run.split(|c: char| !c.is_ascii_alphanumeric());
    let lower = run.to_ascii_lowercase();
    let says_so = ["secret", "token", "passw"].iter().any(|word| lower.contains(word));
    words().any(is_random)
        || run.len() >= 16 && words().map(kind_changes).sum::<usize>() >= 5
        || says_so && has(run, u8::is_ascii_digit)
}
