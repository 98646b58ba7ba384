//! That each expression reads only what exists where it stands.

use std::collections::HashSet;

use super::{Checker, MOST_CHECKED_STEPS};
use crate::expression::{Expression, Reference};
use crate::format::Step;
use crate::problem::{Fault, Path, Severity, quoted};

/// What every expression of a run sees.
const RUN_NAMES: [&str; 4] = ["params", "steps", "site", "now"];

impl Checker<'_> {
    pub(super) fn step_expressions(&mut self, position: usize, step: &Step) {
        let (path, mut names) = (Path::step(position), RUN_NAMES.to_vec());
        for (field, condition) in [("when", &step.when), ("for_each", &step.for_each)] {
            let Some(condition) = condition else { continue };
            self.expression(&path.field(field), condition, &names, position);
            if step.write {
                self.known_before_any_write(&path.field(field), condition, position);
            }
        }
        let is_unread = |field| !self.findings.is_read(&path.field(field));
        names.extend((step.for_each.is_some() || is_unread("for_each")).then_some("item"));
        names.extend((step.paginate.is_some() || is_unread("paginate")).then_some("page"));
        let headers = path.fields("request.headers");
        for placed in step.request.templates(&path.field("request")) {
            let is_in_header = !placed.is_name && placed.path.starts_with(&headers);
            let mut seen = HashSet::new();
            for hole in placed.template.holes().filter(|hole| seen.insert(hole.as_str())) {
                let faults = match hole.token_name() {
                    Some(name) => {
                        Vec::from_iter(self.token_fault(name, position, is_in_header).map(error))
                    }
                    None => self.faults(hole, &names, position),
                };
                for (severity, fault) in faults {
                    self.findings.add(severity, &placed.path, fault.in_name(placed.is_name));
                }
            }
        }
        if let Some(summary) = &step.summary {
            self.expression(&path.field("summary"), summary, &names, position);
        }
        names.extend(["response", "current"]);
        for (field, rule) in step.response_rules() {
            self.expression(&path.fields(field), rule, &names, position);
        }
        let (extract, path) = (&step.extract, path.field("extract"));
        for (kind, readers) in [("json", &extract.json), ("csv", &extract.csv)] {
            for (name, reader) in readers {
                self.calls(&path.field(kind).field(name), reader);
            }
        }
        for (name, reader) in &extract.embedded_json {
            let path = path.field("embedded_json").field(name).field("path");
            reader.path.iter().for_each(|reader| self.calls(&path, reader));
        }
    }

    pub(super) fn closing_expressions(&mut self) {
        let file = self.file;
        self.expression(
            &Path::of("output.value"),
            &file.output.value,
            &RUN_NAMES,
            file.steps.len(),
        );
        for (position, check) in file.verify.checks.iter().enumerate() {
            let path = Path::of("verify.checks").index(position);
            self.expression(&path, check, &["output", "params", "site", "now"], 0);
        }
        let mut templates = Vec::new();
        let examples = &file.verify.example_params;
        examples.collect_templates(&Path::of("verify.example_params"), &mut templates);
        for placed in templates {
            placed
                .template
                .holes()
                .for_each(|hole| self.expression(&placed.path, hole, &["now"], 0));
        }
    }

    /// It sees `names`, and the steps before `position`.
    pub(super) fn expression(
        &mut self,
        path: &Path,
        expression: &Expression,
        names: &[&str],
        position: usize,
    ) {
        for (severity, fault) in self.faults(expression, names, position) {
            self.findings.add(severity, path, fault);
        }
    }

    /// For a reader, which sees whatever the site sent.
    fn calls(&mut self, path: &Path, reader: &Expression) {
        if !self.findings.is_full() {
            let faults = reader.call_faults(&mut self.findings.patterns);
            faults.into_iter().for_each(|fault| self.findings.error(path, fault));
            self.doubts(reader, false)
                .into_iter()
                .for_each(|fault| self.findings.warn(path, fault));
        }
    }

    fn faults(
        &mut self,
        expression: &Expression,
        names: &[&str],
        position: usize,
    ) -> Vec<(Severity, Fault)> {
        const MOST_IN_ONE: usize = 20;
        if self.findings.is_full() {
            return Vec::new();
        }
        let calls = expression.call_faults(&mut self.findings.patterns);
        let mut faults: Vec<_> = calls.into_iter().map(error).collect();
        let references = || expression.references().iter();
        let dangling = references().filter_map(|one| self.dangling(one, names, position));
        let idle = references().filter(|_| self.findings.wants_warnings());
        let idle = idle.filter(|one| one.root().is_some_and(|root| names.contains(&root)));
        let idle = idle.filter_map(|one| self.always_null(one, position));
        let idle = idle.chain(self.doubts(expression, true));
        let warnings = idle.take(MOST_IN_ONE).map(|fault| (Severity::Warning, fault));
        for found in dangling.take(MOST_IN_ONE).map(error).chain(warnings) {
            if faults.iter().all(|(_, other)| other.cause != found.1.cause) {
                faults.push(found);
            }
        }
        faults
    }

    fn dangling(&self, reference: &Reference, names: &[&str], position: usize) -> Option<Fault> {
        let root = reference.root()?;
        if root == "tokens" {
            let fix = "Use it only as the bare hole {{ tokens.NAME }}, in a request.";
            return Some(
                Fault::new("token_read", "no expression can read a token", fix).on_word(root),
            );
        }
        if !names.contains(&root) {
            let cause = format!("{} is not known here", quoted(root));
            let fix = match root {
                "true" | "false" | "null" => format!("Write it in backticks: `{root}`."),
                "item" => "It exists in a step with `for_each`.".to_owned(),
                "page" => "It exists in a step with `paginate`.".to_owned(),
                _ if self.file.params["properties"].get(root).is_some() => {
                    format!("Did you mean `params.{root}`?")
                }
                _ => {
                    let (known, otherwise) =
                        (names.iter().copied(), "Put text in 'single quotes'.");
                    return Some(Fault::unknown("unknown_name", cause, root, known, otherwise));
                }
            };
            return Some(Fault::new("unknown_name", cause, fix).on_word(root));
        }
        let member = reference.member()?;
        match root {
            "steps" => self.unknown_step(member, position),
            "params" => self.unknown_param(member),
            _ => None,
        }
    }

    fn unknown_step(&self, id: &str, position: usize) -> Option<Fault> {
        let ids = || self.file.steps.iter().map(|step| step.id.as_str());
        let cause = match ids().position(|each| each == id) {
            Some(found) if found < position => return None,
            Some(_) => {
                let cause = format!("{} is not an earlier step", quoted(id));
                let fix = "Move it up. A step reads its own answer as `current`.";
                return Some(Fault::new("unknown_step", cause, fix).on_word(id));
            }
            None if !self.are_step_ids_read() => return None,
            None => format!("there is no step {}", quoted(id)),
        };
        Some(Fault::unknown("unknown_step", cause, id, ids().take(position), "Add the step."))
    }

    fn unknown_param(&self, name: &str) -> Option<Fault> {
        let params = &self.file.params;
        // Params that are declared by other means than `properties` cannot be listed.
        let is_composed = ["$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties"]
            .iter()
            .any(|keyword| params.get(keyword).is_some());
        if is_composed || params["properties"].get(name).is_some() || !self.is_read("params") {
            return None;
        }
        let declared = params["properties"].as_object().into_iter().flatten();
        let known = declared.map(|(name, _)| name.as_str());
        let cause = format!("there is no param {}", quoted(name));
        Some(Fault::unknown("unknown_param", cause, name, known, "Declare it in `params`."))
    }

    fn known_before_any_write(&mut self, path: &Path, condition: &Expression, position: usize) {
        let earlier = self.file.steps[..position].iter();
        let mut too_late = earlier.skip_while(|step| !step.write);
        let is_read = |step: &&Step| condition.references().iter().any(|r| r.reads_step(&step.id));
        if let Some(step) = too_late.find(is_read) {
            let cause = format!(
                "it reads step {}, but which writes go out must be known before the first",
                quoted(&step.id)
            );
            let fix = "Use only params and the steps before the first write.";
            self.findings.error(path, Fault::new("write_order", cause, fix).on_word(&step.id));
        }
    }

    pub(super) fn are_step_ids_read(&self) -> bool {
        let positions = 0..self.file.steps.len().clamp(1, MOST_CHECKED_STEPS);
        positions.into_iter().all(|at| self.findings.is_read(&Path::step(at).field("id")))
    }
}

fn error(fault: Fault) -> (Severity, Fault) {
    (Severity::Error, fault)
}
