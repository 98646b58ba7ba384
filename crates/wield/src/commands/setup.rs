use serde_json::{Value, json};
use wield_bridge::browsers::{self, Browser};
use wield_home::{Home, env};
use wield_recipe::Failure;

use crate::render::terminal;
use crate::report::Report;
use crate::{install, launch};

pub fn setup() -> Result<Report, Failure> {
    let home = Home::locate()?;
    install::restore(&home)?;
    let (mut ready, mut failures) = (Vec::new(), Vec::new());
    for browser in browsers::find() {
        match browsers::write_manifest(&browser.user_data_dir, &home) {
            Ok(()) => ready.push(browser),
            Err(failure) => failures.push(failure),
        }
    }
    if ready.is_empty() {
        let none =
            "Found no Chromium, Brave, Edge, Vivaldi or Chrome. Install one, and run this again.";
        return Err(failures.pop().unwrap_or_else(|| launch::failure(none.to_owned())));
    }

    let extension = home.extension_dir().display().to_string();
    let manifest =
        |browser: &Browser| browsers::manifest_path(&browser.user_data_dir).display().to_string();
    let written: String =
        ready.iter().map(|b| format!("  {}: {}\n", b.name, manifest(b))).collect();
    let mut pages: Vec<&str> = ready.iter().map(|browser| browser.extensions_page).collect();
    pages.sort_unstable();
    pages.dedup();
    let server = server_settings(&home)?;
    let shown = format!(
        "Wrote the extension to {extension}\n\
         Told these browsers where Wield is:\n{written}\n\
         In the browser that you are logged in with:\n  \
         1. Open {pages}\n  \
         2. Switch on \"Developer mode\", and leave it on.\n  \
         3. Click \"Load unpacked\" and choose this folder:\n       {extension}\n     \
         (In the dialog, press {type_path}, paste the path, and click the button.)\n  \
         4. Check the connection with: wield doctor\n\n\
         Then add Wield to your AI app's MCP servers:\n{settings:#}\n",
        pages = pages.join(" or "),
        type_path = if cfg!(target_os = "macos") { "Cmd-Shift-G" } else { "Ctrl-L" },
        settings = json!({"mcpServers": {"wield": server}}),
    );
    let browsers: Vec<Value> =
        ready.iter().map(|b| json!({"name": b.name, "manifest": manifest(b)})).collect();
    let warnings: Vec<String> = failures.into_iter().map(|failure| failure.message).collect();
    let json = json!({
        "ok": true, "extension": extension, "browsers": browsers, "mcp_server": server, "warnings": warnings,
    });
    Ok(Report::new(json, terminal::escape(&shown)).with_warnings(warnings))
}

/// AI apps start their servers with a bare environment, so all that Wield needs is spelled out.
fn server_settings(home: &Home) -> Result<Value, Failure> {
    let mut server = json!({"command": install::program()?.to_string_lossy(), "args": ["mcp"]});
    if !home.is_usual() {
        server["env"][env::HOME] = home.root().to_string_lossy().into();
    }
    if let Some(folder) = env::path(env::RECIPES_DIR).and_then(|dir| std::path::absolute(dir).ok())
    {
        server["env"][env::RECIPES_DIR] = folder.to_string_lossy().into();
    }
    Ok(server)
}
