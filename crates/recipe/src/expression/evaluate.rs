use std::borrow::Cow::{self, Borrowed, Owned};

use jpx_core::ValueExt;
use jpx_core::ast::{Ast, KeyValuePair};
use serde_json::{Map, Value};

use super::EvaluationError::{self, Mismatch};
use super::budget::Budget;
use super::functions::Patterns;

pub(super) type Outcome<'a> = Result<Cow<'a, Value>, EvaluationError>;

pub(super) const NULL: Cow<'static, Value> = Borrowed(&Value::Null);

/// Comparing this many names is quicker than hashing one.
pub(super) const FEW_MEMBERS: usize = 16;

pub(super) fn evaluate(ast: &Ast, data: &Value) -> Result<Value, EvaluationError> {
    let result = Evaluator::new().own(ast, data, None)?;
    // Values that were only moved into one another have not had their depth checked yet.
    Budget::new().visit(&result)?;
    Ok(result)
}

pub(super) struct Evaluator {
    pub budget: Budget,
    pub patterns: Patterns,
}

/// The variables of one `let`, inside those of the `let` around it.
pub(super) struct Variables<'a> {
    values: Vec<(&'a str, Cow<'a, Value>)>,
    outer: Scope<'a>,
}

pub(super) type Scope<'a> = Option<&'a Variables<'a>>;

impl Evaluator {
    pub fn new() -> Self {
        Self { budget: Budget::new(), patterns: Patterns::default() }
    }

    pub fn own(
        &mut self,
        node: &Ast,
        data: &Value,
        scope: Scope,
    ) -> Result<Value, EvaluationError> {
        let value = self.node(node, data, scope)?;
        self.budget.keep(value)
    }

