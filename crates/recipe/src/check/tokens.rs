//! The rules on where tokens come from, and where they may stand.

use super::{Checker, MOST_CHECKED_STEPS};
use crate::expression::is_identifier;
use crate::format::Token;
use crate::problem::{Fault, Path, quoted};
use crate::template::Template;

impl Checker<'_> {
    pub(super) fn tokens(&mut self) {
        for (name, token) in &self.file.tokens {
            let path = Path::of("tokens").field(name);
            if self.findings.is_full() {
                return;
            }
            if !is_identifier(name) {
                let cause = "a token's name takes letters, digits and '_', and no digit first";
                let fault = Fault::new("invalid_value", cause, "Write it like `csrf`.");
                self.findings.error(&path, fault.in_name(true));
            }
            let is_from_step = token.step.is_some() || token.field.is_some();
            self.require(
                token.stores().count() + usize::from(is_from_step) == 1
                    || !self.findings.is_read(&path),
                &path,
                "a token has one source",
                "Give `cookie`, `local_storage`, `session_storage`, or `step` with `field`.",
            );
            if let Some((store, key)) = token.in_page() {
                self.page_token(&path.field(store.as_str()), key);
            } else if is_from_step && self.findings.is_read(&path) {
                self.step_token(&path, token);
            }
        }
    }

    fn page_token(&mut self, path: &Path, key: &Template) {
        let written = key.with_each_hole("x");
        self.require(
            !written.is_empty(),
            path,
            "it is empty",
            "Give the name that DevTools shows.",
        );
        self.require(
            !written.strip_suffix('*').unwrap_or(&written).contains('*'),
            path,
            "`*` stands only at the end of a name",
            "Keep the part before the first `*`, or extract the name in a step and use a hole.",
        );
        for hole in key.holes() {
            self.expression(path, hole, &["steps"], self.file.steps.len());
        }
    }

    fn step_token(&mut self, path: &Path, token: &Token) {
        self.require(
            token.path.is_none(),
            &path.field("path"),
            "it reads inside a stored value, which a step's token has not",
            "Remove it, and let the step's reader pick the value.",
        );
        self.require(
            !token.optional,
            &path.field("optional"),
            "only a token from the page can be optional",
            "Remove it, and use `when` on the step that needs the token.",
        );
        let (Some(id), Some(field)) = (&token.step, &token.field) else {
            let fix = "Give the step's id, and the name under which it extracts the token.";
            return self.require(false, path, "`step` and `field` go together", fix);
        };
        let steps = &self.file.steps[..self.file.steps.len().min(MOST_CHECKED_STEPS)];
        let Some(position) = steps.iter().position(|step| step.id == *id) else {
            if self.are_step_ids_read() {
                let cause = format!("there is no step {}", quoted(id));
                let known = steps.iter().map(|step| step.id.as_str());
                let fault = Fault::unknown("unknown_step", cause, id, known, "Name a step.");
                self.findings.error(&path.field("step"), fault);
            }
            return;
        };
        let names = || steps[position].extract.names();
        let is_read = self.findings.is_read(&Path::step(position).field("extract"));
        if is_read && names().all(|name| name != field) {
            let cause = format!("step {} extracts no {}", quoted(id), quoted(field));
            let fault =
                Fault::unknown("unknown_name", cause, field, names(), "Add a reader for it.");
            self.findings.error(&path.field("field"), fault);
        }
    }

    /// What is wrong with the hole `tokens.NAME` in the step at `position`.
    pub(super) fn token_fault(
        &self,
        name: &str,
        position: usize,
        is_in_header: bool,
    ) -> Option<Fault> {
        let Some(token) = self.file.tokens.get(name) else {
            let cause = format!("there is no token {}", quoted(name));
            let known = self.file.tokens.keys().map(String::as_str);
            let fault =
                Fault::unknown("unknown_token", cause, name, known, "Declare it in `tokens`.");
            return (!self.file.tokens.is_empty() || self.is_read("tokens")).then_some(fault);
        };
        if token.optional && !is_in_header {
            let cause = "an optional token stands only in the value of a header";
            return Some(Fault::new("token_read", cause, "Remove `optional`.").on_word(name));
        }
        let holes = || token.in_page().into_iter().flat_map(|(_, key)| key.holes());
        let mut later = self.file.steps.iter().take(MOST_CHECKED_STEPS).skip(position);
        let needed = later.find(|step| {
            let mut references = holes().flat_map(|hole| hole.references());
            token.step.as_ref() == Some(&step.id)
                || references.any(|reference| reference.member() == Some(&step.id))
        })?;
        let (token, step) = (quoted(name), quoted(&needed.id));
        let cause = format!("the token {token} needs step {step}, which is not an earlier step");
        Some(Fault::new("unknown_step", cause, "Move that step before this one.").on_word(name))
    }
}
