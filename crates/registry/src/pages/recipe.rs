//! `/sites/SITE/NAME`, and the page of each version.

use askama::Template;
use axum::extract::{Path, State};
use axum::http::StatusCode;
use axum::response::Response;
use serde_json::Value;
use wield_recipe::format::{Effect, Pacing};
use wield_recipe::{Recipe, RecipeId};
use wield_trust::IndexEntry;

use super::answers::{no_such_page, page};
use super::aside;
use super::conduct::Conduct;
use super::text::{Show, shell_word};
use super::versions::Check;
use super::visit::Visit;
use crate::public_versions::{Version, indexed, why_never_checked};
use crate::submissions::{State as Stage, Submission};
use crate::{Admission, Candidate, Registry, Result};

/// The keywords of a param's schema that have a column of their own.
const IN_COLUMNS: [&str; 4] = ["type", "description", "default", "examples"];

#[derive(Template)]
#[template(path = "recipe.html")]
struct RecipePage {
    recipe: Recipe,
    conduct: Conduct,
    shown: Version,
    versions: Vec<Version>,
    /// `None` if each version is revoked.
    current: Option<IndexEntry>,
    checks: Vec<Check>,
    /// If it came through the gates.
    submitted: Option<Submission>,
    add_command: String,
}

struct Param<'a> {
    name: &'a str,
    kind: String,
    is_required: bool,
    description: &'a str,
    /// The rest of its schema.
    rules: Vec<String>,
    default: Option<&'a Value>,
    examples: Vec<&'a Value>,
}

pub(super) async fn latest(
    State(registry): State<Registry>,
    visit: Visit,
    Path(name): Path<(String, String)>,
) -> Result<Response> {
    show(&registry, &visit, name, None).await
}

pub(super) async fn version(
    State(registry): State<Registry>,
    visit: Visit,
    Path((site, name, version)): Path<(String, String, String)>,
) -> Result<Response> {
    let number = version.parse().map_err(|_| no_such_page())?;
    show(&registry, &visit, (site, name), Some(number)).await
}

async fn show(
    registry: &Registry,
    visit: &Visit,
    (site, name): (String, String),
    number: Option<u32>,
) -> Result<Response> {
    let id: RecipeId = format!("{site}/{name}").parse().map_err(|_| no_such_page())?;
    let mut snapshot = registry.database.snapshot().await?;
    let versions = snapshot.versions_of(&id).await?;
    let current = indexed(&versions);
    let number = number.or(current.as_ref().map(|entry| entry.version));
    let shown = versions.iter().find(|it| number.is_none_or(|number| it.entry.version == number));
    let shown = shown.ok_or_else(no_such_page)?.clone();
    let (body, checks) = (snapshot.body_of(&shown).await?, snapshot.checks_of(&id).await?);
    let submitted = match shown.admission {
        Admission::Reviewed => snapshot.submission_of(&shown.entry.sha256).await?,
        _ => None,
    };
    drop(snapshot);
    let add_command = visit.add_command(registry).await?;
    let render = move || {
        let candidate = Candidate::read(body.as_bytes())?;
        let (conduct, recipe) = (Conduct::of(&candidate), candidate.recipe);
        let recipe = RecipePage {
            recipe,
            conduct,
            shown,
            versions,
            current,
            checks,
            submitted,
            add_command,
        };
        Ok(page(StatusCode::OK, &recipe))
    };
    aside(render).await?
}

impl RecipePage {
    fn params(&self) -> Vec<Param<'_>> {
        let schema = &self.recipe.params;
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        let properties = schema["properties"].as_object().into_iter().flatten();
        let params = properties.map(|(name, property)| {
            let keywords = property.as_object().into_iter().flatten();
            let rules = keywords.filter(|(keyword, _)| !IN_COLUMNS.contains(&keyword.as_str()));
            Param {
                name,
                kind: type_of(property),
                is_required: required.iter().any(|one| one == name),
                description: property["description"].as_str().unwrap_or_default(),
                rules: rules.map(|(keyword, value)| format!("{keyword}: {value}")).collect(),
                default: property.get("default"),
                examples: property["examples"].as_array().into_iter().flatten().collect(),
            }
        });
        params.collect()
    }

    fn run_command(&self) -> String {
        let (id, params) = (&self.recipe.id, self.recipe.example_params());
        match params.as_object().is_some_and(|params| params.is_empty()) {
            true => format!("wield run {id}"),
            false => format!("wield run {id} --params {}", shell_word(&params)),
        }
    }

    fn is_current(&self, version: &Version) -> bool {
        self.current.as_ref().is_some_and(|current| current.version == version.entry.version)
    }
}

fn type_of(property: &Value) -> String {
    match &property["type"] {
        Value::String(name) => name.clone(),
        Value::Array(names) => {
            names.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" or ")
        }
        _ => "not stated".into(),
    }
}
