//! Writes what a recipe gives, with its schema and the checks that a changed site would fail.

use serde_json::{Map, Value, json};

use super::choose::{self, Task};
use super::fields::{self, Chosen};
use super::flow::Flow;
use super::paging::{self, MOST_PAGES, Pages, Paging};
use super::params::{self, Kind};
use super::steps::Steps;
use crate::look::Look;
use crate::placeholder::{self, As};
use crate::trace::{Example, Field, Format, List, Place};
use crate::{Wishes, names};

const MOST_COLUMNS: usize = 12;
const MOST_FIELDS: usize = 20;
const MOST_FIELDS_OF_A_WRITE: usize = 6;
const MOST_CHECKS: usize = 8;
/// They say how the request went, and are no result.
const ENVELOPE: &str =
    "ok success error errors code message took page perpage pagesize limit offset";

#[derive(Default)]
pub(super) struct Output {
    /// Each member's expression and schema.
    members: Vec<(String, String, Value)>,
    /// The expressions behind `$` names.
    bindings: Vec<String>,
    pub checks: Vec<String>,
    /// The member that holds the rows.
    pub list: Option<String>,
    /// Those that the person can rename or drop, by their drafted names and by their final ones.
    pub drafted: Vec<String>,
    pub columns: Vec<String>,
    pub paging: Option<Paging>,
}

/// The list that is the result or part of it, and whether it is all of it.
pub(super) fn main_list<'a>(flow: &Flow<'a>, task: &Task) -> Option<(&'a List, bool)> {
    let (trace, answer) = (flow.trace, flow.trace.answer_to(task.main));
    if !task.writes.is_empty() {
        return None;
    }
    let unsent = trace.examples.iter().find(|it| !flow.examples[task.main].contains(&*it.name));
    if let Some(list) = unsent.and_then(|example| choose::filtered_list(answer, example)) {
        return Some((list, true));
    }
    let searched: Vec<&Example> =
        trace.examples.iter().filter(|it| choose::is_search(flow, task.main, it)).collect();
    let score = |list: &&List| {
        let held = searched.iter().map(|it| choose::held(list, it)).max().unwrap_or(0) as usize;
        let varies = list.columns.iter().any(|it| it.distinct > 50);
        let size = usize::from(list.share) + 4 * list.rows.min(5) + 4 * list.columns.len().min(5);
        (size + 2 * held + 30 * usize::from(varies))
            / if list.is_aside && !(held >= 50 && list.rows > 1 && varies) { 4 } else { 1 }
    };
    let list = answer.lists.iter().filter(|it| !it.columns.is_empty()).rev().max_by_key(score)?;
    let is_markup = matches!(list.place, Place::Element { .. });
    let is_found = searched.iter().any(|it| choose::held(list, it) > 0)
        || !searched.is_empty() && !list.is_aside;
    let own_fields = answer
        .fields
        .iter()
        .filter(|it| is_content(it) && !it.look.is_number() && it.look != Look::Boolean)
        .count();
    let is_table = list.columns.len() > 1 && list.rows > 1;
    let is_all = is_found
        || if is_markup { list.share >= 60 && is_table && !list.is_aside } else { own_fields < 2 };
    // Any page repeats some markup, so only fields with names of their own make it content.
    let unnamed = list.columns.iter().filter(|it| it.name.ends_with("text")).count();
    let named = list
        .columns
        .iter()
        .filter(|it| !it.name.ends_with("text") && !it.name.ends_with("url"))
        .count();
    let is_part =
        !list.is_aside && list.share >= 15 && (!is_markup || is_table && named > unnamed.max(1));
    (is_all || is_part).then_some((list, is_all))
}

fn is_content(field: &Field) -> bool {
    let name = names::joined(field.name.rsplit('.').next().unwrap_or_default());
    !matches!(field.place, Place::Header(_))
        && !field.is_set | !names::is_in("status result", &name)
        && !(names::is_in(ENVELOPE, &name) && (!field.look.is_prose() || field.is_set))
        && !names::says(&field.name, "next previous prev cursor")
}

