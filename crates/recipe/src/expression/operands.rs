//! Takes a condition apart, so that a failed check can show the values that it saw.

use jpx_core::ast::Ast;
use serde_json::Value;

use super::{Expression, evaluate, unquoted};

impl Expression {
    /// The operands that decide it, each with its text and its value on `data`: for
    /// ``length(a) > `0` && b``, those are `length(a)` and `b`.
    pub fn operands(&self, data: &Value) -> Vec<(String, Value)> {
        let mut seen: Vec<(String, Value)> = Vec::new();
        // `let` reaches to the end, so each operand is evaluated behind the same bindings.
        let (bindings, body) = self.source.split_at(bindings_end(&self.source));
        let mut pending = vec![body.trim()];
        while let Some(text) = pending.pop() {
            let Ok(part) = Self::parse(&format!("{bindings}{text}")) else { continue };
            let inner = operand_texts(text, innermost(&part.ast));
            let is_literal = matches!(innermost(&part.ast), Ast::Literal { .. });
            if inner.is_empty() && !is_literal && seen.iter().all(|(other, _)| other != text) {
                match evaluate::evaluate(&part.ast, data) {
                    Ok(value) => seen.push((text.to_owned(), value)),
                    Err(_) => pending.extend(arguments(text).into_iter().rev()),
                }
            }
            pending.extend(inner.into_iter().rev());
        }
        seen
    }
}

fn innermost(node: &Ast) -> &Ast {
    match node {
        Ast::Let { expr, .. } => innermost(expr),
        other => other,
    }
}

/// The syntax tree keeps no ranges, so the operands are found in the text.
fn operand_texts<'a>(text: &'a str, node: &Ast) -> Vec<&'a str> {
    let signs: &[&str] = match node {
        _ if is_in_one_bracket(text) => return vec![text[1..text.len() - 1].trim()],
        Ast::Or { .. } => &["||"],
        Ast::And { .. } => &["&&"],
        Ast::Comparison { .. } => &["==", "!=", "<=", ">=", "<", ">"],
        Ast::Not { .. } => return text.strip_prefix('!').map(str::trim).into_iter().collect(),
        Ast::Function { name, .. } if TESTS.contains(&name.as_str()) => return arguments(text),
        _ => return Vec::new(),
    };
    let halves = outside_brackets(text).find_map(|at| {
        let sign = signs.iter().find(|sign| text.as_bytes()[at..].starts_with(sign.as_bytes()))?;
        Some(vec![text[..at].trim(), text[at + sign.len()..].trim()])
    });
    halves.unwrap_or_default()
}

fn is_in_one_bracket(text: &str) -> bool {
    text.starts_with('(') && text.ends_with(')') && outside_brackets(text).count() == 0
}

/// Functions whose `false` says less than their arguments do.
const TESTS: [&str; 3] = ["contains", "starts_with", "ends_with"];

fn arguments(call: &str) -> Vec<&str> {
    let inside = call.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
    let Some(inside) = inside else { return Vec::new() };
    let commas = outside_brackets(inside).filter(|at| inside.as_bytes()[*at] == b',');
    let mut start = 0;
    let ends = commas.chain([inside.len()]);
    ends.map(|end| inside[std::mem::replace(&mut start, end + 1)..end].trim()).collect()
}

fn bindings_end(source: &str) -> usize {
    let is_in = |at: &usize| source.as_bytes()[*at..].starts_with(b" in ");
    let last = outside_brackets(source).filter(is_in).last();
    last.filter(|_| source.trim_start().starts_with("let ")).map_or(0, |at| at + 4)
}

/// The offsets of the bytes that are in no quote or bracket.
fn outside_brackets(text: &str) -> impl Iterator<Item = usize> {
    let mut depth = 0_usize;
    unquoted(text).filter_map(move |(at, byte)| {
        match byte {
            b'(' | b'[' | b'{' => depth += 1,
            b')' | b']' | b'}' => depth = depth.saturating_sub(1),
            _ => return (depth == 0).then_some(at),
        }
        None
    })
}
