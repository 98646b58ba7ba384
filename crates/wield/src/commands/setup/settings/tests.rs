use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::commands::setup::apps::APPS;

const CURSOR: &App = &APPS[2];
const CODEX: &App = &APPS[4];

fn entry(command: &str) -> Entry {
    let entry = json!({"command": command, "args": ["mcp"], "env": {"WIELD_HOME": command}});
    entry.as_object().unwrap().clone()
}

fn is_subsequence(part: &str, whole: &str) -> bool {
    let mut whole = whole.chars();
    part.chars().all(|c| whole.any(|other| other == c))
}

/// Some of `pieces` in any order, each on a line, with either ending and perhaps none at the end.
fn lines(pieces: &'static [&str]) -> impl Strategy<Value = String> {
    let chosen = prop::sample::subsequence(pieces, 0..=pieces.len()).prop_shuffle();
    (chosen, prop::sample::select(&["\n", "\r\n"][..]), any::<bool>()).prop_map(
        |(pieces, end, has_last)| {
            (pieces.join("\n") + if has_last { "\n" } else { "" }).replace('\n', end)
        },
    )
}

/// Adding only inserts, an update equals a fresh entry, and taking out keeps each comment.
fn check_life(app: &App, text: &str, command: &str) {
    let added = edited(app, text, Some(&entry("old"))).unwrap();
    assert!(is_subsequence(text, &added), "{added}");
    let updated = edited(app, &added, Some(&entry(command))).unwrap();
    assert_eq!(entry_in(app, &updated), Ok(Some(entry(command))));
    let removed = edited(app, &updated, None).unwrap();
    for text_after in [updated, removed] {
        for note in ["note 1", "note 2", "note 3"] {
            assert_eq!(text_after.contains(note), text.contains(note), "{text_after}");
        }
        if text.contains("\r\n") {
            assert_eq!(text_after.matches('\n').count(), text_after.matches("\r\n").count());
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(8), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn json_keeps_all_else(
        members in lines(&[
            "  // note 1", "\t\"n\": 12345678901234567890123, /* note 2 */", "", "  \"s\" : \"\\u00fc // no\",",
            "  \"mcpServers\": {\n    \"a\": {\"command\": \"a\"} // note 3\n  },", "  \"e\": [1.0e3, {}],",
        ]),
        command in "\\PC{1,12}",
    ) {
        let end = if members.contains('\r') { "\r\n" } else { "\n" };
        check_life(CURSOR, &format!("{{{end}{members}{end}}}"), &command);
    }

    #[test]
    fn toml_keeps_all_else(
        text in lines(&[
            "# note 1", "model = 'o' # note 2", "", "[mcp_servers.a]\ncommand = \"a\"", "# note 3",
            "[[list]]\nat = 2026-01-01", "[t]\ntext = '''\n[mcp_servers.wield]\n'''",
        ]),
        command in "\\PC{1,12}",
    ) {
        check_life(CODEX, &text, &command);
    }
}

#[test]
fn toml_may_have_its_servers_in_any_form() {
    for text in [
        "mcp_servers = { a = { command = \"a\" } } # note 1\n",
        "mcp_servers.a.command = \"a\" # note 1\n",
        "[mcp_servers] # note 1\na = { command = \"a\" }\n",
    ] {
        check_life(CODEX, text, r"C:\Users\Jürgen's\wield.exe");
    }
    let by_hand = "[mcp_servers]\n# note\nwield = { command = \"wield\" }\nb.command = \"b\"\n";
    assert_eq!(edited(CODEX, by_hand, None).unwrap(), "[mcp_servers]\n# note\nb.command = \"b\"\n");
}

#[test]
fn a_key_that_is_there_twice_is_not_guessed_at() {
    let twice = r#"{"mcpServers": {}, "mcpServers": {"a": {}}}"#;
    assert!(edited(CURSOR, twice, Some(&entry("w"))).unwrap_err().contains("twice"));
}

#[test]
fn half_an_emoji_in_a_history_does_no_harm() {
    check_life(CURSOR, r#"{"history": ["cut off \ud83d", "\ufffd \udc00"]}"#, "w");
}

#[test]
fn deep_nesting_is_refused() {
    assert!(parse(CURSOR, &"[".repeat(100_000)).is_err());
    assert!(parse(CODEX, &format!("a = {}", "[".repeat(100_000))).is_err());
}

#[test]
fn a_save_between_reading_and_writing_is_not_lost() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mcp.json");
    let saves = std::cell::Cell::new(0);
    let set_beside = |most_saves| {
        between_saves(CURSOR, &path, || {
            let settings = Settings::read(CURSOR, &path)?;
            if saves.replace(saves.get() + 1) < most_saves {
                std::fs::write(&path, json!({"saves": saves.get()}).to_string()).unwrap();
            }
            settings.set(&entry("w"))
        })
    };
    set_beside(2).unwrap();
    let saved = parse(CURSOR, &std::fs::read_to_string(&path).unwrap()).unwrap();
    assert_eq!(saved, json!({"saves": 2, "mcpServers": {"wield": entry("w")}}));
    assert!(set_beside(99).unwrap_err().contains("keeps saving"));
}
