use std::borrow::Cow;

use serde_json::Value;

use super::EvaluationError;
use crate::limits;

const OPERATION_COST: usize = 8;
pub(super) const VALUE_COST: usize = size_of::<Value>();

/// What one evaluation may still spend. Work is paid for before it is done.
pub(super) struct Budget(usize);

impl Budget {
    pub fn new() -> Self {
        Self(limits::EXPRESSION_COST)
    }

    pub fn spent(&self) -> usize {
        limits::EXPRESSION_COST - self.0
    }

    pub fn spend(&mut self, cost: usize) -> Result<(), EvaluationError> {
        self.0 = self.0.checked_sub(cost).ok_or(EvaluationError::TooCostly)?;
        Ok(())
    }

    pub fn spend_each(&mut self, count: usize, cost: usize) -> Result<(), EvaluationError> {
        self.spend(count.saturating_mul(cost))
    }

    pub fn operation(&mut self) -> Result<(), EvaluationError> {
        self.spend(OPERATION_COST)
    }

    /// Pays for holding or comparing all of `value`.
    pub fn visit(&mut self, value: &Value) -> Result<(), EvaluationError> {
        self.visit_at::<false>(value, 0)
    }

    fn visit_at<const COPIES: bool>(
        &mut self,
        value: &Value,
        depth: usize,
    ) -> Result<(), EvaluationError> {
        if depth > limits::NESTING {
            return Err(EvaluationError::TooDeep);
        }
        self.spend(VALUE_COST + if COPIES { spare_room(value) } else { 0 })?;
        match value {
            Value::String(text) => self.spend(text.len()),
            Value::Array(elements) => {
                elements.iter().try_for_each(|element| self.visit_at::<COPIES>(element, depth + 1))
            }
            Value::Object(members) => members.iter().try_for_each(|(name, member)| {
                self.name(name)?;
                self.visit_at::<COPIES>(member, depth + 1)
            }),
            _ => Ok(()),
        }
    }

    /// Pays for a member's name and its place in the object.
    pub fn name(&mut self, name: &str) -> Result<(), EvaluationError> {
        self.spend(VALUE_COST + name.len())
    }

    pub fn copy(&mut self, value: &Value) -> Result<Value, EvaluationError> {
        self.visit_at::<true>(value, 0)?;
        Ok(value.clone())
    }

    /// Takes a value that is about to be stored, copying it if it is borrowed.
    pub fn keep(&mut self, value: Cow<'_, Value>) -> Result<Value, EvaluationError> {
        match value {
            Cow::Borrowed(value) => self.copy(value),
            Cow::Owned(value) => self.spend(VALUE_COST).map(|()| value),
        }
    }
}

/// What a copy takes beyond its contents: an allocation's own bytes, and an object's empty places.
fn spare_room(value: &Value) -> usize {
    const ALLOCATION: usize = 24;
    const PLACE: usize = VALUE_COST + 32;
    match value {
        Value::String(_) | Value::Array(_) => ALLOCATION,
        Value::Object(members) if !members.is_empty() => {
            let places = (members.len() + 1).next_power_of_two().max(4);
            4 * ALLOCATION + (places - 1 - members.len()) * PLACE
        }
        _ => 0,
    }
}
