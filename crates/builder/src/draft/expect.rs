//! How a step tells that the site refused it, although the status says nothing.

use super::effect::Effect;
use super::steps::Steps;
use crate::look::Look;
use crate::names;
use crate::trace::{Format, Place};

pub(super) fn add(steps: &mut Steps, at: usize) {
    let trace = steps.flow.trace;
    let (request, answer) = (&trace.requests[at], trace.answer_to(at));
    let writes = steps.flow.effects[at] != Effect::Read;
    let leaves = request.leaves();
    let is_graphql = leaves
        .iter()
        .flat_map(|it| it.node.atoms())
        .any(|it| matches!(it.look, Look::GraphqlQuery | Look::GraphqlMutation));
    let step = steps.step(at);
    let stops_at_redirect = step.expect.contains_key("status");

    let login = match answer.format {
        _ if !trace.has_session => None,
        _ if stops_at_redirect => Some(
            "regex_extract(response.headers.location, '(?i)^[^?]*/(log|sign)[-_]?in(\\?|/|\\.|$)')"
                .to_owned(),
        ),
        Format::Html if !answer.has_password_field && !step.readers.is_empty() => {
            let field = step
                .readers
                .add("login_form", &Place::element("input[type=password]", Some("type")));
            Some(format!("current.{field}"))
        }
        _ => None,
    };
    step.expect.extend(login.map(|rule| ("login_required".to_owned(), rule.into())));

    let flag = answer.fields.iter().find_map(|field| match &field.place {
        Place::Path(path)
            if field.is_set && field.look == Look::Boolean && names::is_in("ok success", path) =>
        {
            Some(path)
        }
        _ => None,
    });
    let has_error =
        answer.fields.iter().any(|it| names::says(&it.name, "error") && it.look != Look::Null);
    let (check, message) = match flag {
        _ if answer.format != Format::Json
            || stops_at_redirect
            || step.expect.contains_key("check") =>
        {
            return;
        }
        _ if is_graphql && !has_error => {
            ("!(response.json.errors)".to_owned(), "response.json.errors[0].message")
        }
        Some(flag) => (
            format!("response.json.{flag} != `false`"),
            "response.json.error || response.json.message",
        ),
        None if writes && !has_error => {
            ("!(response.json.error)".to_owned(), "response.json.error")
        }
        None => return,
    };
    step.expect
        .extend([("check".to_owned(), check.into()), ("message".to_owned(), message.into())]);
}
