use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde_json::json;
use wield_builder::{Built, Examples, MOST_FILE_BYTES, Recording, Stripped, Wishes, remote};
use wield_catalog::Policies;
use wield_catalog::remote::{Method, Need, Remote, connect, scopes};
use wield_home::{Home, env};
use wield_recipe::{ErrorCode, Failure, Instance, Recipe};
use wield_system::files::Facts;

use super::own::learn;
use super::run::split_assignments;
use crate::cli::{BuildArgs, usage};
use crate::install::shell_word;
use crate::progress::Progress;
use crate::render::terminal;
use crate::report::Report;
use crate::service::Service;
use crate::signals;
use crate::teach::{self, Draft, Order, Task, traces};

pub async fn build(args: BuildArgs) -> Result<Report, Failure> {
    let assignments = [args.examples, args.more_examples].concat();
    let pairs = split_assignments(&assignments)?.into_iter();
    let examples: Examples = pairs.map(|(name, value)| (name.into(), value.into())).collect();
    let (out, trace_file) = (args.out.as_deref(), args.trace.as_deref());
    trace_file.map_or(Ok(()), |path| check_destination("--trace", path, &[Some(&args.file)]))?;
    out.map_or(Ok(()), |path| check_destination("--out", path, &[Some(&args.file), trace_file]))?;

    let home = Home::locate()?;
    let registry = args.source.map(|name| registry(&home, &name)).transpose()?;
    traces::sweep(&home);
    let recording = read(&args.file)?;
    let progress = Progress::start("Taking the secrets out of the recording");
    let (stripped, is_raw) = match recording {
        Recording::Raw(capture) => (wield_builder::strip(capture, &examples)?, true),
        Recording::Trace(trace) => (traces::with_side(&home, trace)?, false),
    };
    if let Some(path) = trace_file {
        write_file(path, traces::text_of(&stripped.trace))?;
    }
    let mut wishes = Wishes::default();
    (wishes.id, wishes.instance) = (args.id, args.instance);
    wishes.bound = Policies::read(&home)?.instances(home.instances()?);
    progress.set("Drafting the recipe");
    let built = match &registry {
        Some(registry) => remote::build(&stripped, &examples, &wishes, |order| {
            let answer = registry.call(Method::POST, "/v1/build", Some(order));
            let answer = answer.map_err(|failure| match failure.code {
                ErrorCode::RecipeInvalid => Failure { code: ErrorCode::BuildFailed, ..failure },
                _ => failure,
            })?;
            Ok(answer["draft"].to_string().into_bytes())
        }),
        None => wield_builder::build(&stripped, &examples, &wishes),
    };
    drop(progress);
    let built = built.inspect_err(|_| {
        // So that other examples can be tried on the saved trace.
        if is_raw && trace_file.is_some() {
            traces::store_side(&home, &stripped).ok();
        }
    })?;
    match out {
        Some(out) => {
            write_file(out, &built.recipe)?;
            traces::delete_side(&home, &stripped.trace.id);
            report_draft(built, out, &wishes.bound, is_raw)
        }
        None => {
            let task = Task { id: wishes.id, examples, ..Task::default() };
            in_window(&stripped, is_raw, task, args.instance).await
        }
    }
}

fn registry(home: &Home, name: &str) -> Result<Remote, Failure> {
    let (_, registry) = connect(home, Some(name), Need::Nothing, "wield build")?;
    if !registry.has_key() {
        let message = format!(
            "A registry drafts only for an API key with the scope {}, and the source \
             {name} has none. Give one with `wield source add URL --api-key`, or in {}.",
            scopes::BUILD,
            env::API_KEY
        );
        return Err(Failure::new(ErrorCode::RegistryError, message));
    }
    Ok(registry.quoting_in_full())
}

/// The bridge builds again if the person changes fields, so it reads the recording from the home.
async fn in_window(
    stripped: &Stripped,
    is_raw: bool,
    task: Task,
    instance: bool,
) -> Result<Report, Failure> {
    let (service, trace) = (Service::open()?, &stripped.trace.id);
    let stop_requested = signals::stop_requested();
    traces::store(&service.home, stripped)?;
    let outcome = tokio::select! {
        outcome = learn(&service, Order::Build { trace: trace.clone(), task, instance }) => outcome,
        () = stop_requested => Err(Failure::new(ErrorCode::Cancelled, "The build was stopped.")),
    };
    if is_raw {
        traces::delete(&service.home, trace);
    }
    outcome.map_err(|mut failure| {
        if failure.code == ErrorCode::BrowserNotConnected {
            failure.message += " To only write the draft, which needs no browser, add --out FILE.";
        }
        failure
    })
}

