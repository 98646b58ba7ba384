//! Where a recipe's requests go, and what about such an address should make a reader look twice.

use std::fmt;

use url::{Host, Url};
use wield_hosts::plain::Guard;
use wield_recipe::domain::registrable;
use wield_recipe::format::{Site, Step};
use wield_recipe::request::stand_in_holes;
use wield_recipe::text::shorten;
use wield_recipe::{Origin, Recipe};

/// Endings that no public name has.
const PRIVATE_ENDINGS: [&str; 8] =
    [".local", ".localdomain", ".internal", ".intranet", ".lan", ".corp", ".home", ".home.arpa"];
/// More than any origin has that can be looked up.
const MOST_CHARACTERS: usize = 300;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Destination {
    /// Wherever the person has bound the site.
    Instance,
    Origin(Origin),
}

impl Destination {
    /// That of the tab which sends the requests.
    pub fn home_of(recipe: &Recipe) -> Self {
        recipe.site.origin.clone().map_or(Self::Instance, Self::Origin)
    }

    pub fn of(recipe: &Recipe, step: &Step) -> Self {
        // Holes stand only in the path, so any value gives the same origin.
        let url = step.request.url.fill_text(&stand_in_holes(&step.request)).unwrap_or_default();
        Self::of_link(recipe, &url)
    }

    /// Of a path or a whole URL.
    pub fn of_link(recipe: &Recipe, link: &str) -> Self {
        let named = Url::parse(link).ok().as_ref().and_then(Origin::of);
        named.map_or_else(|| Self::home_of(recipe), Self::Origin)
    }

    /// By its text alone: no name is looked up.
    pub fn cautions(&self) -> Vec<String> {
        let Self::Origin(origin) = self else { return Vec::new() };
        let Ok(url) = Url::parse(origin.as_str()) else { return Vec::new() };
        let name = url.domain().unwrap_or_default().trim_end_matches('.');
        let is_private = match url.host() {
            Some(Host::Ipv4(address)) => !Guard::default().allows(address.into()),
            Some(Host::Ipv6(address)) => !Guard::default().allows(address.into()),
            _ => !name.contains('.') || PRIVATE_ENDINGS.iter().any(|end| name.ends_with(end)),
        };
        let mut cautions = Vec::new();
        if origin.is_loopback() || name.rsplit('.').next() == Some("localhost") {
            cautions.push("Loopback: the person's own computer".into());
        } else if is_private {
            cautions.push("Private address: inside the person's network".into());
        }
        if name.split('.').any(|label| label.starts_with("xn--")) {
            cautions.push(format!("Punycode: reads as {}", url::quirks::domain_to_unicode(name)));
        }
        if origin.is_exposed() {
            cautions.push("Not encrypted".into());
        }
        cautions
    }
}

/// Whether the site's id is in the registrable domain of its origin. An instance has no origin.
pub(super) fn is_named_by_id(site: &Site) -> bool {
    let Some(url) = site.origin.as_ref().and_then(|it| Url::parse(it.as_str()).ok()) else {
        return true;
    };
    let (id, domain) = (site.id.as_str(), url.domain().and_then(registrable));
    url.host_str() == Some(id) || domain.is_some() && domain == registrable(id)
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Instance => f.write_str("the person's own instance"),
            Self::Origin(origin) => f.write_str(&shorten(origin.as_str(), MOST_CHARACTERS)),
        }
    }
}
