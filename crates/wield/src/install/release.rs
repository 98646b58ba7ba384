//! Which Wield a program is, and which of two is the newer.

use std::cmp::Ordering;

use jiff::Timestamp;
use semver::Version;
use serde::{Deserialize, Serialize};

use super::place;

/// In one piece, so that `strings` finds it in a program that does not start.
const LABEL: &str = concat!("wield ", env!("CARGO_PKG_VERSION"), " build ", env!("WIELD_BUILD"));

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Release {
    pub version: Version,
    /// A hash of the sources, the extension and the recipes, from `build.rs`.
    pub build: String,
    /// When the program's file was written. It orders two builds of one version.
    pub written: Timestamp,
}

impl Release {
    pub fn of_this_program() -> Self {
        let label = std::hint::black_box(LABEL).trim_start_matches("wield ");
        let (version, build) = label.split_once(" build ").expect("the label has both");
        let modified = place::own_file().ok().and_then(|it| it.metadata().ok()?.modified().ok());
        Self {
            version: version.parse().expect("Cargo has checked it"),
            build: build.to_owned(),
            written: modified.and_then(|time| time.try_into().ok()).unwrap_or_default(),
        }
    }

    /// Of two that cannot be told apart by age, `other` counts as the newer, so that it stays.
    pub fn compare(&self, other: &Self) -> Ordering {
        match self.version.cmp_precedence(&other.version) {
            Ordering::Equal if self.build == other.build => Ordering::Equal,
            Ordering::Equal => self.written.cmp(&other.written).then(Ordering::Less),
            by_version => by_version,
        }
    }
}
