//! Changes Wield's entry in an AI app's settings, and no other byte. An error is a clause that says
//! why the file is left alone.

mod backups;
mod file;
mod json;
#[cfg(test)]
mod tests;
mod toml;
mod turn;

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::apps::App;
use super::receipt::Receipt;
use super::server::{self, Entry};
pub use backups::of as backups_of;
use file::Saved;
pub use turn::between_saves;

/// Of the entry.
const NAME: &str = "wield";

#[derive(Clone, Copy, Debug)]
pub enum Syntax {
    /// Comments and trailing commas included.
    Json,
    Toml,
}

pub struct Settings {
    app: &'static App,
    path: PathBuf,
    /// `None` if there is no file yet.
    saved: Option<Saved>,
    pub entry: Option<Entry>,
}

impl Settings {
    pub fn read(app: &'static App, path: &Path) -> Result<Self, String> {
        let saved = Saved::read(path)?;
        let entry = entry_in(app, saved.as_ref().map_or("", |saved| &saved.text))?;
        Ok(Self { app, path: path.to_owned(), saved, entry })
    }

    pub fn exists(&self) -> bool {
        self.saved.is_some()
    }

    /// Whether `entry` could be set, or with `None` taken out.
    pub fn check(&self, entry: Option<&Entry>) -> Result<(), String> {
        file::check_writable(&self.path)?;
        edited(self.app, self.text(), entry).map(drop)
    }

    /// What Wield reads and keeps, but the app is known to refuse.
    pub fn oddity(&self) -> Option<&'static str> {
        let saved = self.saved.as_ref().filter(|_| self.app.takes_only_plain_json)?;
        if saved.bytes() != saved.text.as_bytes() {
            return Some("it is UTF-16, or starts with a byte order mark");
        }
        json::is_lax(&saved.text).then_some("it has comments or trailing commas")
    }

    /// Gives the backup.
    pub fn set(&self, entry: &Entry) -> Result<Option<PathBuf>, String> {
        let text = edited(self.app, self.text(), Some(entry))?;
        let backup =
            self.saved.as_ref().map(|saved| backups::make(&self.path, saved)).transpose()?;
        self.write(text).map(|()| backup)
    }

    /// A file that has not changed since set-up becomes what it was before, or goes if set-up made
    /// it. Backups go if they hold nothing else, and one is made if the entry holds something of the
    /// person's. `is_ours` tells this home's entries from others'.
    pub fn take_out(
        &self,
        receipt: &Receipt,
        is_ours: impl Fn(&Entry) -> bool,
    ) -> Result<(), String> {
        let read = |path: PathBuf| Some((Saved::read(&path).ok()??.text, path));
        let backups: Vec<_> = backups::of(&self.path).into_iter().filter_map(read).collect();
        let our_entry = |text: &str| entry_in(self.app, text).ok().flatten().filter(&is_ours);
        let originals: Vec<&str> = backups
            .iter()
            .map(|(text, _)| text.as_str())
            .filter(|it| our_entry(it).is_none())
            .collect();
        let was_created = receipt.created.contains(&self.path) && !self.path.is_symlink();
        let without = |text: &str| -> Result<Option<String>, String> {
            let Some(entry) = our_entry(text) else { return Ok(Some(text.to_owned())) };
            let became =
                |before: &str| edited(self.app, before, Some(&entry)).is_ok_and(|it| it == text);
            match originals.iter().rfind(|before| became(before)) {
                Some(before) => Ok(Some((*before).to_owned())),
                None if was_created && became("") => Ok(None),
                None => edited(self.app, text, None).map(Some),
            }
        };
        let left = without(self.text())?;
        let holds_more = |text: &str| {
            let rest = left.as_deref().unwrap_or_default();
            our_entry(text).is_some_and(|entry| {
                let own_marks = comment_marks(&json!(entry).to_string());
                !receipt.entries.contains(&entry)
                    || comment_marks(text) > comment_marks(rest) + own_marks
            })
        };
        if let Some(saved) = self.saved.as_ref().filter(|saved| holds_more(&saved.text)) {
            backups::make(&self.path, saved)?;
        }
        match left.clone() {
            Some(text) => self.write(text)?,
            None => file::delete(&self.path)?,
        }
        let is_spare = |text: &str| without(text).as_ref() == Ok(&left) && !holds_more(text);
        for (_, backup) in backups.iter().filter(|(text, _)| is_spare(text)) {
            file::delete(backup).ok();
        }
        Ok(())
    }

    fn text(&self) -> &str {
        self.saved.as_ref().map_or("", |saved| &saved.text)
    }

    fn write(&self, text: String) -> Result<(), String> {
        let encoding = self.saved.as_ref().map(|saved| saved.encoding).unwrap_or_default();
        Saved { text, encoding }.write(&self.path, self.saved.as_ref())
    }
}

/// A file with nothing but `entry`, for the person to copy from.
pub fn sample(app: &App, entry: &Entry) -> String {
    edited(app, "", Some(&server::fresh(app, entry))).unwrap_or_default()
}

fn comment_marks(text: &str) -> usize {
    ["//", "/*", "#"].iter().map(|mark| text.matches(mark).count()).sum()
}

fn parse(app: &App, text: &str) -> Result<Value, String> {
    let whole = match app.syntax {
        Syntax::Json => json::parse(text)?,
        Syntax::Toml => toml::parse(text)?,
    };
    match whole.as_object().ok_or("it holds no object")?.get(app.list) {
        None | Some(Value::Object(_) | Value::Null) => Ok(whole),
        Some(_) => Err(format!("its \"{}\" is not an object", app.list)),
    }
}

fn entry_in(app: &App, text: &str) -> Result<Option<Entry>, String> {
    match parse(app, text)?[app.list].get(NAME) {
        Some(Value::Object(entry)) => Ok(Some(entry.clone())),
        Some(_) => Err(format!("its server \"{NAME}\" is not an object")),
        None => Ok(None),
    }
}

/// The result is read again, and refused unless the entry is all that differs.
fn edited(app: &App, text: &str, entry: Option<&Entry>) -> Result<String, String> {
    let split = |text: &str| {
        let mut whole = parse(app, text)?;
        if whole[app.list].is_null() {
            whole[app.list] = json!({});
        }
        let entry = whole[app.list].as_object_mut().and_then(|list| list.shift_remove(NAME));
        Ok::<_, String>((whole, entry))
    };
    let expected = (split(text)?.0, entry.cloned().map(Value::Object));
    let result = match app.syntax {
        Syntax::Json => json::edit(text, app.list, entry),
        Syntax::Toml => toml::edit(text, app.list, entry),
    };
    let unsure = "Wield cannot add to it without changing more, as when a key is there twice";
    result.filter(|text| split(text) == Ok(expected)).ok_or_else(|| unsure.to_owned())
}
