use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wield_catalog::files;
use wield_recipe::{ErrorCode, Failure, Problem, Recipe, Severity, text};

use crate::cli::usage;
use crate::progress::Progress;
use crate::render::{colour, problems};
use crate::report::{Report, failure_json};

pub const MOST_DEPTH: usize = 16;

pub fn lint(paths: &[PathBuf], is_strict: bool) -> Report {
    let _progress = Progress::start("Checking the recipes");
    let mut findings = Findings::new(colour::on_stdout());
    for path in paths {
        if !path.is_dir() {
            findings.lint_file(path);
            continue;
        }
        let before = findings.files;
        for entry in files::under(path, MOST_DEPTH) {
            match entry {
                Ok(file) => findings.lint_file(&file),
                Err(error) => findings.unreadable(error.path().unwrap_or(path), &error.to_string()),
            }
        }
        if findings.files == before {
            findings.unreadable(path, "the folder holds no .json file");
        }
    }
    let json = findings.json(is_strict);
    let mut summary = findings.summary();
    if is_strict && findings.errors == 0 && findings.warnings > 0 {
        summary += " With --strict, warnings fail.";
    }
    Report::new(json, format!("{}{summary}\n", findings.shown))
}

/// The recipe and its text. The report has its errors as `wield lint` shows them.
pub fn load(path: &Path) -> Result<(Recipe, String), Box<Report>> {
    let bytes = files::read_bytes(path).map_err(|error| {
        let message =
            format!("Cannot read {}: {error}. Give the path of a recipe file.", path.display());
        Report::from(usage(message))
    })?;
    let loaded = Recipe::decode(&bytes).and_then(|text| Ok((Recipe::parse(&text)?, text)));
    loaded.map_err(|invalid| {
        let mut findings = Findings::new(colour::on_stderr());
        findings.add(path, &text::decode_lossy(&bytes).0, &invalid.problems);
        let mut json = findings.json(false);
        json["error"]["message"] =
            format!("{} is not a valid recipe: {invalid}.", path.display()).into();
        let closing = format!("error[{}]: {}\n", ErrorCode::RecipeInvalid, findings.summary());
        Box::new(Report::new(json, String::new()).with_preamble(findings.shown + &closing))
    })
}

/// A file's problems as `wield lint` gives them: its JSON, and its text.
pub fn present(path: &Path, text: &str, problems: &[Problem]) -> (Value, String) {
    let mut findings = Findings::new(colour::on_stdout() && colour::on_stderr());
    findings.add(path, text, problems);
    (findings.json(false), findings.shown)
}

#[derive(Default)]
struct Findings {
    is_coloured: bool,
    files: usize,
    errors: usize,
    warnings: usize,
    problems: Vec<Value>,
    /// What needs no mending.
    notes: Vec<Value>,
    shown: String,
}

impl Findings {
    fn new(is_coloured: bool) -> Self {
        Self { is_coloured, ..Self::default() }
    }

    fn lint_file(&mut self, path: &Path) {
        match files::read_bytes(path) {
            Err(error) => self.unreadable(path, &format!("it cannot be read: {error}")),
            Ok(bytes) => match Recipe::decode(&bytes) {
                Ok(text) => self.add(path, &text, &Recipe::lint(&text)),
                Err(invalid) => self.add(path, &text::decode_lossy(&bytes).0, &invalid.problems),
            },
        }
    }

    fn unreadable(&mut self, path: &Path, cause: &str) {
        let fix = "Give a recipe file, or a folder of them.";
        self.add(path, "", &[Problem::of_file("unreadable", cause, fix)]);
    }

    fn add(&mut self, path: &Path, text: &str, found: &[Problem]) {
        let file = path.display().to_string();
        self.files += 1;
        for problem in found {
            self.errors += usize::from(problem.severity == Severity::Error);
            self.warnings += usize::from(problem.severity == Severity::Warning);
            let is_note = problem.severity == Severity::Note;
            let list = if is_note { &mut self.notes } else { &mut self.problems };
            list.push(problems::json(&file, text, problem));
            self.shown += &problems::show(&file, text, problem, self.is_coloured);
        }
    }

    fn json(&self, is_strict: bool) -> Value {
        let mut json = json!({"ok": true});
        if self.errors > 0 || is_strict && self.warnings > 0 {
            let message = format!("{} `problems` has the fix for each.", self.summary());
            json = failure_json(&Failure::new(ErrorCode::RecipeInvalid, message));
        }
        json["counts"] =
            json!({"files": self.files, "errors": self.errors, "warnings": self.warnings});
        (json["problems"], json["notes"]) = (json!(self.problems), json!(self.notes));
        json
    }

    fn summary(&self) -> String {
        let count = |number: usize, thing: &str| {
            format!("{number} {thing}{}", if number == 1 { "" } else { "s" })
        };
        let files = count(self.files, "file");
        match (self.errors, self.warnings) {
            (0, 0) => format!("No problems in {files}."),
            (errors, warnings) => {
                format!("{} and {} in {files}.", count(errors, "error"), count(warnings, "warning"))
            }
        }
    }
}
