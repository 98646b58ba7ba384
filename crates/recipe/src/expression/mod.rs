//! JMESPath expressions, with `let`.
//!
//! `jpx-core` parses them and supplies the standard functions. The evaluator is our own, because
//! it has to stop when a budget is spent.

mod budget;
mod evaluate;
mod functions;
mod references;

use std::fmt;
use std::str::FromStr;

use jpx_core::ValueExt;
use jpx_core::ast::Ast;
use serde::Deserialize;
use serde_json::Value;

pub use functions::FunctionSupport;
pub use references::Reference;

use crate::id::checked_string;
use crate::limits;
use crate::text::shorten;

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Expression {
    source: String,
    ast: Ast,
    uses: references::Uses,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum EvaluationError {
    #[error("it is too costly: it may copy {} MB", limits::EXPRESSION_COST >> 20)]
    TooCostly,
    #[error("it handles data nested more than {} levels deep", limits::NESTING)]
    TooDeep,
    /// The data does not fit the expression, such as `length` of `null`.
    #[error("{0}")]
    Mismatch(String),
}

impl Expression {
    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub fn evaluate(&self, data: &Value) -> Result<Value, EvaluationError> {
        evaluate::evaluate(&self.ast, data)
    }

    /// Whether the value is neither false nor empty.
    pub fn holds(&self, data: &Value) -> Result<bool, EvaluationError> {
        Ok(is_truthy(&self.evaluate(data)?))
    }

    /// What it reads from the value that it is evaluated on.
    pub fn references(&self) -> &[Reference] {
        &self.uses.references
    }

    /// The names of the functions that it calls.
    pub fn functions(&self) -> &[String] {
        &self.uses.functions
    }
}

impl FromStr for Expression {
    type Err = String;

    fn from_str(source: &str) -> Result<Self, String> {
        let invalid = |why: String| format!("the expression `{}` {why}", shorten(source, 80));
        if source.len() > limits::EXPRESSION_BYTES {
            return Err(invalid(format!("is longer than {} bytes", limits::EXPRESSION_BYTES)));
        }
        if bracket_depth(source) > limits::EXPRESSION_BRACKETS {
            let most = limits::EXPRESSION_BRACKETS;
            return Err(invalid(format!("nests more than {most} brackets")));
        }
        let ast = jpx_core::parse(source).map_err(|error| invalid(explain(source, &error)))?;
        let uses = references::Uses::of(&ast).map_err(invalid)?;
        Ok(Self { source: source.to_owned(), ast, uses })
    }
}

checked_string!(Expression);

/// Anything but `false`, `null`, and an empty string, array or object.
pub fn is_truthy(value: &Value) -> bool {
    value.is_truthy()
}

/// About how much memory a value takes. `None` if it is more than an expression could handle.
pub fn weight(value: &Value) -> Option<usize> {
    let mut budget = budget::Budget::new();
    budget.visit(value).ok().map(|()| budget.spent())
}

fn explain(source: &str, error: &jpx_core::JmespathError) -> String {
    let reason = shorten(&error.reason.to_string(), 200);
    let rest = source.get(error.offset..).unwrap_or_default();
    let is_bare_number = rest.starts_with(|c: char| c.is_ascii_digit());
    let hint = if is_bare_number { "; a number needs backticks, as in `0`" } else { "" };
    format!("is not JMESPath ({reason}{hint})")
}

fn bracket_depth(source: &str) -> usize {
    let depths = unquoted(source).scan(0_usize, |depth, (_, byte)| {
        match byte {
            b'(' | b'[' | b'{' => *depth += 1,
            b')' | b']' | b'}' => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

/// The bytes of an expression that stand outside its three kinds of quotes, with their offsets.
pub(crate) fn unquoted(source: &str) -> impl Iterator<Item = (usize, u8)> {
    let (mut quote, mut escaped) = (None, false);
    source.bytes().enumerate().filter(move |&(_, byte)| {
        match quote {
            None if matches!(byte, b'\'' | b'"' | b'`') => quote = Some(byte),
            None => return true,
            Some(_) if escaped => escaped = false,
            Some(_) if byte == b'\\' => escaped = true,
            Some(open) if byte == open => quote = None,
            Some(_) => {}
        }
        false
    })
}
