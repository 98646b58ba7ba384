//! One round: holds each reader against today's answers, and edits those that are settled.

use serde_json::Value;
use wield_engine::Exchange;
use wield_recipe::format::Step;
use wield_recipe::{Failure, Recipe};

use super::candidates::{Candidate, Setting};
use super::fields::Finding;
use super::lists::{Search, Site, Whereabouts};
use super::profile::{Key, Lens, is_present};
use super::questions::{Answer, Choice, Picks, Question};
use super::readers::{self, Field, Group};
use super::shape::Seen;
use super::{Repair, requests, rewrite, table, tokens, witness};

#[derive(Default)]
pub(super) struct Examination {
    /// The recipe, with the edits.
    pub file: Value,
    pub changes: Vec<String>,
    pub questions: Vec<Question>,
    pub gone: Vec<String>,
    pub notes: Vec<String>,
    /// The reader of a field that is gone finds something else.
    pub misreads: bool,
    /// Later steps were not looked at, as they need what was just mended.
    pub is_cut_short: bool,
    /// A token was not found, so the answers still hold it.
    has_loose_token: bool,
    /// How an answer is not the one that the recipe knows.
    pub other_answer: Option<String>,
}

impl Examination {
    pub fn of(
        repair: &Repair,
        recipe: &Recipe,
        exchanges: &[Exchange],
        is_broken: bool,
    ) -> Result<Self, Failure> {
        let (shape, no_key) = (repair.shape.as_ref(), Key::default());
        let key = shape.map_or(&no_key, |shape| &shape.key);
        let setting = Setting {
            lens: Lens::new(key, &repair.params),
            output: recipe.output.value.as_str(),
            is_broken,
        };
        let mut found = Self {
            file: serde_json::from_str(&repair.text).unwrap_or_default(),
            ..Self::default()
        };
        let tried: Value = serde_json::from_str(&repair.tried).unwrap_or_default();
        for (position, step) in recipe.steps.iter().enumerate() {
            let answers = table::answers(exchanges, &step.id);
            if answers.is_empty() {
                continue;
            }
            let (before, mut witnesses) =
                (found.file["steps"][position]["extract"].clone(), Vec::new());
            for mut group in readers::groups(recipe, step) {
                witnesses.extend(group.fields.extract_if(.., |it| it.is_witness));
                let seen = shape.and_then(|shape| shape.groups.get(&group.key()));
                let was_there = |field: &Field| match seen {
                    Some(seen) => seen.fields.get(&field.key).is_some_and(|it| it.present > 0),
                    None => shape.is_none() && is_broken,
                };
                if let Some(name) =
                    requests::lost_control(&found.file, &mut group, &answers, was_there)
                {
                    found.other_answer = Some(not_in_form(&name));
                }
                for token in group.fields.extract_if(.., |it| it.is_token).collect::<Vec<_>>() {
                    let unread = shape.and_then(|shape| shape.unread_tokens.get(&step.id));
                    let search = tokens::Search { answers: &answers, unread, key };
                    found.token(
                        position,
                        &token,
                        search.run(&group.source, &token),
                        &repair.picks,
                    )?;
                }
                group.fields.retain(|field| shape.is_some() || is_needed(recipe, step, field));
                let assumed = shape.is_none().then(|| Seen::assumed(&group, recipe, key));
                let seen = seen.or(assumed.as_ref());
                if let Some(seen) = seen.filter(|_| !group.fields.is_empty()) {
                    let search =
                        Search { setting: &setting, group: &group, seen, answers: &answers };
                    found.group((position, step), &search, &repair.picks)?;
                }
            }
            for one in &witnesses {
                witness::follow(
                    one,
                    &before,
                    &mut found.file["steps"][position]["extract"],
                    &answers,
                );
            }
            // Later answers may be to requests that were made from what was misread.
            let is_read_later = recipe.steps.iter().flat_map(Step::expressions).any(|expression| {
                expression.references().iter().any(|read| read.reads_step(&step.id))
            });
            let is_new = found.file["steps"][position] != tried["steps"][position];
            if is_read_later && (is_new || !found.questions.is_empty()) {
                found.is_cut_short = true;
                break;
            }
        }
        if found.has_loose_token {
            let options = found.questions.iter_mut().flat_map(|question| &mut question.options);
            options.for_each(|option| option.samples.clear());
        }
        if let Some(write) = recipe.steps.iter().find(|step| step.write) {
            found.notes.push(format!(
                "The write `{}` was not sent, so its answer was not compared.",
                write.id
            ));
        }
        Ok(found)
    }

