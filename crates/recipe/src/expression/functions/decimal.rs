//! Numbers as they are written, so that 0.1 + 0.2 is 0.3 and a 64-bit id keeps every digit.

use serde_json::{Number, Value};

/// `digits` × 10^`exponent`. An operation gives `None` where its digits would not fit.
#[derive(Clone, Copy, Default)]
pub(super) struct Decimal {
    digits: i128,
    exponent: i32,
}

impl Decimal {
    /// A float counts as the shortest decimal that reads back as it.
    pub fn of(number: &Number) -> Self {
        if let Some(digits) = number.as_i128() {
            return Self { digits, exponent: 0 };
        }
        let mut buffer = ryu_js::Buffer::new();
        let written = buffer.format_finite(number.as_f64().unwrap_or_default());
        let (mantissa, exponent) = written.split_once('e').unwrap_or((written, "0"));
        let places = mantissa.split_once('.').map_or(0, |(_, fraction)| fraction.len() as i32);
        let digits = mantissa.bytes().filter(u8::is_ascii_digit);
        let digits = digits.fold(0, |sum, digit| sum * 10 + i128::from(digit - b'0'));
        Self {
            digits: if mantissa.starts_with('-') { -digits } else { digits },
            exponent: exponent.parse().unwrap_or(0) - places,
        }
    }

    pub fn plus(self, other: Self) -> Option<Self> {
        let exponent = self.exponent.min(other.exponent);
        let digits = self.digits_at(exponent)?.checked_add(other.digits_at(exponent)?)?;
        Some(Self { digits, exponent })
    }

    pub fn minus(self, other: Self) -> Option<Self> {
        self.plus(Self { digits: other.digits.checked_neg()?, ..other })
    }

    pub fn times(self, other: Self) -> Option<Self> {
        let digits = self.digits.checked_mul(other.digits)?;
        Some(Self { digits, exponent: self.exponent + other.exponent })
    }

    /// Exact if the quotient ends, and otherwise to more digits than a float holds.
    pub fn over(self, other: Self) -> Option<Self> {
        let room = 37_u32.saturating_sub(self.digits.unsigned_abs().checked_ilog10().unwrap_or(0));
        let exponent = self.exponent - room as i32;
        let digits = self.digits_at(exponent)?.checked_div(other.digits)?;
        Some(Self { digits, exponent: exponent - other.exponent })
    }

    /// Halves go away from zero.
    pub fn rounded(self, places: i32) -> Self {
        if self.exponent >= -places {
            return self;
        }
        let digits = power_of_ten(-places - self.exponent).map_or(0, |unit| {
            let is_half_or_more = (self.digits % unit).abs() >= unit / 2;
            self.digits / unit + i128::from(is_half_or_more) * self.digits.signum()
        });
        Self { digits, exponent: -places }
    }

    pub fn whole(self) -> Option<i128> {
        self.digits_at(0)
    }

    /// How many times 10^`exponent` this is, if that is a whole number.
    pub fn digits_at(self, exponent: i32) -> Option<i128> {
        if self.digits == 0 || self.exponent == exponent {
            return Some(self.digits);
        }
        let unit = power_of_ten((self.exponent - exponent).abs())?;
        if self.exponent > exponent {
            self.digits.checked_mul(unit)
        } else {
            (self.digits % unit == 0).then(|| self.digits / unit)
        }
    }

    pub fn to_value(self) -> Value {
        self.whole().and_then(Number::from_i128).map(Value::Number).unwrap_or_else(|| {
            format!("{}e{}", self.digits, self.exponent).parse().map_or(Value::Null, float_value)
        })
    }
}

fn power_of_ten(exponent: i32) -> Option<i128> {
    10_i128.checked_pow(exponent.try_into().ok()?)
}

/// 3.0 becomes 3, and what is not finite becomes `null`.
pub(super) fn float_value(float: f64) -> Value {
    const EXACT_FLOATS: f64 = (1_u64 << 53) as f64;
    if float.fract() == 0.0 && float.abs() <= EXACT_FLOATS {
        (float as i64).into()
    } else {
        float.into()
    }
}
