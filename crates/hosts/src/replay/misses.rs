//! The wording of each way that a recording can fail to answer.

use url::{Position, Url};
use wield_recipe::format::{Method, Step};
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure};

use crate::har::{Entry, Har};

const NEAREST: usize = 3;

pub(super) fn no_match(har: &Har, step: &Step, method: Method, url: &Url) -> Failure {
    let (method, path) = (method.to_string(), shorten(url.path(), 200));
    let distance = |entry: &&Entry| {
        (strsim::levenshtein(&path, &shorten(entry.url.path(), 200)), entry.method != method)
    };
    let mut entries: Vec<&Entry> = har.entries.iter().collect();
    entries.sort_by_cached_key(distance);
    entries.dedup_by_key(|entry| (&entry.method, entry.url.path()));
    let nearest: Vec<String> =
        entries.iter().take(NEAREST).map(|entry| describe(&entry.method, &entry.url)).collect();
    miss(format!(
        "The recording has no {method} {path}, which step `{}` asks for. The nearest requests \
         are: {}. Check the step's URL and the params, or record the task again.",
        step.id,
        nearest.join("; ")
    ))
}

pub(super) fn no_further_page(step: &Step, method: Method, url: &Url) -> Failure {
    miss(format!(
        "Step `{}` asks for another page, {}, and the recording has only pages that were replayed \
         already. Record all of them, or lower `max_pages`.",
        step.id,
        describe(&method.to_string(), url)
    ))
}

pub(super) fn unusable(step: &Step, entry: &Entry, cause: &str) -> Failure {
    miss(format!(
        "The recording has {} for step `{}`, but {cause}. Record it again with the cache \
         disabled, and export it with content.",
        describe(&entry.method, &entry.url),
        step.id
    ))
}

/// A recording from a browser still holds its secrets, so a query shows only its names.
pub(super) fn describe(method: &str, url: &Url) -> String {
    let names: Vec<_> = url.query_pairs().map(|(name, _)| format!("{name}=…")).collect();
    let query = if names.is_empty() { String::new() } else { format!("?{}", names.join("&")) };
    shorten(&format!("{method} {}{query}", &url[Position::BeforeHost..Position::AfterPath]), 200)
}

fn miss(message: String) -> Failure {
    Failure::new(ErrorCode::NetworkError, message)
}
