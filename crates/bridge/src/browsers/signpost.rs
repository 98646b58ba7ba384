//! What a browser reads to find the bridge: a manifest in its own folder, or on Windows a registry
//! key that names one.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use wield_home::{Home, files};
use wield_recipe::{ErrorCode, Failure, text};

use super::{Computer, EXTENSION_ID, HOST_NAME, Hive};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Signpost {
    File(PathBuf),
    /// In the user's hive.
    RegistryKey(String),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Leads {
    Nowhere,
    Here,
    /// To this home, but not as this program would write it.
    HereOutdated,
    /// To another home's bridge.
    Elsewhere(PathBuf),
}

impl Signpost {
    /// The manifest that registry keys name.
    pub fn manifest_in(home: &Home) -> PathBuf {
        home.bridge_launcher().with_file_name(format!("{HOST_NAME}.json"))
    }

    pub fn leads(&self, computer: &Computer, home: &Home) -> Leads {
        let key = match self {
            Self::File(path) => return leads(path, home),
            Self::RegistryKey(key) => computer.registry.read(Hive::User, key).unwrap_or_default(),
        };
        let Some(path) = key.get("").and_then(Value::as_str).map(Path::new) else {
            return Leads::Nowhere;
        };
        match leads(path, home) {
            Leads::Nowhere if path == Self::manifest_in(home) => Leads::HereOutdated,
            leads => leads,
        }
    }

    pub fn write(&self, computer: &Computer, home: &Home) -> Result<(), Failure> {
        match self {
            Self::File(path) => files::write_json(path, &manifest(home)),
            Self::RegistryKey(key) => {
                let path = Self::manifest_in(home);
                files::write_json(&path, &manifest(home))?;
                let written = computer.registry.set_default(key, &path.to_string_lossy());
                written.map_err(|error| self.failed("write", &error))
            }
        }
    }

    pub fn remove(&self, computer: &Computer) -> Result<(), Failure> {
        let removed = match self {
            Self::File(path) => fs::remove_file(path),
            Self::RegistryKey(key) => computer.registry.remove(key),
        };
        removed.map_err(|error| self.failed("delete", &error))
    }

    fn failed(&self, action: &str, error: &io::Error) -> Failure {
        let message = format!("Cannot {action} {self}: {error}. Check its owner and permissions.");
        Failure::new(ErrorCode::SetupFailed, message)
    }
}

impl fmt::Display for Signpost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(f),
            Self::RegistryKey(key) => write!(f, r"HKEY_CURRENT_USER\{key}"),
        }
    }
}

pub fn manifest_path(user_data_dir: &Path) -> PathBuf {
    user_data_dir.join(format!("NativeMessagingHosts/{HOST_NAME}.json"))
}

/// Lets Wield's extension, and no other, start this home's bridge.
pub fn write_manifest(user_data_dir: &Path, home: &Home) -> Result<(), Failure> {
    files::write_json(&manifest_path(user_data_dir), &manifest(home))
}

pub fn has_manifest(user_data_dir: &Path, home: &Home) -> bool {
    leads(&manifest_path(user_data_dir), home) == Leads::Here
}

fn leads(manifest_file: &Path, home: &Home) -> Leads {
    let (text, ..) = text::decode_lossy(&fs::read(manifest_file).unwrap_or_default());
    let found: Value = serde_json::from_str(&text).unwrap_or_default();
    // One home may go by two names, through a link.
    let is_ours = |launcher: &Path| {
        let ours = home.bridge_launcher();
        launcher == ours
            || launcher.canonicalize().is_ok_and(|it| ours.canonicalize().ok() == Some(it))
    };
    match found["path"].as_str().map(Path::new) {
        None => Leads::Nowhere,
        Some(_) if found == manifest(home) => Leads::Here,
        Some(launcher) if is_ours(launcher) => Leads::HereOutdated,
        Some(launcher) => Leads::Elsewhere(launcher.to_owned()),
    }
}

fn manifest(home: &Home) -> Value {
    json!({
        "name": HOST_NAME,
        "description": "Connects Wield's extension to your AI apps",
        "path": home.bridge_launcher().to_string_lossy(),
        "type": "stdio",
        "allowed_origins": [format!("chrome-extension://{EXTENSION_ID}/")],
    })
}
