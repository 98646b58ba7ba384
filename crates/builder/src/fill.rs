//! Puts the constants into a draft, on the device, and points out those that are the person's.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;
use wield_recipe::text::shorten;
use wield_recipe::{Failure, Instance, Recipe, Severity};

use crate::draft::site::is_at;
use crate::draft::words::listed;
use crate::draft::{Constant, Draft};
use crate::look::Look;
use crate::placeholder::{self, As};
use crate::{Built, SideFile, Wishes, layout, names};

/// What a path may hold as it is.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~')
    .remove(b':')
    .remove(b'@')
    .remove(b',')
    .remove(b';')
    .remove(b'=')
    .remove(b'+')
    .remove(b'$')
    .remove(b'!')
    .remove(b'*')
    .remove(b'(')
    .remove(b')');
const PERSONAL_NAMES: &str = "user username account customer owner author member tenant org email \
    mail phone address street zip postcode postal city lat lon lng latitude longitude iban device \
    firstname lastname birthday strasse plz ort";
const MOST_POINTED_OUT: usize = 12;

pub fn fill(draft: Draft, side: &SideFile, wishes: &Wishes) -> Result<Built, Failure> {
    let mut recipe = filled(&draft.recipe, side);
    let instance = (recipe["site"]["instance"] == true)
        .then(|| instance(&mut recipe, &draft, wishes))
        .flatten();
    let text = layout::write(&recipe);
    if let Some(problem) = Recipe::lint(&text).iter().find(|it| it.severity == Severity::Error) {
        let message = format!(
            "The task's requests make no valid recipe: {} ({}). Record a simpler way of \
                 doing it, or write the recipe by hand.",
            problem.cause, problem.path
        );
        return Err(crate::build_failed(message));
    }
    let plain = |text: &String| {
        placeholder::replace(text, |_, tag| word(side.constant(&tag).unwrap_or_default()))
    };
    let mut notes: Vec<String> = draft.notes.iter().map(plain).collect();
    notes.extend(pointed_out(&draft.constants, side));
    Ok(Built {
        recipe: text,
        instance,
        list: draft.list.as_ref().map(plain),
        fields: draft.fields,
        notes,
    })
}

fn filled(value: &Value, side: &SideFile) -> Value {
    let constant = |tag| side.constant(&tag).unwrap_or_default();
    let text = |text: &str| placeholder::replace(text, |way, tag| written(way, constant(tag)));
    match value {
        Value::String(string) => match placeholder::whole(string) {
            Some((As::Json, tag)) => serde_json::from_str(constant(tag)).unwrap_or_default(),
            // A constant's brace must not make a hole's `{{` into `{{{`.
            _ => text(string).replace("{{{ ", "{{ '{' }}{{ ").into(),
        },
        Value::Array(elements) => elements.iter().map(|it| filled(it, side)).collect(),
        Value::Object(members) => {
            Value::Object(members.iter().map(|(name, it)| (text(name), filled(it, side))).collect())
        }
        other => other.clone(),
    }
}

fn written(way: As, constant: &str) -> String {
    match way {
        As::Text => constant.replace("{{", "{{ '{{' }}"),
        As::Segment => utf8_percent_encode(constant, ESCAPED).to_string(),
        As::Quoted if !constant.contains(['\'', '\\']) => format!("'{constant}'"),
        As::Quoted => format!("`{}`", Value::from(constant).to_string().replace('`', "\\u0060")),
        As::Word => word(constant),
        As::Json | As::Plain => constant.to_owned(),
    }
}

fn word(constant: &str) -> String {
    Some(names::snake(&names::joined(constant)))
        .filter(|it| !it.is_empty())
        .unwrap_or_else(|| "item".to_owned())
}

/// Under a base path that the person has bound, the recipe's paths start from there.
fn instance(recipe: &mut Value, draft: &Draft, wishes: &Wishes) -> Option<Instance> {
    let (origin, more_origins) = draft.origins.split_first()?;
    let site = recipe["site"]["id"].as_str()?.parse().ok()?;
    let steps = recipe["steps"].as_array_mut()?;
    let base_of = |bound: &Instance| {
        format!("{}/", bound.url.strip_prefix(origin.as_str()).unwrap_or_default())
    };
    let mut bound = wishes.bound.iter().filter(|it| it.site == site && is_at(&it.url, origin));
    let bound = bound.find(|bound| {
        let mut urls = steps.iter().filter_map(|step| step["request"]["url"].as_str());
        urls.all(|url| !url.starts_with('/') || url.starts_with(&base_of(bound)))
    });
    let mut instance = Instance {
        site,
        name: Instance::DEFAULT_NAME.to_owned(),
        url: origin.to_string(),
        more_origins: more_origins.to_vec(),
    };
    if let Some(bound) = bound {
        for url in steps.iter_mut().map(|step| &mut step["request"]["url"]) {
            if let Some(rest) = url.as_str().and_then(|it| it.strip_prefix(&base_of(bound))) {
                *url = format!("/{rest}").into();
            }
        }
        (instance.name, instance.url) = (bound.name.clone(), bound.url.clone());
    }
    Some(instance)
}

fn pointed_out(constants: &[Constant], side: &SideFile) -> Vec<String> {
    let (mut personal, mut typed) = (Vec::new(), Vec::new());
    for constant in constants {
        let Some(value) = side.constant(&constant.tag).filter(|it| !it.is_empty()) else {
            continue;
        };
        let place = if constant.part_of_path {
            "in the path".to_owned()
        } else {
            format!("as `{}`", placeholder::replace(&constant.name, |_, _| "…".to_owned()))
        };
        let shown = format!("{:?} {place}", shorten(value, 60));
        let list = match side.typed.iter().any(|(_, text)| text == value) {
            true => &mut typed,
            false if is_personal(constant, value, side) => &mut personal,
            false => continue,
        };
        list.extend(Some(shown).filter(|it| !list.contains(it)));
    }
    let note = |mut values: Vec<String>, write: fn(String) -> String| {
        let more = values.len().saturating_sub(MOST_POINTED_OUT);
        values.truncate(MOST_POINTED_OUT);
        values.extend((more > 0).then(|| format!("{more} more")));
        (!values.is_empty()).then(|| write(listed(&values)))
    };
    let typed = note(typed, |values| {
        format!(
            "You typed or picked {values}, which the recipe now always sends. Give it as \
                 an example to make it a param."
        )
    });
    let personal = note(personal, |values| {
        format!(
            "The recipe always sends what may be your own ids or addresses: {values}. \
                 Check them before you share it, or give them as examples."
        )
    });
    typed.into_iter().chain(personal).collect()
}

fn is_personal(constant: &Constant, value: &str, side: &SideFile) -> bool {
    let is_nothing = names::is_in("0 -1 true false null all none me", value);
    let is_number = matches!(constant.look, Look::Digits | Look::Integer);
    let has_address =
        value.split([' ', ',', '"', '<', '>']).any(|word| Look::of_text(word) == Look::Email);
    let is_version = value.len() <= 4 && value.starts_with('v');
    side.own.contains(&constant.tag)
        || has_address
        || matches!(constant.look, Look::Uuid)
        || constant.look == Look::Id && !names::is_digest(&constant.name)
        || constant.part_of_path && !is_version && !value.contains('.') && value.len() > 1
        || !is_nothing
            && (names::says(&constant.name, PERSONAL_NAMES)
                || is_number && (names::is_id(&constant.name) || value.len() >= 6))
}