    pub fn node<'a>(&mut self, node: &'a Ast, data: &'a Value, scope: Scope<'a>) -> Outcome<'a> {
        self.budget.operation()?;
        match node {
            Ast::Identity { .. } => Ok(Borrowed(data)),
            Ast::Literal { value, .. } => Ok(Borrowed(value)),
            Ast::Field { name, .. } => {
                self.budget.spend(name.len())?;
                Ok(member(data, name).map_or(NULL, Borrowed))
            }
            Ast::Index { idx, .. } => Ok(index(data, *idx).map_or(NULL, Borrowed)),
            Ast::Slice { start, stop, step, .. } => self.slice(data, *start, *stop, *step),
            Ast::Subexpr { lhs, rhs, .. } => match self.node(lhs, data, scope)? {
                Borrowed(left) => self.node(rhs, left, scope),
                Owned(left) => self.own(rhs, &left, scope).map(Owned),
            },
            Ast::Or { lhs, rhs, .. } | Ast::And { lhs, rhs, .. } => {
                let left = self.node(lhs, data, scope)?;
                let decides = left.is_truthy() == matches!(node, Ast::Or { .. });
                if decides { Ok(left) } else { self.node(rhs, data, scope) }
            }
            Ast::Not { node, .. } => Ok(Owned((!self.node(node, data, scope)?.is_truthy()).into())),
            Ast::Condition { predicate, then, .. } => {
                let holds = self.node(predicate, data, scope)?.is_truthy();
                if holds { self.node(then, data, scope) } else { Ok(NULL) }
            }
            Ast::Comparison { comparator, lhs, rhs, .. } => {
                let (left, right) = (self.node(lhs, data, scope)?, self.node(rhs, data, scope)?);
                if left.jmespath_type() == right.jmespath_type() {
                    self.budget.visit(&right)?;
                }
                Ok(Owned(left.compare(comparator, &right).into()))
            }
            Ast::ObjectValues { node, .. } => match self.node(node, data, scope)?.as_object() {
                Some(members) => self.copies(members.values()),
                None => Ok(NULL),
            },
            Ast::Flatten { node, .. } => match self.node(node, data, scope)?.as_array() {
                Some(elements) => {
                    self.budget.spend(elements.len())?;
                    self.copies(flatten(elements))
                }
                None => Ok(NULL),
            },
            Ast::Projection { lhs, rhs, .. } => self.project(lhs, rhs, data, scope),
            Ast::MultiList { .. } | Ast::MultiHash { .. } if data.is_null() => Ok(NULL),
            Ast::MultiList { elements, .. } => {
                // `collect` would make room for four values, which nothing pays for.
                let mut values = Vec::with_capacity(elements.len());
                for element in elements {
                    values.push(self.own(element, data, scope)?);
                }
                Ok(Owned(values.into()))
            }
            Ast::MultiHash { elements, .. } => self.object(elements, data, scope),
            Ast::Function { name, args, .. } => self.call(name, args, data, scope),
            Ast::Expref { .. } => Err(Mismatch("`&` stands only before a function's key".into())),
            Ast::VariableRef { name, .. } => self.variable(name, scope),
            Ast::Let { bindings, expr, .. } => {
                let mut values = Vec::with_capacity(bindings.len());
                for (name, binding) in bindings {
                    values.push((name.as_str(), self.node(binding, data, scope)?));
                }
                self.own(expr, data, Some(&Variables { values, outer: scope })).map(Owned)
            }
        }
    }

    fn project(&mut self, lhs: &Ast, rhs: &Ast, data: &Value, scope: Scope) -> Outcome<'static> {
        // `list[].{…}` is the commonest expression, and need not copy the list to flatten it.
        let (source, flattens) = match lhs {
            Ast::Flatten { node, .. } => (&**node, true),
            _ => (lhs, false),
        };
        let source = self.node(source, data, scope)?;
        let Some(elements) = source.as_array() else { return Ok(NULL) };
        self.budget.spend(elements.len())?;
        let mut projected = Vec::new();
        let mut add = |element: &Value| {
            let value = self.node(rhs, element, scope)?;
            if !value.is_null() {
                projected.push(self.budget.keep(value)?);
            }
            Ok(())
        };
        if flattens {
            flatten(elements).try_for_each(&mut add)?;
        } else {
            elements.iter().try_for_each(&mut add)?;
        }
        Ok(Owned(projected.into()))
    }

    fn object(&mut self, pairs: &[KeyValuePair], data: &Value, scope: Scope) -> Outcome<'static> {
        let mut members = Map::with_capacity(pairs.len());
        for KeyValuePair { key, value } in pairs {
            self.budget.name(key)?;
            members.insert(key.clone(), self.own(value, data, scope)?);
        }
        Ok(Owned(members.into()))
    }

    fn slice(
        &mut self,
        data: &Value,
        start: Option<i32>,
        stop: Option<i32>,
        step: i32,
    ) -> Outcome<'static> {
        if step == 0 {
            return Err(Mismatch("a slice's step cannot be 0".into()));
        }
        let Some(elements) = data.as_array() else { return Ok(NULL) };
        let length = elements.len() as i64;
        let stride = step.unsigned_abs() as usize;
        // Going backwards, both ends lie one place further along than when going forwards.
        let place = |end: Option<i32>, absent: i64| {
            let at = end.map(i64::from).map(|at| if at < 0 { at + length } else { at });
            at.map_or(absent, |at| at + i64::from(step < 0)).clamp(0, length) as usize
        };
        let between = |from: usize, to: usize| elements.get(from..to).unwrap_or_default().iter();
        if step > 0 {
            self.copies(between(place(start, 0), place(stop, length)).step_by(stride))
        } else {
            self.copies(between(place(stop, 0), place(start, length)).rev().step_by(stride))
        }
    }

    fn copies<'v>(&mut self, values: impl Iterator<Item = &'v Value>) -> Outcome<'static> {
        values.map(|value| self.budget.copy(value)).collect::<Result<_, _>>().map(Owned)
    }

    fn variable<'a>(&mut self, name: &str, mut scope: Scope<'a>) -> Outcome<'a> {
        while let Some(variables) = scope {
            self.budget.spend(variables.values.len())?;
            if let Some((_, value)) = variables.values.iter().rfind(|(bound, _)| *bound == name) {
                return Ok(Borrowed(value));
            }
            scope = variables.outer;
        }
        Err(Mismatch(format!("no `let` sets ${name}")))
    }
}

fn member<'a>(data: &'a Value, name: &str) -> Option<&'a Value> {
    match data.as_object()? {
        few if few.len() <= FEW_MEMBERS => {
            few.iter().find(|(own, _)| *own == name).map(|(_, value)| value)
        }
        many => many.get(name),
    }
}

fn index(data: &Value, at: i32) -> Option<&Value> {
    let distance = at.unsigned_abs() as usize;
    if at < 0 { data.get_negative_index_ref(distance) } else { data.get_index_ref(distance) }
}

fn flatten(elements: &[Value]) -> impl Iterator<Item = &Value> {
    elements
        .iter()
        .flat_map(|each| each.as_array().map_or(std::slice::from_ref(each), Vec::as_slice))
}
