//! Reads the policies that a company has put on this computer. Those that a browser fetches from
//! the company's server are out of sight.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use jsonc_parser::ParseOptions;
use serde_json::{Map, Value};
use wield_recipe::text;

use super::{Computer, Hive, Kind, Os};

pub(super) struct Policy {
    pub value: Value,
    /// The file or registry key that sets it.
    pub place: String,
}

type Store = (String, Map<String, Value>);

/// By name. Of two stores that set one, the later wins.
pub(super) fn read(kind: &Kind, computer: &Computer) -> BTreeMap<String, Policy> {
    let stores = match computer.os {
        Os::Linux => json_files(&computer.root.join(kind.linux.policies).join("managed")),
        Os::Mac => managed_preferences(kind.mac.bundle_id, computer),
        Os::Windows => registry_keys(kind.windows.policies, computer),
    };
    let policies = stores.into_iter().flat_map(|(place, policies)| {
        policies
            .into_iter()
            .map(move |(name, value)| (name, Policy { value, place: place.clone() }))
    });
    policies.collect()
}

/// As Chromium reads it: with comments and trailing commas, and nothing else that is lax.
pub(super) fn parse_json(text: &str) -> Option<Map<String, Value>> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    jsonc_parser::parse_to_serde_value(text, &options).ok()
}

/// The browser takes every file there, whatever its name, and passes over a broken one.
fn json_files(folder: &Path) -> Vec<Store> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<PathBuf> = entries.map(|it| it.path()).filter(|it| it.is_file()).collect();
    files.sort();
    let read = |file: PathBuf| {
        let (text, encoding, _) = text::decode_lossy(&fs::read(&file).ok()?);
        let policies = parse_json(&text).filter(|_| encoding == "UTF-8")?;
        Some((file.display().to_string(), policies))
    };
    files.into_iter().filter_map(read).collect()
}

fn managed_preferences(bundle_id: &str, computer: &Computer) -> Vec<Store> {
    let everyones = computer.root.join("Library/Managed Preferences");
    let persons = (computer.variables)("USER").map(|user| everyones.join(user));
    let read = |folder: PathBuf| {
        let file = folder.join(format!("{bundle_id}.plist"));
        // One by one, since JSON has no form for some of a property list's values.
        let policies = plist::Value::from_file(&file).ok()?.into_dictionary()?.into_iter();
        let policies =
            policies.filter_map(|(name, it)| Some((name, serde_json::to_value(it).ok()?)));
        Some((file.display().to_string(), policies.collect()))
    };
    [everyones].into_iter().chain(persons).filter_map(read).collect()
}

fn registry_keys(vendor: &str, computer: &Computer) -> Vec<Store> {
    let key = format!(r"Software\Policies\{vendor}");
    let hives = [(Hive::User, "HKEY_CURRENT_USER"), (Hive::Machine, "HKEY_LOCAL_MACHINE")];
    let read = |(hive, name)| Some((format!(r"{name}\{key}"), computer.registry.read(hive, &key)?));
    hives.into_iter().filter_map(read).collect()
}