impl Output {
    pub fn write(
        steps: &mut Steps,
        task: &Task,
        list_name: &str,
        wishes: &Wishes,
    ) -> Result<Self, String> {
        let mut output = Self::default();
        let (flow, answer) = (steps.flow, steps.flow.trace.answer_to(task.main));
        let list = main_list(flow, task);
        if let Some((list, _)) = list {
            output.rows(steps, task, list, list_name, wishes)?;
        }
        let request = &flow.trace.requests[task.main];
        let writes = !task.writes.is_empty();
        let is_redirect = request.status.is_some_and(|status| (301..=303).contains(&status));
        let fields: Vec<&Field> = match list {
            Some((_, true)) => {
                paging::total(answer).filter(|_| output.bindings.is_empty()).into_iter().collect()
            }
            // Where it leads says that it worked. A form that was refused comes back with 200.
            _ if writes && is_redirect && steps.step(task.main).readers.is_empty() => {
                steps.step(task.main).expect.insert("status".to_owned(), json!([301, 302, 303]));
                request
                    .answer
                    .fields
                    .iter()
                    .filter(|it| it.place == Place::Header("location".to_owned()))
                    .collect()
            }
            _ if writes && answer.format != Format::Json => Vec::new(),
            _ => answer.fields.iter().filter(|field| is_content(field)).collect(),
        };
        let most = if writes { MOST_FIELDS_OF_A_WRITE } else { MOST_FIELDS };
        let mut chosen = fields::choose(&fields, &flow.trace.examples, false, most);
        match list {
            Some((_, true)) => chosen.iter_mut().for_each(|it| it.name = "total".to_owned()),
            Some(_) => chosen.retain(|it| Some(&it.name) != output.list.as_ref()),
            None => output.edit(&mut chosen, wishes)?,
        }
        // Once a write has gone out, a field that is missing must not make it look failed.
        chosen.iter_mut().skip(1).filter(|_| writes).for_each(|it| it.is_key = false);
        output.singles(steps, task, &chosen);
        if output.members.is_empty() {
            output.without_fields(steps, task);
        }
        output.checks.truncate(MOST_CHECKS);
        Ok(output)
    }