    fn group(
        &mut self,
        step: (usize, &Step),
        search: &Search,
        picks: &Picks,
    ) -> Result<(), Failure> {
        let (group, key) = (search.group, search.group.name());
        let site = match search.run() {
            Whereabouts::At(site) => Some(*site),
            Whereabouts::OneOf(mut sites) => {
                sites.truncate(4);
                let options = sites.iter().map(|site| list_choice(group, site)).collect();
                let old = group.list.as_ref().map_or(group.source.member(), |list| &list.path);
                match Question::new(&key, old, options).answer(picks, sites)? {
                    Answer::Picked(site) => Some(site),
                    Answer::NoneOfThem => None,
                    Answer::Awaited(question) => {
                        self.questions.push(question);
                        return Ok(());
                    }
                }
            }
            Whereabouts::Nowhere if !search.seen.is_assumed || search.setting.is_broken => None,
            Whereabouts::Empty | Whereabouts::Nowhere => {
                self.notes
                    .push(format!("`{key}` has no rows today, so nothing could be compared."));
                return Ok(());
            }
        };
        let id = &group.step;
        match site {
            None => {
                self.other_answer =
                    Some(format!("The answer to step `{id}` holds nothing like `{key}`."))
            }
            Some(site) if site.ignores_params() => {
                self.other_answer =
                    Some(format!("The rows of step `{id}` no longer hold what was asked for."));
            }
            Some(site) if step.1.paginate.is_some() && site.ignores_pages(search.answers) => {
                self.other_answer = Some(format!("Step `{id}` gets its first page each time."));
            }
            Some(site) => self.fields(step, search, &site, picks)?,
        }
        Ok(())
    }

    fn fields(
        &mut self,
        (position, step): (usize, &Step),
        search: &Search,
        site: &Site,
        picks: &Picks,
    ) -> Result<(), Failure> {
        let (group, comparison) = (search.group, &site.comparison);
        let is_elsewhere = comparison.source != group.source;
        let old_list = group.list.as_ref().map(|list| &list.path);
        let is_moved = is_elsewhere || old_list != site.list.as_ref();
        if is_moved {
            let old = old_list.map_or(group.source.member(), |path| path);
            self.changes.push(moved(&group.name(), old, &site_name(group, site)));
        }
        let mut places = Vec::new();
        for (at, (field, finding)) in group.fields.iter().zip(&site.findings).enumerate() {
            let choice =
                |it: &Candidate| Choice::new(it.converted().to_string(), &comparison.samples(it));
            let finding = match finding {
                Finding::Open(options) => {
                    let question = Question::new(
                        &field.key,
                        &field.place.to_string(),
                        options.iter().map(choice).collect(),
                    );
                    match question.answer(picks, options.clone())? {
                        Answer::Picked(to) if !comparison.is_unchanged(at, &to) => {
                            Finding::Moved(to)
                        }
                        Answer::Picked(_) => Finding::Kept,
                        Answer::NoneOfThem if comparison.is_owed(at) => Finding::Gone,
                        Answer::NoneOfThem => Finding::Unseen,
                        Answer::Awaited(question) => {
                            self.questions.push(question);
                            Finding::Kept
                        }
                    }
                }
                settled => settled.clone(),
            };
            let Field { key, place, .. } = field;
            match &finding {
                Finding::Moved(to) => {
                    self.changes.push(moved(key, &place.to_string(), &to.converted().to_string()))
                }
                Finding::Gone => {
                    let own = comparison.table.own[at].map(|own| &comparison.table.columns[own]);
                    self.misreads |= own.is_some_and(|own| own.values.iter().any(is_present));
                    self.gone.push(format!(
                        "`{key}` is gone: the site no longer gives what `{place}` held."
                    ));
                }
                Finding::Unseen
                    if comparison.is_list && is_moved
                        || comparison.old(at).is_some_and(|old| old.present > 0) =>
                {
                    self.notes
                        .push(format!("`{key}` has no value today, so it could not be compared."));
                }
                Finding::Unseen | Finding::Kept | Finding::Open(_) => {}
            }
            if let Some(name) = requests::lost_name(&self.file, step, (search, site), at, &finding)
            {
                let id = &step.id;
                self.other_answer = Some(format!(
                    "The answer to step `{id}` no longer has `{name}`, which the recipe sends."
                ));
            }
            places.push(if let Finding::Moved(to) = finding { Some(to.converted()) } else { None });
        }
        let extract = &mut self.file["steps"][position]["extract"];
        rewrite::group(extract, group, &comparison.source, site.list.as_deref(), &places);
        Ok(())
    }

