use serde_json::json;
use wield_catalog::Binding;
use wield_recipe::text::did_you_mean;
use wield_recipe::{ErrorCode, Failure, Instance, RecipeId, SiteId};

use super::{pin, site_request};
use crate::binding::{self, change};
use crate::cli::{SiteAddArgs, SiteCommand, usage};
use crate::render::{table, terminal};
use crate::report::Report;
use crate::service::Service;

pub async fn site(command: SiteCommand) -> Result<Report, Failure> {
    let service = Service::open()?;
    match command {
        SiteCommand::Add(args) => add(&service, args),
        SiteCommand::List => list(&service),
        SiteCommand::Remove { site, name } => remove(&service, &site, name.as_deref()),
        SiteCommand::Pin { site, profile, name } => pin::pin(&service, site, name, profile).await,
        SiteCommand::Unpin { site, name } => pin::unpin(&service, &site, name),
        SiteCommand::Request(args) => site_request::request(&service, args),
    }
}

fn add(service: &Service, args: SiteAddArgs) -> Result<Report, Failure> {
    let SiteAddArgs { site, url, name, more_origins, allow_http } = args;
    let instance = binding::check(Instance { site, name, url, more_origins }, allow_http)?;
    let replaced = change(service, |instances| Ok(binding::put(instances, instance.clone())))?;
    let replaced = replaced.filter(|old| old.url != instance.url);

    let Instance { site, url, .. } = &instance;
    let mut warnings: Vec<String> = without_recipes(service, site).into_iter().collect();
    warnings.extend(replaced.map(|old| {
        format!("This replaces {}. To keep both, add that again with --name NAME.", old.url)
    }));
    warnings.extend(rivalry(service, site)?);
    let served = service.catalog().sites_served_by(site).join(", ");
    let mut shown = format!("Bound {site} to {url}.\n");
    if !served.is_empty() {
        shown += &format!("Recipes of {served} run on it too.\n");
    }
    shown += &format!("Next: log in there in your browser, then: wield find {site}\n");
    let json = json!({"ok": true, "instance": instance, "warnings": warnings});
    Ok(Report::new(json, terminal::escape(&shown)).with_warnings(warnings))
}

/// Only a warning, since the AI app may have a `WIELD_RECIPES_DIR` that this shell lacks.
pub(super) fn without_recipes(service: &Service, site: &SiteId) -> Option<String> {
    let catalog = service.catalog();
    let compatible = catalog.compatible_sites();
    let sites =
        || catalog.ids().map(RecipeId::site).chain(compatible.iter().map(|it| it.1.as_str()));
    (!sites().any(|known| known == site.as_str()))
        .then(|| format!("No recipe is for {site}.{}", did_you_mean(site.as_str(), sites())))
}

/// If some recipes now run on `added` and on another site's instance as well.
fn rivalry(service: &Service, added: &SiteId) -> Result<Option<String>, Failure> {
    let (bound, catalog) = (service.instances()?, service.catalog());
    let pairs = catalog.compatible_sites();
    let warning = pairs.iter().find_map(|&(site, _)| {
        let serves = |id: &SiteId| id.as_str() == site || pairs.contains(&(site, id));
        let other =
            bound.iter().find(|it| serves(added) && serves(&it.site) && it.site != *added)?;
        Some(format!(
            "{0} is bound too, and recipes of {site} run on both. So each run of them says where \
             it goes, as in --instance {0}:{1}.",
            other.site, other.name
        ))
    });
    Ok(warning)
}

fn list(service: &Service) -> Result<Report, Failure> {
    let instances = service.bindings()?;
    let shows_source = instances.iter().any(|binding| binding.source.is_some());
    let columns = &["site", "name", "address", "bound by"][..if shows_source { 4 } else { 3 }];
    let row = |Binding { instance, source, .. }: &Binding| {
        let more = instance.more_origins.iter().map(|origin| format!(", {origin}"));
        let reach = instance.url.clone() + &more.collect::<String>();
        let by = source.as_ref().map_or("you".to_owned(), |name| format!("the policy of {name}"));
        [instance.site.to_string(), instance.name.clone(), reach, by][..columns.len()].to_vec()
    };
    let shown = if instances.is_empty() {
        "No site is bound. Bind one with: wield site add SITE URL\n".to_owned()
    } else {
        table::table(columns, instances.iter().map(row))
    };
    Ok(Report::new(json!({"ok": true, "instances": instances}), shown))
}

fn remove(service: &Service, site: &SiteId, name: Option<&str>) -> Result<Report, Failure> {
    let is_meant = |one: &Instance| one.site == *site && name.is_none_or(|n| one.name == n);
    let source =
        service.bindings()?.into_iter().find(|it| is_meant(&it.instance)).and_then(|it| it.source);
    let removed = change(service, |instances| {
        let mut meant: Vec<Instance> = instances.extract_if(.., |one| is_meant(one)).collect();
        if meant.len() > 1 {
            let names: Vec<&str> = meant.iter().map(|one| one.name.as_str()).collect();
            return Err(usage(format!("Say which {site} with --name: {}.", names.join(", "))));
        }
        meant.pop().ok_or_else(|| {
            let message = match source {
                Some(source) => format!(
                    "The policy of the source {source} binds {site}, and only its organisation can \
                     remove that. A binding of your own goes before it: wield site add {site} URL"
                ),
                None => {
                    format!("{site} has no such instance. `wield site list` shows what is bound.")
                }
            };
            Failure::new(ErrorCode::SiteNotAdded, message)
        })
    })?;
    let shown = terminal::escape(&format!("Removed {site} at {}.\n", removed.url));
    Ok(Report::new(json!({"ok": true, "removed": removed}), shown))
}
