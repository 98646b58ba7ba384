//! `wield publish`: a recipe goes to an organisation, or to a registry's review.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use wield_catalog::own;
use wield_catalog::remote::{self, Method, Need, Remote, not_as_a_registry, scopes};
use wield_home::{Access, read_signed};
use wield_recipe::text::did_you_mean;
use wield_recipe::{ErrorCode, Failure, Problem, Recipe, RecipeId, Severity};
use wield_trust::{Context, Scope};

use super::review::{State, Submission};
use super::source::catch_up;
use super::{AGENT, lint};
use crate::cli::usage;
use crate::progress::Progress;
use crate::render::{plain, terminal};
use crate::report::Report;
use crate::service::Service;

/// Where lint stopped listing, it may have stopped short of one.
const MAY_BE_SECRETS: [&str; 2] = ["secret", "too_many_problems"];

#[derive(Debug, Args)]
pub struct PublishArgs {
    /// A recipe file, or the id of a recipe of your own
    file: PathBuf,
    /// Submit it for review, to be listed for everyone [default: for your organisation only]
    #[arg(long)]
    public: bool,
    /// Which registry, if several fit
    #[arg(long, value_name = "NAME")]
    source: Option<String>,
    /// What lint takes for a secret is none, so send it
    #[arg(long)]
    not_a_secret: bool,
}

pub fn publish(args: &PublishArgs) -> Result<Report, Failure> {
    let _progress = Progress::start("Publishing");
    let service = Service::open()?;
    let path = locate(&service, &args.file)?;
    let (recipe, text) = match lint::load(&path) {
        Ok(loaded) => loaded,
        Err(problems) => return Ok(*problems),
    };
    let mut problems = Recipe::lint(&text);
    problems.iter_mut().for_each(|problem| tighten(problem, args));
    let (linted, shown) = lint::present(&path, &text, &problems);
    let mut errors = problems.iter().filter(|problem| problem.severity == Severity::Error);
    let outcome = match errors.next() {
        Some(first) => {
            let more = match errors.count() {
                0 => String::new(),
                more => format!(" There are {more} more such problems."),
            };
            let message = format!("Nothing was sent. {}: {first}{more}", path.display());
            Err(Failure::new(ErrorCode::RecipeInvalid, message))
        }
        None if args.public => submit(&service, args, &text),
        None => share(&service, args, (&recipe, &text)),
    };
    let report = outcome.unwrap_or_else(Report::from).with_preamble(shown);
    Ok(report.with_member("problems", linted["problems"].clone()))
}

/// A file goes before a recipe of that id.
fn locate(service: &Service, given: &Path) -> Result<PathBuf, Failure> {
    let id = given.to_str().and_then(|text| text.parse::<RecipeId>().ok());
    let Some(id) = id.filter(|_| !given.is_file()) else { return Ok(given.to_owned()) };
    let latest = own::latest(&service.home);
    let version = latest.get(&id).ok_or_else(|| {
        let near = did_you_mean(id.as_str(), latest.keys().map(RecipeId::as_str));
        usage(format!(
            "{id} is neither a file nor a recipe of your own, as `wield status` lists them.{near}"
        ))
    })?;
    let (path, keys) = (own::path(&service.home, &id, *version), service.home.trust_file()?.0.keys);
    keys.verify(&read_signed(&path), Context::Recipe, &Scope::Local).map_err(|why| {
        let message = format!(
            "{id} is not as you confirmed it: {why}. To publish it as it is now, give its file: {}",
            path.display()
        );
        Failure::new(ErrorCode::RecipeUnsigned, message)
    })?;
    Ok(path)
}

/// Some of lint's warnings are errors in a recipe that others are to get.
fn tighten(problem: &mut Problem, args: &PublishArgs) {
    if args.public && wield_registry::bars_from_public(problem) {
        problem.severity = Severity::Error;
    } else if MAY_BE_SECRETS.contains(&problem.rule) && !args.not_a_secret {
        problem.severity = Severity::Error;
        problem.fix += " If the file holds no secret, pass --not-a-secret.";
    }
}

