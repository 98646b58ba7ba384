//! Binding self-hosted software to its address: the rules that `wield site add` and the extension's
//! window share.

pub mod offer;
pub mod window;

use wield_recipe::{Failure, Instance};

use crate::cli::usage;
use crate::service::Service;

/// Gives it with its URL in the stored form. `extension/bind/verdict.js` says the same beforehand.
pub fn check(instance: Instance, allow_http: bool) -> Result<Instance, Failure> {
    let (url, origin) =
        Instance::parse_url(&instance.url).map_err(|advice| usage(format!("URL: {advice}.")))?;
    let mut origins = instance.more_origins.iter().chain(std::iter::once(&origin));
    if let Some(open) = origins.find(|one| one.is_exposed() && !allow_http) {
        return Err(usage(format!(
            "{open} is not encrypted, so others on the network could read your login. Use its \
             https address, or pass --allow-http."
        )));
    }
    if !Instance::is_name(&instance.name) {
        return Err(usage("--name takes letters, digits, '.', '_' and '-', such as work."));
    }
    Ok(Instance { url, ..instance })
}

/// The window shows an agent's name for the instance, which must not pass for an address.
fn may_be_offered(name: &str) -> bool {
    Instance::is_name(name) && !name.contains('.')
}

/// Gives the one that had its site and name.
pub fn put(instances: &mut Vec<Instance>, new: Instance) -> Option<Instance> {
    let replaced = instances.extract_if(.., |it| it.site == new.site && it.name == new.name).next();
    instances.push(new);
    replaced
}

/// Saves the change, and tells the extension of it, unless `edit` fails.
pub fn change<T>(
    service: &Service,
    edit: impl FnOnce(&mut Vec<Instance>) -> Result<T, Failure>,
) -> Result<T, Failure> {
    let home = &service.home;
    let lock = home.lock()?;
    let mut instances = home.instances()?;
    let outcome = edit(&mut instances)?;
    home.save_instances(instances, &lock)?;
    home.renew_trust_file(&service.key, &lock)?;
    Ok(outcome)
}
