use std::cmp::Ordering;

use jpx_core::ast::{Ast, Comparator};
use jpx_core::{Context, DEFAULT_RUNTIME, ErrorReason, ValueExt};
use serde_json::{Number, Value};

use super::EvaluationError::{self, Mismatch};
use super::evaluate::{Evaluator, Scope};

/// The functions that the format adds to JMESPath.
const ADDED: &str = "trim lower upper split replace truncate regex_extract strip_html \
    add subtract multiply divide round parse_number \
    parse_date format_date add_duration from_unix to_unix \
    absolute_url query_param url_encode url_decode \
    if get items from_items zip enumerate unique_by group_by \
    to_json from_json xml_escape base64 md5 sha256 uuid";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FunctionSupport {
    Available,
    /// The format has it, and this version cannot run it.
    Unsupported,
    Unknown,
}

impl FunctionSupport {
    pub fn of(name: &str) -> Self {
        if DEFAULT_RUNTIME.get_function(name).is_some() {
            Self::Available
        } else if ADDED.split(' ').any(|added| added == name) {
            Self::Unsupported
        } else {
            Self::Unknown
        }
    }

    pub(crate) fn names() -> impl Iterator<Item = &'static str> {
        DEFAULT_RUNTIME.function_names().chain(ADDED.split(' '))
    }
}

impl Evaluator {
    pub(super) fn call(
        &mut self,
        name: &str,
        args: &[Ast],
        data: &Value,
        scope: Scope,
    ) -> Result<Value, EvaluationError> {
        match (name, args) {
            ("map", [Ast::Expref { ast: key, .. }, list])
            | ("sort_by" | "min_by" | "max_by", [list, Ast::Expref { ast: key, .. }]) => {
                let list = self.node(list, data, scope)?;
                self.call_with_key(name, key, &list, scope)
            }
            _ => {
                let values = args.iter().map(|arg| self.own(arg, data, scope));
                let values = values.collect::<Result<Vec<_>, _>>()?;
                self.pay_for_result(name, &values)?;
                exact(name, &values).map_or_else(|| standard(name, &values), Ok)
            }
        }
    }

    fn pay_for_result(&mut self, name: &str, args: &[Value]) -> Result<(), EvaluationError> {
        args.iter().try_for_each(|arg| self.budget.visit(arg))?;
        // Only `join` can give far more than it takes.
        if let ("join", [Value::String(glue), Value::Array(parts)]) = (name, args) {
            self.budget.spend(glue.len().saturating_mul(parts.len()))?;
        }
        Ok(())
    }

    fn call_with_key(
        &mut self,
        name: &str,
        key: &Ast,
        list: &Value,
        scope: Scope,
    ) -> Result<Value, EvaluationError> {
        let elements = list.as_array().ok_or_else(|| {
            Mismatch(format!("{name}(): expected array, got {}", list.jmespath_type()))
        })?;
        let keys = elements.iter().map(|element| self.own(key, element, scope));
        let keys = keys.collect::<Result<Vec<_>, _>>()?;
        if name == "map" {
            return Ok(keys.into());
        }
        if !(keys.iter().all(Value::is_number) || keys.iter().all(Value::is_string)) {
            return Err(Mismatch(format!("{name}(): the keys must be all numbers or all strings")));
        }
        let mut keyed: Vec<(&Value, &Value)> = keys.iter().zip(elements).collect();
        let first = match name {
            "min_by" => keyed.iter().min_by(|a, b| order(a.0, b.0)),
            "max_by" => keyed.iter().min_by(|a, b| order(b.0, a.0)),
            _ => {
                keyed.sort_by(|a, b| order(a.0, b.0));
                return keyed.iter().map(|(_, element)| self.budget.copy(element)).collect();
            }
        };
        self.budget.copy(first.map_or(&Value::Null, |(_, element)| element))
    }
}

fn order(a: &Value, b: &Value) -> Ordering {
    let less = |a: &Value, b| a.compare(&Comparator::LessThan, b) == Some(true);
    less(b, a).cmp(&less(a, b))
}

/// Arithmetic on whole numbers, which the library would round to the nearest float.
fn exact(name: &str, args: &[Value]) -> Option<Value> {
    let whole = |value: &Value| value.as_number()?.as_i128();
    let result = match (name, args) {
        ("abs", [number]) => whole(number)?.abs(),
        ("ceil" | "floor", [number]) => whole(number)?,
        ("sum", [Value::Array(numbers)]) => numbers.iter().map(whole).sum::<Option<i128>>()?,
        _ => return None,
    };
    Number::from_i128(result).map(Value::Number)
}

fn standard(name: &str, args: &[Value]) -> Result<Value, EvaluationError> {
    let function = DEFAULT_RUNTIME.get_function(name);
    let function = function.ok_or_else(|| Mismatch(format!("there is no function {name}()")))?;
    match function.evaluate(args, &mut Context::new("", &DEFAULT_RUNTIME)) {
        Ok(result) if matches!(name, "abs" | "avg" | "ceil" | "floor" | "sum") => Ok(whole(result)),
        Ok(result) => Ok(result),
        Err(error) => Err(Mismatch(match error.reason {
            ErrorReason::Runtime(reason) => format!("{name}(): {reason}"),
            reason => format!("{name}(): {reason}"),
        })),
    }
}

/// 3.0 becomes 3.
fn whole(value: Value) -> Value {
    const EXACT_FLOATS: f64 = (1_u64 << 53) as f64;
    match value.as_f64() {
        Some(float) if float.fract() == 0.0 && float.abs() <= EXACT_FLOATS => (float as i64).into(),
        _ => value,
    }
}
