use std::fs;

use wield_home::log::{LogKind, LoggedRequest};
use wield_home::{Home, UnderWay, Validator};
use wield_system::files::{Mode, has_mode};
use wield_trust::Scope;

fn request(url: String) -> LoggedRequest {
    LoggedRequest { url, ..Default::default() }
}

#[test]
fn files_of_format_1_open() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path()).unwrap();
    let put = |name: &str, text: &str| {
        wield_home::files::write(&folder.path().join(name), text.as_bytes())
    };
    put(
        "keys/local.json",
        r#"{"format":1,"secret_key":"BwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwcHBwc="}"#,
    )
    .unwrap();
    put("sites.json", "\u{feff}{\"format\":1,\r\n\"instances\":[{\"site\":\"gitea\",\"name\":\"work\",\"url\":\"https://a.example/git\",\"more_origins\":[\"https://b.example\"]}]}").unwrap();
    put("logs/site.jsonl", r#"{"format":1,"time":"2026-03-01T08:00:00.25Z","recipe":"a/b","agent":"app","method":"GET","url":"https://a.example/","status":200,"size":7}"#).unwrap();

    assert_eq!(home.signing_key(&home.lock().unwrap()).unwrap().id(), "fe812c12f3ab4ce6");
    let instance = home.instances().unwrap().remove(0);
    assert_eq!(
        (instance.url.as_str(), instance.more_origins[0].as_str()),
        ("https://a.example/git", "https://b.example")
    );
    let entry = home.log(LogKind::Site).tail(9).unwrap().entries.remove(0);
    assert_eq!((entry.request.status, entry.request.size), (Some(200), Some(7)));
}

#[test]
fn the_files_of_a_source_of_format_1_open() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path()).unwrap();
    let put = |name: &str, text: &str| {
        wield_home::files::write(&folder.path().join(name), text.as_bytes()).unwrap();
    };
    put(
        "sources.json",
        r#"{"format":1,"sources":[{"name":"acme","url":"https://r.example/wield","root":{"id":"ab","public_key":"BwcH"},"organisation":"acme","least":{"keys":1,"policy":2,"public_index":3,"organisation_index":4},"generation":5}]}"#,
    );
    put(
        "holders.json",
        r#"{"format":1,"holders":[{"source":"built-in","scope":"local","ids":["a/b"]},{"source":"acme","scope":"org:acme","ids":["a/c"]}]}"#,
    );
    put(
        "keys/sources/acme.json",
        r#"{"format":1,"api_key":"wield_secret","scopes":["registry:read"],"allow_http":true,"network":{"HTTPS_PROXY":"http://p:3128"}}"#,
    );
    put(
        "cache/sources/acme/sync.json",
        r#"{"format":1,"attempted":"2026-03-01T08:00:00Z","synced":null,"failures":2,"error":"Offline.","validators":{"public_index":{"etag":"\"a\""},"organisation_index":{"last_modified":"then"}}}"#,
    );

    let source = home.sources().unwrap().remove(0);
    assert_eq!((source.anchor.least.organisation_index, source.generation), (4, 5));
    assert!(home.source_files(&source).policy().ends_with("cache/sources/acme/5/policy.json"));
    let holder = |id: &str| home.holders().unwrap().of(&id.parse().unwrap()).cloned();
    assert!(holder("a/b").unwrap().is_built_in() && holder("a/d").is_none());
    assert_eq!(holder("a/c").unwrap().scope, Scope::Organisation("acme".into()));
    let access = home.access("acme").unwrap();
    assert_eq!(access.api_key.as_ref().unwrap().reveal(), "wield_secret");
    assert!(!format!("{:?}", access.api_key).contains("secret"));
    assert!(access.allow_http && access.network["HTTPS_PROXY"] == "http://p:3128");
    let state = home.sync_state("acme");
    assert_eq!((state.failures, state.error.as_deref()), (2, Some("Offline.")));
    assert_eq!(state.validators.public_index, Some(Validator::Etag("\"a\"".into())));
}

#[test]
fn a_source_s_name_is_never_a_path_nor_taken_twice() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path()).unwrap();
    let read = |names: &[&str]| {
        let source = |name| serde_json::json!({"name": name, "url": "", "root": {"id": "", "public_key": ""}, "organisation": null, "least": wield_trust::Sequences::default(), "generation": 1});
        let sources: Vec<_> = names.iter().map(source).collect();
        let file = serde_json::json!({"format": 1, "sources": sources});
        fs::write(home.sources_file(), file.to_string()).unwrap();
        home.sources()
    };
    assert_eq!(read(&["a", "b.example-8080"]).unwrap().len(), 2);
    for names in [&["../.."][..], &[""], &["built-in"], &["a", "a"]] {
        assert!(read(names).unwrap_err().message.contains("sources.json"), "{names:?}");
    }
}

#[test]
fn one_sync_at_a_time_holds_a_source() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path()).unwrap();
    let held = home.try_sync_lock("acme").unwrap().unwrap();
    assert!(home.try_sync_lock("acme").unwrap().is_none());
    assert!(home.try_sync_lock("other").unwrap().is_some());
    drop(held);
    assert!(home.try_sync_lock("acme").unwrap().is_some());
}

