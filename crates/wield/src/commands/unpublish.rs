//! `wield unpublish`: revokes a version, from any computer that has the key for it.

use std::num::NonZeroU32;

use clap::Args;
use serde_json::json;
use url::form_urlencoded;
use wield_catalog::remote::{self, Method, Need, scopes};
use wield_recipe::{ErrorCode, Failure, RecipeId};

use super::AGENT;
use super::source::catch_up;
use crate::progress::Progress;
use crate::render::{list, terminal};
use crate::report::Report;
use crate::service::Service;

#[derive(Debug, Args)]
pub struct UnpublishArgs {
    /// The recipe
    id: RecipeId,
    /// Its number is never used again
    version: NonZeroU32,
    /// A public recipe, as a maintainer [default: one of your organisation, as its admin]
    #[arg(long)]
    public: bool,
    /// For the audit log, and for whoever asks for this version
    #[arg(long, value_name = "TEXT")]
    reason: Option<String>,
    /// Which registry, if several fit
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
}

pub fn unpublish(args: &UnpublishArgs) -> Result<Report, Failure> {
    let (service, UnpublishArgs { id, version, .. }) = (Service::open()?, args);
    let _progress = Progress::start("Waiting for the registry");
    let need = Need::Scope(if args.public { &[scopes::REVIEW] } else { &[scopes::ADMIN] });
    let (source, registry) = remote::connect(&service.home, args.source.as_deref(), need, AGENT)?;
    let registry = registry.quoting_in_full();
    // The route revokes whichever the key reaches, and both may have this id and version.
    let refusal = |cause: &str| {
        Failure::new(ErrorCode::RegistryError, format!("Nothing was revoked. {cause}"))
    };
    let whose = match (registry.key_owner()?.organisation, args.public) {
        (Some(name), false) => format!("the organisation {name}"),
        (None, true) => "everyone".to_owned(),
        (Some(name), true) => {
            return Err(refusal(&format!(
                "The API key is one of {name}. Use a maintainer's, or leave --public out."
            )));
        }
        (None, false) => {
            return Err(refusal(
                "The API key is of no organisation. Use an admin's, or pass --public.",
            ));
        }
    };
    let reason = args.reason.as_deref().unwrap_or_default();
    let query =
        form_urlencoded::Serializer::new(String::new()).append_pair("reason", reason).finish();
    let answer =
        registry.call(Method::DELETE, &format!("/v1/recipes/{id}/{version}?{query}"), None)?;

    let (is_new, warnings) =
        (!list(&answer["revoked"]).is_empty(), Vec::from_iter(catch_up(&service.home, &source)));
    let shown = format!(
        "Version {version} of {id} {} for {whose} at {}. With its next sync each computer stops \
         running it, and takes the latest version that is left.",
        if is_new { "is revoked" } else { "was revoked before" },
        source.name
    );
    let json = json!({
        "ok": true, "recipe": id, "version": version, "scope": answer["scope"],
        "source": source.name, "is_new": is_new, "warnings": warnings,
    });
    Ok(Report::new(json, terminal::line(&shown) + "\n").with_warnings(warnings))
}
