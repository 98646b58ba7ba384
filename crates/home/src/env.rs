//! Every environment variable that Wield reads.

use std::path::PathBuf;

/// The folder that holds all of Wield's state.
pub const HOME: &str = "WIELD_HOME";
/// A folder of unsigned recipes.
pub const RECIPES_DIR: &str = "WIELD_RECIPES_DIR";
/// The browser that `wield browser` and `wield demo` start.
pub const BROWSER: &str = "WIELD_BROWSER";
/// On Windows, the home of a browser that Wield started. Wield sets it for the native host.
pub const BROWSER_HOME: &str = "WIELD_BROWSER_HOME";
/// How long a tab that Wield opened stays open unused. Read from the browser's environment.
pub const TAB_IDLE_SECONDS: &str = "WIELD_TAB_IDLE_SECONDS";
/// The largest output that an MCP client gets.
pub const RESULT_KB: &str = "WIELD_RESULT_KB";
/// Stands in for a source's stored API key in the commands that send to a registry.
pub const API_KEY: &str = "WIELD_API_KEY";
/// The time between background syncs. 0 turns them off.
pub const SYNC_SECONDS: &str = "WIELD_SYNC_SECONDS";
/// They name a proxy. The HTTP library reads them.
pub const PROXY: [&str; 6] =
    ["ALL_PROXY", "all_proxy", "HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"];
pub const NO_PROXY: [&str; 2] = ["NO_PROXY", "no_proxy"];
/// They name certificate authorities in place of the system's. The TLS library reads them.
pub const AUTHORITIES: [&str; 2] = ["SSL_CERT_FILE", "SSL_CERT_DIR"];
/// In place of `--data`, for `wield registry`.
pub const REGISTRY_DATA: &str = "WIELD_REGISTRY_DATA";
/// In place of `--database`, which would show a password to the computer's other users.
pub const REGISTRY_DATABASE: &str = "WIELD_REGISTRY_DATABASE";

/// `None` if the variable is unset or blank.
pub fn text(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.trim().is_empty())
}

/// `None` if the variable is unset or empty. A leading `~` is expanded, since the settings files
/// of AI apps pass it on as typed.
pub fn path(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(std::env::var_os(name).filter(|value| !value.is_empty())?);
    match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => Some(home.join(rest)),
        _ => Some(path),
    }
}
