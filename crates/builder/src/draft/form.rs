//! What a write takes from its form, besides the values that it is seen to send back.

use super::effect::Effect;
use super::request::Writer;
use crate::trace::{Form, Members, Place};

impl<'b> Writer<'_, 'b> {
    /// The step that brings the form, unless that is a blank one, which is the same each time.
    fn form(&self, sent: &Members) -> Option<(usize, &'b Form)> {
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
