//! One call of a function: its arguments, evaluated on demand and borrowed where they can be.

use std::borrow::Cow::{self, Borrowed, Owned};
use std::fmt::Display;

use jpx_core::ast::Ast;
use serde_json::{Map, Number, Value};

use super::decimal::Decimal;
use super::table::{self, Body, Function};
use crate::expression::EvaluationError::{self, Mismatch};
use crate::expression::budget::Budget;
use crate::expression::evaluate::{Evaluator, NULL, Outcome, Scope};
use crate::json::kind;

/// Finding the function, and allocating a small result.
const CALL_COST: usize = 32;

pub(super) type Checked<T> = Result<T, EvaluationError>;
pub(super) type Computed = Checked<Value>;

impl Evaluator {
    pub(in crate::expression) fn call<'a>(
        &mut self,
        name: &str,
        args: &'a [Ast],
        data: &'a Value,
        scope: Scope<'a>,
    ) -> Outcome<'a> {
        self.budget.spend(CALL_COST)?;
        let function =
            table::find(name).ok_or_else(|| Mismatch(format!("there is no function {name}()")))?;
        if let Some(problem) = function.count_problem(args.len()) {
            return Err(Mismatch(problem));
        }
        Call { evaluator: self, function, args, data, scope }.run()
    }
}

pub(super) struct Call<'a, 'e> {
    pub evaluator: &'e mut Evaluator,
    pub function: &'static Function,
    args: &'a [Ast],
    data: &'a Value,
    scope: Scope<'a>,
}

impl<'a> Call<'a, '_> {
    fn run(&mut self) -> Outcome<'a> {
        match self.function.body {
            Body::Lazy(body) => body(self),
            Body::Strict(body) => {
                let first = self.value(0)?;
                body(self, &first).map(Owned)
            }
            Body::Converts(body) => match &*self.value(0)? {
                Value::Null => Ok(NULL),
                first => body(self, first).map(Owned),
            },
            Body::OfText(body) => match &*self.value(0)? {
                Value::Null => Ok(NULL),
                first => {
                    let text = self.as_text(0, first)?;
                    self.budget().spend(text.len())?;
                    body(self, text).map(Owned)
                }
            },
        }
    }

    pub fn budget(&mut self) -> &mut Budget {
        &mut self.evaluator.budget
    }

    pub fn argument_count(&self) -> usize {
        self.args.len()
    }

    pub fn value(&mut self, index: usize) -> Outcome<'a> {
        self.evaluator.node(&self.args[index], self.data, self.scope)
    }

    /// A string argument, with one reading of it paid for.
    pub fn text(&mut self, index: usize) -> Checked<Cow<'a, str>> {
        let text: Cow<str> = match self.value(index)? {
            Borrowed(Value::String(text)) => Borrowed(text),
            Owned(Value::String(text)) => Owned(text),
            other => return Err(self.wrong_type(index, "a string", &other)),
        };
        self.budget().spend(text.len())?;
        Ok(text)
    }

    /// A string argument that names something, such as a zone.
    pub fn setting<T>(&mut self, index: usize, read: fn(&str) -> Result<T, String>) -> Checked<T> {
        read(&self.text(index)?).map_err(|problem| self.problem(problem))
    }

    /// What the `&` argument at `index` gives for each element.
    pub fn keys(&mut self, index: usize, elements: &[Value]) -> Checked<Vec<Value>> {
        let Ast::Expref { ast, .. } = &self.args[index] else {
            return Err(Mismatch(self.function.missing_ampersand(index)));
        };
        // `collect` would make room for four values at least, which nothing pays for.
        let mut keys = Vec::with_capacity(elements.len());
        for element in elements {
            keys.push(self.evaluator.own(ast, element, self.scope)?);
        }
        Ok(keys)
    }

    pub fn as_text<'v>(&self, index: usize, value: &'v Value) -> Checked<&'v str> {
        value.as_str().ok_or_else(|| self.wrong_type(index, "a string", value))
    }

    pub fn as_number<'v>(&self, index: usize, value: &'v Value) -> Checked<&'v Number> {
        value.as_number().ok_or_else(|| self.wrong_type(index, "a number", value))
    }

    pub fn as_whole(&self, index: usize, value: &Value) -> Checked<i128> {
        let whole = Decimal::of(self.as_number(index, value)?).whole();
        whole.ok_or_else(|| self.must_be(index, "a whole number"))
    }

    pub fn as_array<'v>(&self, index: usize, value: &'v Value) -> Checked<&'v [Value]> {
        value.as_array().map(Vec::as_slice).ok_or_else(|| self.wrong_type(index, "an array", value))
    }

    pub fn as_object<'v>(&self, index: usize, value: &'v Value) -> Checked<&'v Map<String, Value>> {
        value.as_object().ok_or_else(|| self.wrong_type(index, "an object", value))
    }

    /// Names only the type of what was found: the value is a site's, and may be huge or private.
    pub fn wrong_type(&self, index: usize, wanted: &str, found: &Value) -> EvaluationError {
        self.must_be(index, format_args!("{wanted}, not {}", kind(found)))
    }

    pub fn must_be(&self, index: usize, wanted: impl Display) -> EvaluationError {
        self.problem(format_args!("`{}` must be {wanted}", self.function.parameter(index)))
    }

    pub fn problem(&self, problem: impl Display) -> EvaluationError {
        Mismatch(format!("{}(): {problem}", self.function.name))
    }
}
