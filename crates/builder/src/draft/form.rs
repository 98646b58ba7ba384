//! The boxes and lists of a form that the person left as they were.

use super::effect::Effect;
use super::request::Writer;
use crate::trace::{Form, Members};

impl Writer<'_, '_> {
    /// Each one's name, and the expression for what the form has for it at the time of a run.
    pub(super) fn untouched_choices(&mut self, sent: &Members) -> Vec<(String, String)> {
        let (flow, at) = (self.steps.flow, self.at);
        let is_sent = |form: &&Form| {
            let shared = sent.iter().filter(|(name, _)| form.names.contains(name));
            shared.count() * 2 > sent.len()
        };
        let mut earlier = (0..at).rev().filter(|it| {
            flow.effects[at] != Effect::Read && flow.effects[flow.start_of(*it)] == Effect::Read
        });
        let found = earlier.find_map(|it| {
            Some((flow.start_of(it), flow.trace.requests[it].answer.form.as_ref().filter(is_sent)?))
        });
        // A blank form is the same each time.
        let Some((page, form)) = found.filter(|(page, _)| !flow.examples[*page].is_empty()) else {
            return Vec::new();
        };
        let untouched = form.choices.iter().filter(|choice| {
            let own = || sent.iter().filter(|(name, _)| *name == choice.name).map(|(_, node)| node);
            own().map(|node| &node.tag).eq(&choice.untouched)
                && !own().any(|node| node.holds_example())
        });
        let expressions = untouched.map(|choice| {
            let step = self.steps.step(page);
            let reader = step.readers.add_choice(&choice.name, &choice.place, choice.is_many);
            let on = if choice.says_on { " && 'on'" } else { "" };
            (choice.name.clone(), format!("steps.{}.{reader}{on}", step.id))
        });
        expressions.collect()
    }
}
