//! Finds the list, or the part of the answer, that a group of fields now stands in.

use std::collections::HashSet;

use super::candidates::{Comparison, Setting};
use super::fields::Finding;
use super::names::{self, Likeness, Name};
use super::profile::Profile;
use super::readers::{Group, Source};
use super::shape::Seen;
use super::table::{self, Answer, Documents};

/// One place where the group may stand, with what becomes of its fields there.
pub(super) struct Site<'a> {
    pub list: Option<String>,
    pub comparison: Comparison<'a>,
    pub findings: Vec<Finding>,
    names: Vec<Name>,
}

pub(super) enum Whereabouts<'a> {
    At(Box<Site<'a>>),
    OneOf(Vec<Site<'a>>),
    /// The list is there, and has no rows today.
    Empty,
    Nowhere,
}

pub(super) struct Search<'a> {
    pub setting: &'a Setting<'a>,
    pub group: &'a Group,
    pub seen: &'a Seen,
    pub answers: &'a [Answer<'a>],
}

impl<'a> Search<'a> {
    pub fn run(&self) -> Whereabouts<'a> {
        let Group { source, list, .. } = self.group;
        let documents = Documents::of(source, self.answers);
        let path = list.as_ref().map(|list| list.path.as_str());
        let own = self.site(source, &documents, path, Vec::new());
        let has_rows = own.comparison.table.rows > 0;
        if has_rows && (list.is_none() || own.is_viable() && own.has_old_rows()) {
            return Whereabouts::At(Box::new(own));
        }
        let mut others = self.sites_in(source, &documents);
        if own.is_viable() {
            // Its name may have gone to another list.
            others.retain(|site| site.has_old_rows() && site.share() > own.share());
            if others.is_empty() {
                return Whereabouts::At(Box::new(own));
            }
            others.push(own);
            return Whereabouts::OneOf(others);
        }
        let is_empty = path.is_some_and(|path| documents.has_empty_list(path));
        if others.is_empty() && !is_empty && !matches!(source, Source::Headers | Source::Regex) {
            for other in table::sources(self.answers).iter().filter(|other| *other != source) {
                others.extend(self.sites_in(other, &Documents::of(other, self.answers)));
            }
        }
        match self.choose(&others).filter(|at| !is_empty || others[*at].has_old_rows()) {
            Some(at) => Whereabouts::At(Box::new(others.swap_remove(at))),
            None if is_empty => Whereabouts::Empty,
            None if others.is_empty() => Whereabouts::Nowhere,
            None => Whereabouts::OneOf(others),
        }
    }

    fn site(
        &self,
        source: &Source,
        documents: &Documents,
        list: Option<&str>,
        names: Vec<Name>,
    ) -> Site<'a> {
        let fields = &self.group.fields;
        let mut table = documents.table(source, list, fields);
        if source.is_markup() != self.group.source.is_markup() {
            table.own.fill(None);
        }
        let comparison =
            Comparison::new(self.setting, self.seen, self.group, source.clone(), table);
        Site { list: list.map(str::to_owned), findings: comparison.findings(), comparison, names }
    }

    /// Those that hold most of the fields, and were not there before as something else.
    fn sites_in(&self, source: &Source, documents: &Documents) -> Vec<Site<'a>> {
        let key = self.setting.lens.key;
        // A fresh reader can be written only for plain fields.
        let is_plain = self.group.fields.iter().all(|it| !it.is_operand && !it.is_implied);
        let is_same_language = source.has_expressions() && self.group.source.has_expressions();
        if documents.is_empty() || *source != self.group.source && !is_same_language && !is_plain {
            return Vec::new();
        }
        let Some(old) = &self.group.list else {
            return [self.site(source, documents, None, Vec::new())]
                .into_iter()
                .filter(Site::is_viable)
                .collect();
        };
        let lists = documents.lists().into_iter().filter_map(|list| {
            let (tag, names) = (key.tag(&list.path), Name::all(&list.names, key));
            let is_called = |old: &[Name]| names::likeness(old, &names) == Likeness::Equal;
            let was_there = self.seen.other_lists.iter().any(|(place, old)| {
                *place == tag || is_called(old) && !is_called(&self.seen.list_names)
            });
            let is_own = list.path == old.path && *source == self.group.source;
            (!was_there && !is_own).then(|| self.site(source, documents, Some(&list.path), names))
        });
        let mut sites: Vec<Site> = lists.filter(Site::is_viable).collect();
        // The boxes around several lists look like rows too.
        let paths: Vec<String> = sites.iter().filter_map(|site| site.list.clone()).collect();
        sites.retain(|site| {
            let outer = site.list.as_deref().unwrap_or_default();
            let holds = |inner| {
                documents.matches(&format!(":is({outer}) :is({inner})")).len()
                    > site.comparison.table.rows
            };
            !source.is_markup() || site.has_old_rows() || !paths.iter().any(holds)
        });
        sites
    }

    /// Each test either leaves one site, or passes on those that are level.
    fn choose(&self, sites: &[Site]) -> Option<usize> {
        let own_name =
            self.group.list.iter().filter_map(|list| Name::of(&list.reader, self.setting.lens.key));
        let old_names: Vec<Name> = self.seen.list_names.iter().cloned().chain(own_name).collect();
        // A name such as `results` says nothing, and so nothing against it.
        let is_named = |site: &Site| match names::likeness(&old_names, &site.names) {
            Likeness::Mute => !self.seen.is_assumed || sites.len() == 1,
            likeness => likeness >= Likeness::Synonym,
        };
        let mut left: Vec<usize> =
            (0..sites.len()).filter(|at| sites[*at].still_echoes()).collect();
        let best = left.iter().map(|at| sites[*at].share()).fold(0.0, f32::max);
        let has_old_rows = best >= 0.5;
        left.retain(|at| !has_old_rows || sites[*at].share() > best - 0.2);
        let is_vouched_for = |at: usize| {
            has_old_rows || sites[at].settled() == self.group.fields.len() && sites[at].echoes()
        };
        if let [only] = left[..]
            && is_vouched_for(only)
            && sites[only].has_usual_length()
        {
            return Some(only);
        }
        let is_alone = left.len() == 1;
        left.retain(|at| is_named(&sites[*at]));
        match left[..] {
            [only]
                if is_alone
                    || !sites[only].comparison.source.is_markup()
                    || !sites[only].names.is_empty() =>
            {
                Some(only)
            }
            _ => None,
        }
    }
}

