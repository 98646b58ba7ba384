//! What a browser's headers say of where a request went, and where it came from.

use std::convert::Infallible;

use axum::extract::FromRequestParts;
use axum::http::header::{HOST, ORIGIN};
use axum::http::request::Parts;
use url::Url;
use wield_recipe::Origin;

use crate::{ErrorKind, Registry, Result};

pub(super) struct Visit {
    /// The registry's own, if `Host` holds a host and nothing else. It is the visitor's word, so it
    /// is shown only to them, and no link or redirect is made of it.
    address: Option<Origin>,
    pub is_https: bool,
    is_from_elsewhere: bool,
}

impl<S: Sync> FromRequestParts<S> for Visit {
    type Rejection = Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Infallible> {
        let header = |name: &str| parts.headers.get(name).map(|it| it.to_str().unwrap_or_default());
        let (host, origin) = (header(HOST.as_str()).unwrap_or_default(), header(ORIGIN.as_str()));
        // Whoever claims this falsely only locks themselves out, so it needs no trusted proxy.
        let is_https = header("x-forwarded-proto").is_some_and(|it| it.starts_with("https"))
            || origin.is_some_and(|origin| origin.starts_with("https://"));
        let address = address_of(host, is_https);
        let is_from_elsewhere = match (header("sec-fetch-site"), origin) {
            (Some(site), _) => !["same-origin", "none"].contains(&site),
            // Browsers send the header above only over https or to loopback.
            (None, Some(origin)) => address.as_ref().is_none_or(|own| own.as_str() != origin),
            (None, None) => false,
        };
        Ok(Self { address, is_https, is_from_elsewhere })
    }
}

fn address_of(host: &str, is_https: bool) -> Option<Origin> {
    let scheme = if is_https { "https" } else { "http" };
    let is_plain = host.chars().all(|c| c.is_ascii_alphanumeric() || "._-[]:".contains(c));
    Origin::of(&Url::parse(&format!("{scheme}://{host}")).ok().filter(|_| is_plain)?)
}

impl Visit {
    /// For each form that changes something.
    pub fn refuse_other_sites(&self) -> Result<()> {
        let message = "The form was sent from another site, so nothing was done. Use the form on \
            this registry's own page.";
        if self.is_from_elsewhere { Err(ErrorKind::Forbidden.because(message)) } else { Ok(()) }
    }

    pub async fn add_command(&self, registry: &Registry) -> Result<String> {
        let address = self.address.as_ref().map_or("URL", Origin::as_str);
        let fingerprint = registry.key_list().await?.root.fingerprint();
        Ok(format!("wield source add {address} --key {fingerprint}"))
    }
}
