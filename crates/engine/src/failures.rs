//! The wording of each way that a run can end badly.

use jiff::Timestamp;
use serde_json::Value;
use url::Url;
use wield_recipe::expression::EvaluationError;
use wield_recipe::format::{Site, Step};
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure, Target, limits};

use crate::Response;
use crate::readers::Unreadable;

const MAY_HAVE_CHANGED: &str = "Check the params; if they are right, the site may have changed.";

/// Whether the cause may be a change of the site, so that mending the recipe would help.
pub fn suggests_change(failure: &Failure) -> bool {
    failure.code == ErrorCode::SiteChanged
        || failure.code == ErrorCode::UnexpectedStatus && failure.message.contains(MAY_HAVE_CHANGED)
}

pub(crate) fn out_of_time(step: &Step) -> Failure {
    let (id, seconds) = (&step.id, limits::RUN_TIME.as_secs());
    limit(&format!(
        "The site had not answered step `{id}` when the run reached its limit of \
         {seconds} seconds. Try again later."
    ))
}

pub(crate) fn too_many_requests() -> Failure {
    limit(&format!(
        "The run reached its limit of {} requests, redirects included. Ask for less.",
        limits::REQUESTS
    ))
}

pub(crate) fn too_many_iterations(step: &Step, count: usize) -> Failure {
    limit(&format!(
        "Step `{}` would repeat {count} times, and the limit is {} iterations per loop. \
         Ask for less.",
        step.id,
        limits::LOOP_ITERATIONS
    ))
}

pub(crate) fn too_large(step: &Step) -> Failure {
    limit(&format!(
        "The answer to step `{}` is over the limit of {} MB per response. Ask for less.",
        step.id,
        limits::RESPONSE_BYTES >> 20
    ))
}

pub(crate) fn schema_too_costly() -> Failure {
    limit(&format!(
        "Checking the result against the recipe's schema passed the limit of {} branches. The \
         schema needs fewer alternatives.",
        limits::SCHEMA_BRANCHES
    ))
}

pub(crate) fn holes_too_large() -> Failure {
    limit(&format!(
        "The values for one request are over the limit of {} MB in memory. Send less.",
        limits::HOLE_BYTES >> 20
    ))
}

pub(crate) fn extracts_too_much(step: &Step) -> Failure {
    limit(&format!(
        "With step `{}`, the run would keep more than its limit of {} MB. Ask for less.",
        step.id,
        limits::EXTRACTED_BYTES >> 20
    ))
}

pub(crate) fn unreadable(step: &Step, why: &Unreadable) -> Failure {
    let id = &step.id;
    match why {
        Unreadable::NotA { expected, found } => {
            site_changed(&format!("step `{id}` expects {expected}, and got {found}"))
        }
        Unreadable::Beyond(bound) => {
            limit(&format!("The answer to step `{id}` is over the limit of {bound}. Ask for less."))
        }
        Unreadable::Expression { source, error } => in_step(step, source, error),
    }
}

/// For an expression over what the site sent.
pub(crate) fn in_step(step: &Step, source: &str, error: &EvaluationError) -> Failure {
    evaluation(source, error, |cause| site_changed(&format!("in step `{}`, {cause}", step.id)))
}

pub(crate) fn missing_token(name: &str, step: &str) -> Failure {
    site_changed(&format!("step `{step}` did not find the token `{name}`"))
}

pub(crate) fn token_is_the_page_s(name: &str) -> Failure {
    let message = format!(
        "The token `{name}` holds the value of a cookie or storage token, which never leaves the \
         browser. Mend the recipe to use that token in its place."
    );
    Failure::new(ErrorCode::RecipeInvalid, message)
}

pub(crate) fn unmarked_mutation(step: &Step) -> Failure {
    let message = format!(
        "The values turn step `{}` into a GraphQL mutation, and it may only read. That request \
         was not sent. Use a recipe that writes.",
        step.id
    );
    Failure::new(ErrorCode::WriteDenied, message)
}

pub(crate) fn write_redirected(step: &Step, status: u16) -> Failure {
    let message = format!(
        "The site answered the write `{}` with status {status}, which asks to send it again. Wield \
         never does.",
        step.id
    );
    Failure::new(ErrorCode::UnexpectedStatus, message)
}

