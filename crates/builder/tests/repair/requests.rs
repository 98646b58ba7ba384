//! Readers that feed a request under a name which is the site's.

use serde_json::{Value, json};
use wield_builder::repair::Verdict;

use crate::support::*;

fn edit(extract: Value, body: (&str, Value)) -> Value {
    let request = json!({"method": "POST", "url": "/save", body.0: body.1});
    let save = json!({"id": "save", "write": true, "request": request});
    let mut recipe = recipe(json!([step("form", "/edit", extract), save]), "`{}`");
    recipe["effect"] = "write".into();
    recipe
}

/// What it gives as the cause of a recording, or else "sound".
#[track_caller]
fn after(recipe: &Value, page: &str, changes: &[(&str, &str)]) -> String {
    let today = changes.iter().fold(page.to_owned(), |page, (old, new)| page.replace(old, new));
    match verdict(&mut verified(recipe, &|_| page.to_owned()), &|_| today.clone()) {
        Ok(Verdict::Sound { .. }) => "sound".to_owned(),
        Ok(Verdict::Record(cause)) => cause,
        other => panic!("{changes:?} {other:#?}"),
    }
}

#[test]
fn a_renamed_control_needs_a_recording_and_its_value_is_only_data() {
    let value = |select: &str| json!({"select": select, "attr": "value"});
    let readers = json!({"html": {
        "csrf": value("input[name=_csrf]"), "ort": value("input[name=ort]"),
        "weg": value("input[name=weg]"), "eilt": value("input[name=eilt][checked]"),
    }});
    let sent = json!({
        "_csrf": "{{ tokens.csrf }}", "ort": "{{ steps.form.ort }}",
        "weg": "{{ steps.form.weg }}", "eilt": "{{ steps.form.eilt }}",
    });
    let mut recipe = edit(readers, ("form", sent));
    recipe["tokens"] = json!({"csrf": {"step": "form", "field": "csrf"}});
    let page = "<form><input name=_csrf value=OLDSECRET1><input name=ort value='Bad Honnef am Rhein'>\
        <input name=weg value='Alte Lindenallee 12'><input type=checkbox name=eilt value=ja checked>";
    for (old, new) in [("ort", "stadt"), ("eilt", "dringend"), ("_csrf", "csrf_token")] {
        let cause = after(&recipe, page, &[(&format!("={old}"), &format!("={new}"))]);
        assert!(cause.contains(&format!("no longer has `{old}`")), "{cause}");
    }
    assert_eq!(after(&recipe, page, &[(" checked", "")]), "sound");
    assert_eq!(after(&recipe, page, &[("=ort", "=x"), ("=weg", "=ort"), ("=x", "=weg")]), "sound");
}

#[test]
fn a_member_that_is_sent_back_may_move_but_not_get_another_name() {
    let body = json!({"notiz": {"ort": "{{ steps.form.ort }}"}});
    let recipe = edit(json!({"json": {"ort": "ort"}}), ("body", body));
    let note = r#"{"ort": "Bad Honnef am Rhein"}"#;
    assert!(after(&recipe, note, &[("ort", "stadt")]).contains("no longer has `ort`"));
    let wrapped = |_: &str| format!(r#"{{"data": {note}}}"#);
    assert!(mended(&mut verified(&recipe, &|_| note.into()), &wrapped).recipe.contains("data.ort"));
}

#[test]
fn a_copy_that_lacks_what_the_write_sets_needs_a_recording() {
    let body = json!("{{ merge(steps.form.data, {titel: params.query, neu: `true`}) }}");
    let recipe = edit(json!({"json": {"data": "notiz"}}), ("body", body));
    let note = r#"{"notiz": {"titel": "Alt", "ort": "Ulm"}}"#;
    assert!(after(&recipe, note, &[("titel", "betreff")]).contains("no longer has `titel`"));
    assert_eq!(after(&recipe, note, &[("ort", "stadt")]), "sound");
}

#[test]
fn links_that_page_by_another_member_need_a_recording() {
    let mut recipe = search(json!({"html": {"next": {"select": "a[rel=next]", "attr": "href"}}}));
    recipe["steps"][0]["request"]["query"]["page"] = "{{ page.cursor }}".into();
    recipe["steps"][0]["paginate"] =
        json!({"next": "query_param(current.next, 'page')", "max_pages": 2});
    recipe["output"]["value"] = "{rows: steps.search}".into();
    let page = "<a rel=next href='/search?q=tomato&page=2'>Weiter</a>";
    assert!(after(&recipe, page, &[("page=", "seite=")]).contains("no longer has `page`"));
    assert_eq!(after(&recipe, page, &[("/search?q=tomato&page=2", "#")]), "sound");
}
