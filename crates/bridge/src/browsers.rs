//! Finds Chromium-family browsers, and tells them where the bridge is.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use wield_home::{Home, files};
use wield_recipe::Failure;

/// The name that the extension connects to.
pub const HOST_NAME: &str = "run.wield.bridge";
/// It follows from the `key` in the extension's manifest.
pub const EXTENSION_ID: &str = "nodmmgldcelbokodbocpafelcpiahebf";

#[derive(Debug)]
#[non_exhaustive]
pub struct Browser {
    pub name: &'static str,
    /// The page with "Load unpacked".
    pub extensions_page: &'static str,
    /// `None` if only its settings were found.
    pub program: Option<PathBuf>,
    pub user_data_dir: PathBuf,
}

struct Known {
    name: &'static str,
    extensions_page: &'static str,
    commands: &'static [&'static str],
    linux_dir: &'static str,
    macos_dir: &'static str,
    macos_app: &'static str,
}

/// In the order that `wield browser` prefers. Google Chrome comes last, because it loads an
/// extension for a program only over its debugging pipe.
const KNOWN: &[Known] = &[
    Known {
        name: "Chromium",
        extensions_page: "chrome://extensions",
        commands: &["chromium", "chromium-browser"],
        linux_dir: "chromium",
        macos_dir: "Chromium",
        macos_app: "Chromium",
    },
    Known {
        name: "Brave",
        extensions_page: "brave://extensions",
        commands: &["brave-browser", "brave"],
        linux_dir: "BraveSoftware/Brave-Browser",
        macos_dir: "BraveSoftware/Brave-Browser",
        macos_app: "Brave Browser",
    },
    Known {
        name: "Microsoft Edge",
        extensions_page: "edge://extensions",
        commands: &["microsoft-edge", "microsoft-edge-stable"],
        linux_dir: "microsoft-edge",
        macos_dir: "Microsoft Edge",
        macos_app: "Microsoft Edge",
    },
    Known {
        name: "Vivaldi",
        extensions_page: "vivaldi://extensions",
        commands: &["vivaldi", "vivaldi-stable"],
        linux_dir: "vivaldi",
        macos_dir: "Vivaldi",
        macos_app: "Vivaldi",
    },
    Known {
        name: "Google Chrome",
        extensions_page: "chrome://extensions",
        commands: &["google-chrome", "google-chrome-stable"],
        linux_dir: "google-chrome",
        macos_dir: "Google/Chrome",
        macos_app: "Google Chrome",
    },
];

/// Each browser that is installed, or whose settings exist.
pub fn find() -> Vec<Browser> {
    let Some(settings) = dirs::config_dir() else { return Vec::new() };
    let locate = |known: &Known| {
        let app = known.macos_app;
        let in_applications = format!("/Applications/{app}.app/Contents/MacOS/{app}");
        let mut commands = known.commands.iter().copied().chain([in_applications.as_str()]);
        let program = commands.find_map(|command| which::which(command).ok());
        let folder = if cfg!(target_os = "macos") { known.macos_dir } else { known.linux_dir };
        let user_data_dir = settings.join(folder);
        let Known { name, extensions_page, .. } = *known;
        (program.is_some() || user_data_dir.is_dir()).then_some(Browser {
            name,
            extensions_page,
            program,
            user_data_dir,
        })
    };
    KNOWN.iter().filter_map(locate).collect()
}

pub fn manifest_path(user_data_dir: &Path) -> PathBuf {
    user_data_dir.join(format!("NativeMessagingHosts/{HOST_NAME}.json"))
}

/// Lets Wield's extension, and no other, start this home's bridge.
pub fn write_manifest(user_data_dir: &Path, home: &Home) -> Result<(), Failure> {
    files::write_json(&manifest_path(user_data_dir), &manifest(home))
}

pub fn has_manifest(user_data_dir: &Path, home: &Home) -> bool {
    let bytes = std::fs::read(manifest_path(user_data_dir)).unwrap_or_default();
    serde_json::from_slice::<Value>(&bytes).is_ok_and(|found| found == manifest(home))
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