    fn rows(
        &mut self,
        steps: &mut Steps,
        task: &Task,
        list: &List,
        name: &str,
        wishes: &Wishes,
    ) -> Result<(), String> {
        let (flow, trace) = (steps.flow, steps.flow.trace);
        let is_ad = |it: &&Field| {
            it.look == Look::Boolean
                && names::ends_in(&it.name, "ad sponsored promoted advertisement")
        };
        let ad = list.columns.iter().find(is_ad).and_then(|it| {
            if let Place::Path(path) = &it.place { Some(path.clone()) } else { None }
        });
        let columns: Vec<&Field> = list.columns.iter().filter(|it| !is_ad(it)).collect();
        let mut chosen = fields::choose(&columns, &trace.examples, true, MOST_COLUMNS);
        self.edit(&mut chosen, wishes)?;
        let step = steps.step(task.main);
        let reader = step.readers.add_list("rows", &list.place, ad);
        let mut members = Vec::new();
        for column in &chosen {
            let read = step.readers.add_column(&reader, &column.drafted, &column.field.place);
            members.push((column.name.clone(), column.convert(&read), read));
        }
        let second = task.second_page.map(|at| &trace.requests[at]);
        let pages = Pages {
            first: &trace.requests[task.main],
            second,
            answer: trace.answer_to(task.main),
            list,
            rows: &reader,
        };
        self.paging = pages.find(&mut step.readers);
        step.paginate =
            self.paging.as_ref().map(|it| json!({"next": it.next, "max_pages": MOST_PAGES}));

        let first_page =
            format!("steps.{}{}", step.id, if self.paging.is_some() { "[0]" } else { "" });
        let mut rows =
            format!("steps.{}{}.{reader}", step.id, if self.paging.is_some() { "[]" } else { "" });
        let unsent =
            trace.examples.iter().filter(|it| !flow.examples[task.main].contains(&*it.name));
        let mut filters = Vec::new();
        for example in unsent {
            let Some(column) = list
                .columns
                .iter()
                .rev()
                .max_by_key(|it| it.holds(&example.folded))
                .filter(|it| it.holds(&example.folded) > 0)
            else {
                continue;
            };
            let read = step.readers.add_column(&reader, &column.name, &column.place);
            self.bindings.push(format!("${0} = lower(to_string(params.{0}))", example.name));
            filters.push(
                match choose::is_search(flow, task.main, example) || !column.look.is_number() {
                    true => format!("contains(lower(to_string({read} || '')), ${})", example.name),
                    false => format!("to_string({read}) == ${}", example.name),
                },
            );
        }
        rows += &if filters.is_empty() {
            "[]".to_owned()
        } else {
            format!("[] | [?{}]", filters.join(" && "))
        };
        if members.len() < step.readers.columns(&reader)
            || members.iter().any(|(name, value, _)| name != value)
        {
            let members: Vec<String> =
                members.iter().map(|(name, value, _)| format!("{name}: {value}")).collect();
            rows += &format!(".{{{}}}", members.join(", "));
        } else if self.paging.is_none() && filters.is_empty() {
            rows.truncate(rows.len() - "[]".len());
        }
        // No rows must not hide that the recipe has lost sight of them.
        if let Some(witness) = &list.witness {
            let witness = step.readers.add("any_row", &Place::element(witness, None));
            rows =
                format!("if({first_page}.{witness} && !({first_page}.{reader}), `null`, {rows})");
        } else if self.paging.is_some() && !matches!(list.place, Place::Element { .. }) {
            rows = format!("{first_page}.{reader} && ({rows})");
        }

        let properties: Map<String, Value> =
            chosen.iter().map(|it| (it.name.clone(), it.schema())).collect();
        let required: Vec<&String> = properties.keys().collect();
        let item = json!({"type": "object", "properties": properties, "required": required});
        self.members.push((name.to_owned(), rows, json!({"type": "array", "items": item})));
        self.list = Some(name.to_owned());
        self.check_rows(flow, task, name, &chosen);
        Ok(())
    }

    fn check_rows(&mut self, flow: &Flow, task: &Task, list: &str, chosen: &[Chosen]) {
        // Another value may find nothing.
        let searched =
            flow.trace.examples.iter().find(|it| {
                choose::is_search(flow, task.main, it) && params::kind(it) == Kind::String
            });
        let is_other = searched.map(|it| {
            format!("params.{} != {} || ", it.name, placeholder::write(As::Quoted, &it.tag))
        });
        self.checks.push(format!("{}length(output.{list}) > `0`", is_other.unwrap_or_default()));
        let is_word =
            |it: &&Example| it.look == Look::Word && choose::is_search(flow, task.main, it);
        for Example { name, tag, folded, .. } in flow.trace.examples.iter().filter(is_word) {
            // Another value may be found by a text that the result does not show.
            if let Some(column) =
                chosen.iter().find(|it| it.field.holds(folded) == 100 && it.field.look.is_prose())
            {
                let (example, column) = (placeholder::write(As::Quoted, tag), &column.name);
                self.checks.push(format!("params.{name} != {example} || contains(lower(output.{list}[0].{column}), lower(params.{name}))"));
            }
        }
        let usual = chosen
            .iter()
            .filter(|it| !it.is_key && it.field.present == 100 && it.field.look != Look::Array);
        self.checks.extend(usual.map(|it| {
            format!("!(output.{list}) || length(output.{list}[?{} != `null`]) > `0`", it.name)
        }));
    }

