//! Judges a response by its step's `expect` and `paginate`, in the order that the format gives.

use serde_json::Value;
use wield_recipe::expression::is_truthy;
use wield_recipe::{Failure, Target};

use crate::readers::Unreadable;
use crate::reading::{Answer, Reading};
use crate::scope::Scope;
use crate::{failures, login_required};

impl Answer<'_> {
    /// Gives the cursor of the next page, if there is one.
    pub fn judge(
        &self,
        target: &Target,
        scope: &mut Scope,
        reading: &mut Reading,
    ) -> Result<Option<Value>, Failure> {
        let Reading { values, response, unreadable, .. } = reading;
        scope.with("response", response, |scope| {
            scope.with("current", values, |scope| {
                self.check_status(target, scope.root())?;
                self.check_content(scope.root(), unreadable.as_ref())?;
                self.next_page(scope.root())
            })
        })
    }

    fn check_status(&self, target: &Target, root: &Value) -> Result<(), Failure> {
        let (expect, status) = (&self.step.expect, self.response.status);
        let is_accepted = match &expect.status {
            Some(accepted) => accepted.contains(&status),
            None => (200..300).contains(&status),
        };
        // A rule that does not fit this response says nothing about the login.
        let says_login =
            expect.login_required.as_ref().is_some_and(|rule| rule.holds(root) == Ok(true));
        if says_login || (status == 401 && !is_accepted) {
            return Err(login_required(&self.recipe.site, target));
        }
        if is_accepted {
            Ok(())
        } else {
            Err(failures::unexpected_status(self.step, self.response))
        }
    }

    fn check_content(&self, root: &Value, unreadable: Option<&Unreadable>) -> Result<(), Failure> {
        let (step, expect) = (self.step, &self.step.expect);
        // A step that accepts a 404 cannot also expect its usual kind of body.
        let is_excused = |why: &&Unreadable| {
            matches!(why, Unreadable::NotA { .. }) && self.response.status >= 300
        };
        let unreadable = unreadable.filter(|why| !is_excused(why));
        let passes = expect.check.as_ref().map(|check| (check, check.holds(root)));
        if let Some((check, Ok(false))) = passes {
            let message = expect.message.as_ref().and_then(|message| message.evaluate(root).ok());
            let message = message.filter(|message| !message.is_null());
            // A site's own report explains more than the reader that it tripped.
            if message.is_some() || matches!(unreadable, None | Some(Unreadable::Expression { .. }))
            {
                return Err(match message {
                    Some(message) => failures::site_error(step, &message),
                    None => failures::failed_check(step, check.as_str(), &check.operands(root)),
                });
            }
        }
        match (unreadable, passes) {
            (Some(why), _) => Err(failures::unreadable(step, why)),
            (_, Some((check, Err(error)))) => Err(failures::in_step(step, check.as_str(), &error)),
            _ => Ok(()),
        }
    }

    fn next_page(&self, root: &Value) -> Result<Option<Value>, Failure> {
        let Some(paginate) = &self.step.paginate else { return Ok(None) };
        let failed = |error| failures::in_step(self.step, paginate.next.as_str(), &error);
        Ok(Some(paginate.next.evaluate(root).map_err(failed)?).filter(is_truthy))
    }
}