#[test]
fn a_log_rotates_and_keeps_its_latest_entries_in_order() {
    let folder = tempfile::tempdir().unwrap();
    let log = Home::at(folder.path()).unwrap().log(LogKind::Registry);
    for number in 0..1500 {
        log.append(request(format!("{number} {}", "x".repeat(500_000)))).unwrap();
    }
    let files: Vec<_> = fs::read_dir(folder.path().join("logs")).unwrap().flatten().collect();
    assert_eq!(files.len(), 5);
    for file in files {
        assert!(file.metadata().unwrap().len() < 5 << 20 && has_mode(&file.path(), Mode::Private));
    }
    let number = |url: &str| url.split(' ').next().unwrap().parse().unwrap();
    let latest: Vec<u32> =
        log.tail(400).unwrap().entries.iter().map(|entry| number(&entry.request.url)).collect();
    assert_eq!(latest, (1100..1500).collect::<Vec<_>>());
}

#[test]
fn writers_at_once_lose_no_line_across_a_rotation() {
    let folder = tempfile::tempdir().unwrap();
    let log = Home::at(folder.path()).unwrap().log(LogKind::Site);
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| (0..200).for_each(|_| log.append(request("x".repeat(16_000))).unwrap()));
        }
    });
    assert_eq!(log.tail(usize::MAX).unwrap().entries.len(), 800);
}

#[test]
fn a_line_that_was_cut_off_is_counted_and_hides_no_other() {
    let folder = tempfile::tempdir().unwrap();
    let log = Home::at(folder.path()).unwrap().log(LogKind::Site);
    log.append(request("first".into())).unwrap();
    fs::write(log.path(), fs::read_to_string(log.path()).unwrap() + r#"{"format":1,"ti"#).unwrap();
    log.append(request("second\n{}".into())).unwrap();
    let urls: Vec<_> =
        log.tail(9).unwrap().entries.into_iter().map(|entry| entry.request.url).collect();
    assert_eq!(urls, ["first", "second\n{}"]);
    assert_eq!(log.tail(9).unwrap().damaged_lines, 1);
}

#[cfg(unix)]
#[test]
fn a_private_folder_is_closed_to_others_and_is_never_a_link() {
    use std::os::unix::fs::PermissionsExt;

    let folder = tempfile::tempdir().unwrap();
    let (open, link) = (folder.path().join("open"), folder.path().join("link"));
    fs::create_dir(&open).unwrap();
    fs::set_permissions(&open, fs::Permissions::from_mode(0o777)).unwrap();
    std::os::unix::fs::symlink(&open, &link).unwrap();
    assert!(wield_home::files::create_private_dir(&link).is_err());
    wield_home::files::create_private_dir(&open).unwrap();
    assert_eq!(fs::metadata(&open).unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn a_writer_waits_while_another_rotates() {
    let folder = tempfile::tempdir().unwrap();
    let log = Home::at(folder.path()).unwrap().log(LogKind::Site);
    log.append(request("old".into())).unwrap();
    let rotating = fs::File::open(log.path()).unwrap();
    rotating.lock().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| log.append(request("new".into())).unwrap());
        std::thread::sleep(std::time::Duration::from_millis(100));
        fs::rename(log.path(), folder.path().join("moved")).unwrap();
        drop(rotating);
    });
    assert_eq!(log.tail(9).unwrap().entries[0].request.url, "new");
}

#[test]
fn an_instance_s_own_pin_goes_before_its_site_s() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path()).unwrap();
    let pins = r#"{"format":1,"pins":[{"site":"gitea","name":"work","profile":"aa"},{"site":"gitea","profile":"bb"}]}"#;
    fs::write(folder.path().join("pins.json"), pins).unwrap();
    let profile = |site, name| home.pin_of(site, name).unwrap().map(|pin| pin.profile);
    assert_eq!(profile("gitea", Some("work")).unwrap(), "aa");
    assert_eq!(profile("gitea", Some("home")).unwrap(), "bb");
    assert_eq!(profile("trac", Some("work")), None);
}

#[test]
fn what_an_ended_bridge_left_open_is_logged_once() {
    let folder = tempfile::tempdir().unwrap();
    let home = Home::at(folder.path()).unwrap();
    let logged = || {
        home.log_abandoned_requests();
        let entries = home.log(LogKind::Site).tail(99).unwrap().entries;
        entries.into_iter().map(|entry| entry.request.url).collect::<Vec<_>>()
    };
    let mut under_way = UnderWay::new(home.clone());
    for number in 0..2000 {
        under_way.note(number.to_string(), request("answered".into())).unwrap();
        under_way.close(&number.to_string());
    }
    under_way.note("a".into(), request("open".into())).unwrap();
    under_way.note("b".into(), request("answered".into())).unwrap();
    under_way.close("b");
    assert!(logged().is_empty(), "its bridge still runs");
    let notes = folder.path().join("logs/under-way");
    let file = fs::read_dir(&notes).unwrap().next().unwrap().unwrap();
    assert!(file.metadata().unwrap().len() < 100_000);
    drop(under_way);
    assert_eq!(logged(), ["open"]);

    let of_format_1 = r#"{"key":"1-1","entry":{"format":1,"time":"2026-03-01T08:00:00Z","recipe":"a/b","agent":"app","method":"POST","url":"old","status":null,"size":null}}"#;
    fs::write(notes.join("bridge-old.jsonl"), format!("{of_format_1}\n{{\"key\":\"1-")).unwrap();
    assert_eq!(logged(), ["open", "old"]);
    assert_eq!(fs::read_dir(&notes).unwrap().count(), 0);
}
