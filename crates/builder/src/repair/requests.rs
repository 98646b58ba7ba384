//! Some readers only hand on to a request what the site calls by the same name there. Once that
//! name is gone, a mended reader would fill a member that the site no longer heeds.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use wield_recipe::format::Step;

use super::fields::Finding;
use super::lists::{Search, Site};
use super::paths::{self, join};
use super::profile::{Key, Kind, is_present};
use super::readers::{Field, Group, Place, Source};
use super::shape::Seen;
use super::table::{Answer, Column, Documents};

/// Takes those fields out of `group` that read a form's controls for a write and need no mending:
/// what they hold, and whether they are ticked, is data. Gives the name of one that is gone.
pub(super) fn lost_control(
    file: &Value,
    group: &mut Group,
    answers: &[Answer],
    was_there: impl Fn(&Field) -> bool,
) -> Option<String> {
    let is_control = |field: &Field| sent_name(file, field).is_some();
    if group.source != Source::Html || group.list.is_some() || !group.fields.iter().any(is_control)
    {
        return None;
    }
    let (page, mut lost) = (Documents::of(&Source::Html, answers), None);
    let has = |selector: &str| !page.matches(selector).is_empty();
    group.fields.retain(|field| {
        let Some(name) = sent_name(file, field) else { return true };
        let is_choice = ["[checked]", "[selected]"].iter().any(|it| field.place.path.contains(it));
        if has(&format!("[name='{name}']")) {
            return field.is_token || !is_choice && !has(&field.place.path);
        }
        // A token may have left the form for another place.
        if !field.is_token && (is_choice || was_there(field)) {
            lost = Some(name.to_owned());
        }
        true
    });
    lost
}

/// The name under which a write sends the token, if the form now has that under another.
pub(super) fn lost_token_name<'a>(file: &Value, token: &'a Field, to: &Place) -> Option<&'a str> {
    let is_other = |name: &&str| !to.path.contains(&format!("'{name}'"));
    sent_name(file, token).filter(|_| to.path.starts_with("input[name=")).filter(is_other)
}

/// Of the control that a field reads, if a write sends a member of that name.
fn sent_name<'a>(file: &Value, field: &'a Field) -> Option<&'a str> {
    static NAMED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"\[name=(?:'([^']+)'|"([^"']+)"|([\w-]+))\]"#).expect("it is a pattern")
    });
    let name = NAMED.captures(&field.place.path)?.iter().skip(1).flatten().next()?.as_str();
    let bodies = writes(file).flat_map(|it| [&it["form"], &it["multipart"], &it["body"]]);
    bodies.filter_map(|body| body.get(name)).next().map(|_| name)
}

fn writes(file: &Value) -> impl Iterator<Item = &Value> {
    let steps = file["steps"].as_array().into_iter().flatten();
    steps.filter(|step| step["write"] == true).map(|step| &step["request"])
}

/// A name that a request uses, and which the field `at` shows to be gone.
pub(super) fn lost_name(
    file: &Value,
    step: &Step,
    (search, site): (&Search, &Site),
    at: usize,
    finding: &Finding,
) -> Option<String> {
    let (comparison, field) = (&site.comparison, (step, &search.group.fields[at]));
    let (column, echo) = match finding {
        Finding::Moved(to) => (Some(to.column), lost_echo(file, field, Some(&to.place))),
        Finding::Gone => (None, lost_echo(file, field, None)),
        _ => (comparison.table.own[at], None),
    };
    echo.map(str::to_owned).or_else(|| {
        let (today, kind) = (&comparison.table.columns[column?], comparison.today[column?].kind);
        lost_member(file, field, (search.seen, search.setting.lens.key), today)
            .or_else(|| lost_page_member(field, kind, today))
    })
}

/// The name under which a write sends back what the field reads under it, unless `to` has it too.
fn lost_echo<'a>(
    file: &Value,
    (step, field): (&Step, &'a Field),
    to: Option<&Place>,
) -> Option<&'a str> {
    let name = field.place.path.rsplit('.').next()?;
    let hole = format!("{{{{ steps.{}.{} }}}}", step.id, field.reader);
    let member = format!("{}:{}", Value::from(name), Value::from(hole));
    let is_sent = writes(file).any(|request| request.to_string().contains(&member));
    let is_kept = to.is_some_and(|to| to.path.rsplit('.').next() == Some(name));
    (is_sent && !is_kept).then_some(name)
}

/// A member that a write sets in its copy of the field's object, and which that had and now lacks.
fn lost_member(
    file: &Value,
    (step, field): (&Step, &Field),
    (seen, key): (&Seen, &Key),
    today: &Column,
) -> Option<String> {
    let start = format!("merge(steps.{}.{}, ", step.id, field.reader);
    let object = today.values.first()?.as_object()?;
    let body = writes(file).find_map(|it| Some(it["body"].as_str()?.split_once(&start)?.1))?;
    paths::members_at(body).into_iter().map(|(name, _)| name).find(|name| {
        let place = key.tag(&join(&field.place.path, name));
        !object.contains_key(name) && seen.neighbours.iter().any(|it| it.profile.place == place)
    })
}

/// The query member by which a step pages, if the field's links to other pages lack it.
fn lost_page_member((step, field): (&Step, &Field), kind: Kind, today: &Column) -> Option<String> {
    let next = step.paginate.as_ref()?.next.as_str();
    let (link, member) =
        next.strip_prefix("query_param(")?.strip_suffix("')")?.rsplit_once(", '")?;
    let links = today.values.iter().filter(|it| is_present(it)).filter_map(Value::as_str);
    // A link that is switched off leads to `#`.
    let links: Vec<&str> = links.filter(|it| !it.ends_with('#')).collect();
    let has_member = |link: &&str| {
        let query = link.split_once('?').unwrap_or_default().1;
        url::form_urlencoded::parse(query.as_bytes()).any(|(name, _)| name == member)
    };
    let is_read = link.contains(&format!("current.{}", field.reader));
    let is_lost = !links.is_empty() && !links.iter().any(has_member);
    (is_read && matches!(kind, Kind::Url | Kind::Path) && is_lost).then(|| member.to_owned())
}
