//! What a person clicks to load the extension.

use std::path::PathBuf;

use wield_bridge::browsers::{Computer, Kind, Os};
use wield_home::Home;

pub fn to_load_extension(browsers: &[&Kind], computer: &Computer, home: &Home) -> [String; 3] {
    let mut pages: Vec<String> = browsers.iter().map(|kind| kind.extensions_page()).collect();
    pages.sort_unstable();
    pages.dedup();
    let how = match computer.os {
        Os::Linux => "press Ctrl-L, paste this path and click the button",
        Os::Mac => "press Cmd-Shift-G, paste this path, press Return and click \"Select\"",
        Os::Windows => "paste this path beside \"Folder\" and click \"Select Folder\"",
    };
    // Windows' dialog refuses a path with forward slashes.
    let folder: PathBuf = home.extension_dir().components().collect();
    [
        format!("Type {} into the address bar.", pages.join(" or ")),
        "Switch on \"Developer mode\", and leave it on.".to_owned(),
        format!("Click \"Load unpacked\". In the dialog, {how}:\n{}", folder.display()),
    ]
}
