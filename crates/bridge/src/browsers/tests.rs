//! Each system's tables, against a folder that stands for its disk.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Mutex;
use std::{fs, io};

use serde_json::{Map, Value, json};
use tempfile::TempDir;
use wield_home::Home;

use super::*;

/// By hive and key, as in `User:Software\A`.
#[derive(Default)]
struct Keys(Mutex<BTreeMap<String, Value>>);

impl Registry for Keys {
    fn read(&self, hive: Hive, key: &str) -> Option<Map<String, Value>> {
        self.0.lock().unwrap().get(&format!("{hive:?}:{key}"))?.as_object().cloned()
    }

    fn set_default(&self, key: &str, text: &str) -> io::Result<()> {
        self.0.lock().unwrap().insert(format!("User:{key}"), json!({"": text}));
        Ok(())
    }

    fn remove(&self, key: &str) -> io::Result<()> {
        self.0.lock().unwrap().remove(&format!("User:{key}"));
        Ok(())
    }
}

fn computer(os: Os) -> (Computer, TempDir) {
    let disk = tempfile::tempdir().unwrap();
    let root = disk.path().to_owned();
    let mut computer = Computer::bare(os, root.join("me"), root.clone());
    computer.registry = Box::<Keys>::default();
    computer.variables = Box::new(move |name| match name {
        "USER" => Some("me".into()),
        "ProgramFiles" | "ProgramFiles(x86)" => Some(root.join(name).into()),
        _ => None,
    });
    (computer, disk)
}

fn put(path: &Path, contents: impl AsRef<[u8]>) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, contents).unwrap();
}

fn kind(id: &str) -> &'static Kind {
    KNOWN.iter().find(|kind| kind.id == id).unwrap()
}

fn found(computer: &Computer) -> Vec<(&'static str, bool, Option<Sandbox>)> {
    find_on(computer).iter().map(|it| (it.kind.id, it.program.is_some(), it.sandbox)).collect()
}

fn blocking(id: &str, computer: &Computer) -> Vec<&'static str> {
    kind(id).blocks(computer, &["nativeMessaging"]).iter().map(|block| block.policy).collect()
}

#[test]
fn a_mac_has_applications_and_brave_reads_chromes_folder() {
    let (mac, disk) = computer(Os::Mac);
    let support = disk.path().join("me/Library/Application Support");
    put(&disk.path().join("Applications/Brave Browser.app/Contents/MacOS/Brave Browser"), "");
    put(&disk.path().join("me/Applications/Vivaldi.app/Contents/MacOS/Vivaldi"), "");
    put(&support.join("Microsoft Edge/Local State"), "{}");
    let file = |folder: &str| {
        Signpost::File(support.join(folder).join("NativeMessagingHosts/run.wield.bridge.json"))
    };
    let brave = kind("brave").signposts(&mac);
    assert_eq!(brave, [file("BraveSoftware/Brave-Browser"), file("Google/Chrome")]);
    assert_eq!(kind("edge").signposts(&mac), [file("Microsoft Edge")]);

    brave[1].write(&mac, &Home::at(&disk.path().join("wield")).unwrap()).unwrap();
    assert_eq!(
        found(&mac),
        [("brave", true, None), ("edge", false, None), ("vivaldi", true, None)]
    );
}

#[test]
fn windows_has_programs_in_three_places() {
    let (windows, disk) = computer(Os::Windows);
    for file in [
        "ProgramFiles/Google/Chrome/Application/chrome.exe",
        "ProgramFiles(x86)/Microsoft/Edge/Application/msedge.exe",
        "me/AppData/Local/Vivaldi/Application/vivaldi.exe",
        "me/AppData/Local/BraveSoftware/Brave-Browser/User Data/Local State",
    ] {
        put(&disk.path().join(file), "");
    }
    let expected = [("brave", false), ("edge", true), ("vivaldi", true), ("chrome", true)];
    assert_eq!(found(&windows), expected.map(|(id, has_program)| (id, has_program, None)));
}

