//! What can be said of a call without running it.

use jpx_core::ast::Ast;
use serde_json::Value;

use super::locale::Notation;
use super::table::{self, Function};
use super::{dates, strftime};
use crate::json::kind;
use crate::pattern::Pattern;

/// What is certainly wrong with a call. `None` also for a function that does not exist.
pub(in crate::expression) fn call_problem(name: &str, args: &[Ast]) -> Option<String> {
    let function = table::find(name)?;
    function.count_problem(args.len()).or_else(|| {
        args.iter().enumerate().find_map(|(index, arg)| argument_problem(function, index, arg))
    })
}

fn argument_problem(function: &Function, index: usize, arg: &Ast) -> Option<String> {
    let parameter = function.parameter(index);
    match (parameter.starts_with('&'), arg) {
        (true, Ast::Expref { .. }) => None,
        (true, _) => Some(function.missing_ampersand(index)),
        (false, Ast::Expref { .. }) => {
            Some(format!("{} takes no `&` before argument {}", function.signature(), index + 1))
        }
        (false, Ast::Literal { value, .. }) => literal_problem(function.name, parameter, value)
            .map(|problem| format!("{}(): {problem}", function.name)),
        (false, _) => None,
    }
}

fn literal_problem(function: &str, parameter: &str, value: &Value) -> Option<String> {
    let check: fn(&str) -> Result<(), String> = match (function, parameter) {
        (_, "pattern") => |text| text.parse::<Pattern>().map(drop),
        ("parse_date", "strftime") => strftime::check_for_reading,
        (_, "strftime") => strftime::check_for_writing,
        (_, "zone") => |text| dates::zone(text).map(drop),
        (_, "duration") => |text| dates::duration(text).map(drop),
        (_, "locale") => |text| Notation::of(text).map(drop),
        _ => return None,
    };
    match value {
        Value::String(text) => check(text).err(),
        other => Some(format!("`{parameter}` must be a string, not {}", kind(other))),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn problem(source: &str) -> Option<String> {
        let Ok(Ast::Function { name, args, .. }) = jpx_core::parse(source) else {
            panic!("{source}")
        };
        call_problem(&name, &args)
    }

    #[test]
    fn a_call_that_cannot_work_is_explained() {
        for (source, words) in [
            ("round(a)", "round(number, digits) takes 2 arguments, not 1"),
            ("merge()", "merge(object, ...) takes at least 1 argument, not 0"),
            ("group_by(a, b)", "group_by(array, &key) needs `&` before argument 2"),
            ("map(a, &b)", "needs `&` before argument 1"),
            ("not_null(a, b, &c)", "takes no `&` before argument 3"),
            ("regex_extract(a, '(')", "unclosed group (patterns have no look-around"),
            ("parse_date(a, '%d.%m.', 'UTC')", "it needs the year"),
            ("format_date(a, '%J', 'UTC')", "the strftime `%J`"),
            ("format_date(a, '%F', 'Berlin')", "the zone `Berlin`"),
            ("add_duration(a, '7 days')", "the duration `7 days`"),
            ("add_duration(a, `7`)", "`duration` must be a string, not a number"),
            ("parse_number(a, 'german')", "the locale `german`"),
        ] {
            let problem = problem(source).unwrap_or_default();
            assert!(problem.contains(words) && !problem.contains('\n'), "{source}: {problem}");
        }
    }

    #[test]
    fn a_call_that_may_work_is_left_alone() {
        for source in ["merge(a, b, c)", "format_date(a, '%H', b)", "sort_by(a, &b)", "other(&a)"] {
            assert_eq!(problem(source), None);
        }
    }

    #[test]
    fn the_reference_has_an_example_of_every_function() {
        let reference = include_str!("../../../../../docs/functions.md");
        for name in table::names() {
            let starts = [format!("\n| `{name}("), format!("\n| ``{name}(")];
            let examples = reference.split("| Expression | Result |").skip(1);
            let mut tables = examples.filter_map(|rest| rest.split("\n\n").next());
            assert!(tables.any(|rows| starts.iter().any(|start| rows.contains(start))), "{name}");
        }
    }
}
