//! The cookies of one run, with the rules that a browser adds to RFC 6265.

use std::cmp::Reverse;

use cookie_store::{Cookie, CookieStore, RawCookie};
use url::{Host, Url};
use wield_recipe::Origin;
use wield_recipe::domain::registrable;

use crate::Credentials;
use crate::tab_view::Headers;

pub(super) struct Jar {
    store: CookieStore,
    /// Of the tab's page.
    site: String,
    /// Also those that were refused, replaced or deleted.
    pub seen: Credentials,
}

impl Jar {
    pub fn new(page: &Url) -> Self {
        Self { store: CookieStore::new(), site: site_of(page), seen: Credentials::default() }
    }

    pub fn store(&mut self, from: &Url, headers: &Headers) {
        for (_, line) in headers.iter().filter(|(name, _)| name == "set-cookie") {
            if let Ok(cookie) = RawCookie::parse(line.as_str())
                && is_acceptable(&cookie, from)
                && self.may_travel(&cookie, from)
            {
                // A browser, too, drops a cookie for another domain without a word.
                self.store.insert_raw(&cookie, from).ok();
            }
        }
    }

    pub fn header_for(&self, url: &Url) -> Option<String> {
        let sent = self.matching(url).filter(|cookie| self.may_travel(cookie, url));
        let pairs: Vec<String> = sent.map(|cookie| cookie.stripped().to_string()).collect();
        (!pairs.is_empty()).then(|| pairs.join("; "))
    }

    /// What `document.cookie` holds on `page`.
    pub fn readable_by(&self, page: &Url) -> impl Iterator<Item = (&str, &str)> {
        let readable = self.matching(page).filter(|cookie| cookie.http_only() != Some(true));
        readable.map(|cookie| cookie.name_value())
    }

    fn matching(&self, url: &Url) -> std::vec::IntoIter<&Cookie<'static>> {
        let mut cookies = self.store.matches(url);
        cookies.sort_by_key(|&cookie| (Reverse(cookie.path.len()), cookie.name()));
        cookies.into_iter()
    }

    /// As in a browser that blocks third-party cookies, so that no recipe comes to rely on them.
    fn may_travel(&self, cookie: &RawCookie, url: &Url) -> bool {
        (is_for_any_site(cookie) && cookie.partitioned() == Some(true)) || site_of(url) == self.site
    }
}

fn is_for_any_site(cookie: &RawCookie) -> bool {
    cookie.same_site().is_some_and(|same_site| same_site.is_none())
}

fn is_acceptable(cookie: &RawCookie, from: &Url) -> bool {
    let is_secure = cookie.secure() == Some(true);
    let may_be_secure = Origin::of(from).is_some_and(|from| from.is_https() || from.is_loopback());
    let is_for_a_suffix = cookie
        .domain()
        .is_some_and(|domain| Some(domain) != from.host_str() && registrable(domain).is_none());
    !is_for_a_suffix && if is_secure { may_be_secure } else { !is_for_any_site(cookie) }
}

/// The scheme and the registrable domain, which is what `SameSite` compares.
fn site_of(url: &Url) -> String {
    let host = match url.host() {
        Some(Host::Domain(name)) => registrable(name).unwrap_or(name),
        _ => url.host_str().unwrap_or_default(),
    };
    format!("{}://{host}", url.scheme())
}
