//! What the person's organisations bind and forbid.
//!
//! The extension enforces this by itself. Here a refusal comes before a browser is needed.

use serde::Serialize;
use url::{Host, Url};
use wield_home::{Home, Source};
use wield_recipe::format::Effect;
use wield_recipe::{ErrorCode, Failure, Instance, Origin, Recipe};
use wield_trust::{Authority, Policy};

use super::cached::refusal;
use super::documents::{self, Refused};

#[derive(Default)]
pub struct Policies {
    /// Each with its source's name, in the order of the sources.
    in_force: Vec<(String, Policy)>,
    /// While a policy is not known, no recipe runs. Else deleting a file would lift its rules.
    problem: Option<Failure>,
}

/// An instance, and the source whose policy binds it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Binding {
    #[serde(flatten)]
    pub instance: Instance,
    /// `None` for the person's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl Policies {
    /// For a command that needs no catalog.
    pub fn read(home: &Home) -> Result<Self, Failure> {
        let mut policies = Self::default();
        for source in home.sources()?.iter().filter(|it| it.anchor.organisation.is_some()) {
            let files = home.source_files(source);
            policies.add(source, &documents::read_authority(&source.anchor, &files));
        }
        Ok(policies)
    }

    pub(crate) fn unknown(problem: Failure) -> Self {
        Self { in_force: Vec::new(), problem: Some(problem) }
    }

    pub(crate) fn add(&mut self, source: &Source, authority: &Result<Authority, Refused>) {
        let (name, Some(organisation)) = (&source.name, &source.anchor.organisation) else {
            return;
        };
        match authority {
            Ok(known) => self.in_force.extend(known.policy.clone().map(|it| (name.clone(), it))),
            Err(refused) => {
                let mut failure = refusal(name, refused);
                failure.message.insert_str(
                    0,
                    &format!("No recipe runs while the policy of {organisation} is not known. "),
                );
                self.problem.get_or_insert(failure);
            }
        }
    }

    /// The person's `own`, and then each of a policy whose site and name are still free.
    pub fn bindings(&self, own: Vec<Instance>) -> Vec<Binding> {
        let mut all: Vec<Binding> =
            own.into_iter().map(|instance| Binding { instance, source: None }).collect();
        for (source, policy) in &self.in_force {
            for new in &policy.instances {
                if !all
                    .iter()
                    .any(|it| it.instance.site == new.site && it.instance.name == new.name)
                {
                    all.push(Binding { instance: new.clone(), source: Some(source.clone()) });
                }
            }
        }
        all
    }

    pub fn instances(&self, own: Vec<Instance>) -> Vec<Instance> {
        self.bindings(own).into_iter().map(|binding| binding.instance).collect()
    }

    /// `origins` are those that the run may use, as far as they are known.
    pub fn check(
        &self,
        recipe: &Recipe,
        origins: &[Origin],
        is_unsigned: bool,
    ) -> Result<(), Failure> {
        self.problem.clone().map_or(Ok(()), Err)?;
        for (_, Policy { organisation, forbid, .. }) in &self.in_force {
            let site = forbid.sites.iter().find(|entry| covers(entry, recipe, origins));
            let (code, what) = match site {
                _ if forbid.unsigned && is_unsigned => {
                    (ErrorCode::RecipeUnsigned, "unsigned recipes".to_owned())
                }
                Some(site) => (ErrorCode::SiteDisabled, format!("the site {site}")),
                None if forbid.writes && recipe.effect == Effect::Write => {
                    (ErrorCode::WriteDenied, "writes".to_owned())
                }
                None => continue,
            };
            let organisation = organisation.as_deref().unwrap_or_default();
            let message = format!(
                "The policy of the organisation {organisation} forbids {what}, so {} cannot run. \
                 Nothing was sent. Only an administrator of {organisation} can change that.",
                recipe.id
            );
            return Err(Failure::new(code, message));
        }
        Ok(())
    }
}

/// Whether `entry` is the recipe's site, a host of the run, or a domain above one.
fn covers(entry: &str, recipe: &Recipe, origins: &[Origin]) -> bool {
    let entry = entry.trim_end_matches('.').to_lowercase();
    // As a browser spells it, which matters for a name that is not ASCII.
    let domain = Host::parse(&entry).map_or_else(|_| entry.clone(), |host| host.to_string());
    let is_under = |origin: &Origin| {
        let url = Url::parse(origin.as_str()).ok();
        let host = url.as_ref().and_then(Url::host_str).unwrap_or_default().trim_end_matches('.');
        host.strip_suffix(&domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    recipe.site.id.as_str() == entry || origins.iter().any(is_under)
}
