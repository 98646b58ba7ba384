//! One place outside the home, what is to happen there, and how that is shown.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::{Value, json};
use wield_bridge::browsers::Signpost;

use super::apps::App;
use crate::render::terminal;

pub struct Change {
    /// Of the browser or app.
    pub id: &'static str,
    pub name: &'static str,
    pub place: Place,
    pub action: Action,
    /// What it replaces, or why the place is left alone.
    pub remark: Option<String>,
    pub backup: Option<PathBuf>,
}

pub enum Place {
    Browser(Signpost),
    App(&'static App, PathBuf),
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    Create,
    Add,
    Update,
    Remove,
    UpToDate,
    Declined,
    LeftAlone,
}

impl Change {
    pub fn new(id: &'static str, name: &'static str, place: Place, action: Action) -> Self {
        Self { id, name, place, action, remark: None, backup: None }
    }

    pub fn is_due(&self) -> bool {
        matches!(self.action, Action::Create | Action::Add | Action::Update | Action::Remove)
    }

    pub fn is_browser(&self) -> bool {
        matches!(self.place, Place::Browser(_))
    }

    pub fn leave_alone(&mut self, cause: String) {
        (self.action, self.remark) = (Action::LeftAlone, Some(cause));
    }

    pub fn location(&self) -> String {
        match &self.place {
            Place::Browser(signpost) => signpost.to_string(),
            Place::App(_, file) => file.display().to_string(),
        }
    }

    /// A sentence, if it was left alone.
    pub fn complaint(&self) -> Option<String> {
        let cause = self.remark.as_ref().filter(|_| self.action == Action::LeftAlone)?;
        Some(match self.place {
            Place::Browser(_) => format!("{}: {cause}", self.name),
            Place::App(..) => {
                format!("{}: {} is left alone, because {cause}.", self.name, self.location())
            }
        })
    }

    fn json(&self) -> Value {
        let mut json = json!({"id": self.id, "name": self.name, "path": self.location(), "action": self.action});
        if let Some(remark) = &self.remark {
            json["remark"] = remark.as_str().into();
        }
        if let Some(backup) = &self.backup {
            json["backup"] = backup.to_string_lossy().into();
        }
        json
    }

    fn verb(&self) -> &'static str {
        match self.action {
            Action::Create => "create",
            Action::Add => "add to",
            Action::Update => "update",
            Action::Remove if self.is_browser() => "delete",
            Action::Remove => "take out of",
            Action::UpToDate => "up to date",
            Action::Declined | Action::LeftAlone => "leave alone",
        }
    }
}

/// With the members `browsers` and `apps`.
pub fn json(changes: &[Change]) -> Value {
    let (browsers, apps): (Vec<_>, Vec<_>) = changes.iter().partition(|it| it.is_browser());
    let list = |changes: Vec<&Change>| changes.into_iter().map(Change::json).collect::<Value>();
    json!({"browsers": list(browsers), "apps": list(apps)})
}

pub fn table(changes: &[Change]) -> String {
    let row = |change: &Change| {
        let (name, verb, location) =
            (change.name, change.verb(), terminal::line(&change.location()));
        let remark =
            change.remark.as_deref().map(|it| format!("{:31}{}\n", "", terminal::line(it)));
        format!("  {name:16}{verb:13}{location}\n{}", remark.unwrap_or_default())
    };
    let section = |(title, is_browser): (&str, bool)| {
        let rows: String =
            changes.iter().filter(|it| it.is_browser() == is_browser).map(row).collect();
        if rows.is_empty() { rows } else { format!("{title}\n{rows}") }
    };
    [("Browsers", true), ("AI apps", false)].map(section).concat()
}

/// Those of the browsers or apps, each once.
pub fn names<'a>(changes: impl IntoIterator<Item = &'a Change>) -> String {
    let mut names: Vec<&str> = changes.into_iter().map(|change| change.name).collect();
    names.dedup();
    names.join(", ")
}
