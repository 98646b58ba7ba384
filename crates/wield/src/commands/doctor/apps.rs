//! The check of the AI apps that start this home's server.

use std::path::Path;

use wield_bridge::browsers::Computer;
use wield_home::Home;

use super::Finding;
use crate::commands::setup::apps::{APPS, App};
use crate::commands::setup::server;
use crate::commands::setup::settings::Settings;

pub fn entries(home: &Home, computer: &Computer) -> Vec<Finding> {
    let check = |app: &'static App| {
        let entry = Settings::read(app, &app.file(computer)).ok()?.entry;
        let entry = entry.filter(|entry| server::is_of_home(entry, computer, home))?;
        let (name, program) = (app.name, server::words(&entry).next()?);
        Some(match Path::new(program).is_absolute() && !Path::new(program).exists() {
            true => Err(format!("{name} starts {program}, which is gone. Run `wield setup`.")),
            false => Ok(format!("{name} starts {program}")),
        })
    };
    APPS.iter().filter_map(check).collect()
}
