//! `parse_number`: numbers as people write them, in the midst of other text.

use serde_json::{Number, Value};

use super::call::{Call, Computed};
use super::decimal::float_value;
use crate::text::shorten;

const CALL_COST: usize = 128;
const BYTE_COST: usize = 4;

#[rustfmt::skip]
const POINT_LANGUAGES: &[&str] = &[
    "ar", "bn", "cy", "en", "fil", "ga", "gu", "he", "hi", "ja", "kn", "ko", "ml", "mr", "ms", "mt",
    "pa", "sw", "ta", "te", "th", "ur", "zh",
];
#[rustfmt::skip]
const COMMA_LANGUAGES: &[&str] = &[
    "af", "az", "be", "bg", "bs", "ca", "cs", "da", "de", "el", "es", "et", "eu", "fi", "fr", "gl",
    "hr", "hu", "hy", "id", "is", "it", "ka", "kk", "lb", "lt", "lv", "mk", "nb", "nl", "nn", "no",
    "pl", "pt", "ro", "ru", "sk", "sl", "sq", "sr", "sv", "tr", "uk", "uz", "vi",
];
const POINT_REGIONS_OF_SPANISH: &[&str] =
    &["419", "do", "gt", "hn", "mx", "ni", "pa", "pe", "pr", "sv", "us"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Notation {
    /// 1,234.5
    Point,
    /// 1.234,5 or 1 234,5
    Comma,
    /// 1'234.5 or 1 234,5: neither mark groups digits, so either may start the fraction.
    Swiss,
}

impl Notation {
    pub fn of(locale: &str) -> Result<Self, String> {
        let tag = shorten(locale, 40);
        let lower = tag.to_ascii_lowercase();
        let mut parts = lower.split(['-', '_']);
        match (parts.next().unwrap_or_default(), parts.next_back().unwrap_or_default()) {
            ("de" | "fr" | "it", "ch" | "li") => Ok(Self::Swiss),
            ("es", region) if POINT_REGIONS_OF_SPANISH.contains(&region) => Ok(Self::Point),
            (language, _) if POINT_LANGUAGES.contains(&language) => Ok(Self::Point),
            (language, _) if COMMA_LANGUAGES.contains(&language) => Ok(Self::Comma),
            _ => Err(format!(
                "the locale `{tag}` is unknown: use `en` for 1,234.5, `de` for 1.234,5"
            )),
        }
    }

    fn starts_fraction(self, mark: char) -> bool {
        matches!((mark, self), ('.', Self::Point | Self::Swiss) | (',', Self::Comma | Self::Swiss))
    }

    fn groups_digits(self, mark: char) -> bool {
        match mark {
            '.' | ',' => !self.starts_fraction(mark),
            ' ' => self != Self::Point,
            _ => matches!(mark, '\'' | '’' | '\u{a0}' | '\u{2009}' | '\u{202f}'),
        }
    }
}

pub(super) fn parse_number(call: &mut Call, text: &str) -> Computed {
    let notation = call.setting(1, Notation::of)?;
    call.budget().spend(CALL_COST + text.len() * BYTE_COST)?;
    Ok(first_number(text, notation).unwrap_or_default())
}

fn first_number(text: &str, notation: Notation) -> Option<Value> {
    let mut start = text.find(|c: char| c.is_ascii_digit())?;
    // `.5` is a half, but the point in `No.5` or `...5` is not part of the number.
    if let Some(before) = text[..start].strip_suffix(|c| notation.starts_fraction(c))
        && !before.ends_with(|c: char| c.is_alphabetic() || c == '.')
    {
        start = before.len();
    }
    let (whole, rest) = whole_part(&text[start..], notation);
    let (fraction, rest) =
        rest.strip_prefix(|c| notation.starts_fraction(c)).map_or(("", rest), split_digits);
    // As in `1.5` read as German, or a date. Part of the number would be a wrong answer.
    if rest.strip_prefix(['.', ',']).is_some_and(|more| !split_digits(more).0.is_empty()) {
        return None;
    }
    let sign = if ends_in_minus(&text[..start]) { "-" } else { "" };
    let is_whole = fraction.bytes().all(|digit| digit == b'0');
    let exact = format!("{sign}0{whole}").parse().ok().filter(|_| is_whole);
    match exact.and_then(Number::from_i128) {
        Some(number) => Some(number.into()),
        None => format!("{sign}0{whole}.{fraction}").parse().ok().map(float_value),
    }
}

/// The digits before the fraction without the marks that group them, and the rest of the text.
fn whole_part(text: &str, notation: Notation) -> (String, &str) {
    let (first, mut rest) = split_digits(text);
    let mut digits = first.to_owned();
    let can_group = (1..=3).contains(&first.len()) && !first.starts_with('0');
    let Some(mark) = rest.chars().next().filter(|c| can_group && notation.groups_digits(*c)) else {
        return (digits, rest);
    };
    let mut complete = (digits.len(), rest);
    while let Some((group, after)) = rest.strip_prefix(mark).map(split_digits) {
        // India groups by two, but for the last three digits: 12,34,567.
        if !(group.len() == 3 || (group.len() == 2 && mark == ',')) {
            break;
        }
        digits.push_str(group);
        rest = after;
        if group.len() == 3 {
            complete = (digits.len(), rest);
        }
    }
    digits.truncate(complete.0);
    (digits, complete.1)
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()))
}

/// True before the digits of `-5`, `-$5` and `− 5`, but not of `A-5` or `Tea - 5`.
fn ends_in_minus(before: &str) -> bool {
    let is_currency = |c: char| c.is_ascii_uppercase() || matches!(c, '$' | '¢'..='¥' | '₠'..='⃀');
    let unspaced = before.trim_end();
    let signed = unspaced.trim_end_matches(is_currency);
    let Some(lead) = signed.strip_suffix(['-', '–']) else { return signed.ends_with('−') };
    let stands_alone = unspaced.len() < before.len() && signed.len() == unspaced.len();
    let is_hyphen = lead.ends_with(char::is_alphabetic) && !lead.ends_with("CHF");
    lead.trim().is_empty() || !(stands_alone || is_hyphen)
}
