//! Expressions that only pick from their data, such as `a.b` and `a.b[?c]`. Their result can be
//! moved out of a parsed answer, where a copy would cost as much as the parse did.

use jpx_core::ValueExt;
use jpx_core::ast::Ast;
use serde_json::Value;

use super::evaluate::Evaluator;
use super::{EvaluationError, Expression, Reference};

impl Expression {
    /// The one part of the data that it picks from, if that is all it does.
    pub fn selection(&self) -> Option<&Reference> {
        match self.references.as_slice() {
            [part] if is_selection(&self.ast) => Some(part),
            _ => None,
        }
    }

    /// Gives what [`Expression::evaluate`] would, and may leave `null` at the selection.
    pub fn take(&self, data: &mut Value) -> Result<Value, EvaluationError> {
        match self.selection() {
            Some(_) => take(&self.ast, data),
            None => self.evaluate(data),
        }
    }
}

fn is_selection(node: &Ast) -> bool {
    match node {
        Ast::Subexpr { lhs, rhs, .. } => is_path(lhs) && is_selection(rhs),
        Ast::Projection { lhs, rhs, .. } => {
            let kept = match &**rhs {
                Ast::Condition { then, .. } => then,
                other => other,
            };
            is_path(lhs) && matches!(kept, Ast::Identity { .. })
        }
        other => is_path(other),
    }
}

fn is_path(node: &Ast) -> bool {
    match node {
        Ast::Subexpr { lhs, rhs, .. } => is_path(lhs) && is_path(rhs),
        other => matches!(other, Ast::Identity { .. } | Ast::Field { .. }),
    }
}

fn take(node: &Ast, data: &mut Value) -> Result<Value, EvaluationError> {
    match node {
        Ast::Subexpr { lhs, rhs, .. } => {
            follow(lhs, data).map_or(Ok(Value::Null), |left| take(rhs, left))
        }
        Ast::Projection { lhs, rhs, .. } => {
            let Some(Value::Array(elements)) = follow(lhs, data).map(Value::take) else {
                return Ok(Value::Null);
            };
            let mut evaluator = Evaluator::new();
            let mut kept = Vec::new();
            for element in elements.into_iter().filter(|element| !element.is_null()) {
                let passes = match &**rhs {
                    Ast::Condition { predicate, .. } => {
                        evaluator.node(predicate, &element, None)?.is_truthy()
                    }
                    _ => true,
                };
                kept.extend(passes.then_some(element));
            }
            Ok(kept.into())
        }
        path => Ok(follow(path, data).map(Value::take).unwrap_or_default()),
    }
}

fn follow<'a>(path: &Ast, data: &'a mut Value) -> Option<&'a mut Value> {
    match path {
        Ast::Subexpr { lhs, rhs, .. } => follow(rhs, follow(lhs, data)?),
        Ast::Field { name, .. } => data.get_mut(name),
        _ => Some(data),
    }
}
