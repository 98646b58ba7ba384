//! Where each browser keeps what, on each system.

use std::path::PathBuf;

use super::{Computer, HOST_NAME, Os, Signpost, manifest_path};

#[derive(Debug)]
pub struct Kind {
    /// As the command line names it.
    pub id: &'static str,
    pub name: &'static str,
    /// Of its own pages, such as `chrome://extensions`.
    pub scheme: &'static str,
    pub(super) linux: Linux,
    pub(super) mac: Mac,
    pub(super) windows: Windows,
}

#[derive(Debug)]
pub(super) struct Linux {
    commands: &'static [&'static str],
    data: &'static str,
    pub policies: &'static str,
    pub snap: Option<&'static str>,
    pub flatpak: &'static str,
}

#[derive(Debug)]
pub(super) struct Mac {
    application: &'static str,
    data: &'static str,
    /// Another browser's folder, in which this one looks for native hosts.
    borrows: Option<&'static str>,
    pub bundle_id: &'static str,
}

#[derive(Debug)]
pub(super) struct Windows {
    /// It holds `Application` and `User Data`.
    folder: &'static str,
    program: &'static str,
    /// Under `Software`.
    hosts: &'static str,
    /// Under `Software\Policies`.
    pub policies: &'static str,
}

/// In the order that `wield browser` prefers. Google Chrome comes last, because it loads an
/// extension for a program only over its debugging pipe.
pub static KNOWN: [Kind; 5] = [
    Kind {
        id: "chromium",
        name: "Chromium",
        scheme: "chrome",
        linux: Linux {
            commands: &["chromium", "chromium-browser"],
            data: "chromium",
            policies: "etc/chromium/policies",
            snap: Some("chromium"),
            flatpak: "org.chromium.Chromium",
        },
        mac: Mac {
            application: "Chromium",
            data: "Chromium",
            borrows: None,
            bundle_id: "org.chromium.Chromium",
        },
        windows: Windows {
            folder: "Chromium",
            program: "chrome.exe",
            hosts: "Chromium",
            policies: "Chromium",
        },
    },
    Kind {
        id: "brave",
        name: "Brave",
        scheme: "brave",
        linux: Linux {
            commands: &["brave-browser", "brave"],
            data: "BraveSoftware/Brave-Browser",
            policies: "etc/brave/policies",
            snap: Some("brave"),
            flatpak: "com.brave.Browser",
        },
        mac: Mac {
            application: "Brave Browser",
            data: "BraveSoftware/Brave-Browser",
            borrows: Some("Google/Chrome"),
            bundle_id: "com.brave.Browser",
        },
        windows: Windows {
            folder: "BraveSoftware/Brave-Browser",
            program: "brave.exe",
            hosts: r"Google\Chrome",
            policies: r"BraveSoftware\Brave",
        },
    },
    Kind {
        id: "edge",
        name: "Microsoft Edge",
        scheme: "edge",
        linux: Linux {
            commands: &["microsoft-edge", "microsoft-edge-stable"],
            data: "microsoft-edge",
            policies: "etc/opt/edge/policies",
            snap: None,
            flatpak: "com.microsoft.Edge",
        },
        mac: Mac {
            application: "Microsoft Edge",
            data: "Microsoft Edge",
            borrows: None,
            bundle_id: "com.microsoft.Edge",
        },
        windows: Windows {
            folder: "Microsoft/Edge",
            program: "msedge.exe",
            hosts: r"Microsoft\Edge",
            policies: r"Microsoft\Edge",
        },
    },
    Kind {
        id: "vivaldi",
        name: "Vivaldi",
        scheme: "vivaldi",
        linux: Linux {
            commands: &["vivaldi", "vivaldi-stable"],
            data: "vivaldi",
            policies: "etc/vivaldi/policies",
            snap: Some("vivaldi"),
            flatpak: "com.vivaldi.Vivaldi",
        },
        mac: Mac {
            application: "Vivaldi",
            data: "Vivaldi",
            borrows: None,
            bundle_id: "com.vivaldi.Vivaldi",
        },
        windows: Windows {
            folder: "Vivaldi",
            program: "vivaldi.exe",
            hosts: r"Google\Chrome",
            policies: "Vivaldi",
        },
    },
    Kind {
        id: "chrome",
        name: "Google Chrome",
        scheme: "chrome",
        linux: Linux {
            commands: &["google-chrome", "google-chrome-stable"],
            data: "google-chrome",
            policies: "etc/opt/chrome/policies",
            snap: None,
            flatpak: "com.google.Chrome",
        },
        mac: Mac {
            application: "Google Chrome",
            data: "Google/Chrome",
            borrows: None,
            bundle_id: "com.google.Chrome",
        },
        windows: Windows {
            folder: "Google/Chrome",
            program: "chrome.exe",
            hosts: r"Google\Chrome",
            policies: r"Google\Chrome",
        },
    },
];

impl Kind {
    /// The page with "Load unpacked".
    pub fn extensions_page(&self) -> String {
        format!("{}://extensions", self.scheme)
    }

    /// Where it looks for the bridge.
    pub fn signposts(&self, computer: &Computer) -> Vec<Signpost> {
        if computer.os == Os::Windows {
            let key = format!(r"Software\{}\NativeMessagingHosts\{HOST_NAME}", self.windows.hosts);
            return vec![Signpost::RegistryKey(key)];
        }
        let borrowed = self.mac.borrows.filter(|_| computer.os == Os::Mac);
        let borrowed = borrowed.map(|folder| computer.settings().join(folder));
        let folders = [self.user_data_dir(computer)].into_iter().chain(borrowed);
        folders.map(|folder| Signpost::File(manifest_path(&folder))).collect()
    }

    pub(super) fn programs(&self, computer: &Computer) -> Vec<PathBuf> {
        let mut programs: Vec<PathBuf> = match computer.os {
            Os::Linux => self.linux.commands.iter().flat_map(|it| computer.commands(it)).collect(),
            Os::Mac => {
                let name = self.mac.application;
                computer
                    .application(name)
                    .iter()
                    .map(|it| it.join("Contents/MacOS").join(name))
                    .collect()
            }
            Os::Windows => {
                let Windows { folder, program, .. } = self.windows;
                let shared = ["ProgramFiles", "ProgramFiles(x86)"].map(|it| computer.folder(it));
                let places = shared.into_iter().flatten().chain([computer.local_app_data()]);
                places.map(|place| place.join(folder).join("Application").join(program)).collect()
            }
        };
        programs.retain(|program| program.is_file());
        programs
    }

    pub(super) fn has_settings(&self, computer: &Computer) -> bool {
        // Other programs make its folder for their manifests, so only a file of its own tells.
        self.user_data_dir(computer).join("Local State").is_file()
    }

    fn user_data_dir(&self, computer: &Computer) -> PathBuf {
        match computer.os {
            Os::Linux => {
                let named = computer.folder("CHROME_CONFIG_HOME");
                named.unwrap_or_else(|| computer.settings()).join(self.linux.data)
            }
            Os::Mac => computer.settings().join(self.mac.data),
            Os::Windows => computer.local_app_data().join(self.windows.folder).join("User Data"),
        }
    }
}
