//! Where each AI app keeps its MCP servers, on each system.

use std::path::PathBuf;

use wield_bridge::browsers::{Computer, Os};

use super::settings::Syntax;

#[derive(Debug)]
pub struct App {
    /// As the command line names it.
    pub id: &'static str,
    pub name: &'static str,
    pub syntax: Syntax,
    /// The member that holds the servers.
    pub list: &'static str,
    /// Whether an entry says `"type": "stdio"`.
    pub names_transport: bool,
    /// UTF-8 with no byte order mark, comment or trailing comma.
    pub takes_only_plain_json: bool,
    /// It makes the folder `FILE.lock` while it saves.
    pub locks_its_file: bool,
    command: &'static str,
    mac_application: &'static str,
    locate: fn(&Computer) -> Place,
}

struct Place {
    /// The app makes it when it first runs.
    folder: PathBuf,
    file: PathBuf,
}

pub static APPS: [App; 5] = [
    App {
        id: "claude-desktop",
        name: "Claude Desktop",
        syntax: Syntax::Json,
        list: "mcpServers",
        names_transport: false,
        takes_only_plain_json: true,
        locks_its_file: false,
        command: "claude-desktop",
        mac_application: "Claude",
        locate: claude_desktop,
    },
    App {
        id: "claude-code",
        name: "Claude Code",
        syntax: Syntax::Json,
        list: "mcpServers",
        names_transport: true,
        takes_only_plain_json: true,
        locks_its_file: true,
        command: "claude",
        mac_application: "Claude Code",
        locate: |computer| match computer.folder("CLAUDE_CONFIG_DIR") {
            Some(folder) => Place::new(folder, ".claude.json"),
            None => Place {
                folder: computer.person.join(".claude"),
                file: computer.person.join(".claude.json"),
            },
        },
    },
    App {
        id: "cursor",
        name: "Cursor",
        syntax: Syntax::Json,
        list: "mcpServers",
        names_transport: false,
        takes_only_plain_json: false,
        locks_its_file: false,
        command: "cursor",
        mac_application: "Cursor",
        locate: |computer| Place::new(computer.person.join(".cursor"), "mcp.json"),
    },
    App {
        id: "vscode",
        name: "VS Code",
        syntax: Syntax::Json,
        list: "servers",
        names_transport: true,
        takes_only_plain_json: false,
        locks_its_file: false,
        command: "code",
        mac_application: "Visual Studio Code",
        locate: |computer| Place::new(computer.settings().join("Code"), "User/mcp.json"),
    },
    App {
        id: "codex",
        name: "Codex",
        syntax: Syntax::Toml,
        list: "mcp_servers",
        names_transport: false,
        takes_only_plain_json: false,
        locks_its_file: false,
        command: "codex",
        mac_application: "Codex",
        locate: |computer| {
            let named = computer.folder("CODEX_HOME");
            Place::new(named.unwrap_or_else(|| computer.person.join(".codex")), "config.toml")
        },
    },
];

impl App {
    pub fn file(&self, computer: &Computer) -> PathBuf {
        (self.locate)(computer).file
    }

    pub fn is_on(&self, computer: &Computer) -> bool {
        let Place { folder, file } = (self.locate)(computer);
        folder.is_dir()
            || file.exists()
            || !computer.commands(self.command).is_empty()
            || computer.application(self.mac_application).is_some()
    }
}

impl Place {
    fn new(folder: PathBuf, file: &str) -> Self {
        Self { file: folder.join(file), folder }
    }
}

