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

/// `ours` over `present`, which keeps what the person has added, such as variables and time limits.
pub fn merged(app: &App, present: Option<&Entry>, ours: &Entry) -> Entry {
    let mut entry = present.cloned().unwrap_or_default();
    if app.names_transport {
        entry.insert("type".into(), "stdio".into());
    }
    if let Some(Value::Object(variables)) = entry.get_mut("env")
        && ours.get("env").is_none_or(|ours| ours[env::HOME].is_null())
    {
        variables.shift_remove(env::HOME);
    }
    for (name, value) in ours {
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

/// Also as people write it by hand, such as `npx -y wield-mcp@latest`.
pub fn starts_wield(entry: &Entry) -> bool {
    let running = install::program().unwrap_or_default();
    words(entry).any(|word| {
        let name = word.rsplit(['/', '\\']).next().and_then(|it| it.split(['.', '@']).next());
        matches!(name, Some("wield" | "wield-mcp")) || running == Path::new(word)
    })
}

pub fn is_of_home(entry: &Entry, computer: &Computer, home: &Home) -> bool {
    let named = entry.get("env").and_then(|variables| variables[env::HOME].as_str());
    let Some(named) = named.filter(|it| !it.is_empty()).map(Path::new) else {
        return starts_wield(entry) && home.is_usual();
    };
    let named = named.strip_prefix("~").map_or(named.to_owned(), |rest| computer.person.join(rest));
    let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| PathBuf::from(path));
    starts_wield(entry) && real(&named) == real(home.root())
}
