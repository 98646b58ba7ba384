//! Evaluates an expression that may use up its data.
//!
//! Copying a parsed answer costs as much as parsing it did. Here what is picked is moved, and each
//! element of a list is freed as soon as it is reshaped.

use jpx_core::ValueExt;
use jpx_core::ast::{Ast, KeyValuePair};
use serde_json::{Map, Value};

use super::evaluate::Evaluator;
use super::{EvaluationError, Expression, Reference, references, weight};

type Taken = Result<Value, EvaluationError>;

impl Expression {
    /// Gives what [`Expression::evaluate`] would, with its [`weight`]. What
    /// [`Expression::references`] names may be gone from `data` afterwards.
    pub fn consume(&self, data: &mut Value) -> Result<(Value, usize), EvaluationError> {
        let value = Evaluator::new().take(&self.ast, data)?;
        weight(&value).map(|bytes| (value, bytes))
    }
}

impl Evaluator {
    fn take(&mut self, node: &Ast, data: &mut Value) -> Taken {
        match node {
            _ if is_path(node) => Ok(follow(node, data).map(Value::take).unwrap_or_default()),
            Ast::Subexpr { lhs, rhs, .. } if is_path(lhs) => {
                self.take(rhs, follow(lhs, data).unwrap_or(&mut Value::Null))
            }
            Ast::Subexpr { lhs, rhs, .. } => {
                let mut left = self.take(lhs, data)?;
                self.take(rhs, &mut left)
            }
            Ast::Flatten { node, .. } => self.take_each(node, data, |_, element, flat| {
                match element {
                    Value::Array(inner) => flat.extend(inner),
                    other => flat.push(other),
                }
                Ok(())
            }),
            Ast::Projection { lhs, rhs, .. } => self.take_each(lhs, data, |this, element, kept| {
                let value = this.take_element(rhs, element)?;
                kept.extend((!value.is_null()).then_some(value));
                Ok(())
            }),
            Ast::MultiHash { elements, .. } if !data.is_null() => self.take_object(elements, data),
            _ => self.own(node, data, None),
        }
    }

    fn take_each(
        &mut self,
        list: &Ast,
        data: &mut Value,
        add: impl Fn(&mut Self, Value, &mut Vec<Value>) -> Result<(), EvaluationError>,
    ) -> Taken {
        let Value::Array(elements) = self.take(list, data)? else { return Ok(Value::Null) };
        let mut results = Vec::new();
        for element in elements {
            self.budget.operation()?;
            add(self, element, &mut results)?;
        }
        Ok(results.into())
    }

    fn take_element(&mut self, node: &Ast, mut element: Value) -> Taken {
        match node {
            Ast::Condition { predicate, then, .. } => {
                let passes = self.node(predicate, &element, None)?.is_truthy();
                if passes { self.take_element(then, element) } else { Ok(Value::Null) }
            }
            _ if is_path(node) => self.take(node, &mut element),
            // Finding out what else can be moved would cost more than copying one element.
            _ => self.own(node, &element, None),
        }
    }

    fn take_object(&mut self, pairs: &[KeyValuePair], data: &mut Value) -> Taken {
        let reads = pairs.iter().map(|pair| references::of(&pair.value).ok().unwrap_or_default());
        let reads: Vec<Vec<Reference>> = reads.collect();
        let mut members = Map::with_capacity(pairs.len());
        for (place, KeyValuePair { key, value }) in pairs.iter().enumerate() {
            self.budget.name(key)?;
            let mut later = reads[place + 1..].iter().flatten();
            let is_shared =
                later.any(|other| reads[place].iter().any(|own| own.overlaps(other.names())));
            let value =
                if is_shared { self.own(value, data, None) } else { self.take(value, data) };
            members.insert(key.clone(), value?);
        }
        Ok(members.into())
    }
}

fn is_path(node: &Ast) -> bool {
    match node {
        Ast::Subexpr { lhs, rhs, .. } => is_path(lhs) && is_path(rhs),
        other => matches!(other, Ast::Identity { .. } | Ast::Field { .. }),
    }
}

fn follow<'a>(path: &Ast, data: &'a mut Value) -> Option<&'a mut Value> {
    match path {
        Ast::Subexpr { lhs, rhs, .. } => follow(rhs, follow(lhs, data)?),
        Ast::Field { name, .. } => data.get_mut(name),
        _ => Some(data),
    }
}
