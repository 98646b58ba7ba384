//! Starts a browser with the extension loaded.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;
mod pipe;
mod registration;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};
use wield_bridge::{BrowserStatus, Client, browsers};
use wield_home::{Home, env, files};
use wield_recipe::{ErrorCode, Failure};
use wield_system::process;

pub use os::has_display;
use pipe::DebuggingPipe;
use registration::Registration;

const TIME_TO_QUIT: Duration = Duration::from_secs(10);
const LOAD_EXTENSION: &str = "--load-extension=";

pub struct Launch<'a> {
    pub home: &'a Home,
    pub profile: &'a Path,
    pub headless: bool,
    /// Opens the URLs in `flags` only once the extension is there. That takes the debugging pipe,
    /// which sites can notice, so it is not for a browser that a person uses.
    pub is_scripted: bool,
    pub flags: Vec<OsString>,
    /// Where the browser's own messages go.
    pub messages: Stdio,
}

pub struct RunningBrowser {
    child: Child,
    client: Client,
    bridges_before: Vec<Option<u32>>,
    pipe: Option<DebuggingPipe>,
    _registration: Option<Registration>,
}

impl Launch<'_> {
    pub async fn start(self) -> Result<RunningBrowser, Failure> {
        let program = find_program()?;
        let profile = std::path::absolute(self.profile).unwrap_or_else(|_| self.profile.to_owned());
        browsers::write_manifest(&profile, self.home)?;
        let _registration = Registration::of(&program, self.home, self.is_scripted)?;
        switch_on_developer_mode(&profile)?;
        let client = Client::new(self.home.clone());
        let bridges_before = client.browsers().await.iter().map(|one| one.bridge_pid).collect();

        let mut command = Command::new(&program);
        command.arg(joined("--user-data-dir=", &profile));
        command.args(["--no-first-run", "--no-default-browser-check", "--log-level=3"]);
        command.args(self.headless.then_some("--headless"));
        // Chromium refuses to start as root with its sandbox on.
        command.args(process::is_root().then_some("--no-sandbox"));
        os::allow_for(self.home.root(), &mut command);
        let cannot_start = |error: std::io::Error| {
            let (program, variable) = (program.display(), env::BROWSER);
            failure(format!(
                "Cannot start {program}: {error}. Set {variable} to a browser's program."
            ))
        };

        let extension = self.home.extension_dir();
        let (mut extensions, mut flags): (Vec<_>, Vec<_>) = (self.flags.into_iter())
            .partition(|flag| flag.as_encoded_bytes().starts_with(LOAD_EXTENSION.as_bytes()));
        let takes_flag = takes_extension_flag(&program, &extension).await;
        let pipe = (self.is_scripted || !takes_flag || (self.headless && !os::HAS_SIGNALS))
            .then(|| DebuggingPipe::attach(&mut command, &mut flags));
        let mut pipe = pipe.transpose().map_err(cannot_start)?;
        if let Some(pipe) = pipe.as_mut().filter(|_| !takes_flag) {
            pipe.load_extension(&mut command, &extension).map_err(cannot_start)?;
        } else {
            // Only the last such flag counts, so the person's and ours become one.
            let start = extensions.pop().map_or(LOAD_EXTENSION.into(), |flag| joined(flag, ","));
            extensions = vec![joined(start, &extension)];
        }
        command.args(extensions).args(flags);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(self.messages).kill_on_drop(true);
        let child = command.spawn().map_err(cannot_start)?;
        Ok(RunningBrowser { child, client, bridges_before, pipe, _registration })
    }
}

impl RunningBrowser {
    /// Waits for the extension. The error is how the browser ended, if it did so first.
    pub async fn connected(&mut self) -> Result<BrowserStatus, Option<ExitStatus>> {
        let new_bridge = async {
            loop {
                let mut bridges = self.client.browsers().await.into_iter();
                if let Some(new) =
                    bridges.find(|one| !self.bridges_before.contains(&one.bridge_pid))
                {
                    return new;
                }
                sleep(Duration::from_millis(50)).await;
            }
        };
        let status = tokio::select! {
            status = new_bridge => status,
            exit = self.child.wait() => return Err(exit.ok()),
        };
        self.pipe.iter_mut().for_each(DebuggingPipe::open_pages);
        Ok(status)
    }

    pub async fn ended(&mut self) -> Option<ExitStatus> {
        self.child.wait().await.ok()
    }

    /// Asks the browser to quit, so that it saves its cookies, and insists after a while.
    pub async fn stop(mut self) {
        match (self.pipe.as_mut().filter(|_| !os::HAS_SIGNALS), self.child.id()) {
            (Some(pipe), _) => drop(pipe.close_browser()),
            (None, Some(id)) => drop(process::ask_to_quit(id)),
            (None, None) => {}
        }
        if timeout(TIME_TO_QUIT, self.child.wait()).await.is_err() {
            self.child.kill().await.ok();
        }
    }
}

pub fn failure(message: String) -> Failure {
    Failure::new(ErrorCode::BrowserNotConnected, message)
}

fn find_program() -> Result<PathBuf, Failure> {
    let found = || browsers::find().into_iter().find_map(|browser| browser.program);
    env::path(env::BROWSER).or_else(found).ok_or_else(|| {
        failure(format!(
            "Found no Chromium, Brave, Edge, Vivaldi or Chrome. Install one, or set {} to a \
             browser's program.",
            env::BROWSER
        ))
    })
}

/// Google Chrome ignores the flag, and the flag takes a comma for the end of the path.
async fn takes_extension_flag(program: &Path, extension: &Path) -> bool {
    !os::is_google_chrome(program).await
        && !extension.as_os_str().as_encoded_bytes().contains(&b',')
}

/// Without it, the browser disables the extension when that reloads itself after an upgrade.
fn switch_on_developer_mode(profile: &Path) -> Result<(), Failure> {
    let path = profile.join("Default/Preferences");
    let mut preferences = match std::fs::read(&path) {
        Ok(bytes) => serde_json::from_slice(&bytes).unwrap_or(Value::Null),
        Err(_) => json!({}),
    };
    // A file that is not as expected is the browser's to deal with.
    let ui = ["extensions", "ui"].into_iter().try_fold(&mut preferences, |value, name| {
        Some(value.as_object_mut()?.entry(name).or_insert(json!({})))
    });
    match ui.and_then(Value::as_object_mut) {
        Some(ui) if ui.get("developer_mode") != Some(&Value::Bool(true)) => {
            ui.insert("developer_mode".to_owned(), true.into());
            files::write(&path, preferences.to_string().as_bytes())
        }
        _ => Ok(()),
    }
}

fn joined(start: impl Into<OsString>, end: impl AsRef<std::ffi::OsStr>) -> OsString {
    let mut whole = start.into();
    whole.push(end);
    whole
}
