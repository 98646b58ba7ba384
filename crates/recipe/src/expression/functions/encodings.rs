//! JSON, XML, Base64, hashes and ids.

use std::borrow::Cow::Owned;
use std::io;

use base64::Engine;
use serde_json::Value;
use sha2::Digest;

use super::call::{Call, Computed};
use crate::expression::EvaluationError::TooCostly;
use crate::expression::budget::{Budget, VALUE_COST};
use crate::expression::evaluate::Outcome;
use crate::json::mend_lone_surrogates;

const HASH_COST: usize = 256;
const RANDOM_COST: usize = 512;

pub(super) fn to_json(call: &mut Call, value: &Value) -> Computed {
    call.budget().visit(value)?;
    let mut writer = PayingWriter { budget: call.budget(), written: Vec::new() };
    serde_json::to_writer(&mut writer, value).map_err(|_| TooCostly)?;
    Ok(String::from_utf8(writer.written).ok().into())
}

/// Escapes make a string up to six times as long as it was.
struct PayingWriter<'b> {
    budget: &'b mut Budget,
    written: Vec<u8>,
}

impl io::Write for PayingWriter<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.budget.spend(bytes.len() + 2).map_err(io::Error::other)?;
        self.written.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn from_json(call: &mut Call, text: &str) -> Computed {
    // A new array or object has room for four values, and doubles when it is full.
    let cost = |byte| match byte {
        b'[' | b'{' => 4 * VALUE_COST,
        b',' => 2 * VALUE_COST,
        b':' => VALUE_COST,
        _ => 2,
    };
    call.budget().spend(text.bytes().map(cost).fold(VALUE_COST, usize::saturating_add))?;
    let mut json = text.as_bytes().to_vec();
    mend_lone_surrogates(&mut json);
    Ok(serde_json::from_slice(&json).unwrap_or_default())
}

pub(super) fn xml_escape(call: &mut Call, text: &str) -> Computed {
    call.budget().spend_each(text.len(), "&quot;".len())?;
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped.push_str("&amp;"),
            '<' => escaped.push_str("&lt;"),
            '>' => escaped.push_str("&gt;"),
            '"' => escaped.push_str("&quot;"),
            '\'' => escaped.push_str("&apos;"),
            _ => escaped.push(character),
        }
    }
    Ok(escaped.into())
}

pub(super) fn base64(call: &mut Call, text: &str) -> Computed {
    call.budget().spend(text.len())?;
    Ok(base64::engine::general_purpose::STANDARD.encode(text).into())
}

pub(super) fn hash<Algorithm: Digest>(call: &mut Call, text: &str) -> Computed {
    call.budget().spend(HASH_COST + text.len())?;
    Ok(hex::encode(Algorithm::digest(text)).into())
}

pub(super) fn uuid<'a>(call: &mut Call<'a, '_>) -> Outcome<'a> {
    call.budget().spend(RANDOM_COST)?;
    let mut bytes = [0_u8; 16];
    getrandom::fill(&mut bytes).map_err(|error| call.problem(error))?;
    // Version 4, variant 1.
    bytes[6] = bytes[6] & 0x0f | 0x40;
    bytes[8] = bytes[8] & 0x3f | 0x80;
    let groups = [0..4, 4..6, 6..8, 8..10, 10..16].map(|group| hex::encode(&bytes[group]));
    Ok(Owned(groups.join("-").into()))
}
