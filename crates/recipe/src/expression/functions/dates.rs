//! Dates, which expressions hold as RFC 3339 text.

use jiff::civil::{DateTime, Time};
use jiff::fmt::temporal::{Pieces, SpanParser};
use jiff::tz::{Offset, TimeZone, TimeZoneDatabase};
use jiff::{Span, Timestamp};
use serde_json::Value;

use super::call::{Call, Computed};
use super::decimal::Decimal;
use super::strftime;
use crate::text::shorten;

const DATE_COST: usize = 256;
const TEXT_BYTE_COST: usize = 4;

pub(super) fn parse_date(call: &mut Call, text: &str) -> Computed {
    let (format, zone) = (call.text(1)?, call.setting(2, zone)?);
    call.budget().spend(2 * DATE_COST + text.len() * TEXT_BYTE_COST)?;
    call.budget().spend(strftime::cost(&format))?;
    let Some(instant) = strftime::read(text, &format, &zone) else {
        // The fault may lie with the format, and then no text would match.
        call.budget().spend_each(DATE_COST + strftime::cost(&format), 2)?;
        return strftime::check_for_reading(&format)
            .map(|()| Value::Null)
            .map_err(|why| call.problem(why));
    };
    Ok(in_zone(instant, &zone).into())
}

pub(super) fn format_date(call: &mut Call, date: &str) -> Computed {
    let (format, zone) = (call.text(1)?, call.setting(2, zone)?);
    call.budget().spend(DATE_COST)?;
    call.budget().spend(strftime::cost(&format))?;
    let Some(instant) = instant(date, &zone) else { return Ok(Value::Null) };
    strftime::write(instant, &format, zone).map(Value::from).map_err(|why| call.problem(why))
}

pub(super) fn add_duration(call: &mut Call, date: &str) -> Computed {
    let span = call.setting(1, duration)?;
    call.budget().spend(DATE_COST)?;
    Ok(shifted(date, span).into())
}

/// Keeps the date's form: one without an offset is still to be read in some zone.
fn shifted(date: &str, span: Span) -> Option<String> {
    let pieces = Pieces::parse(date.trim()).ok()?;
    let clock = clock(&pieces).checked_add(span).ok().filter(|clock| clock.year() >= 0)?;
    match (pieces.to_numeric_offset(), pieces.time()) {
        (Some(offset), _) => in_zone(offset.to_timestamp(clock).ok()?, &offset.to_time_zone()),
        (None, None) if clock.time() == Time::midnight() => Some(clock.date().to_string()),
        (None, _) => Some(clock.to_string()),
    }
}

pub(super) fn from_unix(call: &mut Call, seconds: &Value) -> Computed {
    let seconds = call.as_number(0, seconds)?;
    call.budget().spend(DATE_COST)?;
    let range = Timestamp::MIN.as_nanosecond()..=Timestamp::MAX.as_nanosecond();
    let nanoseconds = Decimal::of(seconds).rounded(9).digits_at(-9).filter(|n| range.contains(n));
    let instant = nanoseconds.and_then(|count| Timestamp::from_nanosecond(count).ok());
    Ok(instant.and_then(|instant| in_zone(instant, &TimeZone::UTC)).into())
}

pub(super) fn to_unix(call: &mut Call, date: &str) -> Computed {
    call.budget().spend(DATE_COST)?;
    let floor = |at: Timestamp| at.as_second() - i64::from(at.subsec_nanosecond() < 0);
    Ok(instant(date, &TimeZone::UTC).map(floor).into())
}

/// A date without an offset is read in `zone`.
fn instant(date: &str, zone: &TimeZone) -> Option<Timestamp> {
    let pieces = Pieces::parse(date.trim()).ok()?;
    match pieces.to_numeric_offset() {
        Some(offset) => offset.to_timestamp(clock(&pieces)).ok(),
        None => zone.to_timestamp(clock(&pieces)).ok(),
    }
}

fn clock(pieces: &Pieces) -> DateTime {
    pieces.date().to_datetime(pieces.time().unwrap_or(Time::midnight()))
}

/// RFC 3339, which has no years before 0, and no seconds in an offset as old local times do.
fn in_zone(instant: Timestamp, zone: &TimeZone) -> Option<String> {
    let offset = Offset::from_seconds(zone.to_offset(instant).seconds() / 60 * 60).ok()?;
    (offset.to_datetime(instant).year() >= 0).then(|| match offset.is_zero() {
        true => instant.to_string(),
        false => instant.display_with_offset(offset).to_string(),
    })
}

pub(super) fn zone(name: &str) -> Result<TimeZone, String> {
    let fixed = || match strftime::split_offset(name)? {
        (offset, "") => Some(offset.to_time_zone()),
        _ => None,
    };
    let named = || TimeZoneDatabase::bundled().get(name).ok().filter(|zone| !zone.is_unknown());
    fixed().or_else(named).ok_or_else(|| {
        let name = shorten(name, 40);
        format!("the zone `{name}` is unknown: write one as `Europe/Berlin`, `UTC` or `+02:00`")
    })
}

pub(super) fn duration(text: &str) -> Result<Span, String> {
    SpanParser::new().parse_span(text).map_err(|_| {
        let text = shorten(text, 40);
        format!("the duration `{text}` is not ISO 8601, as `P1M`, `-P7D` and `PT1H30M` are")
    })
}