fn limit(message: &str) -> Failure {
    Failure::new(ErrorCode::LimitExceeded, message)
}

pub(crate) fn site_changed(cause: &str) -> Failure {
    let message = format!(
        "The site's answer no longer fits the recipe: {cause}. The person can check in the \
         browser that the site works; if it does, the recipe needs mending."
    );
    Failure::new(ErrorCode::SiteChanged, message)
}

/// `mismatch` words the case where the data does not fit, since whose fault that is varies.
pub(crate) fn evaluation(
    source: &str,
    error: &EvaluationError,
    mismatch: impl FnOnce(&str) -> Failure,
) -> Failure {
    let source = shorten(source, 80);
    match error {
        EvaluationError::Mismatch(cause) => mismatch(&format!("`{source}` failed: {cause}")),
        bound => {
            limit(&format!("The expression `{source}` was stopped, as {bound}. Ask for less."))
        }
    }
}

pub(crate) fn unexpected_status(step: &Step, response: &Response) -> Failure {
    let (id, status) = (&step.id, response.status);
    let advice = match status {
        403 => "The person may lack access, or may need to log in.",
        404 | 405 | 410 => MAY_HAVE_CHANGED,
        500.. => "The site has trouble. Try again later.",
        _ => "Check the params, and that the site works in the browser.",
    };
    let message = format!("The site answered step `{id}` with status {status}. {advice}");
    Failure::new(ErrorCode::UnexpectedStatus, message)
}

/// For a status that the step does not accept, if it says more than that.
pub(crate) fn pushed_back(response: &Response, is_write: bool, now: Timestamp) -> Option<Failure> {
    let (status, wait) = (response.status, response.retry_after(now));
    // 520 and 524 are Cloudflare's numbers for the same.
    if is_write && matches!(status, 502 | 504 | 520 | 524) {
        let message = format!("A gateway lost the site's answer to a write (status {status}).");
        return Some(Failure::new(ErrorCode::WriteUnconfirmed, message));
    }
    if status != 429 && wait.is_none() {
        return None;
    }
    let when = wait.map_or("later".to_owned(), |seconds| format!("in {seconds} seconds"));
    let message = format!("The site asks for a pause (status {status}). Try again {when}.");
    Some(Failure { retry_after_seconds: wait, ..Failure::new(ErrorCode::RateLimited, message) })
}

pub(crate) fn bot_check(site: &Site, target: &Target, vendor: &str) -> Failure {
    let link = target.absolute(site.start_path.as_deref().unwrap_or("/"));
    let message = format!(
        "{} answered with a bot check ({vendor}), and Wield does not get round those. Ask the \
         person to open {link} in their browser, pass the check if one shows, and click or scroll \
         once. Try again only after that.",
        site.name
    );
    Failure::new(ErrorCode::SiteChallenge, message).with_url(link)
}

pub(crate) fn site_error(step: &Step, said: &Value) -> Failure {
    let text = said.as_str().map_or_else(|| said.to_string(), str::to_owned);
    reported(step, &format!("{:?}", shorten(&text, 300)))
}

/// For a step with no `message` of the site's to quote.
pub(crate) fn failed_check(step: &Step, check: &str, saw: &[(String, Value)]) -> Failure {
    let values = saw.iter().take(3).map(|(name, value)| {
        format!(", with {} = {}", shorten(name, 60), shorten(&value.to_string(), 120))
    });
    reported(step, &format!("`{}` does not hold{}", shorten(check, 80), values.collect::<String>()))
}

fn reported(step: &Step, what: &str) -> Failure {
    let message =
        format!("The site reported a failure at step `{}`: {what}. Check the params.", step.id);
    Failure::new(ErrorCode::SiteError, message)
}

pub(crate) fn redirected_away(step: &Step, to: Option<&Url>) -> Failure {
    let place = match to.map(Url::origin) {
        Some(origin) if origin.is_tuple() => shorten(&origin.ascii_serialization(), 120),
        _ => "an address".to_owned(),
    };
    let message = format!(
        "The site redirected step `{}` to {place}, which the recipe may not use, so nothing was \
         sent there. The person can check in the browser whether the site has moved or wants a \
         login.",
        step.id
    );
    Failure::new(ErrorCode::OriginBlocked, message)
}
