//! All that a search for programs asks of the system, as a value, so that any system's tables can
//! be tried on any other.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::registry::{self, Registry};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Os {
    Linux,
    Mac,
    Windows,
}

type Variables = Box<dyn Fn(&str) -> Option<OsString> + Send + Sync>;

pub struct Computer {
    pub os: Os,
    /// The person's home folder.
    pub person: PathBuf,
    /// Where `etc`, `Applications` and the like are.
    pub root: PathBuf,
    pub variables: Variables,
    pub registry: Box<dyn Registry>,
}

impl Computer {
    /// `None` for an account with no home folder.
    pub fn this() -> Option<Self> {
        let os = match std::env::consts::OS {
            "macos" => Os::Mac,
            "windows" => Os::Windows,
            _ => Os::Linux,
        };
        let mut computer = Self::bare(os, std::env::home_dir()?, "/".into());
        computer.variables = Box::new(|name| std::env::var_os(name));
        computer.registry = registry::of_this_computer();
        Some(computer)
    }

    /// With no variable set, and no registry.
    pub fn bare(os: Os, person: PathBuf, root: PathBuf) -> Self {
        Self {
            os,
            person,
            root,
            variables: Box::new(|_| None),
            registry: Box::new(registry::Absent),
        }
    }

    /// The folder that a variable names. A relative one would mean another folder to each program.
    pub fn folder(&self, variable: &str) -> Option<PathBuf> {
        let path = self.without_tilde(Path::new(&(self.variables)(variable)?));
        path.is_absolute().then_some(path)
    }

    /// With the person's home folder in place of a leading `~`.
    pub fn without_tilde(&self, path: &Path) -> PathBuf {
        path.strip_prefix("~").map_or_else(|_| path.to_owned(), |rest| self.person.join(rest))
    }

    /// Where programs keep their settings.
    pub fn settings(&self) -> PathBuf {
        let (named, usual) = match self.os {
            Os::Linux => (self.folder("XDG_CONFIG_HOME"), ".config"),
            Os::Mac => (None, "Library/Application Support"),
            Os::Windows => (self.folder("APPDATA"), "AppData/Roaming"),
        };
        named.unwrap_or_else(|| self.person.join(usual))
    }

    /// On Windows, where programs keep what stays on this computer.
    pub fn local_app_data(&self) -> PathBuf {
        self.folder("LOCALAPPDATA").unwrap_or_else(|| self.person.join("AppData/Local"))
    }

    /// Each program of that name on the `PATH`.
    pub fn commands(&self, name: &str) -> Vec<PathBuf> {
        let found = which::which_in_global(name, (self.variables)("PATH"));
        found.into_iter().flatten().collect()
    }

    /// On macOS, the bundle `NAME.app`.
    pub fn application(&self, name: &str) -> Option<PathBuf> {
        let bundles =
            [&self.root, &self.person].map(|at| at.join(format!("Applications/{name}.app")));
        bundles.into_iter().find(|bundle| self.os == Os::Mac && bundle.is_dir())
    }
}
