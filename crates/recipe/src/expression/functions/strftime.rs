//! Dates in a site's own format.
//!
//! `jiff` reads the numbers. Names and offsets are read here, because it knows only English and
//! no `%Z`, and wants each offset spelled in one way.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::strtime::{BrokenDownTime, Config, PosixCustom};
use jiff::tz::{Offset, TimeZone};

use crate::text::shorten;

/// In English and German. Three letters or more of a name stand for it.
const MONTHS: [&[&str]; 12] = [
    &["january", "januar", "jänner"],
    &["february", "februar"],
    &["march", "märz", "maerz", "mrz"],
    &["april"],
    &["may", "mai"],
    &["june", "juni"],
    &["july", "juli"],
    &["august"],
    &["september"],
    &["october", "oktober"],
    &["november"],
    &["december", "dezember"],
];

/// Every field has two digits, so that any format can tell them apart.
const SAMPLE: Timestamp = Timestamp::constant(1_732_401_895, 123_456_789);

/// What reading or writing one date in `format` may take.
pub(super) fn cost(format: &str) -> usize {
    // `jiff` pads to 255 characters at most.
    let is_padded = |directive: &&str| {
        directive.chars().take_while(|c| !c.is_alphabetic()).any(|c| c.is_ascii_digit())
    };
    let padded = format.split('%').skip(1).filter(is_padded).count();
    format.len().saturating_mul(24).saturating_add(padded.saturating_mul(256))
}

pub(super) fn write(instant: Timestamp, format: &str, zone: TimeZone) -> Result<String, String> {
    BrokenDownTime::from(&instant.to_zoned_datetime(zone))
        .to_string_with_config(&Config::new().custom(PosixCustom::new()), format)
        .map_err(|error| invalid(format, &shorten(&error.to_string(), 200)))
}

pub(super) fn check_for_writing(format: &str) -> Result<(), String> {
    write(SAMPLE, format, TimeZone::UTC).map(drop)
}

pub(super) fn check_for_reading(format: &str) -> Result<(), String> {
    let sample = write(SAMPLE, format, TimeZone::UTC)?;
    read(&sample, format, &TimeZone::UTC).map(drop).ok_or_else(|| {
        invalid(format, "to read a date it needs the year, and none of %c, %q, %r, %x and %X")
    })
}

fn invalid(format: &str, why: &str) -> String {
    format!("the strftime `{}` is not valid: {why}", shorten(format, 60))
}

/// Unless the text says otherwise, it is a time in `zone`.
pub(super) fn read(text: &str, format: &str, zone: &TimeZone) -> Option<Timestamp> {
    let plain_spaces = |text: &str| text.trim().replace(char::is_whitespace, " ");
    let (text, format) = (plain_spaces(text), plain_spaces(format));
    let (mut fields, abbreviation) = fields(&text, &format)?;
    if let Some(instant) = fields.timestamp() {
        return Some(instant);
    }
    let has_week =
        fields.iso_week().or(fields.sunday_based_week()).or(fields.monday_based_week()).is_some();
    if fields.day().is_none() && fields.day_of_year().is_none() && !has_week {
        fields.set_day(Some(1)).ok()?;
        fields.set_month(fields.month().or(Some(1))).ok()?;
    }
    let clock = fields.to_datetime().ok()?;
    match (fields.offset(), abbreviation, fields.iana_time_zone()) {
        (Some(offset), ..) => offset.to_timestamp(clock).ok(),
        (_, Some(abbreviation), _) => by_abbreviation(clock, abbreviation, zone),
        (.., Some(name)) => super::dates::zone(name).ok()?.to_timestamp(clock).ok(),
        _ => zone.to_timestamp(clock).ok(),
    }
}

