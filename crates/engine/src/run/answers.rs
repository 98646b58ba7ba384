//! What an answer does to a run: another request, new tokens, or a result for its step.

use std::sync::Arc;

use serde_json::Value;
use url::Url;
use wield_recipe::format::Step;
use wield_recipe::{ErrorCode, Failure, limits};

use super::{RequestId, Run, StepState};
use crate::reading::Reader;
use crate::{Response, failures, login};

impl Run {
    pub(super) fn take_answer(
        &mut self,
        id: RequestId,
        response: &Response,
    ) -> Result<(), Failure> {
        let Some(mut flight) = self.in_flight.remove(&id) else { return Ok(()) };
        let recipe = Arc::clone(&self.recipe);
        let step = &recipe.steps[flight.step];
        if response.body.len() > limits::RESPONSE_BYTES {
            return Err(failures::too_large(step));
        }
        self.trace.iter_mut().for_each(|trace| trace.answered(id, response));
        let location = response.location().map(|to| Url::parse(&flight.http.url)?.join(to));
        if let Some(Ok(to)) = &location {
            if login::is_login_page(&recipe.site, &self.target, to) {
                return Err(login::login_required(&recipe.site, &self.target));
            }
            if self.target.allows(to) && !reads_redirects(step) {
                return self.follow(flight, id, response.status, to);
            }
        }

        let (target, is_recorded) = (&self.target, self.is_replay);
        let url = flight.shown.url.as_str();
        let reader = Reader { recipe: &recipe, target, step, url, response, is_recorded };
        let mut read = reader.extract(&mut self.secrets);
        self.trace.iter_mut().for_each(|trace| trace.read(id, &read.values));
        let next = flight.turn.within(&mut self.scope, |scope| reader.judge(scope, &mut read));
        let next = match (next, location) {
            (Err(failure), _) if failure.code == ErrorCode::LoginRequired => return Err(failure),
            (_, Some(to)) if !reads_redirects(step) => {
                return Err(failures::redirected_away(step, to.ok().as_ref()));
            }
            (next, _) => next?,
        };
        self.extracted_bytes += read.bytes;
        if self.extracted_bytes > limits::EXTRACTED_BYTES {
            return Err(failures::extracts_too_much(step));
        }
        if !read.tokens.is_empty() {
            self.tokens.extend(read.tokens);
            self.redact_what_was_read();
        }
        if let (Value::Object(values), StepState::Running(answers)) =
            (&mut read.values, &mut self.steps[flight.step])
        {
            recipe.tokens_from(step).for_each(|(_, field)| drop(values.shift_remove(field)));
            answers.insert(flight.turn.place, read.values);
        }
        match (next, &step.paginate) {
            (Some(cursor), Some(paginate)) if flight.turn.place.1 < paginate.max_pages => {
                self.add_request(flight.step, flight.turn.next_page(cursor))?;
            }
            (next, _) => self.truncated |= next.is_some(),
        }
        self.finish_if_answered(flight.step);
        Ok(())
    }

    /// An earlier answer may have held a token that is only now known to be one.
    pub(super) fn redact_what_was_read(&mut self) {
        let running = self.steps.iter_mut().filter_map(|state| match state {
            StepState::Running(answers) => Some(answers.values_mut()),
            _ => None,
        });
        let done = self.scope.root_mut()["steps"]
            .as_object_mut()
            .into_iter()
            .flat_map(|all| all.values_mut());
        running.flatten().chain(done).for_each(|value| self.secrets.redact_value(value));
    }
}

/// A step that accepts nothing else wants to know where a redirect leads, and not to go there.
fn reads_redirects(step: &Step) -> bool {
    step.expect
        .status
        .as_ref()
        .is_some_and(|all| all.iter().all(|status| (300..400).contains(status)))
}
