//! The two JSON Schemas of a recipe, and what is said when a value does not meet one.

mod fuel;
mod parts;

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{Draft, PatternOptions, ValidationError, Validator};
use serde_json::Value;

pub(crate) use parts::each_part;

use crate::problem::{Fault, Path};
use crate::text::{did_you_mean, shorten};
use crate::{limits, pattern};

const MOST_REPORTED: usize = 5;
/// Explaining keeps an error for each branch that it tries.
const BRANCHES_TO_EXPLAIN: usize = 50_000;

/// Checking a value would try more than [`limits::SCHEMA_BRANCHES`].
#[derive(Debug, PartialEq, Eq)]
pub struct TooCostly;

#[derive(Debug)]
pub(crate) struct Schema(Validator);

impl Schema {
    /// `path` is where the schema stands in the recipe.
    pub fn compile(
        schema: &Value,
        path: &Path,
        checks_formats: bool,
    ) -> Result<Self, (Path, Fault)> {
        let options = jsonschema::options()
            .with_draft(Draft::Draft202012)
            .should_validate_formats(checks_formats)
            .with_pattern_options(PatternOptions::fancy_regex().size_limit(pattern::COMPILED_BYTES))
            .with_keyword(fuel::KEYWORD, fuel::keyword)
            .offline();
        options.build(&bounded(schema, path)?).map(Self).map_err(|error| {
            let said = shorten(&error.to_string(), 200);
            let (cause, fix) = match error.kind() {
                Kind::Referencing(_) => (
                    format!("a `$ref` may only point inside the schema ({said})"),
                    "Write it as #/$defs/name, and define that.",
                ),
                _ => (format!("this is not a JSON Schema: {said}"), "Follow JSON Schema 2020-12."),
            };
            let names = error.instance_path().as_str().split('/').skip(1);
            let path = names.fold(path.clone(), |path, name| match name.parse() {
                Ok(position) => path.index(position),
                Err(_) => path.field(&name.replace("~1", "/").replace("~0", "~")),
            });
            (path, Fault::new("invalid_schema", cause, fix))
        })
    }

    fn accepts(&self, value: &Value) -> Result<bool, TooCostly> {
        fuel::limited(limits::SCHEMA_BRANCHES, || self.0.is_valid(value)).ok_or(TooCostly)
    }

    /// One sentence for each rule that the params break, naming the field and the rule.
    pub fn broken_by_params(&self, schema: &Value, params: &Value) -> Vec<String> {
        let known = || schema["properties"].as_object().into_iter().flatten().map(|p| p.0.as_str());
        let explain = |error: ValidationError| match error.kind() {
            Kind::Required { property } => {
                format!("{}: is required.", field(&error, property.as_str()))
            }
            Kind::AdditionalProperties { unexpected } => {
                let name = unexpected.first().map_or("", String::as_str);
                let advice = match did_you_mean(name, known()) {
                    _ if !error.instance_path().as_str().is_empty() => String::new(),
                    _ if known().next().is_none() => " The recipe takes none.".to_owned(),
                    none if none.is_empty() => {
                        format!(" The params are: {}.", known().collect::<Vec<_>>().join(", "))
                    }
                    suggestion => suggestion,
                };
                format!(
                    "{}: is not a param (additionalProperties).{advice}",
                    field(&error, Some(name))
                )
            }
            kind => {
                let value = shorten(&error.instance().to_string(), 60);
                let rule = match kind {
                    // The library's own sentence names only the first few.
                    Kind::Enum { options } => format!("{value} is not one of {options}"),
                    _ => error.masked_with(value).to_string(),
                };
                format!("{}: {} ({}).", field(&error, None), shorten(&rule, 400), kind.keyword())
            }
        };
        let broken = || self.0.iter_errors(params).take(MOST_REPORTED).map(explain).collect();
        let vaguely = |cause: &str| vec![format!("params: {cause}.")];
        match self.accepts(params) {
            Ok(true) => Vec::new(),
            Ok(false) => fuel::limited(BRANCHES_TO_EXPLAIN, broken)
                .unwrap_or_else(|| vaguely("do not meet the recipe's schema")),
            Err(TooCostly) => vaguely("are too costly to check against the recipe's schema"),
        }
    }

