//! A recipe that waits for the person's word.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wield_builder::Built;
use wield_recipe::{ErrorCode, Failure, Instance, Recipe};

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Draft {
    /// Its version is raised if a recipe with its id has that one or a higher.
    pub text: String,
    /// Of an instance recipe. It need not be bound.
    pub instance: Option<Instance>,
    /// What the person should look at.
    pub notes: Vec<String>,
    /// How it differs from the recipe that it replaces.
    pub changes: Vec<String>,
    /// To try it with, in place of its example.
    pub params: Option<Value>,
    /// The member of the output that holds the rows.
    pub list: Option<String>,
    pub fields: Vec<String>,
}

impl From<Built> for Draft {
    fn from(Built { recipe, instance, list, fields, notes, .. }: Built) -> Self {
        Self { text: recipe, instance, notes, list, fields, ..Self::default() }
    }
}

impl Draft {
    pub fn recipe(&self) -> Result<Arc<Recipe>, Failure> {
        Recipe::parse(&self.text).map(Arc::new).map_err(|invalid| {
            Failure::new(ErrorCode::RecipeInvalid, format!("The draft is not valid: {invalid}."))
        })
    }

    pub(super) fn raise_version_above(&mut self, taken: u32) -> Result<(), Failure> {
        if self.recipe()?.version.get() <= taken {
            self.text = with_version(&self.text, taken.saturating_add(1));
        }
        Ok(())
    }
}

/// Keeps the layout. A param or a request may have a member of that name too.
fn with_version(text: &str, version: u32) -> String {
    let mut wanted: Value = serde_json::from_str(text).unwrap_or_default();
    wanted["version"] = version.into();
    let edits = text.match_indices("\"version\"").map(|(at, name)| {
        let (before, rest) = text.split_at(at + name.len());
        let rest = rest.trim_start_matches(|c: char| c.is_whitespace() || c == ':');
        format!("{before}: {version}{}", rest.trim_start_matches(|c: char| c.is_ascii_digit()))
    });
    let is_right =
        |edited: &String| serde_json::from_str(edited).is_ok_and(|it: Value| it == wanted);
    edits.take(8).find(is_right).unwrap_or_else(|| format!("{wanted:#}\n"))
}

#[cfg(test)]
mod tests {
    use super::with_version;

    #[test]
    fn only_the_recipes_own_version_changes() {
        let text = r#"{"body": {"version": 1}, "task": "version",  "version" : 1, "id": "a/b"}"#;
        let raised = r#"{"body": {"version": 1}, "task": "version",  "version": 12, "id": "a/b"}"#;
        assert_eq!(with_version(text, 12), raised);
        assert_eq!(with_version(r#"{"versio\u006e": 1}"#, 2), "{\n  \"version\": 2\n}\n");
    }
}
