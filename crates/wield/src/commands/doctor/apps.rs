//! The check of the AI apps that start this home's server, or that set-up has told to.

use std::path::Path;

use wield_bridge::browsers::Computer;
use wield_home::Home;

use super::Finding;
use crate::commands::setup::apps::{APPS, App};
use crate::commands::setup::receipt::Receipt;
use crate::commands::setup::server::{self, Entry};
use crate::commands::setup::settings::Settings;

pub fn entries(home: &Home, computer: &Computer) -> Vec<Finding> {
    let receipt = Receipt::read(home).unwrap_or_default();
    let check = |app: &'static App| {
        let App { id, name, .. } = app;
        let written = receipt.apps.iter().rfind(|(of, _)| of == id).map(|(_, file)| file.clone());
        let file = written.clone().unwrap_or_else(|| app.file(computer));
        let fault = match Settings::read(app, &file).map(|settings| settings.entry) {
            Ok(Some(entry)) if server::is_of_home(&entry, computer, home) => {
                return judge(name, &entry);
            }
            Ok(_) => format!(
                "{name} no longer starts this Wield. Quit it and run `wield setup`, or if that is \
                 as you want it, `wield uninstall --only {id}`."
            ),
            Err(cause) => format!("{name} may not read {}, because {cause}.", file.display()),
        };
        written.map(|_| Err(fault))
    };
    APPS.iter().filter_map(check).collect()
}

fn judge(name: &str, entry: &Entry) -> Option<Finding> {
    let program = server::words(entry).next()?;
    Some(if Path::new(program).is_absolute() && !Path::new(program).exists() {
        Err(format!("{name} starts {program}, which is gone. Run `wield setup`."))
    } else if server::is_switched_off(entry) {
        Err(server::advice_to_switch_on(name))
    } else {
        Ok(format!("{name} starts {program}"))
    })
}
