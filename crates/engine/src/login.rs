use url::Url;
use wield_recipe::format::Site;
use wield_recipe::{ErrorCode, Failure, Target};

/// `login_required`, with the link that the person should open.
pub fn login_required(site: &Site, target: &Target) -> Failure {
    let link = login_link(site, target).unwrap_or_else(|| target.url.clone());
    let message = format!(
        "The person is not logged in to {}. Ask them to log in at {link} in the browser that has \
         Wield's extension, then run this again.",
        site.name
    );
    Failure::new(ErrorCode::LoginRequired, message).with_url(link)
}

/// Matches by the login page's path and its own query members; a site adds more, such as `next`.
pub(crate) fn is_login_page(site: &Site, target: &Target, url: &Url) -> bool {
    let Some(Ok(login)) = login_link(site, target).as_deref().map(Url::parse) else { return false };
    (url.origin() == login.origin() || target.allows(url))
        && url.path().trim_end_matches('/') == login.path().trim_end_matches('/')
        && login.query_pairs().all(|member| url.query_pairs().any(|other| other == member))
}

fn login_link(site: &Site, target: &Target) -> Option<String> {
    site.login_url.as_deref().map(|link| target.absolute(link))
}
