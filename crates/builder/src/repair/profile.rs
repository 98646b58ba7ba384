//! What a column is like, with tags in place of its values.

use std::hash::Hasher;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use siphasher::sip::SipHasher13;

use super::names::Name;
use super::table::Column;

pub(super) type Tag = u32;

/// Fewer values than this show no pattern.
pub(super) const ENOUGH: usize = 3;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Key([u32; 4]);

impl Key {
    pub fn random() -> Self {
        Self([(); 4].map(|()| getrandom::u32().expect("the system has random numbers")))
    }

    pub fn tag(&self, text: &str) -> Tag {
        let half = |at: usize| u64::from(self.0[at]) << 32 | u64::from(self.0[at + 1]);
        let mut hasher = SipHasher13::new_with_keys(half(0), half(2));
        hasher.write(text.as_bytes());
        hasher.finish() as Tag
    }
}

impl std::fmt::Debug for Key {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(wield_engine::REDACTED)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Kind {
    /// It had no value, or values of several types.
    #[default]
    Unknown,
    Boolean,
    Number,
    Seconds,
    Milliseconds,
    Text,
    /// A number as text.
    Digits,
    Day,
    Instant,
    Url,
    Path,
    List,
    ListOfObjects,
    Object,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Profile {
    pub place: Tag,
    pub label: Option<Tag>,
    pub names: Vec<Name>,
    pub is_positional: bool,
    /// It is a text that only its position names, and each row has it, if only as an empty one.
    pub is_cell: bool,
    pub kind: Kind,
    /// In how many rows it has a value.
    pub present: usize,
    pub rows: usize,
    /// The mean number of characters, or of a number's whole digits.
    pub length: f32,
    pub has_fractions: bool,
    /// Most values hold a param's value.
    pub echoes: bool,
    /// Its values without their digits, if few of those recur: `€.`, `/issues/`, `open`.
    pub frames: Vec<Tag>,
    /// One for each row. Neighbours and tokens have none.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<Option<Tag>>,
    #[serde(skip)]
    pub every_frame: Vec<Tag>,
}

/// What both days' profiles are made with.
pub(super) struct Lens<'a> {
    pub key: &'a Key,
    /// The params' texts, in lower case.
    echoes: Vec<String>,
}

impl<'a> Lens<'a> {
    pub fn new(key: &'a Key, params: &Value) -> Self {
        let texts =
            params.as_object().into_iter().flat_map(|it| it.values()).filter_map(Value::as_str);
        Self { key, echoes: texts.filter(|it| it.len() > 2).map(str::to_lowercase).collect() }
    }

    pub fn profile(&self, column: &Column) -> Profile {
        let values: Vec<&Value> = column.values.iter().filter(|it| is_present(it)).collect();
        let texts: Vec<String> = values.iter().map(|value| canonical(value)).collect();
        let kind = values.iter().map(|it| Kind::of(it)).reduce(Kind::common).unwrap_or_default();
        let is_numeric = kind.is_number() || kind == Kind::Digits;
        let length =
            |text: &String| text.chars().take_while(|it| !is_numeric || *it != '.').count();
        let echoing = texts.iter().map(|text| text.to_lowercase());
        let echoing = echoing.filter(|text| self.echoes.iter().any(|param| text.contains(param)));

        let every_frame: Vec<Tag> = texts.iter().map(|it| self.key.tag(&frame(it, kind))).collect();
        let mut frames = every_frame.clone();
        frames.sort_unstable();
        frames.dedup();
        let is_measure = |text: &String| {
            !text.starts_with(char::is_alphabetic) && text.contains(char::is_numeric)
        };
        let recur = frames.len() * ENOUGH <= texts.len()
            || frames.len() == 1 && texts.iter().all(is_measure);
        if !recur || !matches!(kind, Kind::Text | Kind::Url | Kind::Path) {
            frames.clear();
        }
        let tag = |value: &Value| is_present(value).then(|| self.key.tag(&canonical(value)));
        Profile {
            place: self.key.tag(&column.place.to_string()),
            label: column.label.as_ref().map(|label| self.key.tag(label)),
            names: Name::all(&column.names, self.key),
            is_positional: column.is_positional,
            is_cell: column.is_positional
                && column.place.attr.is_none()
                && !column.values.contains(&Value::Null),
            kind,
            present: values.len(),
            rows: column.values.len(),
            length: (texts.iter().map(length).sum::<usize>() as f32 / texts.len().max(1) as f32)
                .round(),
            has_fractions: is_numeric && texts.iter().any(|text| text.contains('.')),
            echoes: echoing.count() * 5 >= texts.len().max(1) * 4,
            frames,
            tags: column.values.iter().map(tag).collect(),
            every_frame,
        }
    }
}

impl Profile {
    pub fn is_always_there(&self) -> bool {
        self.present == self.rows && self.rows > 0
    }

