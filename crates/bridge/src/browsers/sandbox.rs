//! Packages whose browser may start no program outside them.

use std::fmt;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use super::{Computer, Kind, Os};

const MOST_SCRIPT_BYTES: u64 = 16 * 1024;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sandbox {
    Snap,
    Flatpak,
}

impl Sandbox {
    /// The one that `program` leads into.
    pub(super) fn of(program: &Path) -> Option<Self> {
        // Each command of a Snap is a link to `snap` itself.
        if program.canonicalize().ok()?.ends_with("snap") {
            return Some(Self::Snap);
        }
        let mut start = Vec::new();
        File::open(program).ok()?.take(MOST_SCRIPT_BYTES).read_to_end(&mut start).ok()?;
        // Ubuntu's `chromium-browser` is such a script.
        let script = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
        let mut lines = script.lines().filter(|line| !line.trim_start().starts_with('#'));
        lines.find_map(|line| {
            let is_snap = line.contains("/snap/bin/") || line.contains("snap run ");
            is_snap.then_some(Self::Snap).or(line.contains("flatpak run ").then_some(Self::Flatpak))
        })
    }

    /// Those in which `kind` is installed, whether or not the `PATH` leads there.
    pub(super) fn holding(kind: &Kind, computer: &Computer) -> impl Iterator<Item = Self> {
        let has_snap = kind.linux.snap.is_some_and(|name| {
            let roots = ["snap", "var/lib/snapd/snap"].map(|folder| computer.root.join(folder));
            roots.iter().any(|root| root.join(name).join("current").exists())
        });
        let data = computer.folder("XDG_DATA_HOME");
        let roots = [
            computer.root.join("var/lib"),
            data.unwrap_or_else(|| computer.person.join(".local/share")),
        ];
        let has_flatpak =
            roots.iter().any(|root| root.join("flatpak/app").join(kind.linux.flatpak).is_dir());
        let found = [has_snap.then_some(Self::Snap), has_flatpak.then_some(Self::Flatpak)];
        found.into_iter().flatten().filter(|_| computer.os == Os::Linux)
    }
}

impl fmt::Display for Sandbox {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Snap => "Snap",
            Self::Flatpak => "Flatpak",
        })
    }
}
