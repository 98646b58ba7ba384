//! Finds conditions that hold whatever the data is.

use jpx_core::ValueExt;
use jpx_core::ast::{Ast, Comparator};
use serde_json::Value;

use super::{Expression, children};

impl Expression {
    /// Whether its form makes it true, as for ``length(a) >= `0` ``.
    pub(crate) fn is_always_true(&self) -> bool {
        is_always_true(&self.ast)
    }
}

fn is_always_true(node: &Ast) -> bool {
    let is_length = |node: &Ast| matches!(node, Ast::Function { name, .. } if name == "length");
    match node {
        Ast::Literal { value, .. } => value.is_truthy(),
        Ast::Or { lhs, rhs, .. } => is_always_true(lhs) || is_always_true(rhs),
        Ast::And { lhs, rhs, .. } => is_always_true(lhs) && is_always_true(rhs),
        Ast::Comparison { comparator, lhs, rhs, .. } => match (&**lhs, &**rhs) {
            // It holds for the least and the greatest length, and so for all.
            (length, Ast::Literal { value, .. }) if is_length(length) => {
                holds_at_both_ends(comparator, value, |end| end.compare(comparator, value))
            }
            (Ast::Literal { value, .. }, length) if is_length(length) => {
                holds_at_both_ends(comparator, value, |end| value.compare(comparator, end))
            }
            (lhs, rhs) => {
                use Comparator::{Equal, GreaterThanEqual, LessThanEqual};
                matches!(comparator, Equal | LessThanEqual | GreaterThanEqual) && is_same(lhs, rhs)
            }
        },
        _ => false,
    }
}

fn holds_at_both_ends(
    comparator: &Comparator,
    bound: &Value,
    compare: impl Fn(&Value) -> Option<bool>,
) -> bool {
    let excludes_one = *comparator == Comparator::NotEqual && bound.is_u64();
    !excludes_one && [0, u32::MAX].iter().all(|end| compare(&(*end).into()) == Some(true))
}

/// Equal but for where they stand in the text.
fn is_same(a: &Ast, b: &Ast) -> bool {
    let is_same_here = match (a, b) {
        (Ast::Field { name: a, .. }, Ast::Field { name: b, .. })
        | (Ast::Function { name: a, .. }, Ast::Function { name: b, .. }) => a == b,
        (Ast::Index { idx: a, .. }, Ast::Index { idx: b, .. }) => a == b,
        (Ast::Subexpr { .. }, Ast::Subexpr { .. }) => true,
        _ => false,
    };
    let (a, b) = (children(a), children(b));
    is_same_here && a.len() == b.len() && a.into_iter().zip(b).all(|(a, b)| is_same(a, b))
}