    /// Whether what was written for this column's values can take those of `new`.
    pub fn takes(&self, new: &Self) -> bool {
        use Kind::{Digits, Milliseconds, Number, Seconds, Text, Unknown};
        let is_rescaled =
            self.has_fractions && !new.has_fractions && new.length >= self.length + 2.0;
        match (self.kind, new.kind) {
            _ if is_rescaled && (new.kind.is_number() || new.kind == Digits) => false,
            (Unknown, _) | (Number, Seconds | Milliseconds) => true,
            (Text, Digits) => self.present < ENOUGH || new.present < ENOUGH,
            (old, new) => old == new,
        }
    }

    /// Whether nothing in the values speaks against `new` being this column.
    pub fn admits(&self, new: &Self) -> bool {
        let familiar = new.every_frame.iter().filter(|frame| self.frames.contains(frame)).count();
        (self.frames.is_empty() || familiar * 3 >= new.present)
            && (!self.echoes || new.echoes)
            && (!self.is_always_there() || self.rows < ENOUGH || new.present * 3 >= new.rows * 2)
            && (!self.kind.is_number() || (self.length - new.length).abs() < 2.0)
    }

    /// Whether the values look alike.
    pub fn resembles(&self, new: &Self) -> bool {
        let (short, long) = (self.length.min(new.length), self.length.max(new.length));
        let is_near = self.kind == Kind::Unknown || long <= short * 1.6 + 1.0;
        let is_choice =
            self.frames.is_empty() && self.present > ENOUGH && (1..=2).contains(&new.frames.len());
        let is_as_exact =
            self.has_fractions == new.has_fractions || self.present.min(new.present) <= ENOUGH;
        !is_choice
            && is_as_exact
            && self.takes(new)
            && self.admits(new)
            && self.echoes == new.echoes
            && is_near
    }
}

impl Kind {
    fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::Unknown,
            Value::Bool(_) => Self::Boolean,
            Value::Number(number) => match number.as_f64().unwrap_or_default() {
                9e8..4e9 => Self::Seconds,
                9e11..4e12 => Self::Milliseconds,
                _ => Self::Number,
            },
            Value::Array(all) if all.iter().any(Value::is_object) => Self::ListOfObjects,
            Value::Array(_) => Self::List,
            Value::Object(_) => Self::Object,
            Value::String(text) if text.parse::<serde_json::Number>().is_ok() => Self::Digits,
            Value::String(text)
                if text.contains('-') && text.parse::<jiff::civil::Date>().is_ok() =>
            {
                if text.len() > 10 { Self::Instant } else { Self::Day }
            }
            Value::String(text) if text.parse::<Timestamp>().is_ok() => Self::Instant,
            Value::String(text) if text.contains(char::is_whitespace) => Self::Text,
            Value::String(text) if text.starts_with("http") && text.contains("://") => Self::Url,
            Value::String(text) if text.starts_with('/') => Self::Path,
            Value::String(_) => Self::Text,
        }
    }

    fn common(self, other: Self) -> Self {
        match () {
            () if self == other => self,
            () if self.is_number() && other.is_number() => Self::Number,
            () if self.is_text() && other.is_text() => Self::Text,
            () => Self::Unknown,
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number | Self::Seconds | Self::Milliseconds)
    }

    pub fn is_text(self) -> bool {
        matches!(
            self,
            Self::Text | Self::Digits | Self::Day | Self::Instant | Self::Url | Self::Path
        )
    }
}

pub(super) fn is_present(value: &Value) -> bool {
    *value == Value::Bool(false) || wield_recipe::expression::is_truthy(value)
}

/// Equal for the spellings of one number, instant or link.
fn canonical(value: &Value) -> String {
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    match Kind::of(value) {
        Kind::Number | Kind::Digits if text.contains('.') => {
            text.trim_end_matches('0').trim_end_matches('.').to_owned()
        }
        Kind::Instant => {
            text.parse::<Timestamp>().map_or(text, |at| format!("@{}", at.as_second()))
        }
        Kind::Url => text.splitn(4, '/').nth(3).map_or(text.clone(), |path| format!("/{path}")),
        _ => text,
    }
}

fn frame(text: &str, kind: Kind) -> String {
    let is_link = matches!(kind, Kind::Url | Kind::Path);
    let text = if is_link { text.rsplit_once(['/', '=']).map_or(text, |it| it.0) } else { text };
    text.trim_end_matches('s').replace(|sign: char| sign.is_numeric() || sign == ',', "")
}
