use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use serde_json::{Map, Value, json};

use crate::format::{self, RecipeFile};
use crate::problem::{Fault, Findings, Focus, Path, Problem, Severity};
use crate::schema::{self, Schema, TooCostly};
use crate::source::{self, Source};
use crate::template::Holes;
use crate::text::{self, shorten};
use crate::{ErrorCode, Failure, check, defaults, limits, lint};

/// A recipe that has passed every check of the format. Its fields are those of [`RecipeFile`].
#[derive(Debug)]
pub struct Recipe {
    file: RecipeFile,
    params_schema: Schema,
    output_schema: Schema,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct InvalidRecipe {
    pub problems: Vec<Problem>,
}

impl fmt::Display for InvalidRecipe {
    /// Without a last full stop, so that it can end a sentence.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const MOST_SHOWN: usize = 3;
        let shown = self.problems.iter().take(MOST_SHOWN).map(Problem::to_string);
        let mut text = shown.collect::<Vec<_>>().join(" Also ");
        if self.problems.len() > MOST_SHOWN {
            text += " `wield lint` shows the other problems";
        } else if text.ends_with('?') {
            text += " `wield lint` shows the place";
        }
        f.write_str(text.trim_end_matches('.'))
    }
}

impl Recipe {
    pub fn parse(text: &str) -> Result<Self, InvalidRecipe> {
        let (recipe, problems) = Self::examine(text, false);
        recipe.ok_or(InvalidRecipe { problems })
    }

    /// The fields, without the time that compiling and checking them takes. They can be shown, but
    /// [`Recipe::parse`] may still refuse the text.
    pub fn skim(text: &str) -> Result<RecipeFile, InvalidRecipe> {
        let mut findings = Findings::new(Severity::Error);
        let (source, value) = Source::parse(text, &mut findings);
        let file = value.map(|value| format::read(&value, &mut findings));
        let file = file.filter(|_| !findings.has_errors());
        file.ok_or_else(|| InvalidRecipe { problems: source.place(findings) })
    }

    /// The text of a file as editors save it: UTF-8 or UTF-16, with or without a byte order mark.
    pub fn decode(bytes: &[u8]) -> Result<String, InvalidRecipe> {
        // Whatever its encoding, a file that was cut off at this size is too large.
        let is_too_large = bytes.len() >= limits::RECIPE_FILE_BYTES;
        let (text, encoding, broken_at) = text::decode_lossy(bytes);
        let fault = match broken_at {
            _ if is_too_large => source::too_large(),
            None => return Ok(text),
            Some(at) => {
                let cause = format!("this is not valid {encoding}");
                Fault::new("encoding", cause, "Save the file as UTF-8.").on(Focus::Span(at..at))
            }
        };
        let mut findings = Findings::default();
        findings.error(&Path::default(), fault);
        Err(InvalidRecipe { problems: Source::unparsed(&text).place(findings) })
    }

    /// The errors for which [`Recipe::parse`] refuses the text, and all warnings, in its order.
    pub fn lint(text: &str) -> Vec<Problem> {
        Self::examine(text, true).1
    }

    fn examine(text: &str, warns: bool) -> (Option<Self>, Vec<Problem>) {
        let mut findings = Findings::new(if warns { Severity::Note } else { Severity::Error });
        let (source, value) = Source::parse(text, &mut findings);
        let Some(value) = value else { return (None, source.place(findings)) };
        let file: RecipeFile = format::read(&value, &mut findings);
        let mut compile = |path, schema, checks_formats| {
            let path = Path::of(path);
            let compiled = Schema::compile(schema, &path, checks_formats);
            compiled.map_err(|(path, fault)| findings.error(&path, fault)).ok()
        };
        let params = compile("params", &file.params, true);
        let output = compile("output.schema", &file.output.schema, false);
        check::all(&file, &mut findings);
        if warns {
            lint::all(&file, &value, params.as_ref(), &mut findings);
        }
        let schemas = params.zip(output).filter(|_| !findings.has_errors());
        let recipe = schemas.map(|(params_schema, output_schema)| Self {
            file,
            params_schema,
            output_schema,
        });
        (recipe, source.place(findings))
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
    pub fn output_problem(&self, output: &Value) -> Result<Option<String>, TooCostly> {
        self.output_schema.broken_by_output(output)
    }

    /// Says that all which the schema requires is `null`, if it is and nothing allows that.
    pub fn hollow_output(&self, output: &Value) -> Option<String> {
        let schema = &self.output.schema;
        schema::is_hollow(schema, output).then(|| {
            let required = shorten(&schema["required"].to_string(), 200);
            format!("nothing was found for {required}, and no `type` in the schema allows null")
        })
    }
}

impl Borrow<RecipeFile> for Recipe {
    fn borrow(&self) -> &RecipeFile {
        &self.file
    }
}

impl Deref for Recipe {
    type Target = RecipeFile;

    fn deref(&self) -> &RecipeFile {
        &self.file
    }
}
