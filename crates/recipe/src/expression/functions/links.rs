//! URLs and their parts.

use percent_encoding::percent_decode_str;
use url::{Url, form_urlencoded};

use super::call::{Call, Computed};
use crate::request::escape;

/// A byte becomes three at most.
const CODING_COST: usize = 3;
const URL_COST: usize = 128;

pub(super) fn absolute_url(call: &mut Call, link: &str) -> Computed {
    let base = call.text(1)?;
    call.budget().spend(parsing_cost(link))?;
    call.budget().spend(parsing_cost(&base))?;
    let base = Url::parse(&base).map_err(|_| call.must_be(1, "an absolute URL"))?;
    Ok(base.join(link).ok().map(String::from).into())
}

fn parsing_cost(url: &str) -> usize {
    // Punycode takes time by the square of a label's length, up to a limit. Inline images are
    // the only long URLs in common use, and have no host.
    let punycode = if url.starts_with("data:") { 0 } else { (url.len() / 16).min(256) };
    url.len().saturating_mul(8 + punycode).saturating_add(URL_COST)
}

pub(super) fn query_param(call: &mut Call, url: &str) -> Computed {
    let name = call.text(1)?;
    call.budget().spend_each(url.len(), 2 * CODING_COST)?;
    let url = url.trim_ascii();
    let url = url.split_once('#').map_or(url, |(before, _)| before);
    let query = url.split_once('?').map_or("", |(_, query)| query);
    let found = form_urlencoded::parse(query.as_bytes()).find(|(key, _)| *key == name);
    Ok(found.map(|(_, value)| value).into())
}

pub(super) fn url_encode(call: &mut Call, text: &str) -> Computed {
    call.budget().spend_each(text.len(), CODING_COST)?;
    Ok(escape(text).into())
}

pub(super) fn url_decode(call: &mut Call, text: &str) -> Computed {
    call.budget().spend_each(text.len(), CODING_COST)?;
    Ok(percent_decode_str(text).decode_utf8_lossy().into())
}
