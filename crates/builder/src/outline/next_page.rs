//! Tells how the address of a list's next page differs from this one's.

use std::sync::LazyLock;

use regex::Regex;
use url::Url;
use wield_hosts::secret_names;

use super::Scout;
use crate::names;
use crate::trace::{NextLink, PathEnd, Place};

/// As in `/page/2`, `/page-2` and `/page2.html`.
static PAGE_IN_PATH: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"^(page|seite)[-_/]?[0-9]{1,3}(\.html?)?$").expect("valid"));

impl Scout<'_> {
    /// If `link` is this request's address with another page of it named.
    pub(super) fn next_link(&self, link: &str, place: Place) -> Option<NextLink> {
        let next = self.url.join(link).ok().filter(|it| it.origin() == self.url.origin())?;
        let (own, theirs) = (members(self.url), members(&next));
        let changed: Vec<&String> =
            theirs.iter().filter(|it| !own.contains(it)).map(|(name, _)| name).collect();
        if changed.is_empty() {
            let in_path = Some(self.path_end(&next)?);
            return Some(NextLink { place, member: String::new(), text: None, in_path });
        }
        let turning = changed.iter().find(|name| {
            names::is_paging(name) && !names::is_page_size(name) || secret_names::is_cursor(name)
        });
        let member = if next.path() == self.url.path() {
            turning.or(changed.first().filter(|_| changed.len() == 1))?
        } else {
            // A fragment links to the page that it is a part of, and takes the same query.
            let is_above = segments(self.url).starts_with(&segments(&next));
            let is_same_query = !own.is_empty() && own.iter().all(|it| theirs.contains(it));
            turning.filter(|_| is_same_query || is_above && own.is_empty())?
        };
        self.secrets.is_plain(member).then(|| NextLink {
            place,
            member: (*member).clone(),
            text: None,
            in_path: None,
        })
    }

    fn path_end(&self, next: &Url) -> Option<PathEnd> {
        let (own, theirs) = (segments(self.url), segments(next));
        let shared = own.iter().zip(&theirs).take_while(|(a, b)| a == b).count();
        let (old, new) = (&own[shared..], &theirs[shared..]);
        let before = own[..shared].last().copied().unwrap_or_default();
        let word_in = |end: &str| Some(PAGE_IN_PATH.captures(end)?[1].to_owned());
        let word =
            word_in(&new.join("/")).or_else(|| word_in(&format!("{before}/{}", new.first()?)));
        // After `/orders/1`, `/orders/2` is another order.
        let is_bare_number =
            new == ["2"] && (old.is_empty() || old == ["1"] && self.wanted.echoes_given(before));
        let says_page = word.is_some() && old.len() <= 1 && new.len() <= 2 - old.len();
        (says_page || is_bare_number).then(|| PathEnd {
            replaces_last: !old.is_empty(),
            segments: new.iter().map(|it| self.tag(it)).collect(),
            word,
        })
    }
}

fn members(url: &Url) -> Vec<(String, String)> {
    url.query_pairs().into_owned().filter(|(_, value)| !value.is_empty()).collect()
}

fn segments(url: &Url) -> Vec<&str> {
    url.path().split('/').filter(|it| !it.is_empty()).collect()
}
