//! Signed texts from a registry or a static copy of one. Nothing here is verified yet.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use jiff::fmt::rfc2822::DateTimeParser;
use wield_home::Validator;
use wield_recipe::{ErrorCode, Failure, RecipeId, limits};
use wield_trust::{Scope, Signature, Signed};

use crate::remote::{Answer, Remote, is_quotable};

/// Room for about 100,000 recipes.
const MOST_INDEX_BYTES: usize = 64 * 1024 * 1024;
const INDEX_TIME: Duration = Duration::from_secs(5 * 60);
/// Of a key list, a policy, a signature or a recipe. A later version may allow larger recipes.
const MOST_BYTES: usize = 8 * limits::RECIPE_BYTES;

/// It holds the API key only for a member, and sends it only for what is the organisation's.
pub(super) struct Download {
    pub member: Remote,
    pub anyone: Remote,
    is_shut_out: AtomicBool,
}

impl Download {
    pub fn new(remote: Remote) -> Self {
        Self { anyone: remote.without_key(), member: remote, is_shut_out: false.into() }
    }

    /// Whether the registry has refused the API key for the organisation's index.
    pub fn is_shut_out(&self) -> bool {
        self.is_shut_out.load(Ordering::Relaxed)
    }

    pub fn keys(&self) -> Result<Signed, Failure> {
        signed(&self.anyone, "/v1/keys")
    }

    pub fn policy(&self) -> Result<Signed, Failure> {
        signed(&self.member, "/v1/policy")
    }

    /// `None` if it is still the one that `validator` came with, which is renewed otherwise.
    pub fn index(
        &self,
        scope: &Scope,
        validator: &mut Option<Validator>,
    ) -> Result<Option<Signed>, Failure> {
        const ROUTE: &str = "/v1/index";
        let condition = validator.as_ref().map(|validator| match validator {
            Validator::Etag(tag) => ("if-none-match", tag.as_str()),
            Validator::LastModified(time) => ("if-modified-since", time.as_str()),
        });
        let remote = self.for_scope(scope);
        let answer = remote.within(INDEX_TIME).fetch(ROUTE, condition, MOST_INDEX_BYTES)?;
        if answer.status == 304 && validator.is_some() {
            return Ok(None);
        }
        if *scope != Scope::Public && matches!(answer.status, 401 | 403) {
            self.is_shut_out.store(true, Ordering::Relaxed);
        }
        *validator = validator_of(&answer);
        with_signature(remote, ROUTE, answer).map(Some)
    }

    pub fn recipe(&self, scope: &Scope, id: &RecipeId, version: u32) -> Result<Signed, Failure> {
        let (remote, route) = (self.for_scope(scope), format!("/v1/recipes/{id}/{version}"));
        let answer = remote.fetch(&route, None, MOST_BYTES)?;
        if matches!(answer.status, 404 | 410) {
            let message = format!(
                "The registry's index lists version {version} of {id}, but the registry does not \
                 serve it (status {}). Try again, or tell its operator.",
                answer.status
            );
            return Err(Failure::new(ErrorCode::RecipeNotFound, message));
        }
        with_signature(remote, &route, answer)
    }

    fn for_scope(&self, scope: &Scope) -> &Remote {
        if *scope == Scope::Public { &self.anyone } else { &self.member }
    }
}

fn signed(remote: &Remote, route: &str) -> Result<Signed, Failure> {
    with_signature(remote, route, remote.fetch(route, None, MOST_BYTES)?)
}

/// A static copy has the signature in a file beside the text.
fn with_signature(remote: &Remote, route: &str, answer: Answer) -> Result<Signed, Failure> {
    if answer.status != 200 {
        return Err(answer.failure());
    }
    let signature = match answer.header("wield-signature") {
        Some(header) => header.to_owned(),
        None => match remote.fetch(&format!("{route}.sig"), None, MOST_BYTES)? {
            Answer { status: 200, body, .. } => text(body),
            Answer { status: 403 | 404, .. } => String::new(),
            failed => return Err(failed.failure()),
        },
    };
    let signature = signature.parse::<Signature>().ok().filter(|it| is_quotable(&it.scope));
    let signature = signature.map(|it| it.to_string()).unwrap_or_default();
    Ok(Signed { body: text(answer.body), signature })
}

/// What is not UTF-8 was not signed, and is refused as changed.
fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes).unwrap_or_default()
}

fn validator_of(answer: &Answer) -> Option<Validator> {
    if let Some(tag) = answer.header("etag") {
        return Some(Validator::Etag(tag.to_owned()));
    }
    let time = |name| DateTimeParser::new().parse_timestamp(answer.header(name)?).ok();
    // A file that was written in this very second may be written again with the same time.
    let is_settled = time("last-modified")? < time("date").unwrap_or_else(jiff::Timestamp::now);
    let modified = answer.header("last-modified").filter(|_| is_settled)?;
    Some(Validator::LastModified(modified.to_owned()))
}
