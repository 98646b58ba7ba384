//! Arithmetic: in decimal, and in floats only where 38 digits are too few.

use serde_json::{Number, Value};

use super::call::{Call, Checked, Computed};
use super::decimal::{Decimal, float_value};

/// Writing floats out as digits, and reading them back.
const OPERATION_COST: usize = 96;
const ADDEND_COST: usize = 32;
/// No float has a digit further from the point.
const PLACES: i128 = 400;

pub(super) fn add(call: &mut Call, a: &Value) -> Computed {
    calculate(call, a, Decimal::plus, |a, b| a + b)
}

pub(super) fn subtract(call: &mut Call, a: &Value) -> Computed {
    calculate(call, a, Decimal::minus, |a, b| a - b)
}

pub(super) fn multiply(call: &mut Call, a: &Value) -> Computed {
    calculate(call, a, Decimal::times, |a, b| a * b)
}

pub(super) fn divide(call: &mut Call, a: &Value) -> Computed {
    calculate(call, a, Decimal::over, |a, b| a / b)
}

fn calculate(
    call: &mut Call,
    a: &Value,
    exactly: fn(Decimal, Decimal) -> Option<Decimal>,
    roughly: fn(f64, f64) -> f64,
) -> Computed {
    let (a, b) = (call.as_number(0, a)?, call.value(1)?);
    if b.is_null() {
        return Ok(Value::Null);
    }
    let b = call.as_number(1, &b)?;
    call.budget().spend(OPERATION_COST)?;
    let exact = exactly(Decimal::of(a), Decimal::of(b));
    Ok(exact.map_or_else(|| float_value(roughly(float(a), float(b))), Decimal::to_value))
}

pub(super) fn round(call: &mut Call, number: &Value) -> Computed {
    let (number, places) = (call.as_number(0, number)?, call.value(1)?);
    let places = call.as_whole(1, &places)?.clamp(-PLACES, PLACES) as i32;
    call.budget().spend(OPERATION_COST)?;
    Ok(Decimal::of(number).rounded(places).to_value())
}

pub(super) fn abs(call: &mut Call, number: &Value) -> Computed {
    let number = call.as_number(0, number)?;
    Ok(match number.as_i128() {
        Some(whole) => Number::from_i128(whole.abs()).into(),
        None => float_value(float(number).abs()),
    })
}

pub(super) fn ceil(call: &mut Call, number: &Value) -> Computed {
    Ok(to_whole(call.as_number(0, number)?, f64::ceil))
}

pub(super) fn floor(call: &mut Call, number: &Value) -> Computed {
    Ok(to_whole(call.as_number(0, number)?, f64::floor))
}

fn to_whole(number: &Number, round: fn(f64) -> f64) -> Value {
    if number.is_f64() { float_value(round(float(number))) } else { number.clone().into() }
}

pub(super) fn sum(call: &mut Call, numbers: &Value) -> Computed {
    let (exact, rough) = total(call, numbers)?;
    Ok(exact.map_or_else(|| float_value(rough), Decimal::to_value))
}

pub(super) fn avg(call: &mut Call, numbers: &Value) -> Computed {
    let count = call.as_array(0, numbers)?.len();
    let (exact, rough) = total(call, numbers)?;
    let exact = exact.and_then(|sum| sum.over(Decimal::of(&count.into())));
    Ok(exact.map_or_else(|| float_value(rough / count as f64), Decimal::to_value))
}

fn total(call: &mut Call, numbers: &Value) -> Checked<(Option<Decimal>, f64)> {
    let numbers = call.as_array(0, numbers)?;
    call.budget().spend(OPERATION_COST + numbers.len() * ADDEND_COST)?;
    numbers.iter().try_fold((Some(Decimal::default()), 0.0), |(exact, rough), each| {
        let number = each.as_number().ok_or_else(|| call.wrong_type(0, "only numbers", each))?;
        Ok((exact.and_then(|sum| sum.plus(Decimal::of(number))), rough + float(number)))
    })
}

fn float(number: &Number) -> f64 {
    number.as_f64().unwrap_or(f64::NAN)
}
