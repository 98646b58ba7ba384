//! Which Wield a program is, and which of two is the newer.

use std::cmp::Ordering;

use jiff::Timestamp;
use semver::Version;
use serde::{Deserialize, Serialize};

/// In one piece, so that `strings` finds it in a program that does not start.
const LABEL: &str = concat!(
    "wield ",
    env!("CARGO_PKG_VERSION"),
    " build ",
    env!("WIELD_BUILD"),
    " at ",
    env!("WIELD_BUILT")
);

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Release {
    pub version: Version,
    /// A hash of the sources, the extension and the recipes, from `build.rs`.
    pub build: String,
    /// It orders two builds of one version. A file's time would change with a copy or an archive.
    pub built: Timestamp,
}

impl Release {
    pub fn of_this_program() -> Self {
        let label = std::hint::black_box(LABEL).trim_start_matches("wield ");
        let (version, rest) = label.split_once(" build ").expect("the label has a build");
        let (build, seconds) = rest.split_once(" at ").expect("the label has a time");
        Self {
            version: version.parse().expect("Cargo has checked it"),
            build: build.to_owned(),
            built: seconds
                .parse()
                .ok()
                .and_then(|it| Timestamp::from_second(it).ok())
                .unwrap_or_default(),
        }
    }

    /// Of two that cannot be told apart by age, `other` counts as the newer, so that it stays.
    pub fn compare(&self, other: &Self) -> Ordering {
        match self.version.cmp_precedence(&other.version) {
            Ordering::Equal if self.build == other.build => Ordering::Equal,
            Ordering::Equal => self.built.cmp(&other.built).then(Ordering::Less),
            by_version => by_version,
        }
    }
}
