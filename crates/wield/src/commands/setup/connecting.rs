//! Leads the person from the changed files to a first run.

use std::time::Duration;

use serde_json::json;
use wield_bridge::browsers::Computer;
use wield_home::Home;
use wield_recipe::Failure;

use super::changes::Change;
use super::plan::Plan;
use super::receipt::Receipt;
use super::{Ending, NO_BROWSER, SetupArgs, Voice, first_run, question, steps};
use crate::commands::doctor;
use crate::launch;
use crate::render::{table, terminal};
use crate::service::Service;

const PERSONS_WAIT_SECONDS: u64 = 600;
const SCRIPTS_WAIT_SECONDS: u64 = 20;

pub struct Patience {
    /// `None` for no look at the browser at all.
    seconds: Option<u64>,
    /// A script that did not ask to wait has not failed because nobody clicked.
    is_demanded: bool,
}

impl Patience {
    pub fn of(args: &SetupArgs, has_agreed: bool) -> Self {
        let is_demanded = args.wait.is_some() || question::has_person();
        let unasked = if has_agreed { SCRIPTS_WAIT_SECONDS } else { 0 };
        let seconds = args.wait.unwrap_or(if is_demanded { PERSONS_WAIT_SECONDS } else { unasked });
        Self { seconds: (!args.no_wait && !args.dry_run).then_some(seconds), is_demanded }
    }
}

pub struct Connecting<'a> {
    pub plan: &'a Plan,
    pub computer: &'a Computer,
    pub home: &'a Home,
    pub voice: Voice,
}

impl Connecting<'_> {
    pub(super) async fn see_through(
        &self,
        patience: Patience,
        ending: &mut Ending,
    ) -> Result<(), Failure> {
        let Some(seconds) = patience.seconds else {
            self.voice.narrate(&self.steps()?);
            ending.next = Some("Then try it all with: wield doctor".to_owned());
            return Ok(());
        };
        let service = Service::open()?;
        ending.json["connected"] = false.into();
        let mut browser = first_run::wait(&service, Duration::ZERO, self.voice).await;
        let is_new = |change: &Change| change.is_browser() && change.is_due();
        if browser.is_err() {
            self.voice.tell(&self.steps()?);
        } else if let (true, Ok(steps)) = (self.plan.changes.iter().any(is_new), self.steps()) {
            // The one that is connected may be that of `wield browser`.
            self.voice.narrate(&format!("{steps}  Skip that if it has the extension already."));
        }
        if browser.is_err() && seconds > 0 {
            self.voice
                .tell(&format!("Waiting up to {seconds} seconds for the extension. Ctrl-C stops."));
            browser = first_run::wait(&service, Duration::from_secs(seconds), self.voice).await;
        }
        let absent = "The extension has not connected yet. Load it, and run `wield setup` again. If \
                      it is loaded, `wield doctor` names what is missing.";
        let browser = match browser {
            Ok(name) => name,
            Err(None) if !patience.is_demanded => {
                ending.next = Some(absent.to_owned());
                return Ok(());
            }
            Err(fault) => return Err(launch::failure(fault.unwrap_or_else(|| absent.to_owned()))),
        };
        ending.json["connected"] = true.into();
        Receipt::change(self.home, |receipt| receipt.has_connected = true)?;
        self.voice.narrate(&format!("\n{} is connected.", terminal::line(&browser)));
        if let Some(reason) = doctor::hindrance(&service) {
            self.voice.narrate(&format!("There is no first run, since {reason}."));
        } else {
            let output = first_run::run(&service).await?;
            self.voice.narrate(&format!(
                "Its first run searched a test shop on this computer for tea:\n{}",
                table::output(&output)
            ));
            ending.json["first_run"] = json!({"ok": true, "browser": browser, "output": output});
        }
        let next =
            "Wield is ready. Ask your agent to use a site, or try: wield find search wikipedia";
        ending.next = Some(next.to_owned());
        Ok(())
    }

    /// Or why there are none that would help.
    fn steps(&self) -> Result<String, Failure> {
        let browsers = self.plan.open_browsers();
        if browsers.is_empty() {
            let obstacles = self.plan.obstacles.iter().map(|it| it.message.clone());
            let own = self.plan.changes.iter().filter(|change| change.is_browser());
            let causes: Vec<String> =
                obstacles.chain(own.clone().filter_map(Change::complaint)).collect();
            return Err(launch::failure(match own.count() + causes.len() {
                0 => format!("{NO_BROWSER}, and run this again."),
                _ => format!("No browser can connect. {}", causes.join(" ")).trim().to_owned(),
            }));
        }
        let steps = steps::to_load_extension(&browsers, self.computer, self.home);
        let numbered = steps.iter().zip(1..).map(|(step, number)| {
            format!("  {number}. {}\n", terminal::escape(step).replace('\n', "\n       "))
        });
        Ok(format!(
            "\nIn the browser that you are logged in with:\n{}",
            numbered.collect::<String>()
        ))
    }
}
