//! What a write takes from its form, besides the values that it is seen to send back.

use super::effect::Effect;
use super::request::Writer;
use crate::fuel;
use crate::trace::{Form, Members, Place};

impl<'b> Writer<'_, 'b> {
    /// The step that brings the form, unless that is a blank one, which is the same each time.
    fn form(&self, sent: &Members) -> Option<(usize, &'b Form)> {
        let (flow, at) = (self.steps.flow, self.at);
        let is_sent = |form: &&Form| {
            fuel::spend(sent.len() * form.names.len());
            let shared = sent.iter().filter(|(name, _)| form.names.contains(name));
            shared.count() * 2 > sent.len()
        };
        let mut earlier = (0..at).rev().filter(|it| {
            flow.effects[at] != Effect::Read && flow.effects[flow.start_of(*it)] == Effect::Read
        });
        let found = earlier.find_map(|it| {
            Some((flow.start_of(it), flow.trace.requests[it].answer.form.as_ref().filter(is_sent)?))
        });
        found.filter(|(page, form)| form.is_filled_in || !flow.examples[*page].is_empty())
    }

    /// For a thing that does not exist, a site may show another page, and then accept anything.
    pub(super) fn require_form(&mut self, sent: &Members) {
        let Some((page, form)) =
            self.form(sent).filter(|(page, _)| self.steps.all.contains_key(page))
        else {
            return;
        };
        let mut filled =
            sent.iter().filter(|(name, node)| node.holds_example() && form.names.contains(name));
        let (Some((name, _)), step) = (filled.next_back(), self.steps.step(page)) else { return };
        if !step.expect.contains_key("check") {
            let field = step
                .readers
                .add("form_field", &Place::element(format!("form [name='{name}']"), Some("name")));
            step.expect.insert("check".to_owned(), format!("current.{field}").into());
            step.expect.insert("message".to_owned(), "'The page has no form to fill in'".into());
        }
    }

    /// Each one's name, and the expression for what the form has for it at the time of a run.
    pub(super) fn untouched_choices(&mut self, sent: &Members) -> Vec<(String, String)> {
        let Some((page, form)) = self.form(sent) else { return Vec::new() };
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
