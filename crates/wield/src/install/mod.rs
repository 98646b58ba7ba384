//! Sets the home up. Every command that needs it does so by itself.

mod place;

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use wield_catalog::own;
use wield_home::{Home, HomeLock, TrustFile, env, files};
use wield_recipe::{ErrorCode, Failure};
use wield_trust::SigningKey;

use crate::{embedded, teach};
pub use place::{lasting_program, program};

/// Writes what is missing or outdated. Cached recipes and extension files that were changed stay
/// as they are, to be refused and reported.
pub fn ensure(home: &Home) -> Result<SigningKey, Failure> {
    install(home, false, &home.lock()?)
}

/// Like [`ensure`], and puts changed files back too.
pub fn restore(home: &Home) -> Result<SigningKey, Failure> {
    install(home, true, &home.lock()?)
}

fn install(home: &Home, restores: bool, lock: &HomeLock) -> Result<SigningKey, Failure> {
    let key = home.signing_key(lock)?;
    // The extension has trusted these until now, so what they signed is what the person confirmed.
    if let Ok((TrustFile { keys, .. }, _)) = home.trust_file()
        && keys != TrustFile::keys_of(&key)
    {
        own::carry_over(home, &keys, &key, lock)?;
    }
    teach::traces::sweep(home);
    let recipes = embedded::recipes();
    if restores || !wield_catalog::is_built_in_installed(home, &key, &recipes) {
        wield_catalog::install_built_in(home, &key, &recipes, &[], lock)?;
    }
    let (build_path, build) =
        (home.extension_dir().join(embedded::BUILD_MODULE), embedded::build_module());
    if restores || std::fs::read_to_string(&build_path).ok().as_ref() != Some(&build) {
        for (name, bytes) in embedded::extension_files() {
            files::write(&home.extension_dir().join(name), bytes)?;
        }
        // Last, since it marks the folder as complete.
        files::write(&build_path, build.as_bytes())?;
    }
    home.renew_trust_file(&key, lock)?;
    files::write_executable(&home.bridge_launcher(), &launcher(home, &program()?))?;
    Ok(key)
}

/// For the bridge, which outlives an upgrade: its [`ensure`] would put the older files back.
pub fn check_not_upgraded(home: &Home) -> Result<(), Failure> {
    match std::fs::read_to_string(home.extension_dir().join(embedded::BUILD_MODULE)) {
        Ok(found) if found != embedded::build_module() => {
            let message = "Wield has been upgraded since the browser started, so no recipe was \
                           saved. The person restarts the browser.";
            Err(Failure::new(ErrorCode::BrowserNotConnected, message))
        }
        _ => Ok(()),
    }
}

/// The extension's files that are not as this program wrote them.
pub fn changed_extension_files(home: &Home) -> Vec<&'static Path> {
    let is_intact = |name: &Path, bytes: &[u8]| {
        std::fs::read(home.extension_dir().join(name)).is_ok_and(|found| found == bytes)
    };
    let files = embedded::extension_files();
    files.filter(|(name, bytes)| !is_intact(name, bytes)).map(|(name, _)| name).collect()
}

/// A native host's manifest can pass neither arguments nor variables, so a script does.
fn launcher(home: &Home, program: &Path) -> Vec<u8> {
    let start =
        format!("#!/bin/sh\n# Written by Wield. The browser starts it.\nexport {}=", env::HOME);
    let (root, program) = (home.root().as_os_str().as_bytes(), program.as_os_str().as_bytes());
    [start.as_bytes(), &shell_quote(root), b"\nexec ", &shell_quote(program), b" bridge\n"].concat()
}

pub fn shell_quote(word: &[u8]) -> Vec<u8> {
    if !word.is_empty() && word.iter().all(|b| b.is_ascii_alphanumeric() || b"/._-=".contains(b)) {
        return word.to_vec();
    }
    let pieces: Vec<&[u8]> = word.split(|byte| *byte == b'\'').collect();
    [b"'", pieces.join(&b"'\\''"[..]).as_slice(), b"'"].concat()
}

/// A usual URL or path needs no quotes.
pub fn shell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_ascii_alphanumeric() || ":/._-%=".contains(c)) {
        return text.to_owned();
    }
    String::from_utf8_lossy(&shell_quote(text.as_bytes())).into_owned()
}
