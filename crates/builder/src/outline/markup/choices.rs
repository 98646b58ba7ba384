//! A form's boxes and lists. One that is not ticked sends nothing, so no value leads back to it,
//! and a recipe that ignored it would untick it on the next thing that it saves.

use indexmap::IndexMap;
use scraper::ElementRef;

use super::controls::named;
use super::page::{Page, tag};
use crate::names;
use crate::outline::Scout;
use crate::trace::{Choice, Form, Place};

const MOST_CHOICES: usize = 60;

/// That of the page's forms which a later request is most like.
pub(super) fn form(page: &Page, scout: &Scout) -> Option<Form> {
    let forms = page.all("form").into_iter().map(|form| {
        let mut controls: IndexMap<&str, Vec<ElementRef>> = IndexMap::new();
        let all = form
            .descendent_elements()
            .filter(|it| matches!(tag(*it), "input" | "select" | "textarea"));
        for control in all.filter(|it| it.attr("disabled").is_none()) {
            if let Some(name) = control.attr("name").filter(|it| page.secrets.is_plain(it)) {
                controls.entry(name).or_default().push(control);
            }
        }
        controls
    });
    let sent = |controls: &IndexMap<&str, _>| {
        controls.keys().filter(|it| scout.wanted.has_name(it)).count()
    };
    let controls = forms.max_by_key(sent).filter(|controls| sent(controls) > 0)?;
    let choices =
        controls.iter().filter_map(|(name, controls)| choice(page, name, controls, scout));
    let has_text = |control: &ElementRef| match tag(*control) {
        "textarea" => control.text().any(|text| !text.trim().is_empty()),
        _ => {
            names::is_in("text email tel url", control.attr("type").unwrap_or("text"))
                && control.attr("value").is_some_and(|it| !it.is_empty())
        }
    };
    Some(Form {
        is_filled_in: controls.values().flatten().any(has_text),
        choices: choices.take(MOST_CHOICES).collect(),
        names: controls
            .keys()
            .filter(|it| scout.wanted.has_name(it))
            .map(|it| (*it).to_owned())
            .collect(),
    })
}

fn choice(page: &Page, name: &str, controls: &[ElementRef], scout: &Scout) -> Option<Choice> {
    let is_of = |kind: &str, control: &ElementRef| {
        control.attr("type").is_some_and(|it| it.eq_ignore_ascii_case(kind))
    };
    let control = *controls
        .iter()
        .find(|it| tag(**it) == "select" || is_of("checkbox", it) || is_of("radio", it))?;
    let own = named(control, name);
    // Another form may have a field of that name.
    if page
        .all(&own)
        .iter()
        .any(|other| !controls.contains(other) && other.attr("disabled").is_none())
    {
        return None;
    }
    let has_values = control
        .descendent_elements()
        .filter(|it| matches!(tag(*it), "option" | "input"))
        .all(|it| it.attr("value").is_some());
    let is_many =
        control.attr("multiple").is_some() || is_of("checkbox", &control) && controls.len() > 1;
    let select = match tag(control) {
        "select" if is_many => format!("{own} [selected]"),
        "select" => format!("{own} [selected], {own}:not(:has([selected])) option"),
        // Some frameworks send a hidden 0 before each box.
        _ if controls.iter().any(|it| is_of("hidden", it)) => {
            format!("{own}[type=hidden], {own}[checked]")
        }
        _ => format!("{own}[checked]"),
    };
    let says_on = !has_values && tag(control) == "input";
    let attr = if says_on { Some("name") } else { has_values.then_some("value") };
    let found = page.all(&select).into_iter().take(if is_many { usize::MAX } else { 1 });
    let values =
        found.filter_map(|it| if says_on { Some("on".to_owned()) } else { page.read(it, attr) });
    let untouched = values.map(|value| scout.tag(&value)).collect();
    let choice = Choice {
        name: name.to_owned(),
        place: Place::element(select, attr),
        is_many,
        says_on,
        untouched,
    };
    (!(says_on && is_many)).then_some(choice)
}