fn share(
    service: &Service,
    args: &PublishArgs,
    (recipe, text): (&Recipe, &str),
) -> Result<Report, Failure> {
    let (home, wanted) = (&service.home, args.source.as_deref());
    let no_organisation = || {
        let message = format!(
            "Nothing was sent. Publishing to an organisation takes its API key with the scope {}. \
             Join one with `wield source add URL --api-key`, or pass --public to submit the recipe \
             for everyone.",
            scopes::PUBLISH
        );
        Failure::new(ErrorCode::RegistryError, message)
    };
    let need = Need::Scope(&[scopes::PUBLISH]);
    let (source, registry) = match remote::connect(home, wanted, need, AGENT) {
        Err(none) if none.code == ErrorCode::RegistryError && wanted.is_none() => {
            Err(no_organisation())
        }
        chosen => chosen,
    }?;
    let registry = registry.quoting_in_full();
    if !registry.has_key() {
        return Err(no_organisation());
    }
    let answer = registry.call(Method::POST, "/v1/recipes", Some(text.as_bytes()))?;
    let sha256 = wield_trust::sha256(text);
    if answer["sha256"] != sha256.as_str() {
        return Err(not_as_a_registry("it names other bytes than were sent"));
    }

    let (id, version, scope) = (&recipe.id, recipe.version, plain(&answer["scope"]));
    let organisation = scope.trim_start_matches("org:");
    let unsynced = match source.anchor.organisation.as_deref() {
        Some(own) if own == organisation => catch_up(home, &source),
        _ => Some(format!(
            "This computer does not get it, since the source {} has no key of {organisation} with \
             the scope {}.",
            source.name,
            scopes::READ
        )),
    };
    let (is_synced, is_new) = (unsynced.is_none(), answer["is_new"] != false);
    let clash = service.catalog().clash_of(id).map(|clash| clash.message);
    let warnings: Vec<String> = unsynced.into_iter().chain(clash).collect();
    let shown = format!(
        "Version {version} of {id} {} for the organisation {organisation} at {}. Its members get \
         it with their next sync{}.",
        if is_new { "is published" } else { "was published before" },
        source.name,
        if is_synced { ", and this computer has it now" } else { "" },
    );
    let json = json!({
        "ok": true, "recipe": id, "version": version, "sha256": sha256, "scope": scope,
        "source": source.name, "is_new": is_new, "synced": is_synced, "warnings": warnings,
    });
    Ok(Report::new(json, terminal::line(&shown) + "\n").with_warnings(warnings))
}

fn submit(service: &Service, args: &PublishArgs, text: &str) -> Result<Report, Failure> {
    let source = remote::choose(&service.home, args.source.as_deref(), Need::Nothing)?;
    // With a key, others would see its name.
    let registry =
        Remote::at(&service.home, &source.url, &Access::default(), AGENT)?.quoting_in_full();
    let answer = registry.call(Method::POST, "/v1/submissions", Some(text.as_bytes()))?;
    let submission = Submission::read(&answer["submission"])?;
    submission.check_bytes(text)?;
    let next = match submission.state {
        State::InReview | State::Approved => {
            "Nobody gets it until all three are passed. Run this command again, with the same file, \
             to see how far it is."
        }
        State::Listed => "Everyone who uses this registry gets it with their next sync.",
        State::Rejected => "Change the recipe, and publish it again.",
    };
    let shown = format!("{}{next}\n", submission.progress());
    let report = match submission.state {
        State::Rejected => {
            let message = format!("A maintainer rejected it. Their note: {}", submission.note);
            let failure = Failure::new(ErrorCode::RegistryError, message);
            Report::from(failure).with_text(shown)
        }
        _ => Report::new(json!({"ok": true}), shown),
    };
    let report = report.with_member("source", source.name.into());
    Ok(report.with_member("submission", answer["submission"].clone()))
}