/// An MSIX package sees its own copy of a file under `%APPDATA%` if it has one, and else the usual.
fn claude_desktop(computer: &Computer) -> Place {
    const FILE: &str = "claude_desktop_config.json";
    let usual = Place::new(computer.settings().join("Claude"), FILE);
    if computer.os != Os::Windows {
        return usual;
    }
    let packages = std::fs::read_dir(computer.local_app_data().join("Packages"));
    let mut packages = packages.into_iter().flatten().flatten();
    let package = packages.find(|it| it.file_name().to_string_lossy().starts_with("Claude_"));
    let own = |folder: PathBuf| Place {
        file: folder.join("LocalCache/Roaming/Claude").join(FILE),
        folder,
    };
    let packaged = package.map(|package| own(package.path()));
    packaged.filter(|own| own.file.exists() || !usual.file.exists()).unwrap_or(usual)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::path::Path;

    use super::*;

    fn computer(os: Os, root: &Path, variables: &'static [(&str, &str)]) -> Computer {
        let (mut computer, root) =
            (Computer::bare(os, root.join("me"), root.into()), root.to_owned());
        computer.variables = Box::new(move |name| {
            variables.iter().find(|(it, _)| *it == name).map(|(_, path)| root.join(path).into())
        });
        computer
    }

    #[track_caller]
    fn assert_files(computer: &Computer, expected: [&str; 5]) {
        let files = APPS.each_ref().map(|app| app.file(computer));
        assert_eq!(files, expected.map(|path| computer.root.join(path)));
    }

    #[test]
    fn each_system_has_its_own_folders() {
        let root = tempfile::tempdir().unwrap();
        for (os, settings) in [
            (Os::Linux, ".config"),
            (Os::Mac, "Library/Application Support"),
            (Os::Windows, "AppData/Roaming"),
        ] {
            let desktop = format!("me/{settings}/Claude/claude_desktop_config.json");
            let code = format!("me/{settings}/Code/User/mcp.json");
            assert_files(
                &computer(os, root.path(), &[]),
                [
                    &desktop,
                    "me/.claude.json",
                    "me/.cursor/mcp.json",
                    &code,
                    "me/.codex/config.toml",
                ],
            );
        }
    }

    #[test]
    fn variables_move_them() {
        let root = tempfile::tempdir().unwrap();
        let variables = &[
            ("XDG_CONFIG_HOME", "x"),
            ("APPDATA", "a"),
            ("CLAUDE_CONFIG_DIR", "c"),
            ("CODEX_HOME", "o"),
        ];
        for (os, at) in
            [(Os::Linux, "x"), (Os::Windows, "a"), (Os::Mac, "me/Library/Application Support")]
        {
            let desktop = format!("{at}/Claude/claude_desktop_config.json");
            let code = format!("{at}/Code/User/mcp.json");
            assert_files(
                &computer(os, root.path(), variables),
                [&desktop, "c/.claude.json", "me/.cursor/mcp.json", &code, "o/config.toml"],
            );
        }
    }

    #[test]
    fn a_packaged_claude_desktop_gets_the_file_that_it_reads() {
        let root = tempfile::tempdir().unwrap();
        let (windows, app) = (computer(Os::Windows, root.path(), &[]), &APPS[0]);
        assert!(!app.is_on(&windows));
        let (usual, package) =
            (app.file(&windows), windows.local_app_data().join("Packages/Claude_abc"));
        let own = package.join("LocalCache/Roaming/Claude/claude_desktop_config.json");
        fs::create_dir_all(package).unwrap();
        assert!(app.is_on(&windows));
        assert_eq!(app.file(&windows), own);
        for file in [usual, own] {
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            fs::write(&file, "{}").unwrap();
            assert_eq!(app.file(&windows), file);
        }
    }

    #[test]
    fn an_application_that_has_never_run_is_found_on_a_mac() {
        let root = tempfile::tempdir().unwrap();
        for bundle in ["Applications/Claude.app", "me/Applications/Visual Studio Code.app"] {
            fs::create_dir_all(root.path().join(bundle)).unwrap();
        }
        let mac = computer(Os::Mac, root.path(), &[]);
        let found: Vec<&str> =
            APPS.iter().filter(|app| app.is_on(&mac)).map(|app| app.id).collect();
        assert_eq!(found, ["claude-desktop", "vscode"]);
    }
}
