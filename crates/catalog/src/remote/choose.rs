//! Which source a command is meant for.

use wield_home::{Home, Source, env};
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure};

use super::registry_error;

/// What makes a source fit a command.
#[derive(Clone, Copy, Debug)]
pub enum Need<'a> {
    Nothing,
    /// An API key with one of these scopes. With `WIELD_API_KEY`, every source fits.
    Scope(&'a [&'a str]),
}

/// The one that `--source` names, or else the only one that fits.
pub fn choose(home: &Home, wanted: Option<&str>, need: Need) -> Result<Source, Failure> {
    let sources = home.sources()?;
    if let Some(name) = wanted {
        return named(&sources, name).cloned();
    }
    let scopes = match need {
        Need::Scope(scopes) if env::text(env::API_KEY).is_none() => Some(scopes),
        _ => None,
    };
    let mut fitting = Vec::new();
    for source in &sources {
        let held = home.access(&source.name)?.scopes;
        if scopes.is_none_or(|scopes| held.iter().any(|one| scopes.contains(&one.as_str()))) {
            fitting.push(source.clone());
        }
    }
    match (fitting.as_slice(), scopes) {
        ([only], _) => Ok(only.clone()),
        ([], None) => Err(registry_error("No registry is set. Add one with: wield source add URL")),
        ([], Some(scopes)) => Err(registry_error(format!(
            "No source has an API key with the scope {}. Give one with \
             `wield source add URL --api-key`, or in {}.",
            scopes.join(" or "),
            env::API_KEY
        ))),
        (several, _) => Err(Failure::new(
            ErrorCode::InvalidUsage,
            format!("Several sources fit. Name one with --source: {}.", names(several)),
        )),
    }
}

pub fn named<'a>(sources: &'a [Source], name: &str) -> Result<&'a Source, Failure> {
    sources.iter().find(|source| source.name == name).ok_or_else(|| {
        let advice = match sources {
            [] => "Add one with: wield source add URL".to_owned(),
            _ => format!("Use one of: {}.", names(sources)),
        };
        registry_error(format!("There is no source {:?}. {advice}", shorten(name, 60)))
    })
}

fn names(sources: &[Source]) -> String {
    sources.iter().map(|source| source.name.as_str()).collect::<Vec<_>>().join(", ")
}
