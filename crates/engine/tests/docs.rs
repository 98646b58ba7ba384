//! The examples of the format's reference. The word after a block's language says what it is.

mod support;

use serde_json::{Value, json};
use support::*;
use wield_engine::Progress;
use wield_recipe::{Recipe, Severity};

/// The words of each fenced block's first line, and its text.
fn blocks(page: &str) -> impl Iterator<Item = (Vec<&str>, &str)> {
    let inside = page.split("\n```").skip(1).step_by(2);
    inside
        .filter_map(|block| block.split_once('\n'))
        .map(|(info, text)| (info.split(' ').collect(), text))
}

fn parsed(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

fn params() -> Value {
    json!({"type": "object", "properties": {"query": {}, "ids": {}, "after": {}}})
}

fn written_out(request: Value) -> String {
    let (recipe, target) =
        prepare(json!({"params": params(), "steps": [{"id": "a", "request": request}]}));
    let given = json!({"query": "tea & cake", "ids": [7, 9]});
    let mut run = wield_engine::Run::start(recipe, target, given, now()).unwrap();
    let Ok(Progress::Send(sent)) = run.poll() else { panic!("nothing was sent") };
    let http = &sent[0].shown;
    let headers = http.headers.iter().map(|(name, value)| format!("\n{name}: {value}"));
    let body = http.body.iter().map(|body| format!("\n\n{body}"));
    format!("{} {}{}", http.method, path(&sent[0]), headers.chain(body).collect::<String>())
}

#[test]
fn every_example_does_what_its_page_says() {
    let pages =
        [include_str!("../../../docs/recipes.md"), include_str!("../../../docs/readers.md")];
    let (mut blocks, mut examples) = (pages.into_iter().flat_map(blocks), 0);
    while let Some((info, text)) = blocks.next() {
        let mut next = || blocks.next().unwrap().1;
        match info[1..] {
            ["recipe"] => assert_eq!(Recipe::lint(text), []),
            ["request"] => assert_eq!(written_out(parsed(text)), next()),
            ["answer", content_type] => {
                assert_eq!(read(parsed(next()), &typed(content_type, text)), Ok(parsed(next())));
            }
            ["fields"] => {
                let mut recipe =
                    common::changed(json!({"/params": params(), "/output/value": "steps"}));
                recipe.as_object_mut().unwrap().extend(parsed(text).as_object().unwrap().clone());
                let mut problems = Recipe::lint(&recipe.to_string());
                problems.retain(|it| it.severity == Severity::Error || it.rule == "always_null");
                assert_eq!(problems, []);
            }
            _ => panic!("nothing tests the block {info:?}: {text}"),
        }
        examples += 1;
    }
    assert!(examples >= 12);
}
