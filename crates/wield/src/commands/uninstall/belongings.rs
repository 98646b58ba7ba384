//! Wield's files in the home, one by one. `WIELD_HOME` may name a folder that holds much else, also
//! under `bin`, `cache` or `logs`, so a file must have both the name and the look of one of ours.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use walkdir::WalkDir;
use wield_bridge::browsers::{self, Signpost};
use wield_catalog::own;
use wield_home::{Home, HomeLock};

use crate::commands::setup::receipt::Receipt;
use crate::install;
use crate::render::terminal;

/// What each is to the person, and its paths.
type Groups = Vec<(&'static str, Vec<PathBuf>)>;

/// Wield makes these, and they go once they are empty.
const FOLDERS: &[&str] = &[
    "bin",
    "cache",
    "cache/sources",
    "extension",
    "handover",
    "keys",
    "keys/sources",
    "logs",
    "logs/under-way",
    "own",
    "run",
    "side",
    "traces",
];

const PROFILE: &str = "the profile of `wield browser`, with its logins";
const OPEN_PROFILE: &str = "the profile of `wield browser`, until you close it and uninstall again";
const DOUBTFUL_PROFILE: &str =
    "the folder `browser`, with its logins, since Wield cannot tell that it made it";

#[derive(Default)]
pub struct Belongings {
    pub doomed: Groups,
    kept: Groups,
}

impl Belongings {
    /// `is_unfinished` if something outside the home stays for another attempt.
    pub fn of(home: &Home, purges: bool, is_unfinished: bool) -> Self {
        let at = |path: &str| home.root().join(path);
        let stored = |paths: &[&str]| only(paths.iter().map(|path| at(path)), is_stored);
        let has_key =
            head(&home.key_path()).contains("\"secret_key\"") && is_stored(&home.key_path());
        let is_installed = home.trust_file().is_ok();
        if !has_key && !is_installed {
            return Self::default();
        }
        let mut recipes = signed(&home.own_recipes());
        recipes.extend(only(
            recipes.iter().map(|it| it.with_extension("verified")).collect::<BTreeSet<_>>(),
            is_stored,
        ));
        let lessons = [home.traces(), home.side_files()].into_iter().flat_map(|it| under(&it, 1));
        let api_keys = only(under(&at("keys/sources"), 1), is_stored);
        let mut doomed = vec![
            ("the extension", extension(home)),
            ("the native host and its program", program(home)),
            ("the cached recipes", caches(home)),
            ("the logs", logs(home)),
            ("the traces of lessons", only(lessons, |it| is_hex(&stem(it)) && is_stored(it))),
            (
                "the sources and their API keys",
                [stored(&["sources.json", "holders.json"]), api_keys].concat(),
            ),
            ("the pins, and other small settings", stored(&["pins.json", "requests.json"])),
        ];
        let (mut kept, profile) = (Vec::new(), own_profile(home));
        let has_manifest = |it: &Path| browsers::manifest_path(it).is_file();
        let doubtful = only([home.browser_profile()], |it| profile.is_empty() && has_manifest(it));
        let is_receipt =
            |path: &Path| is_stored(path) || path.is_file() && Receipt::read(home).is_ok();
        let is_open = profile.iter().any(|profile| is_in_use(profile));
        // The key verifies the recipes again, and the sites are where they run.
        let keeps_recipes = !purges && !own::latest(home).is_empty();
        for (is_kept, what, paths) in [
            (keeps_recipes, "your own recipes", recipes),
            (keeps_recipes, "the bound sites", stored(&["sites.json"])),
            // It is also how the next attempt knows the home.
            (
                keeps_recipes || is_open || is_unfinished,
                "this install's key",
                stored(&["keys/local.json"]),
            ),
            (
                is_unfinished,
                "the list of what set-up changed",
                only([Receipt::path(home)], is_receipt),
            ),
            (true, DOUBTFUL_PROFILE, doubtful),
            (is_open, if is_open { OPEN_PROFILE } else { PROFILE }, profile),
        ] {
            if is_kept { &mut kept } else { &mut doomed }.push((what, paths));
        }
        for groups in [&mut doomed, &mut kept] {
            groups.retain(|(_, paths)| !paths.is_empty());
        }
        Self { doomed, kept }
    }

    /// Gives a sentence for each that would not go.
    pub fn delete(self, home: &Home, lock: HomeLock) -> Vec<String> {
        let paths = self.doomed.iter().flat_map(|(_, paths)| paths);
        let faults = paths.clone().filter_map(|path| delete(path).err()).collect();
        drop(lock);
        let lock = home.root().join("lock");
        if fs::metadata(&lock).is_ok_and(|lock| lock.len() == 0) {
            fs::remove_file(lock).ok();
        }
        let above = paths
            .flat_map(|path| path.ancestors().skip(1))
            .filter(|it| it.starts_with(home.root()));
        let mut folders: BTreeSet<PathBuf> = above.map(Path::to_owned).collect();
        folders.extend(FOLDERS.iter().map(|it| home.root().join(it)));
        for folder in folders.iter().rev() {
            fs::remove_dir(folder).ok();
        }
        faults
    }

    pub fn overview(&self, home: &Home) -> String {
        let rows = |verb: &str, groups: &Groups| -> String {
            groups.iter().map(|(what, _)| format!("  {verb:8}{what}\n")).collect()
        };
        match rows("delete", &self.doomed) + &rows("keep", &self.kept) {
            rows if rows.is_empty() => rows,
            rows => format!("In {}\n{rows}", terminal::line(&home.root().to_string_lossy())),
        }
    }

    pub fn json(&self, home: &Home) -> Value {
        let names = |groups: &Groups| groups.iter().map(|(what, _)| *what).collect::<Value>();
        json!({"path": home.root().to_string_lossy(), "deleted": names(&self.doomed), "kept": names(&self.kept)})
    }
}

/// It follows no link.
pub fn delete(path: &Path) -> Result<(), String> {
    let is_folder = path.symlink_metadata().is_ok_and(|found| found.is_dir());
    match if is_folder { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() != io::ErrorKind::NotFound => {
            Err(format!("Cannot delete {}: {error}.", path.display()))
        }
        _ => Ok(()),
    }
}

/// Set-up has written over whatever had these names.
fn extension(home: &Home) -> Vec<PathBuf> {
    only(install::extension_paths(home).into_iter().chain([home.trust_path()]), Path::is_file)
}

fn program(home: &Home) -> Vec<PathBuf> {
    let is_socket = |path: &Path| {
        let is_named = stem(path).contains('-') && stem(path).split('-').all(is_hex);
        is_named && path.symlink_metadata().is_ok_and(|found| found.len() == 0)
    };
    let files =
        only([home.bridge_launcher(), home.program(), Signpost::manifest_in(home)], Path::is_file);
    [files, install::bookkeeping(home), only(under(&home.socket_dir(), 1), is_socket)].concat()
}

fn caches(home: &Home) -> Vec<PathBuf> {
    let sources = home.root().join("cache/sources");
    let is_note = |path: &Path| match path.extension() {
        Some(ending) if ending == "lock" => stem(path).starts_with('.') && head(path).is_empty(),
        _ => path.ends_with("sync.json") && is_stored(path),
    };
    let is_search = |path: &Path| {
        let head = head(path);
        let first = head.lines().next().and_then(|line| line.split_once(' '));
        first.is_some_and(|(format, hash)| is_hex(format) && is_hex(hash) && hash.len() == 64)
    };
    let mut stamps = only([home.local_cache().join("installed")], Path::is_file);
    stamps.extend(only([home.search_cache()], is_search));
    [signed(&home.local_cache()), signed(&sources), only(under(&sources, 2), is_note), stamps]
        .concat()
}

fn logs(home: &Home) -> Vec<PathBuf> {
    let is_log = |path: &Path| {
        let stem = stem(path);
        let is_named =
            matches!(stem.split(['.', '-']).next(), Some("site" | "registry" | "bridge"));
        let is_lines = path.extension().is_some_and(|ending| ending == "jsonl");
        is_named && is_lines && (head(path).is_empty() || head(path).contains("\"format\":"))
    };
    only(under(&home.root().join("logs"), 2), is_log)
}

/// The one folder that goes whole, since only the browser knows its files. So it must be one that
/// `wield browser` has used, and not older than the home.
fn own_profile(home: &Home) -> Vec<PathBuf> {
    let born = |path: &Path| fs::metadata(path).and_then(|found| found.created()).ok();
    let home_born = home.key_path().parent().and_then(born);
    let is_ours = |profile: &Path| {
        browsers::has_manifest(profile, home) && home_born.is_some() && born(profile) >= home_born
    };
    only([home.browser_profile()], is_ours)
}

/// A browser that was killed leaves the socket behind, and no longer answers on it.
#[cfg(unix)]
fn is_in_use(profile: &Path) -> bool {
    let socket = profile.join("SingletonSocket").canonicalize();
    socket.and_then(std::os::unix::net::UnixStream::connect).is_ok()
}

/// Windows deletes it when the browser ends, in whatever way.
#[cfg(not(unix))]
fn is_in_use(profile: &Path) -> bool {
    profile.join("lockfile").exists()
}

/// Each signature of Wield's, and the file that it is for.
fn signed(folder: &Path) -> Vec<PathBuf> {
    let is_signature = |path: &Path| {
        path.extension().is_some_and(|ending| ending == "sig") && head(path).starts_with("keyid=\"")
    };
    let signatures = only(under(folder, usize::MAX), is_signature).into_iter();
    only(signatures.flat_map(|signature| [signature.with_extension(""), signature]), Path::is_file)
}

/// Each of Wield's JSON files opens with its format's number.
fn is_stored(path: &Path) -> bool {
    let bare: String =
        head(path).chars().filter(|c| !c.is_whitespace() && *c != '\u{feff}').collect();
    let rest = bare
        .strip_prefix("{\"format\":")
        .or(bare.strip_prefix("{\"kind\":\"wield-trace\",\"format\":"));
    rest.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
}

fn under(folder: &Path, depth: usize) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).min_depth(1).max_depth(depth).into_iter().flatten();
    entries.filter(|entry| !entry.file_type().is_dir()).map(|entry| entry.into_path()).collect()
}

fn only(paths: impl IntoIterator<Item = PathBuf>, is_ours: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    paths.into_iter().filter(|path| is_ours(path)).collect()
}

fn head(path: &Path) -> String {
    let mut start = Vec::new();
    if path.is_file() {
        File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).ok();
    }
    String::from_utf8_lossy(&start).into_owned()
}

fn stem(path: &Path) -> String {
    path.file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

fn is_hex(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