    fn token(
        &mut self,
        step: usize,
        field: &Field,
        found: tokens::Found,
        picks: &Picks,
    ) -> Result<(), Failure> {
        let (key, old) = (&field.key, field.place.to_string());
        self.has_loose_token |= !matches!(found, tokens::Found::Kept);
        let spot = match found {
            tokens::Found::Kept => return Ok(()),
            tokens::Found::Moved(spot) => Some(spot),
            tokens::Found::OneOf(spots) if spots.is_empty() => None,
            tokens::Found::OneOf(spots) => {
                let options = spots.iter().map(|spot| Choice::new(spot.to_string(), &[])).collect();
                match Question::new(key, &old, options).answer(picks, spots)? {
                    Answer::Picked(spot) => Some(spot),
                    Answer::NoneOfThem => None,
                    Answer::Awaited(question) => {
                        self.questions.push(question);
                        return Ok(());
                    }
                }
            }
        };
        match spot {
            Some(spot) => {
                if let Some(name) = requests::lost_token_name(&self.file, field, &spot.place) {
                    self.other_answer = Some(not_in_form(name));
                }
                self.changes.push(moved(key, &old, &spot.to_string()));
                let reader = rewrite::single(&spot.source, &spot.place);
                rewrite::replace(
                    &mut self.file["steps"][step]["extract"],
                    &field.reader,
                    &spot.source,
                    reader,
                );
            }
            None => {
                self.other_answer =
                    Some(format!("The token `{key}` is nowhere in its step's answer."))
            }
        }
        Ok(())
    }
}

fn moved(key: &str, from: &str, to: &str) -> String {
    format!("`{key}` is read from `{to}`, and was read from `{from}`.")
}

fn not_in_form(name: &str) -> String {
    format!("The form no longer has `{name}`, which the write sends.")
}

fn site_name(group: &Group, site: &Site) -> String {
    let (source, list) = (&site.comparison.source, site.list.as_deref().unwrap_or("@"));
    if *source == group.source { list.to_owned() } else { format!("{list} in {source}") }
}

/// With the first field that has values to show.
fn list_choice(group: &Group, site: &Site) -> Choice {
    let comparison = &site.comparison;
    let columns = site.findings.iter().zip(&comparison.table.own).filter_map(|pair| match pair {
        (Finding::Moved(to), _) => Some(to.column),
        (Finding::Open(options), _) => Some(options.first()?.column),
        (_, own) => *own,
    });
    let shown = columns
        .filter(|at| !super::names::is_secret(&comparison.table.columns[*at].place.to_string()));
    let telling = shown.min_by_key(|at| comparison.today[*at].kind != super::profile::Kind::Text);
    let values = telling.map_or(&[][..], |at| &comparison.table.columns[at].values);
    Choice::new(site_name(group, site), &values[..values.len().min(3)])
}

/// With no shape, a reader that only `expect` uses may well be meant to find nothing.
fn is_needed(recipe: &Recipe, step: &Step, field: &Field) -> bool {
    let rules = [&step.expect.login_required, &step.expect.check, &step.expect.message];
    let name = ["current".to_owned(), field.reader.clone()];
    let is_for_rules =
        rules.into_iter().flatten().flat_map(|it| it.references()).any(|it| it.overlaps(&name));
    !is_for_rules || recipe.output.value.as_str().contains(&format!(".{}", field.reader))
}