impl Site<'_> {
    fn watched(&self) -> impl Iterator<Item = (usize, &Finding)> {
        let is_watched = |at| {
            self.comparison
                .old(at)
                .is_some_and(|it| it.present > 0 || self.comparison.seen.is_assumed)
        };
        self.findings.iter().enumerate().filter(move |(at, _)| is_watched(*at))
    }

    fn settled(&self) -> usize {
        self.findings
            .iter()
            .filter(|it| matches!(it, Finding::Kept | Finding::Moved(_) | Finding::Unseen))
            .count()
    }

    /// At least half of the fields have a likely place in it.
    fn is_viable(&self) -> bool {
        let is_likely = |finding: &Finding| match finding {
            Finding::Kept | Finding::Moved(_) => true,
            Finding::Open(options) if self.comparison.seen.is_assumed => {
                options.iter().any(|it| it.likeness >= Likeness::Related)
            }
            Finding::Open(options) => options.iter().any(|it| it.resembles),
            Finding::Gone | Finding::Unseen => false,
        };
        let likely = self.watched().filter(|(_, finding)| is_likely(finding)).count();
        self.comparison.table.rows > 0 && likely * 2 >= self.watched().count()
    }

    /// Of the rows that one answer had.
    fn share(&self) -> f32 {
        (self.comparison.shared.count() as f32 / self.comparison.seen.rows.max(1) as f32).min(1.0)
    }

    fn has_old_rows(&self) -> bool {
        self.share() >= 0.5
    }

    /// A few of the old rows may live on as highlights.
    fn has_usual_length(&self) -> bool {
        self.comparison.table.rows * 4 >= self.comparison.seen.rows * 3
    }

    fn echoes(&self) -> bool {
        self.comparison.seen.fields.values().any(|field| field.echoes) && self.still_echoes()
    }

    /// If the rows held what was asked for, they still do.
    fn still_echoes(&self) -> bool {
        self.comparison.seen.fields.values().all(|field| !field.echoes)
            || self.comparison.today.iter().any(|column| column.echoes)
    }

    /// The second page is the first again, and the pages used to give more different rows.
    pub fn ignores_pages(&self, answers: &[Answer]) -> bool {
        let Comparison { seen, today, is_list, .. } = &self.comparison;
        let different = |it: &Profile| it.tags.iter().flatten().collect::<HashSet<_>>().len();
        matches!(answers, [first, second, ..] if first.response.body == second.response.body)
            && *is_list
            && seen.fields.values().map(different).max() > today.iter().map(different).max()
    }

    /// The rows held what was asked for, and now they do not, and are others.
    pub fn ignores_params(&self) -> bool {
        let Comparison { seen, table, is_list, .. } = &self.comparison;
        let is_whole = self.settled() == self.findings.len();
        let strangers = table.rows - self.comparison.shared.count();
        let echoed =
            seen.fields.values().any(|it| it.echoes && it.present >= super::profile::ENOUGH);
        *is_list && is_whole && echoed && !self.still_echoes() && strangers * 2 > table.rows
    }
}
