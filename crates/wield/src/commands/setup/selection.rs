//! Which browsers and AI apps a command is about.

use clap::Args;
use clap::builder::PossibleValuesParser;
use wield_bridge::browsers::KNOWN;

use super::apps::APPS;

#[derive(Debug, Default, Args)]
pub struct Selection {
    /// Only these browsers and AI apps
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', value_parser = names())]
    only: Vec<String>,
    /// Not these, by the same names
    #[arg(long, value_name = "NAME,…", value_delimiter = ',', value_parser = names(), hide_possible_values = true)]
    skip: Vec<String>,
}

const BROWSERS: &str = "browsers";
const AI_APPS: &str = "apps";

fn names() -> PossibleValuesParser {
    let ids = KNOWN.iter().map(|kind| kind.id).chain(APPS.iter().map(|app| app.id));
    PossibleValuesParser::new(ids.chain([BROWSERS, AI_APPS]))
}

impl Selection {
    pub fn browsers() -> Self {
        Self::only(BROWSERS)
    }

    pub fn only(name: &str) -> Self {
        Self { only: vec![name.to_owned()], skip: Vec::new() }
    }

    pub fn has(&self, id: &str) -> bool {
        let group = if APPS.iter().any(|app| app.id == id) { AI_APPS } else { BROWSERS };
        let is_in = |names: &[String]| names.iter().any(|name| name == id || name == group);
        (self.only.is_empty() || is_in(&self.only)) && !is_in(&self.skip)
    }

    /// What the person names is there, even if Wield does not find it.
    pub fn insists_on(&self, id: &str) -> bool {
        self.has(id) && self.only.iter().any(|name| name == id)
    }

    pub fn has_browsers(&self) -> bool {
        KNOWN.iter().any(|kind| self.has(kind.id))
    }

    pub fn is_everything(&self) -> bool {
        self.only.is_empty() && self.skip.is_empty()
    }
}
