//! `wield confirm` and `wield forget`.

use std::path::Path;

use serde_json::json;
use wield_bridge::RunHandle;
use wield_catalog::own;
use wield_recipe::text::did_you_mean;
use wield_recipe::{ErrorCode, Failure, Instance, RecipeId, Target};

use super::attend::attend;
use super::{AGENT, lint};
use crate::cli::usage;
use crate::render::{terminal, text};
use crate::report::Report;
use crate::service::{Service, warnings_in};
use crate::teach::{self, Draft, Order};

pub async fn confirm(file: &Path, url: Option<&str>) -> Result<Report, Failure> {
    let (recipe, text) = match lint::load(file) {
        Ok(loaded) => loaded,
        Err(problems) => return Ok(*problems),
    };
    let (service, site) = (Service::open()?, &recipe.site);
    let instance = match (url, &site.origin) {
        (None, Some(_)) => None,
        (Some(_), Some(origin)) => {
            return Err(usage(format!("{} always runs on {origin}. Leave --url out.", recipe.id)));
        }
        (Some(url), None) => Some(Instance {
            site: site.id.clone(),
            name: Instance::DEFAULT_NAME.to_owned(),
            url: Instance::parse_url(url).map_err(|advice| usage(format!("--url: {advice}.")))?.0,
            more_origins: Vec::new(),
        }),
        (None, None) => {
            let bound = service.instances()?;
            let target = Target::resolve(site, None, &bound)
                .map_err(|_| usage(format!("Say where your {} is with --url URL.", site.id)))?;
            target.instance.and_then(|name| site.instance_named(&name, &bound).cloned())
        }
    };
    learn(&service, Order::Confirm(Draft { text, instance, ..Draft::default() })).await
}

/// Waits for a lesson that ends with a recipe.
pub async fn learn(service: &Service, order: Order) -> Result<Report, Failure> {
    let handle = RunHandle::default();
    let result = attend(&handle, teach::learn(service, order, AGENT, &handle)).await??;
    let id = text(&result["recipe"]);
    let place = match result["instance"].as_str() {
        None | Some(Instance::DEFAULT_NAME) => String::new(),
        Some(name) => format!(", for --instance {}", terminal::line(name)),
    };
    let shown =
        format!("Saved {id}, version {}{place}.\nNext: wield show {id}\n", result["version"]);
    let warnings = warnings_in(&result);
    Ok(Report::new(result, shown).with_warnings(warnings))
}

pub fn forget(id: &RecipeId) -> Result<Report, Failure> {
    let service = Service::open()?;
    let (home, lock) = (&service.home, service.home.lock()?);
    let all = own::latest(home);
    if !all.contains_key(id) {
        let near = did_you_mean(id.as_str(), all.keys().map(RecipeId::as_str));
        let message =
            format!("{id} is not a recipe of your own.{near} `wield status` lists those.");
        return Err(Failure::new(ErrorCode::RecipeNotFound, message));
    }
    own::remove(home, id, &lock)?;
    wield_catalog::relist(home, &service.key, &lock)?;
    let after = match service.catalog().load(id.as_str()) {
        Ok(next) if next.unsigned_file.is_none() => match next.source() {
            Some(source) => format!(" The recipe of the source {source} with that id runs again."),
            None => " The built-in recipe with that id runs again.".to_owned(),
        },
        _ => String::new(),
    };
    Ok(Report::new(json!({"ok": true, "removed": id}), format!("Deleted your {id}.{after}\n")))
}
