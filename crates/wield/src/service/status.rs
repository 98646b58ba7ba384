use serde_json::{Value, json};
use wield_bridge::BrowserStatus;
use wield_catalog::LoadedRecipe;
use wield_recipe::Failure;

use super::{Service, sources};
use crate::install;

impl Service {
    pub async fn status(&self) -> Result<Value, Failure> {
        let profiles = self.browser.browsers().await;
        let mut browser = json!({"connected": false, "profiles": profiles});
        // They are given once, under `pacing`.
        let mut sites = Vec::new();
        for profile in browser["profiles"].as_array_mut().into_iter().flatten() {
            let own = profile.as_object_mut().and_then(|profile| profile.shift_remove("sites"));
            for mut site in own.iter().filter_map(Value::as_array).flatten().cloned() {
                site["profile"] = profile["id"].clone();
                sites.push(site);
            }
        }
        match profiles.first() {
            Some(BrowserStatus { problem: None, .. }) => browser["connected"] = true.into(),
            Some(BrowserStatus { problem, .. }) => browser["fix"] = json!(problem),
            None => browser["fix"] = self.browser.absence().message.into(),
        }
        let (trust, _) = self.home.trust_file()?;
        let catalog = self.catalog();
        let mut keys: Vec<Value> = trust.keys.0.iter().map(|key| json!(key)).collect();
        keys.extend(catalog.sources().iter().flat_map(sources::keys));
        let file_of =
            |loaded: &LoadedRecipe| Some(loaded.unsigned_file.as_ref()?.display().to_string());
        let unsigned =
            catalog.unsigned().map(|one| json!({"id": one.recipe.id, "file": file_of(one)}));
        let (own, built_in): (Vec<_>, Vec<_>) = catalog.signed().iter().partition(|one| one.own);
        let own = own.iter().map(|one| json!({"id": one.id, "version": one.version}));
        let mut all =
            vec![json!({"name": "built-in", "scope": "local", "recipes": built_in.len()})];
        all.extend(catalog.sources().iter().map(|one| sources::describe(&self.home, one)));
        let bindings = catalog.policies().bindings(trust.instances);
        let instances = bindings.iter().map(|binding| {
            let (mut json, served) =
                (json!(binding), catalog.sites_served_by(&binding.instance.site));
            if !served.is_empty() {
                json["also_serves"] = json!(served);
            }
            json
        });
        let mut status = json!({
            "ok": true,
            "version": install::version(),
            "installed": install::describe(&self.home),
            "home": self.home.root().to_string_lossy(),
            "browser": browser,
            "signatures": "enforced",
            "keys": keys,
            "sources": all,
            "own_recipes": own.collect::<Vec<_>>(),
            "unsigned_recipes": unsigned.collect::<Vec<_>>(),
            "problems": catalog.problems(),
            "instances": instances.collect::<Vec<_>>(),
            "pins": self.home.pins()?,
            "pacing": {"enforced": true, "sites": sites},
        });
        // An agent reads this, and `wield source list` has the rest.
        const MOST_CLASHES: usize = 10;
        let mut clashes = catalog.clashes();
        if clashes.len() > MOST_CLASHES {
            status["more_clashes"] = clashes.split_off(MOST_CLASHES).len().into();
        }
        if !clashes.is_empty() {
            status["clashes"] = json!(clashes);
        }
        Ok(status)
    }
}
