//! Wield's entry among an AI app's MCP servers.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use wield_bridge::browsers::Computer;
use wield_home::{Home, env};
use wield_recipe::{ErrorCode, Failure};

use super::apps::App;
use crate::install;

pub type Entry = Map<String, Value>;

/// AI apps start their servers with a bare environment, so all that Wield needs is spelled out.
pub fn entry(home: &Home) -> Result<Entry, Failure> {
    let mut entry = Entry::new();
    entry.insert("command".into(), as_text(&install::lasting_program(home)?)?);
    entry.insert("args".into(), json!(["mcp"]));
    let recipes = env::path(env::RECIPES_DIR).and_then(|dir| std::path::absolute(dir).ok());
    let unusual_home = (!home.is_usual()).then(|| home.root().to_owned());
    for (name, folder) in [(env::HOME, unusual_home), (env::RECIPES_DIR, recipes)] {
        if let Some(folder) = folder {
            entry.entry("env").or_insert(json!({}))[name] = as_text(&folder)?;
        }
    }
    Ok(entry)
}

fn as_text(path: &Path) -> Result<Value, Failure> {
    path.to_str().map(Value::from).ok_or_else(|| {
        let message = format!(
            "{} is not valid Unicode, so no settings file can name it. Use another folder.",
            path.display()
        );
        Failure::new(ErrorCode::SetupFailed, message)
    })
}

/// `ours` in the form that `app` wants.
pub fn fresh(app: &App, ours: &Entry) -> Entry {
    let transport = app.names_transport.then(|| ("type".to_owned(), "stdio".into()));
    transport.into_iter().chain(ours.clone()).collect()
}

/// What `merged` gives, less all that the person has added to `present`.
pub fn plain(app: &App, present: Option<&Entry>, ours: &Entry, home: &Home) -> Entry {
    let naming_a_home = |_| Entry::from_iter([("env".to_owned(), json!({env::HOME: ""}))]);
    merged(app, present.and_then(named_home).map(naming_a_home).as_ref(), ours, home)
}

/// `ours` over `present`, which keeps what the person has added, such as variables and time limits.
/// It removes no member, since comments would go along.
pub fn merged(app: &App, present: Option<&Entry>, ours: &Entry, home: &Home) -> Entry {
    let mut entry = present.cloned().unwrap_or_default();
    if let Some(named) = entry.get_mut("env").and_then(|variables| variables.get_mut(env::HOME)) {
        *named = home.root().to_string_lossy().into();
    }
    for (name, value) in &fresh(app, ours) {
        match (entry.get_mut(name), value) {
            (Some(Value::Object(theirs)), Value::Object(more)) => theirs.extend(more.clone()),
            _ => drop(entry.insert(name.clone(), value.clone())),
        }
    }
    entry
}

/// Its command and arguments.
pub fn words(entry: &Entry) -> impl Iterator<Item = &str> {
    let arguments = entry.get("args").and_then(Value::as_array).into_iter().flatten();
    entry.get("command").into_iter().chain(arguments).filter_map(Value::as_str)
}

/// Also as people write it by hand, such as `npx -y wield-mcp@latest`. One that goes through any
/// other program, such as `ssh` or `env`, is not this computer's to judge.
pub fn starts_wield(entry: &Entry) -> bool {
    const RUNNERS: &[&str] = &["bunx", "cmd", "dlx", "exec", "npm", "npx", "pnpm", "pnpx", "yarn"];
    let is_flag = |word: &str| word.starts_with('-') || word.eq_ignore_ascii_case("/c");
    let started = words(entry).find(|word| !is_flag(word) && !RUNNERS.contains(&name_of(word)));
    started.is_some_and(|word| {
        matches!(name_of(word), "wield" | "wield-mcp")
            || install::program().is_ok_and(|running| running == Path::new(word))
    })
}

/// Of a program or a package, without its folder, version and Windows' ending.
fn name_of(word: &str) -> &str {
    let name = word.rsplit(['/', '\\']).next().and_then(|it| it.split('@').next()).unwrap_or(word);
    [".exe", ".cmd"].iter().find_map(|ending| name.strip_suffix(ending)).unwrap_or(name)
}

pub fn is_switched_off(entry: &Entry) -> bool {
    let says = |member: &str, truth: bool| entry.get(member).is_some_and(|it| *it == truth);
    says("enabled", false) || says("disabled", true)
}

pub fn advice_to_switch_on(app: &str) -> String {
    format!("{app} has the server \"wield\" switched off. Switch it on there.")
}

/// `None` if it starts the usual one.
pub fn named_home(entry: &Entry) -> Option<&Path> {
    entry.get("env")?[env::HOME].as_str().filter(|it| !it.is_empty()).map(Path::new)
}

pub fn is_of_home(entry: &Entry, computer: &Computer, home: &Home) -> bool {
    let Some(named) = named_home(entry) else {
        return starts_wield(entry) && home.is_usual();
    };
    let named = computer.without_tilde(named);
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| PathBuf::from(path));
    starts_wield(entry) && real(&named) == real(home.root())
}
