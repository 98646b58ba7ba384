//! Warnings: what the format allows, and a reviewer would ask about.

mod hosts;
mod secrets;
mod steps;

use serde_json::Value;

use crate::check::MOST_CHECKED_STEPS;
use crate::format::{RecipeFile, Step};
use crate::problem::{Fault, Findings, Path, quoted};
use crate::schema::{Schema, each_part};
use crate::template::Holes;

/// `json` is the whole file, and `params` its schema if that compiled.
pub(crate) fn all(
    file: &RecipeFile,
    json: &Value,
    params: Option<&Schema>,
    findings: &mut Findings,
) {
    let mut linter = Linter { file, findings };
    linter.hosts();
    linter.each_step();
    linter.keywords("params", &file.params);
    linter.keywords("output.schema", &file.output.schema);
    linter.params();
    params.iter().for_each(|schema| linter.example_params(schema));
    linter.checks();
    linter.words_for_people();
    linter.secrets(json);
}

struct Linter<'a> {
    file: &'a RecipeFile,
    findings: &'a mut Findings,
}

impl<'a> Linter<'a> {
    fn warn(&mut self, rule: &'static str, path: &Path, cause: impl Into<String>, fix: &str) {
        self.findings.warn(path, Fault::new(rule, cause, fix));
    }

    fn steps(&self) -> impl Iterator<Item = (Path, &'a Step)> + use<'a> {
        let steps = self.file.steps.iter().take(MOST_CHECKED_STEPS).enumerate();
        steps.map(|(position, step)| (Path::step(position), step))
    }

    /// Whether `provenance.notes` has `word` as a whole word, in any case.
    fn notes_mention(&self, word: &str) -> bool {
        let notes = self.file.provenance.as_ref().map(|notes| notes.notes.to_lowercase());
        let (notes, word) = (notes.unwrap_or_default(), word.to_lowercase());
        let is_letter = |c: char| c.is_alphanumeric() || c == '-';
        notes.match_indices(&word).any(|(at, _)| {
            let after = &notes[at + word.len()..];
            !notes[..at].ends_with(is_letter)
                && !after.strip_prefix('s').unwrap_or(after).starts_with(is_letter)
        })
    }

    /// JSON Schema ignores a keyword that it does not know.
    fn keywords(&mut self, field: &str, schema: &Value) {
        const KNOWN: &str = "type enum const default examples description title format pattern \
            minimum maximum exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength items \
            prefixItems minItems maxItems uniqueItems contains minContains maxContains properties \
            required additionalProperties patternProperties propertyNames minProperties \
            maxProperties dependentRequired dependentSchemas unevaluatedProperties \
            unevaluatedItems allOf anyOf oneOf not if then else deprecated readOnly writeOnly \
            contentEncoding contentMediaType contentSchema definitions";
        each_part(&mut schema.clone(), &Path::of(field), &mut |part, path| {
            let is_known =
                |name: &&String| name.starts_with('$') || KNOWN.split(' ').any(|it| it == *name);
            for name in part.keys().filter(|name| !is_known(name)) {
                let is_slip =
                    |known: &&str| name.len() > 3 && strsim::damerau_levenshtein(name, known) == 1;
                let Some(meant) =
                    KNOWN.split(' ').filter(|it| it.len().abs_diff(name.len()) <= 1).find(is_slip)
                else {
                    continue;
                };
                let cause = format!("JSON Schema has no keyword {}, and ignores it", quoted(name));
                let fault = Fault::new("no_effect", cause, format!("Did you mean `{meant}`?"));
                self.findings.warn(&path.field(name), fault.in_name(true));
            }
        });
    }

    fn params(&mut self) {
        let (schema, path) = (&self.file.params, Path::of("params"));
        for (name, param) in schema["properties"].as_object().into_iter().flatten() {
            let target =
                param["$ref"].as_str().and_then(|to| schema.pointer(to.strip_prefix('#')?));
            let has = |keyword: &str| {
                let mut given = [param].into_iter().chain(target).map(|one| &one[keyword]);
                given.any(|value| {
                    *value != Value::Null && *value != "" && *value != Value::Array(vec![])
                })
            };
            let (path, param) = (path.field("properties").field(name), quoted(name));
            if !has("description") {
                let cause = format!("the param {param} has no description");
                let fix = "Add \"description\": an agent has nothing else to go by.";
                self.findings
                    .warn(&path, Fault::new("param_description", cause, fix).in_name(true));
            }
            if !has("examples") {
                let cause = format!("the param {param} has no example");
                let fix = "Add \"examples\": […] with a value that works.";
                self.findings.warn(&path, Fault::new("param_example", cause, fix).in_name(true));
            }
        }
        self.open_objects(schema, &path, true);
    }

    fn open_objects(&mut self, schema: &Value, path: &Path, is_root: bool) {
        let is_closed = ["additionalProperties", "unevaluatedProperties"].iter().any(|keyword| {
            schema[keyword] == false || schema[keyword].as_object().is_some_and(|s| !s.is_empty())
        });
        let properties = schema["properties"].as_object();
        if (is_root || properties.is_some()) && !is_closed {
            self.warn(
                "open_params",
                &path.field("additionalProperties"),
                "`additionalProperties` is left open, so a misspelt param is silently ignored",
                "Write \"additionalProperties\": false.",
            );
        }
        for (name, inner) in properties.into_iter().flatten() {
            self.open_objects(inner, &path.field("properties").field(name), false);
        }
        if let Some(items) = schema.get("items") {
            self.open_objects(items, &path.field("items"), false);
        }
    }

    fn example_params(&mut self, schema: &Schema) {
        let (examples, path) =
            (&self.file.verify.example_params, Path::of("verify.example_params"));
        if !examples.holes().is_empty() || !self.findings.is_read(&path) {
            return;
        }
        let mut params = examples.fill(&Holes::new()).unwrap_or_default().into_iter().collect();
        crate::defaults::fill(&self.file.params, &mut params);
        for broken in schema.broken_by_params(&self.file.params, &params) {
            let cause =
                format!("the example does not meet `params`: {}", broken.trim_end_matches('.'));
            self.warn("example_params", &path, cause, "Give params with which the recipe works.");
        }
    }

    fn checks(&mut self) {
        let (checks, path) = (&self.file.verify.checks, Path::of("verify.checks"));
        let fix = "Assert what a changed site would break, such as length(output.items) > `0`.";
        if checks.is_empty() {
            self.warn("idle_check", &path, "there are no checks, so none can fail", fix);
        }
        for (position, check) in checks.iter().enumerate() {
            let reads_output =
                check.references().iter().any(|one| one.root().is_none_or(|root| root == "output"));
            let compact: String = check.as_str().split_whitespace().collect();
            let cause = if !reads_output {
                "this check does not read `output`, so no change of the site can fail it"
            } else if check.is_always_true() || compact == "output!=`null`" {
                "this check cannot fail"
            } else {
                continue;
            };
            self.warn("idle_check", &path.index(position), cause, fix);
        }
    }

    fn words_for_people(&mut self) {
        if self.file.description.trim().is_empty() {
            let fix = "Say what comes back and what is dropped: an agent chooses by it.";
            self.warn(
                "no_description",
                &Path::of("description"),
                "the recipe has no `description`",
                fix,
            );
        }
        if self.file.tos.as_ref().is_none_or(|tos| tos.notes.trim().is_empty()) {
            self.warn(
                "no_terms",
                &Path::of("tos.notes"),
                "the recipe has no `tos.notes`",
                "Say what the site's terms allow of automated access, or that you did not check.",
            );
        }
    }
}