    fn singles(&mut self, steps: &mut Steps, task: &Task, chosen: &[Chosen]) {
        let step = steps.step(task.main);
        let answer = format!("steps.{}{}", step.id, if self.paging.is_some() { "[0]" } else { "" });
        let start = if chosen.len() > 1 { 0 } else { self.members.len() };
        for (at, single) in chosen.iter().enumerate() {
            let read = format!("{answer}.{}", step.readers.add(&single.name, &single.field.place));
            self.members
                .insert(start + at, (single.name.clone(), single.convert(&read), single.schema()));
            let is_text = single.field.look.is_prose() || single.field.look.is_link();
            if single.is_key && is_text {
                self.checks.push(format!("length(output.{}) > `0`", single.name));
            } else if single.is_key || self.checks.is_empty() {
                self.checks.push(format!("output.{} != `null`", single.name));
            }
        }
    }

    /// For a write that answers nothing, and for an answer that the recording lacks.
    fn without_fields(&mut self, steps: &mut Steps, task: &Task) {
        let (request, answer) =
            (&steps.flow.trace.requests[task.main], steps.flow.trace.answer_to(task.main));
        let step = steps.step(task.main);
        let id = step.id.clone();
        let (name, value, schema, check) = if !task.writes.is_empty() {
            ("done", format!("steps.{id} != `null`"), json!({"type": "boolean"}), "output.done")
        } else if answer.format == Format::Json
            || request.kind != crate::capture::Kind::Page && answer.format == Format::Missing
        {
            let read = step.readers.add("data", &Place::Path(String::new()));
            (
                "data",
                format!("steps.{id}.{read}"),
                json!({"type": ["object", "array"]}),
                "length(output.data) > `0`",
            )
        } else {
            let read = step.readers.add("text", &Place::element("body", None));
            (
                "text",
                format!("steps.{id}.{read}"),
                json!({"type": "string"}),
                "length(output.text) > `0`",
            )
        };
        if task.writes.is_empty() {
            steps.note(format!("The recording does not show what step `{id}` answers with, so the recipe gives all of it. For named fields, record the task with `wield record`, or save a HAR with its content, and use a value that finds something."));
        }
        self.members.push((name.to_owned(), value, schema));
        self.checks.push(check.to_owned());
    }

    /// Renames and drops fields as the person wishes.
    fn edit(&mut self, chosen: &mut Vec<Chosen>, wishes: &Wishes) -> Result<(), String> {
        self.drafted = chosen.iter().map(|it| it.drafted.clone()).collect();
        chosen.retain(|it| wishes.fields.get(&it.drafted) != Some(&None));
        for field in chosen.iter_mut() {
            if let Some(Some(name)) = wishes.fields.get(&field.drafted) {
                field.name = name.trim().to_owned();
            }
            if !names::is_identifier(&field.name) || names::is_in("let in", &field.name) {
                return Err(format!(
                    "{:?} cannot name a field. Use letters, digits and `_`.",
                    field.name
                ));
            } else if self.columns.contains(&field.name) {
                return Err(format!(
                    "Two fields would be named `{}`. Rename or drop one.",
                    field.name
                ));
            }
            self.columns.push(field.name.clone());
        }
        if chosen.is_empty() && !self.drafted.is_empty() {
            return Err("Every field is dropped. Keep at least one.".to_owned());
        }
        if !chosen.iter().any(|it| it.is_key) {
            chosen
                .iter_mut()
                .find(|it| it.field.present == 100)
                .into_iter()
                .for_each(|it| it.is_key = true);
        }
        Ok(())
    }

    pub fn names(&self) -> Vec<&str> {
        self.members.iter().map(|(name, ..)| name.as_str()).collect()
    }

    pub fn to_json(&self) -> Value {
        let properties: Map<String, Value> =
            self.members.iter().map(|(name, _, schema)| (name.clone(), schema.clone())).collect();
        let members: Vec<String> =
            self.members.iter().map(|(name, value, _)| format!("{name}: {value}")).collect();
        let object = format!("{{{}}}", members.join(", "));
        let base = object.contains("$base").then(|| "$base = site.url".to_owned());
        let bindings: Vec<String> = base.into_iter().chain(self.bindings.clone()).collect();
        let value = if bindings.is_empty() {
            object
        } else {
            format!("let {} in {object}", bindings.join(", "))
        };
        json!({"schema": {"type": "object", "properties": properties, "required": self.names()}, "value": value})
    }
}
