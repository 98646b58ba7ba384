//! Real sites' answers, read by the builder's drafts, with every name in them replaced.

use serde_json::{Value, json};
use wield_builder::repair::Verdict;
use wield_builder::{Examples, Recording, Wishes};

use crate::support::*;

/// Larger answers take too long in a debug build.
const LARGEST: usize = 20_000;

fn generated(name: &str) -> String {
    format!("x1y{:x}", name.bytes().fold(7_u32, |sum, byte| sum.wrapping_mul(31) ^ u32::from(byte)))
}

fn renamed(value: &Value) -> Value {
    match value {
        Value::Object(all) => all.iter().map(|(name, it)| (generated(name), renamed(it))).collect(),
        Value::Array(all) => all.iter().map(renamed).collect(),
        _ => value.clone(),
    }
}

fn draft(har: &[u8]) -> Option<Value> {
    let Recording::Raw(capture) = wield_builder::read(har).ok()? else { return None };
    let stripped = wield_builder::strip(capture, &Examples::new()).ok()?;
    let built = wield_builder::build(&stripped, &Examples::new(), &Wishes::default()).ok()?;
    serde_json::from_str(&built.recipe)
        .ok()
        .filter(|it: &Value| it["effect"] == "read" && built.instance.is_none())
}

#[test]
fn no_real_answer_is_mended_wrongly() {
    let Some(data) = std::env::var_os("WIELD_TEST_DATA") else {
        return eprintln!("skipped: WIELD_TEST_DATA is not set");
    };
    let entries =
        |folder| std::fs::read_dir(folder).into_iter().flatten().map(|it| it.unwrap().path());
    let mut mended = 0;
    for path in entries(std::path::Path::new(&data).join("sites")).flat_map(entries) {
        let bytes = std::fs::read(&path).unwrap();
        let har: Value = serde_json::from_slice(&bytes).unwrap_or_default();
        let Some(body) = har["log"]["entries"][0]["response"]["content"]["text"].as_str() else {
            continue;
        };
        let Some(recipe) = (body.len() <= LARGEST).then(|| draft(&bytes)).flatten() else {
            continue;
        };
        let Ok(json) = serde_json::from_str(body) else { continue };
        let (before, after) =
            (|_: &str| body.to_owned(), json!({"data": renamed(&json)}).to_string());
        let Ok(output) = run(&recipe.to_string(), &before).0 else { continue };
        let mut repair = verified(&recipe, &before);
        let unchanged = verdict(&mut repair, &before);
        assert!(matches!(unchanged, Ok(Verdict::Sound { .. })), "{path:?}: {unchanged:?}");
        if run(&recipe.to_string(), &|_| after.clone()).0.as_ref() == Ok(&output) {
            continue;
        }
        match verdict(&mut repair, &|_| after.clone()) {
            Ok(Verdict::Mended(mending)) => {
                assert_eq!(run(&mending.recipe, &|_| after.clone()).0, Ok(output), "{path:?}");
                mended += 1;
            }
            Ok(Verdict::Sound { .. }) => panic!("{path:?}: the change was not noticed"),
            // Most have two members with one value, which nothing but their names told apart.
            _ => {}
        }
    }
    assert!(mended > 0);
}
