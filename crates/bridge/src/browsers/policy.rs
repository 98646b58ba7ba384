//! Which company policies keep "Load unpacked" or the bridge from working, as Chromium decides it.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::policy_stores::{self, Policy};
use super::{Computer, EXTENSION_ID, HOST_NAME, Kind};

const BLOCKLIST: &str = "ExtensionInstallBlocklist";
const SETTINGS: &str = "ExtensionSettings";

#[derive(Debug, PartialEq, Eq)]
pub struct Block {
    pub policy: &'static str,
    /// The file or registry key that sets it.
    pub place: String,
    /// Goes on from "the policy".
    pub effect: String,
}

/// A policy's name, and what it does.
type Finding = Option<(&'static str, String)>;

struct Policies {
    all: BTreeMap<String, Policy>,
    /// What `ExtensionSettings` says of all extensions, and of Wield's.
    for_all: Value,
    for_wield: Value,
}

impl Kind {
    /// `permissions` are those that the extension asks for.
    pub fn blocks(&self, computer: &Computer, permissions: &[&str]) -> Vec<Block> {
        let policies = Policies::new(policy_stores::read(self, computer));
        let findings = [
            policies.developer_mode(),
            policies.all_extensions(),
            policies.this_extension(),
            policies.types(),
            policies.permissions(permissions),
            policies.host_name(),
            policies.user_level_hosts(),
        ];
        let placed = |(policy, effect): (&'static str, String)| {
            Some(Block { policy, place: policies.all.get(policy)?.place.clone(), effect })
        };
        findings.into_iter().flatten().filter_map(placed).collect()
    }
}

impl Policies {
    fn new(all: BTreeMap<String, Policy>) -> Self {
        let settings = match all.get(SETTINGS).map(|policy| &policy.value) {
            Some(Value::Object(settings)) => settings.clone(),
            // The registry may hold it as JSON text.
            Some(Value::String(text)) => policy_stores::parse_json(text).unwrap_or_default(),
            _ => Map::new(),
        };
        let of = |id: &str| {
            let mut entries = settings.iter();
            let entry = entries.find(|(ids, _)| ids.split(',').any(|one| one.trim() == id));
            entry.map(|(_, entry)| entry.clone()).unwrap_or_default()
        };
        Self { for_all: of("*"), for_wield: of(EXTENSION_ID), all }
    }

    fn get(&self, name: &str) -> &Value {
        self.all.get(name).map_or(&Value::Null, |policy| &policy.value)
    }

    fn lists(&self, name: &str, item: &str) -> bool {
        items(self.get(name)).is_some_and(|items| items.contains(&item))
    }

    /// The registry has numbers for switches.
    fn is_switched(&self, name: &str, on: bool) -> bool {
        *self.get(name) == on || *self.get(name) == u8::from(on)
    }

    /// Each of the three counts only if none before it is set.
    fn developer_mode(&self) -> Finding {
        const OWN: &str = "ExtensionDeveloperModeSettings";
        const TOOLS: &str = "DeveloperToolsAvailability";
        const OLD: &str = "DeveloperToolsDisabled";
        let policy = match (self.get(OWN).as_u64(), self.get(TOOLS).as_u64()) {
            (Some(mode @ 0..=1), _) => (mode == 1).then_some(OWN),
            (_, Some(tools @ 0..=2)) => (tools == 2).then_some(TOOLS),
            _ => self.is_switched(OLD, true).then_some(OLD),
        };
        Some((policy?, "forbids Developer mode".to_owned()))
    }

    /// No allowlist helps against this: the button itself refuses.
    fn all_extensions(&self) -> Finding {
        let policy = blocking(&self.for_all, self.lists(BLOCKLIST, "*"))?;
        Some((policy, "forbids \"Load unpacked\", also for an allowed extension".to_owned()))
    }

    fn this_extension(&self) -> Finding {
        let policy = blocking(&self.for_wield, self.lists(BLOCKLIST, EXTENSION_ID))?;
        Some((policy, format!("blocks Wield's extension, {EXTENSION_ID}")))
    }

    fn types(&self) -> Finding {
        const TYPES: &str = "ExtensionAllowedTypes";
        let in_settings = items(&self.for_all["allowed_types"]).map(|types| (SETTINGS, types));
        let (policy, types) = in_settings.or_else(|| Some((TYPES, items(self.get(TYPES))?)))?;
        (!types.contains(&"extension")).then(|| (policy, "allows no extensions".to_owned()))
    }

    /// An extension that a policy names inherits no blocked permission. `allowed_permissions` has
    /// no effect.
    fn permissions(&self, needed: &[&str]) -> Finding {
        let is_named =
            !self.for_wield.is_null() || self.lists("ExtensionInstallAllowlist", EXTENSION_ID);
        let entry = if is_named { &self.for_wield } else { &self.for_all };
        let mut blocked = items(&entry["blocked_permissions"])?;
        blocked.retain(|permission| needed.contains(permission));
        let effect = format!("denies Wield's extension the permission {}", blocked.join(" and "));
        (!blocked.is_empty()).then_some((SETTINGS, effect))
    }

    fn host_name(&self) -> Finding {
        const HOSTS: &str = "NativeMessagingBlocklist";
        let is_blocked = (self.lists(HOSTS, "*") || self.lists(HOSTS, HOST_NAME))
            && !self.lists("NativeMessagingAllowlist", HOST_NAME);
        is_blocked.then(|| (HOSTS, format!("blocks Wield's native host, {HOST_NAME}")))
    }

    fn user_level_hosts(&self) -> Finding {
        const USER_LEVEL: &str = "NativeMessagingUserLevelHosts";
        let effect = "allows only native hosts that an administrator has installed";
        self.is_switched(USER_LEVEL, false).then(|| (USER_LEVEL, effect.to_owned()))
    }
}

/// An entry of `ExtensionSettings` overrules the blocklist.
fn blocking(entry: &Value, is_on_blocklist: bool) -> Option<&'static str> {
    match entry["installation_mode"].as_str() {
        Some(mode) => matches!(mode, "blocked" | "removed").then_some(SETTINGS),
        None => is_on_blocklist.then_some(BLOCKLIST),
    }
}

/// In the registry, a list is a key with numbered values.
fn items(list: &Value) -> Option<Vec<&str>> {
    match list {
        Value::Array(items) => Some(items.iter().filter_map(Value::as_str).collect()),
        Value::Object(items) => Some(items.values().filter_map(Value::as_str).collect()),
        _ => None,
    }
}
