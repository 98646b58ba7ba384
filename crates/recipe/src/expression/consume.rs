//! Evaluates an expression that may use up its data.
//!
//! Copying a parsed answer costs as much as parsing it did. Here what is picked is moved, and each
//! element of a list is freed as soon as it is reshaped.

use jpx_core::ValueExt;
use jpx_core::ast::{Ast, KeyValuePair};
use serde_json::{Map, Value};

use super::budget::VALUE_COST;
use super::evaluate::{Evaluator, FEW_MEMBERS};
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
            Ast::Projection { lhs, rhs, .. } => self.take_projection(lhs, rhs, data),
            Ast::MultiHash { elements, .. } => {
                self.take_members(&with_sole_readers(elements), data, Self::take)
            }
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

    fn take_projection(&mut self, list: &Ast, each: &Ast, data: &mut Value) -> Taken {
        let (filter, each) = match each {
            Ast::Condition { predicate, then, .. } => (Some(predicate), &**then),
            other => (None, other),
        };
        // Worked out once, since for each element it would cost more than copying that.
        let pairs = match each {
            Ast::MultiHash { elements, .. } => Some(with_sole_readers(elements)),
            _ => None,
        };
        self.take_each(list, data, |this, mut element, kept| {
            if let Some(filter) = filter
                && !this.node(filter, &element, None)?.is_truthy()
            {
                return Ok(());
            }
            let value = match &pairs {
                Some(pairs) => this.take_members(pairs, &mut element, Self::take_part)?,
                None => this.take_part(each, &mut element)?,
            };
            kept.extend((!value.is_null()).then_some(value));
            Ok(())
        })
    }

    /// As `take`, for the inside of a list: it moves only what a plain path leads to.
    fn take_part(&mut self, node: &Ast, data: &mut Value) -> Taken {
        if is_path(node) { self.take(node, data) } else { self.own(node, data, None) }
    }

    fn take_members(
        &mut self,
        pairs: &[(&KeyValuePair, bool)],
        data: &mut Value,
        take: fn(&mut Self, &Ast, &mut Value) -> Taken,
    ) -> Taken {
        if data.is_null() {
            return Ok(Value::Null);
        }
        let mut members = Map::with_capacity(pairs.len());
        for (KeyValuePair { key, value }, is_sole_reader) in pairs {
            self.budget.name(key)?;
            self.budget.spend(VALUE_COST)?;
            let value =
                if *is_sole_reader { take(self, value, data) } else { self.own(value, data, None) };
            members.insert(key.clone(), value?);
        }
        Ok(members.into())
    }
}

/// Each pair, and whether no later one reads what it reads.
fn with_sole_readers(pairs: &[KeyValuePair]) -> Vec<(&KeyValuePair, bool)> {
    let reads = pairs.iter().map(|pair| references::of(&pair.value).ok().unwrap_or_default());
    let reads: Vec<Vec<Reference>> = reads.collect();
    let is_sole_reader = |place: usize| {
        let mut later = reads[place + 1..].iter().flatten();
        !later.any(|other| reads[place].iter().any(|own| own.overlaps(other.names())))
    };
    pairs.iter().enumerate().map(|(place, pair)| (pair, is_sole_reader(place))).collect()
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
        Ast::Field { name, .. } => match data.as_object_mut()? {
            many if many.len() > FEW_MEMBERS => many.get_mut(name),
            few => few.iter_mut().find(|(own, _)| *own == name).map(|(_, value)| value),
        },
        _ => Some(data),
    }
}
