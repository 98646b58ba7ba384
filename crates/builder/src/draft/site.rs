//! Which site a draft is for.

use url::{Host, Url};
use wield_recipe::Origin;
use wield_recipe::domain::registrable;

use crate::placeholder::{self, As};
use crate::trace::Request;
use crate::{Wishes, names};

/// Endings that no public name has.
const PRIVATE_ENDINGS: &str =
    "localhost local localdomain lan home internal intranet corp arpa private";

/// In a host's name, they say which of a site's servers it is.
const SERVICES: &str = "www m mobile api apis oauth rest graphql gql gateway query export public";

pub(crate) struct Site {
    pub id: String,
    pub name: String,
    /// Neither its address nor its pages nor the person gave it a name.
    pub is_nameless: bool,
    /// Of the tab.
    pub origin: Origin,
    pub is_instance: bool,
}

impl Site {
    pub(super) fn of(main: &Request, wishes: &Wishes) -> Self {
        // A command that was copied from a public page and pointed at a local server.
        let is_repointed = is_private(&main.origin) && !is_private(&main.page);
        let origin = if is_repointed { &main.origin } else { &main.page }.clone();
        let url = Url::parse(origin.as_str()).ok();
        let host =
            url.as_ref().and_then(Url::domain).unwrap_or_default().trim_start_matches("www.");
        let bound = wishes.bound.iter().find(|it| is_at(&it.url, &origin));
        let is_instance =
            wishes.instance || bound.is_some() || is_private(&origin) || !origin.is_https();
        let label = host.split('.').next().filter(|it| !it.is_empty() && *it != "localhost");
        let stated = wishes.site_name.as_deref().map(|name| match placeholder::whole(name) {
            Some((_, tag)) => placeholder::write(As::Slug, &tag),
            None => slug(name),
        });
        let port =
            url.as_ref().and_then(Url::port).map_or(String::new(), |port| format!("-{port}"));
        let id = match (&wishes.id, bound) {
            (Some(id), _) => id.site().to_owned(),
            (_, Some(bound)) => bound.site.to_string(),
            _ if !is_instance => without_service(host).to_owned(),
            _ if !is_private(&origin) => host.replace('.', "-"),
            _ => label
                .map(str::to_owned)
                .or(stated.filter(|it| !it.is_empty()))
                .unwrap_or(format!("app{port}")),
        };
        let own_name = || {
            if is_instance && !id.contains('.') { super::words::capital(&id) } else { id.clone() }
        };
        let is_nameless = wishes.site_name.is_none() && id == format!("app{port}");
        Self {
            is_nameless,
            name: wishes.site_name.clone().unwrap_or_else(own_name),
            id,
            origin,
            is_instance,
        }
    }
}

/// Never less than the domain that somebody registered.
fn without_service(mut host: &str) -> &str {
    let domain = registrable(host).unwrap_or(host);
    while let Some((label, rest)) = host.split_once('.')
        && rest.len() >= domain.len()
        && names::ends_in(label.trim_end_matches(|c: char| c.is_ascii_digit()), SERVICES)
    {
        host = rest;
    }
    host
}

pub(crate) fn slug(name: &str) -> String {
    names::snake(&names::fold(name)).replace('_', "-")
}

pub(crate) fn is_at(url: &str, origin: &Origin) -> bool {
    Url::parse(url).is_ok_and(|url| Origin::of(&url).as_ref() == Some(origin))
}

fn is_private(origin: &Origin) -> bool {
    Url::parse(origin.as_str()).is_ok_and(|url| match url.host() {
        Some(Host::Domain(name)) => {
            name.rsplit_once('.').is_none_or(|(_, ending)| names::is_in(PRIVATE_ENDINGS, ending))
        }
        // An address is no name for a public site either.
        _ => true,
    })
}