/// The fields that the text gives, and its zone's abbreviation.
fn fields<'t>(mut text: &'t str, mut format: &str) -> Option<(BrokenDownTime, Option<&'t str>)> {
    let (mut month, mut offset, mut abbreviation) = (None, None, None);
    // All that lies between names and offsets, gathered for `jiff` to read at once.
    let (mut plain_text, mut plain_format) = (String::new(), String::new());
    while let Some((before, directive, after)) = split_at_name(format) {
        let (_, length) = BrokenDownTime::parse_prefix(before, text).ok()?;
        let (read, rest) = text.split_at_checked(length)?;
        plain_text.extend([read, "|"]);
        plain_format.extend([before, "|"]);
        let (word, rest) =
            rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        (text, format) = (rest, after);
        match (directive, split_offset(rest)) {
            ('z' | 'Z', Some((found, rest))) if matches!(word, "" | "GMT" | "UTC") => {
                (offset, text) = (Some(found), rest);
            }
            _ if word.is_empty() => return None,
            ('z' | 'Z', _) => abbreviation = Some(word),
            // A weekday adds nothing, and feeds often have the wrong one.
            ('a' | 'A', _) => {}
            _ => month = Some(month_number(word)?),
        }
        if !matches!(directive, 'z' | 'Z') && !format.starts_with('.') {
            text = text.strip_prefix('.').unwrap_or(text);
        }
    }
    let mut fields = BrokenDownTime::parse(plain_format + format, plain_text + text).ok()?;
    fields.set_month(month.or(fields.month())).ok()?;
    fields.set_offset(offset.or(fields.offset()));
    Some((fields, abbreviation))
}

/// Splits a format around its first directive for a name or an offset.
fn split_at_name(format: &str) -> Option<(&str, char, &str)> {
    let mut characters = format.char_indices();
    loop {
        let (start, _) = characters.find(|(_, c)| *c == '%')?;
        let (end, directive) =
            characters.find(|(_, c)| !c.is_ascii_digit() && !"_-^#:.".contains(*c))?;
        if "aAbBhzZ".contains(directive) {
            return Some((&format[..start], directive, &format[end + 1..]));
        }
    }
}

fn month_number(word: &str) -> Option<i8> {
    let word = (3..12).contains(&word.chars().count()).then(|| word.to_lowercase())?;
    let index = MONTHS.iter().position(|names| names.iter().any(|name| name.starts_with(&word)))?;
    Some(index as i8 + 1)
}

/// Reads `+2`, `+02`, `+0200` or `+02:00` from the start of the text, and gives the rest.
pub(super) fn split_offset(text: &str) -> Option<(Offset, &str)> {
    fn two_digits(text: &str) -> Option<(i32, &str)> {
        let (digits, rest) =
            text.split_at(text.bytes().take(2).take_while(u8::is_ascii_digit).count());
        Some((digits.parse().ok()?, rest))
    }
    let (hours, rest) = two_digits(text.strip_prefix(['+', '-', '−'])?)?;
    let (minutes, rest) = two_digits(rest.strip_prefix(':').unwrap_or(rest)).unwrap_or((0, rest));
    let sign = if text.starts_with('+') { 1 } else { -1 };
    let offset = Offset::from_seconds(sign * (hours * 60 + minutes) * 60).ok()?;
    (hours < 24 && minutes < 60).then_some((offset, rest))
}

/// The zone's own abbreviations come first, since `CST` and `IST` each have several meanings.
fn by_abbreviation(clock: DateTime, abbreviation: &str, zone: &TimeZone) -> Option<Timestamp> {
    let readings = zone.to_ambiguous_timestamp(clock);
    let own = [readings.earlier().ok()?, readings.later().ok()?]
        .into_iter()
        .map(|instant| zone.to_offset_info(instant))
        .find(|info| info.abbreviation().eq_ignore_ascii_case(abbreviation));
    let offset = own.map(|info| info.offset()).or_else(|| common_offset(abbreviation))?;
    offset.to_timestamp(clock).ok()
}

/// Those of RFC 2822, and Europe's.
fn common_offset(abbreviation: &str) -> Option<Offset> {
    let hours = match abbreviation.to_ascii_uppercase().as_str() {
        "PST" => -8,
        "MST" | "PDT" => -7,
        "CST" | "MDT" => -6,
        "EST" | "CDT" => -5,
        "EDT" => -4,
        "Z" | "UT" | "UTC" | "GMT" | "WET" => 0,
        "CET" | "MEZ" | "BST" | "WEST" => 1,
        "CEST" | "MESZ" | "EET" => 2,
        "EEST" => 3,
        _ => return None,
    };
    Offset::from_hours(hours).ok()
}