fn report_draft(
    built: Built,
    out: &Path,
    bound: &[Instance],
    is_raw: bool,
) -> Result<Report, Failure> {
    let draft = Draft::from(built);
    let (recipe, path) = (draft.recipe()?, out.to_string_lossy());
    let file = shell_word(&path);
    let mut shown = format!("Wrote {file}: {}, a {}.\n", recipe.id, recipe.effect);
    shown.extend(draft.notes.iter().map(|note| format!("Note: {}\n", terminal::line(note))));
    if !is_raw {
        shown += "The trace's side file is deleted now, so another build needs a new recording.\n";
    }
    shown += "It is unsigned, and has not been run. To try it:\n";
    let mut address = String::new();
    if let Some(instance) = &draft.instance {
        let instance = teach::own::place(&recipe.site, instance.clone(), bound)?;
        if !bound.contains(&instance) {
            shown += &format!("  {}\n", binding_command(&instance));
        }
        address = format!(" --url {}", shell_word(&instance.url));
    }
    shown += &format!(
        "  wield dev run {file} --browser{address}\nTo try it and keep it as your own:\n  \
         wield confirm {file}{address}\n"
    );
    let json = json!({
        "ok": true, "id": recipe.id, "file": path, "effect": recipe.effect,
        "instance": draft.instance, "fields": draft.fields, "notes": draft.notes,
    });
    Ok(Report::new(json, terminal::escape(&shown)))
}

fn binding_command(Instance { site, name, url, more_origins }: &Instance) -> String {
    let mut command = format!("wield site add {site} {}", shell_word(url));
    if name != Instance::DEFAULT_NAME {
        command += &format!(" --name {name}");
    }
    command.extend(more_origins.iter().map(|it| format!(" --origin {}", shell_word(it.as_str()))));
    let own = Instance::parse_url(url).map(|(_, origin)| origin);
    if own.iter().chain(more_origins).any(|origin| origin.is_exposed()) {
        command += " --allow-http";
    }
    command
}

pub fn read(path: &Path) -> Result<Recording, Failure> {
    let is_stdin = path == Path::new("-");
    let name = if is_stdin { "Standard input".into() } else { path.display().to_string() };
    let failed = |cause: String| Failure::new(ErrorCode::BuildFailed, format!("{name}: {cause}"));
    let unreadable =
        |error: io::Error| failed(format!("it cannot be read: {error}. Check the path."));
    let too_large = || {
        let most = MOST_FILE_BYTES >> 20;
        failed(format!(
            "it is larger than {most} MB. Clear the log, and record only the task itself."
        ))
    };
    let (source, size): (Box<dyn Read>, u64) = if is_stdin {
        (Box::new(io::stdin()), 0)
    } else {
        let file = File::open(path).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        (Box::new(file), size)
    };
    if size > MOST_FILE_BYTES as u64 {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(size as usize);
    source.take(MOST_FILE_BYTES as u64 + 1).read_to_end(&mut bytes).map_err(unreadable)?;
    if bytes.len() > MOST_FILE_BYTES {
        return Err(too_large());
    }
    // Not earlier, since the text may be pasted at the terminal.
    let _progress = Progress::start("Reading the recording");
    wield_builder::read(&bytes).map_err(|cause| match str::from_utf8(&bytes).map(Recipe::parse) {
        Ok(Ok(_)) => {
            failed("it is a recipe already. `wield confirm FILE` tries and keeps it.".into())
        }
        _ => failed(format!("{}.", cause.trim_end_matches('.'))),
    })
}

/// Before any work is done. `others` are files that must not be overwritten.
pub fn check_destination(flag: &str, path: &Path, others: &[Option<&Path>]) -> Result<(), Failure> {
    let present = Facts::of(path).ok().filter(|_| path.is_file());
    let is_same = |other: &&Path| {
        let facts = if *other == "-" { Facts::of_standard_input() } else { Facts::of(other) };
        *other == path || facts.is_ok_and(|facts| present.is_some_and(|it| it.is_same_file(&facts)))
    };
    let cause = match () {
        () if path == Path::new("-") => "is not a file name",
        () if path.is_dir() => "is a folder",
        () if others.iter().flatten().any(is_same) => "is used by this command already",
        () => return Ok(()),
    };
    Err(usage(format!("{flag}: {} {cause}. Name another file.", path.display())))
}

pub fn write_file(path: &Path, text: impl AsRef<[u8]>) -> Result<(), Failure> {
    let folder = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    folder.and_then(|()| std::fs::write(path, text)).map_err(|error| {
        let message = format!("Cannot write {}: {error}. Choose another place.", path.display());
        Failure::new(ErrorCode::SetupFailed, message)
    })
}
