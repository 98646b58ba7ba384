use std::ops::Deref;

use serde_json::{Map, Value, json};

use crate::check::{self, Problem};
use crate::expression::FunctionSupport;
use crate::format::{Effect, RecipeFile};
use crate::schema::{self, Schema};
use crate::template::Holes;
use crate::text::shorten;
use crate::{ErrorCode, Failure, defaults, json, limits};

/// A recipe that has passed every check of the format. Its fields are those of [`RecipeFile`].
#[derive(Debug)]
pub struct Recipe {
    file: RecipeFile,
    params_schema: Schema,
    output_schema: Schema,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .problems.iter().map(Problem::to_string).collect::<Vec<_>>().join("; "))]
pub struct InvalidRecipe {
    pub problems: Vec<Problem>,
}

impl Recipe {
    pub fn parse(text: &str) -> Result<Self, InvalidRecipe> {
        let whole = |message| InvalidRecipe { problems: vec![Problem::new("", message)] };
        if text.len() > limits::RECIPE_BYTES {
            return Err(whole(format!("a recipe has at most {} KB", limits::RECIPE_BYTES >> 10)));
        }
        let file: RecipeFile = json::parse_strictly(text).map_err(whole)?;
        let mut problems = check::problems(&file);
        let mut compile = |path, schema, checks_formats| {
            let compiled = Schema::compile(schema, checks_formats);
            compiled.map_err(|message| problems.push(Problem::new(path, message))).ok()
        };
        let params = compile("params", &file.params, true);
        let output = compile("output.schema", &file.output.schema, false);
        match (params, output) {
            (Some(params_schema), Some(output_schema)) if problems.is_empty() => {
                Ok(Self { file, params_schema, output_schema })
            }
            _ => Err(InvalidRecipe { problems }),
        }
    }

    /// Refuses a write, and a recipe that uses a part of the format that this version lacks.
    pub fn check_runnable(&self) -> Result<(), Failure> {
        let id = &self.id;
        if self.effect == Effect::Write {
            let message = format!(
                "{id} changes data, and this version of Wield only reads. Nothing was sent. \
                 The person can make the change on the site."
            );
            return Err(Failure::new(ErrorCode::WriteDenied, message));
        }
        let Some(part) = self.unsupported_part() else { return Ok(()) };
        let message = format!(
            "{id} uses {part}, which this version of Wield cannot run. Use another recipe, or \
             rewrite this one without it."
        );
        Err(Failure::new(ErrorCode::RecipeInvalid, message))
    }

    fn unsupported_part(&self) -> Option<String> {
        if !self.tokens.is_empty() {
            return Some("`tokens`".to_owned());
        }
        let mut expressions = vec![&self.output.value];
        for step in &self.steps {
            if !step.request.method.is_safe() {
                return Some(format!("the method {}", step.request.method));
            }
            let readers = step.extract.other_readers();
            if let Some((kind, _)) = readers.iter().find(|(_, named)| !named.is_empty()) {
                return Some(format!("the reader `{kind}`"));
            }
            expressions.extend(step.expressions().into_iter().chain(step.extract.json.values()));
        }
        let mut functions = expressions.into_iter().flat_map(|each| each.functions());
        let name =
            functions.find(|name| FunctionSupport::of(name) != FunctionSupport::Available)?;
        Some(format!("the function {name}()"))
    }

    /// Gives the params with their defaults filled in.
    pub fn check_params(&self, mut params: Value) -> Result<Value, Failure> {
        if params.to_string().len() > limits::PARAMS_BYTES {
            let most = limits::PARAMS_BYTES >> 20;
            return Err(self.invalid_params(&format!("params: are larger than {most} MB.")));
        }
        defaults::fill(&self.params, &mut params);
        match self.params_schema.broken_by_params(&self.params, &params).as_slice() {
            [] => Ok(params),
            broken => Err(self.invalid_params(&broken.join(" "))),
        }
    }

    /// `invalid_params`, with an example that works.
    pub fn invalid_params(&self, cause: &str) -> Failure {
        let example = shorten(&self.example_params().to_string(), 400);
        Failure::new(ErrorCode::InvalidParams, format!("{cause} Example: {example}"))
    }

    /// Reads `NAME=VALUE` from a command line: as text where the schema takes that, else as JSON.
    pub fn param_from_text(&self, name: &str, text: &str) -> Value {
        let fits =
            |value: &Value| !self.params_schema.refuses_member(&json!({ name: value }), name);
        let as_text = Value::from(text);
        match serde_json::from_str(text) {
            Ok(as_json) if !fits(&as_text) => as_json,
            _ => as_text,
        }
    }

    /// The recipe's own example, filled up from the examples of single params.
    pub fn example_params(&self) -> Value {
        let mut example = Map::new();
        for (name, shape) in self.verify.example_params.iter() {
            if let (true, Ok(value)) = (shape.holes().is_empty(), shape.fill(&Holes::new())) {
                example.insert(name.as_str().to_owned(), value);
            }
        }
        for (name, property) in self.params["properties"].as_object().into_iter().flatten() {
            if let Some(value) = property["examples"].get(0).or(property.get("default")) {
                example.entry(name).or_insert_with(|| value.clone());
            }
        }
        example.into()
    }

    /// Says how the output misses the recipe's schema, if it does.
    pub fn output_problem(&self, output: &Value) -> Option<String> {
        let schema = &self.output.schema;
        self.output_schema.broken_by_output(output).or_else(|| {
            schema::is_hollow(schema, output)
                .then(|| format!("nothing was found for {}", schema["required"]))
        })
    }
}

impl Deref for Recipe {
    type Target = RecipeFile;

    fn deref(&self) -> &RecipeFile {
        &self.file
    }
}
