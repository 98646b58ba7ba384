//! Which source a command is meant for.

use wield_home::{Home, Source, env};
use wield_recipe::text::shorten;
use wield_recipe::{ErrorCode, Failure};

use super::{Remote, registry_error, scopes};

/// What makes a source fit a command.
#[derive(Clone, Copy, Debug)]
pub enum Need<'a> {
    Nothing,
    /// An API key with one of these scopes.
    Scope(&'a [&'a str]),
}

/// The source that [`choose`] gives, with `WIELD_API_KEY` if that is set, else with its own key.
///
/// Nothing else reads that variable. It does not say which registry it is for, so it goes only to
/// a source that is named, or is the only one.
pub fn connect(
    home: &Home,
    wanted: Option<&str>,
    need: Need,
    agent: &str,
) -> Result<(Source, Remote), Failure> {
    let Some(text) = env::text(env::API_KEY) else {
        let source = choose(home, wanted, need)?;
        return Remote::of(home, &source, agent).map(|remote| (source, remote));
    };
    let usage =
        |advice| Failure::new(ErrorCode::InvalidUsage, format!("{}: {advice}.", env::API_KEY));
    let sources = home.sources()?;
    if wanted.is_none() && sources.len() > 1 {
        let advice = format!("say with --source which source it is for: {}", names(&sources));
        return Err(usage(advice));
    }
    let source = choose(home, wanted, Need::Nothing)?;
    let mut access = home.access(&source.name)?;
    access.api_key = Some(text.try_into().map_err(|rule: &str| usage(rule.to_owned()))?);
    Remote::at(home, &source.url, &access, agent).map(|remote| (source, remote))
}

/// The one that `--source` names, or else the only one that fits.
pub fn choose(home: &Home, wanted: Option<&str>, need: Need) -> Result<Source, Failure> {
    let sources = home.sources()?;
    if let Some(name) = wanted {
        return named(&sources, name).cloned();
    }
    let needed = match need {
        Need::Scope(needed) => Some(needed),
        Need::Nothing => None,
    };
    let mut fitting = Vec::new();
    for source in &sources {
        let held = home.access(&source.name)?.scopes;
        if needed.is_none_or(|needed| scopes::holds_any(&held, needed)) {
            fitting.push(source.clone());
        }
    }
    match (fitting.as_slice(), needed) {
        ([only], _) => Ok(only.clone()),
        ([], None) => Err(registry_error("No registry is set. Add one with: wield source add URL")),
        ([], Some(needed)) => Err(registry_error(format!(
            "No source has an API key with the scope {}. Give one with \
             `wield source add URL --api-key`, or in {}.",
            needed.join(" or "),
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
