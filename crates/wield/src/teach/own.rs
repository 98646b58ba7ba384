//! Makes a confirmed draft one of the person's own recipes.

use std::sync::Arc;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wield_builder::repair::Shape;
use wield_catalog::own;
use wield_recipe::format::Site;
use wield_recipe::{ErrorCode, Failure, Instance, RecipeId, Target};

use super::trial::Trial;
use super::{Draft, in_background};
use crate::install;
use crate::service::Service;

/// The run that the person confirmed.
#[derive(Serialize, Deserialize)]
pub struct Verified {
    pub at: String,
    /// The name of the instance.
    pub instance: Option<String>,
    pub params: Value,
    pub shape: Shape,
}

#[derive(Serialize, Deserialize)]
pub struct Saved {
    pub id: RecipeId,
    pub version: u32,
    pub instance: Option<Instance>,
}

#[derive(Serialize)]
pub struct Replaced {
    pub version: u32,
    pub is_own: bool,
    /// The one that it comes from, unless it is own or built in.
    pub source: Option<String>,
}

pub fn replaced_by(service: &Service, id: &RecipeId) -> Option<Replaced> {
    let own = own::latest(&service.home).remove(id);
    let catalog = service.catalog();
    let source = catalog.holding_source(id).map(|holder| holder.source.clone());
    Some(Replaced { version: own.max(catalog.signed_version(id))?, is_own: own.is_some(), source })
}

/// The bound instance that covers `wanted`, or else `wanted` under a name that changes no other.
pub fn place(site: &Site, mut wanted: Instance, bound: &[Instance]) -> Result<Instance, Failure> {
    let (url, origin) = Instance::parse_url(&wanted.url)
        .map_err(|advice| Failure::new(ErrorCode::InvalidParams, format!("URL: {advice}.")))?;
    let others: Vec<&Instance> = bound.iter().filter(|other| site.is_served_by(other)).collect();
    let covers = |other: &&&Instance| {
        other.url == url && wanted.more_origins.iter().all(|it| other.more_origins.contains(it))
    };
    let is_same = |it: &&&Instance| (&it.site, &it.name) == (&wanted.site, &wanted.name);
    let mut covering = others.iter().filter(covers);
    if let Some(same) = covering.clone().find(is_same).or(covering.next()) {
        return Ok((*same).clone());
    }
    // Even a free `default` would take over the runs that name no instance.
    let host = origin.as_str().split_once("://").map_or("", |(_, host)| host);
    let host: String = host.replace(':', "-").replace(['[', ']'], "").chars().take(50).collect();
    let mut names = std::iter::once(host.clone()).chain((2..).map(|n| format!("{host}-{n}")));
    wanted.name = match others.as_slice() {
        [] => Instance::DEFAULT_NAME.to_owned(),
        _ => names.find(|name| others.iter().all(|it| it.name != *name)).unwrap_or_default(),
    };
    Ok(Instance { site: site.id.clone(), url, ..wanted })
}

pub(super) async fn save(
    service: &Service,
    draft: Draft,
    target: &Target,
    Trial { params, exchanges, .. }: Trial,
) -> Result<Saved, Failure> {
    let recipe = draft.recipe()?;
    let (of, target) = (Arc::clone(&recipe), target.clone());
    let (shape, params) =
        in_background(move || Ok((Shape::of(&of, &target, &params, &exchanges), params))).await?;

    // The key may have been replaced while the window was open.
    let (home, key) = (&service.home, &install::ensure(&service.home)?);
    let lock = home.lock()?;
    let (id, version) = (recipe.id.clone(), recipe.version.get());
    if own::latest(home).get(&id).is_some_and(|taken| *taken >= version) {
        let message =
            format!("Another {id} was saved meanwhile, so this one was not. Start again.");
        return Err(Failure::new(ErrorCode::BuildFailed, message));
    }
    let mut instances = home.instances()?;
    let bound = service.catalog().policies().instances(instances.clone());
    let instance = draft.instance.map(|wanted| place(&recipe.site, wanted, &bound)).transpose()?;
    let name = instance.as_ref().map(|instance| recipe.site.name_of(instance, &bound));
    let verified = Verified { at: Timestamp::now().to_string(), instance: name, params, shape };
    own::save(home, key, (&recipe, &draft.text), &verified, &lock)?;
    if let Some(new) = instance.clone().filter(|instance| !bound.contains(instance)) {
        instances.push(new);
        home.save_instances(instances, &lock)?;
        home.renew_trust_file(key, &lock)?;
    }
    wield_catalog::relist(home, key, &lock)?;
    Ok(Saved { id, version, instance })
}

#[cfg(test)]
mod tests {
    use wield_home::{Home, files};
    use wield_recipe::Recipe;

    use super::*;
    use crate::embedded;

    const NOTE: &str = r#"{"format":1,"verified":{"at":"2026-03-01T08:00:00Z","instance":"work",
        "params":{"query":"tomato"},"shape":{"format":1,"key":[1,2,3,4],"unread_tokens":{},
        "groups":{"search.rows":{"rows":3,"fields":{"search.rows.id":{"place":7,"kind":"number",
        "names":[{"spelled":7,"meant":[7]}],"present":3,"rows":3,"tags":[8,9,10]}}}}}}}"#;

    #[test]
    fn a_note_of_format_1_opens() {
        let folder = tempfile::tempdir().unwrap();
        let home = Home::at(folder.path()).unwrap();
        let recipe = Recipe::parse(embedded::recipes()[0]).unwrap();
        let path = own::path(&home, &recipe.id, recipe.version.get()).with_extension("verified");
        files::write(&path, NOTE.as_bytes()).unwrap();
        let note: Verified = own::note(&home, &recipe).unwrap().unwrap();
        assert_eq!(note.instance.as_deref(), Some("work"));
        assert_eq!(note.params["query"], "tomato");
        let shape = serde_json::to_value(note.shape).unwrap();
        assert_eq!(shape["groups"]["search.rows"]["fields"]["search.rows.id"]["tags"][2], 10);
    }
}