#[test]
fn on_windows_a_registry_key_names_a_manifest_in_the_home() {
    let (windows, disk) = computer(Os::Windows);
    let [home, other] = ["a", "b"].map(|name| Home::at(&disk.path().join(name)).unwrap());
    let vendors =
        ["Chromium", r"Google\Chrome", r"Microsoft\Edge", r"Google\Chrome", r"Google\Chrome"];
    for (kind, vendor) in KNOWN.iter().zip(vendors) {
        let key = format!(r"Software\{vendor}\NativeMessagingHosts\run.wield.bridge");
        let signpost = Signpost::RegistryKey(key.clone());
        assert_eq!(kind.signposts(&windows), std::slice::from_ref(&signpost));
        assert_eq!(signpost.leads(&windows, &home), Leads::Nowhere);

        signpost.write(&windows, &home).unwrap();
        let named = windows.registry.read(Hive::User, &key).unwrap()[""].clone();
        let manifest = fs::read(named.as_str().unwrap()).unwrap();
        assert_eq!(
            serde_json::from_slice::<Value>(&manifest).unwrap()["path"],
            json!(home.bridge_launcher())
        );
        assert_eq!(signpost.leads(&windows, &home), Leads::Here);
        assert_eq!(signpost.leads(&windows, &other), Leads::Elsewhere(home.bridge_launcher()));

        fs::remove_file(named.as_str().unwrap()).unwrap();
        assert_eq!(signpost.leads(&windows, &home), Leads::HereOutdated);
        signpost.remove(&windows).unwrap();
        assert_eq!(windows.registry.read(Hive::User, &key), None);
    }
}

#[test]
fn a_package_is_found_off_the_path_and_its_old_settings_are_no_browser() {
    let (linux, disk) = computer(Os::Linux);
    for folder in ["snap/chromium/current", "var/lib/flatpak/app/com.brave.Browser"] {
        fs::create_dir_all(disk.path().join(folder)).unwrap();
    }
    for browser in ["chromium", "vivaldi"] {
        put(&disk.path().join("me/.config").join(browser).join("Local State"), "{}");
    }
    let (snap, flatpak) = (Some(Sandbox::Snap), Some(Sandbox::Flatpak));
    assert_eq!(
        found(&linux),
        [("vivaldi", false, None), ("chromium", false, snap), ("brave", false, flatpak)]
    );
}

#[test]
fn policies_block_as_they_do_in_chromium() {
    let (linux, disk) = computer(Os::Linux);
    let cases: Vec<Value> = serde_json::from_str(include_str!("policy-cases.json")).unwrap();
    for case in cases {
        put(
            &disk.path().join("etc/chromium/policies/managed/it.json"),
            case["policies"].to_string(),
        );
        assert_eq!(json!(blocking("chromium", &linux)), case["blocking"], "{case}");
        assert_eq!(blocking("chrome", &linux), [""; 0]);
    }
}

#[test]
fn the_last_policy_file_wins_and_a_broken_one_does_not_count() {
    let (linux, disk) = computer(Os::Linux);
    let folder = disk.path().join("etc/opt/edge/policies/managed");
    put(
        &folder.join("a.json"),
        r#"{"DeveloperToolsAvailability": 2, "NativeMessagingBlocklist": []}"#,
    );
    put(&folder.join("b"), "\u{feff}// IT\r\n{\"NativeMessagingBlocklist\": [\"*\",],}");
    put(&folder.join("c.json"), r#"{"DeveloperToolsAvailability": 1}"#);
    put(&folder.join("d.json"), r#"{"ExtensionInstallBlocklist": ["*"]"#);
    let blocks = kind("edge").blocks(&linux, &[]);
    let seen: Vec<_> = blocks.iter().map(|block| (block.policy, Path::new(&block.place))).collect();
    assert_eq!(seen, [("NativeMessagingBlocklist", &*folder.join("b"))]);
}

#[test]
fn a_mac_has_policies_in_managed_preferences() {
    let (mac, disk) = computer(Os::Mac);
    let folder = disk.path().join("Library/Managed Preferences");
    let (mut xml, mut binary) = (Vec::new(), Vec::new());
    plist::to_writer_xml(&mut xml, &json!({"ExtensionInstallBlocklist": ["*"]})).unwrap();
    plist::to_writer_binary(&mut binary, &json!({"DeveloperToolsAvailability": 2})).unwrap();
    put(&folder.join("com.google.Chrome.plist"), xml);
    put(&folder.join("me/com.google.Chrome.plist"), binary);
    assert_eq!(
        blocking("chrome", &mac),
        ["DeveloperToolsAvailability", "ExtensionInstallBlocklist"]
    );
}

#[test]
fn windows_has_policies_in_both_hives_and_the_machines_wins() {
    let (mut windows, _disk) = computer(Os::Windows);
    let keys = json!({
        r"User:Software\Policies\Microsoft\Edge": {
            "ExtensionDeveloperModeSettings": 1, "NativeMessagingUserLevelHosts": 0,
        },
        r"Machine:Software\Policies\Microsoft\Edge": {
            "ExtensionDeveloperModeSettings": 0, "NativeMessagingBlocklist": {"1": "*"},
            "ExtensionSettings": r#"{"*": {"installation_mode": "blocked"}}"#,
        },
    });
    windows.registry = Box::new(Keys(Mutex::new(serde_json::from_value(keys).unwrap())));
    let expected =
        ["ExtensionSettings", "NativeMessagingBlocklist", "NativeMessagingUserLevelHosts"];
    assert_eq!(blocking("edge", &windows), expected);
}