    /// Whether the member `name` of `params`, taken as a whole, has a wrong type or value.
    pub fn refuses_member(&self, params: &Value, name: &str) -> bool {
        let pointer = format!("/{}", name.replace('~', "~0").replace('/', "~1"));
        let is_refusal = |error: ValidationError| {
            let is_about_type = ["type", "enum", "const", "anyOf", "oneOf"];
            error.instance_path().as_str() == pointer
                && is_about_type.contains(&error.kind().keyword())
        };
        fuel::limited(BRANCHES_TO_EXPLAIN, || self.0.iter_errors(params).any(is_refusal))
            == Some(true)
    }

    /// The first rule that the output breaks. It quotes no value, since those come from the site.
    pub fn broken_by_output(&self, output: &Value) -> Result<Option<String>, TooCostly> {
        if self.accepts(output)? {
            return Ok(None);
        }
        let error = fuel::limited(BRANCHES_TO_EXPLAIN, || self.0.validate(output).err()).flatten();
        let said = error.map_or("the output does not meet its schema".to_owned(), |error| {
            let place = format!("output{}", error.instance_path().as_str().replace('/', "."));
            match error.kind() {
                Kind::Required { property } => format!("{place} lacks {property}"),
                _ => error.masked_with(place).to_string(),
            }
        });
        Ok(Some(shorten(&said, 300)))
    }
}

/// A copy whose validation can be stopped, if compiling it is bearable.
fn bounded(schema: &Value, path: &Path) -> Result<Value, (Path, Fault)> {
    let (mut copy, mut fault) = (schema.clone(), None);
    let (mut patterns, mut references, mut unevaluated) = (0, 0, 0);
    each_part(&mut copy, path, &mut |part, path| {
        let count =
            |keywords: [&str; 2]| keywords.iter().filter(|it| part.contains_key(**it)).count();
        let by_name =
            part.get("patternProperties").and_then(Value::as_object).into_iter().flatten();
        let own = part.get("pattern").and_then(Value::as_str);
        let sources: Vec<&str> = by_name.map(|(name, _)| name.as_str()).chain(own).collect();
        patterns += sources.len();
        references += count(["$ref", "$dynamicRef"]);
        unevaluated += count(["unevaluatedProperties", "unevaluatedItems"]);
        let limited = [
            (patterns, limits::PATTERNS, "patterns"),
            (references, limits::SCHEMA_REFERENCES, "references"),
            (unevaluated, limits::SCHEMA_UNEVALUATED, "`unevaluated…` keywords"),
        ];
        let passed = limited.iter().find(|(count, most, _)| count > most);
        let cause = passed.map(|(_, most, what)| format!("a schema has at most {most} {what}"));
        let cause = cause.or_else(|| sources.iter().find_map(|it| pattern::check_cost(it).err()));
        let fix = "Describe less: the types of the members that matter are enough.";
        fault = fault.take().or(cause.map(|cause| (path.clone(), Fault::new("limit", cause, fix))));
        fuel::add_to(part);
    });
    fault.map_or(Ok(copy), Err)
}

fn field(error: &ValidationError, member: Option<&str>) -> String {
    let path = error.instance_path().as_str().split('/').skip(1).chain(member);
    match path.collect::<Vec<_>>().join(".") {
        whole if whole.is_empty() => "params".to_owned(),
        field => shorten(&field, 80),
    }
}

/// Whether all that the schema requires came out `null`.
///
/// `required` is met by `null`, which is exactly what a renamed field turns into. A schema that
/// gives such a member a rule of its own has decided for itself.
pub(crate) fn is_hollow(schema: &Value, output: &Value) -> bool {
    let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
    let has_own_rule = |name: &str| {
        ["type", "enum", "const", "anyOf", "oneOf", "$ref"]
            .iter()
            .any(|keyword| schema["properties"][name].get(keyword).is_some())
    };
    let mut names = required.iter().filter_map(Value::as_str);
    !required.is_empty() && names.all(|name| output[name].is_null() && !has_own_rule(name))
}
