//! What set-up would change outside the home, and the changing.

use std::path::{Path, PathBuf};

use wield_bridge::browsers::{self, Computer, KNOWN, Kind, Leads, Signpost};
use wield_home::Home;
use wield_recipe::Failure;

use super::apps::{APPS, App};
use super::changes::{Action, Change, Place};
use super::obstacles::{self, Cause, Obstacle};
use super::receipt::{Receipt, note};
use super::selection::Selection;
use super::server::{self, Entry};
use super::settings::{Settings, between_saves};

pub struct Plan {
    pub changes: Vec<Change>,
    pub obstacles: Vec<Obstacle>,
    pub server: Entry,
}

impl Plan {
    pub fn draw_up(
        computer: &Computer,
        home: &Home,
        selection: &Selection,
    ) -> Result<Self, Failure> {
        let (mut found, server) = (browsers::find_on(computer), server::entry(home)?);
        found.retain(|browser| selection.has(browser.kind.id));
        let is_wanted = |kind: &&Kind| {
            selection.insists_on(kind.id)
                || found.iter().any(|it| it.kind.id == kind.id && it.sandbox.is_none())
        };
        let mut changes = Vec::new();
        for kind in KNOWN.iter().filter(is_wanted) {
            let signposts = kind.signposts(computer).into_iter();
            changes.extend(signposts.map(|signpost| for_browser(kind, signpost, computer, home)));
        }
        for app in APPS.iter().filter(|app| selection.has(app.id)) {
            if app.is_on(computer) || selection.insists_on(app.id) {
                changes.push(for_app(app, &server, computer, home));
            }
        }
        let obstacles = found.iter().flat_map(|it| obstacles::of(it, computer)).collect();
        Ok(Self { changes, obstacles, server })
    }

    /// A place that cannot be changed is left alone, and holds up no other.
    pub fn carry_out(&mut self, computer: &Computer, home: &Home) -> Result<(), Failure> {
        for change in self.changes.iter_mut().filter(|change| change.is_due()) {
            Receipt::change(home, |receipt| record(change, &self.server, home, receipt))?;
            let done = match &change.place {
                Place::Browser(signpost) => {
                    signpost.write(computer, home).map(|()| None).map_err(|it| it.message)
                }
                // Read again, since the app may have saved it while the question was open.
                Place::App(app, file) => between_saves(app, file, || {
                    let settings = read(app, file)?;
                    settings.set(&server::merged(app, settings.entry.as_ref(), &self.server, home))
                }),
            };
            match done {
                Ok(backup) => change.backup = backup,
                Err(cause) => change.leave_alone(cause),
            }
        }
        Ok(())
    }

    /// A sentence for each file that Wield can change, and whose app may still not start it.
    pub fn cautions(&self) -> impl Iterator<Item = String> {
        self.changes.iter().filter_map(|change| {
            let Place::App(app, file) = &change.place else { return None };
            let (settings, name, file) = (read(app, file).ok()?, app.name, file.display());
            let refusal = settings.oddity().map(|oddity| {
                format!("{name} may refuse {file}, since {oddity}. Save it as plain JSON in UTF-8.")
            });
            let is_off = settings.entry.as_ref().is_some_and(server::is_switched_off);
            refusal.or_else(|| is_off.then(|| server::advice_to_switch_on(name)))
        })
    }

    /// Those in which the extension can be loaded and will find the bridge.
    pub fn open_browsers(&self) -> Vec<&'static Kind> {
        let is_open = |kind: &&Kind| {
            let is_told = |it: &Change| it.is_due() || it.action == Action::UpToDate;
            self.changes.iter().any(|change| change.id == kind.id && is_told(change))
                && !self
                    .obstacles
                    .iter()
                    .any(|it| it.browser == kind.id && it.kind == Cause::Policy)
        };
        KNOWN.iter().filter(is_open).collect()
    }
}

fn for_browser(
    kind: &'static Kind,
    signpost: Signpost,
    computer: &Computer,
    home: &Home,
) -> Change {
    let (action, remark) = match signpost.leads(computer, home) {
        Leads::Nowhere => (Action::Create, None),
        Leads::Here => (Action::UpToDate, None),
        Leads::HereOutdated => (Action::Update, None),
        Leads::Elsewhere(other) => {
            (Action::Update, Some(format!("in place of another Wield, {}", other.display())))
        }
    };
    Change { remark, ..Change::new(kind.id, kind.name, Place::Browser(signpost), action) }
}

fn for_app(app: &'static App, ours: &Entry, computer: &Computer, home: &Home) -> Change {
    let file = app.file(computer);
    let weighed = read(app, &file).and_then(|settings| {
        let wanted = server::merged(app, settings.entry.as_ref(), ours, home);
        let outcome = match &settings.entry {
            Some(present) if *present == wanted => return Ok((Action::UpToDate, None)),
            Some(present) if server::is_of_home(present, computer, home) => {
                let words: Vec<&str> = server::words(present).collect();
                (Action::Update, Some(format!("in place of: {}", words.join(" "))))
            }
            Some(present) => {
                let other = server::named_home(present).map_or_else(
                    || "Wield's usual home".to_owned(),
                    |named| format!("the home {}", named.display()),
                );
                let remark = format!("in place of {other}, which keeps its recipes and sites");
                (Action::Update, Some(remark))
            }
            None if settings.exists() => (Action::Add, None),
            None => (Action::Create, None),
        };
        settings.check(Some(&wanted)).map(|()| outcome)
    });
    let (action, remark) = weighed.unwrap_or_else(|cause| (Action::LeftAlone, Some(cause)));
    Change { remark, ..Change::new(app.id, app.name, Place::App(app, file), action) }
}

fn read(app: &'static App, file: &Path) -> Result<Settings, String> {
    let settings = Settings::read(app, file)?;
    if settings.entry.as_ref().is_some_and(|entry| !server::starts_wield(entry)) {
        return Err("its server \"wield\" is another program".to_owned());
    }
    Ok(settings)
}

/// Before the change, so that no interruption leaves a file that nothing remembers.
fn record(change: &Change, server: &Entry, home: &Home, receipt: &mut Receipt) {
    let id = change.id.to_owned();
    match &change.place {
        Place::Browser(signpost) => note(&mut receipt.browsers, (id, signpost.clone())),
        Place::App(app, file) => {
            note(&mut receipt.apps, (id, file.clone()));
            let present = read(app, file).ok().and_then(|settings| settings.entry);
            note(&mut receipt.entries, server::plain(app, present.as_ref(), server, home));
            if !file.exists() {
                note(&mut receipt.created, file.clone());
            }
        }
    }
    if let Place::Browser(Signpost::File(file)) | Place::App(_, file) = &change.place {
        for folder in file.ancestors().skip(1).take_while(|folder| !folder.exists()) {
            note(&mut receipt.folders, PathBuf::from(folder));
        }
    }
}
