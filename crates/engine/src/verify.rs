//! A recipe's own test: its example params, and the checks on what they give.

use serde::Serialize;
use serde_json::{Value, json};
use wield_recipe::template::Holes;
use wield_recipe::{ErrorCode, Failure, Recipe, Target};

use crate::scope::rfc_3339;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Check {
    pub expression: String,
    /// It gave `true`. Nothing else passes.
    pub passed: bool,
    /// Why it could not be evaluated, or what it gave in place of a boolean.
    pub error: Option<String>,
    /// Of a failed check: its operands, each with its value.
    pub saw: Vec<(String, Value)>,
}

/// `verify.example_params`, with its holes filled.
pub fn example_params(recipe: &Recipe, now: jiff::Timestamp) -> Result<Value, Failure> {
    let invalid = |cause: String| {
        let message = format!("verify.example_params: {cause}. Mend the recipe.");
        Failure::new(ErrorCode::RecipeInvalid, message)
    };
    let (examples, root) = (&recipe.verify.example_params, json!({"now": rfc_3339(now)}));
    let holes = examples.holes().into_iter().map(|hole| match hole.evaluate(&root) {
        Ok(value) => Ok((hole.as_str().to_owned(), value)),
        Err(error) => Err(invalid(format!("`{hole}` failed: {error}"))),
    });
    let members = examples.fill(&holes.collect::<Result<Holes, _>>()?).map_err(invalid)?;
    Ok(members.into_iter().collect())
}

/// `params` are as the run was given them.
pub fn checks(
    recipe: &Recipe,
    target: &Target,
    params: &Value,
    output: &Value,
    now: jiff::Timestamp,
) -> Vec<Check> {
    let params = recipe.check_params(params.clone()).unwrap_or_else(|_| params.clone());
    let mut root = json!({"site": {"url": target.url}, "now": rfc_3339(now)});
    (root["params"], root["output"]) = (params, output.clone());
    let checks = recipe.verify.checks.iter().map(|check| {
        let value = check.evaluate(&root);
        let passed = value == Ok(Value::Bool(true));
        let error = match value {
            Ok(Value::Bool(_)) => None,
            Ok(_) => Some("it gives something other than true or false".to_owned()),
            Err(error) => Some(error.to_string()),
        };
        let saw = if passed { Vec::new() } else { check.operands(&root) };
        Check { expression: check.as_str().to_owned(), passed, error, saw }
    });
    checks.collect()
}
