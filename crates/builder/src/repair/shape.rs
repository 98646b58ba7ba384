//! What a recipe was verified on.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use wield_engine::Exchange;
use wield_recipe::{Recipe, Target};

use super::names::Name;
use super::profile::{Key, Kind, Lens, Profile, Tag};
use super::readers::{self, Field, Group};
use super::table::{self, Documents};
use super::tokens;

const FORMAT: u32 = 1;

/// It holds no text of the site's, only counts, types and keyed tags. Whoever has the key can
/// test a guess against a tag, so it stays on the device.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Shape {
    format: u32,
    pub(super) key: Key,
    pub(super) groups: IndexMap<String, Seen>,
    /// By step: the places that held something like a token which the recipe did not read.
    pub(super) unread_tokens: IndexMap<String, Vec<Tag>>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Seen {
    /// Of one answer, on average.
    pub rows: usize,
    pub fields: IndexMap<String, Profile>,
    /// The columns that were there and not read.
    pub neighbours: Vec<Neighbour>,
    pub list_names: Vec<Name>,
    /// The lists that were there and not read.
    pub other_lists: Vec<(Tag, Vec<Name>)>,
    /// Nothing was seen: it is made up from the recipe.
    #[serde(skip)]
    pub is_assumed: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Neighbour {
    #[serde(flatten)]
    pub profile: Profile,
    /// The fields whose values it often shared, so that equal values do not tell it from them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub twin_of: Vec<String>,
}

impl Shape {
    /// `exchanges` are those of a run with `params`, with their bodies.
    pub fn of(recipe: &Recipe, _: &Target, params: &Value, exchanges: &[Exchange]) -> Self {
        let key = Key::random();
        let lens = Lens::new(&key, params);
        let (mut groups, mut unread_tokens) = (IndexMap::new(), IndexMap::new());
        for step in &recipe.steps {
            let answers = table::answers(exchanges, &step.id);
            for group in readers::groups(recipe, step).iter().filter(|_| !answers.is_empty()) {
                let documents = Documents::of(&group.source, &answers);
                let mut seen = Seen::of(group, &documents, &lens);
                seen.rows = seen.rows.div_ceil(answers.len());
                groups.extend((seen.rows > 0).then(|| (group.key(), seen)));
            }
            if recipe.tokens_from(step).next().is_some() {
                unread_tokens.insert(step.id.clone(), tokens::unread(&answers, &key));
            }
        }
        Self { format: FORMAT, groups, unread_tokens, key }
    }

    /// Another version of Wield may have made it in another way.
    pub(super) fn is_usable(&self) -> bool {
        self.format == FORMAT
    }
}

impl Seen {
    fn of(group: &Group, documents: &Documents, lens: &Lens) -> Self {
        let list = group.list.as_ref().map(|list| list.path.as_str());
        let table = documents.table(&group.source, list, &group.fields);
        let mut seen = Self { rows: table.rows, ..Self::default() };
        for (field, own) in
            group.fields.iter().zip(&table.own).filter(|(it, _)| !it.is_token && !it.is_witness)
        {
            let profile = match own {
                Some(at) => lens.profile(&table.columns[*at]),
                None => Profile { rows: table.rows, ..by_name(field, lens.key) },
            };
            seen.fields.insert(field.key.clone(), profile);
        }
        for (at, column) in table.columns.iter().enumerate() {
            if !table.own.contains(&Some(at)) {
                let mut profile = lens.profile(column);
                let tags = std::mem::take(&mut profile.tags);
                let twins = seen.fields.iter().filter(|(_, field)| {
                    let shared =
                        field.tags.iter().zip(&tags).filter(|(a, b)| a.is_some() && a == b);
                    shared.count() * 2 >= field.present.max(1)
                });
                let twin_of = twins.map(|(key, _)| key.clone()).collect();
                seen.neighbours.push(Neighbour { profile, twin_of });
            }
        }
        if let Some(list) = list {
            seen.list_names.extend(Name::of(list, lens.key));
            let own = documents.matches(list);
            for other in documents.lists() {
                let names = Name::all(&other.names, lens.key);
                let is_own =
                    other.path == list || !own.is_empty() && own == documents.matches(&other.path);
                if is_own {
                    seen.list_names.extend(names);
                } else {
                    seen.other_lists.push((lens.key.tag(&other.path), names));
                }
            }
        }
        seen
    }

    /// For a recipe with no shape: the names that it uses, and the types in its output's schema.
    pub fn assumed(group: &Group, recipe: &Recipe, key: &Key) -> Self {
        let fields = group.fields.iter().filter(|field| !field.is_token).map(|field| {
            let is_converted = field.is_operand
                || !group.source.has_expressions()
                || [format!("({}", field.name()), format!(".{})", field.name())]
                    .iter()
                    .any(|call| recipe.output.value.as_str().contains(call));
            let declared = declared_kind(&recipe.output.schema, field.name());
            let kind = declared.filter(|_| !is_converted).unwrap_or_default();
            (field.key.clone(), Profile { kind, ..by_name(field, key) })
        });
        let list_names = group.list.iter().filter_map(|list| Name::of(&list.path, key)).collect();
        Self { fields: fields.collect(), list_names, is_assumed: true, ..Self::default() }
    }
}

fn by_name(field: &Field, key: &Key) -> Profile {
    let last = field.place.path.rsplit([' ', '>']).next().unwrap_or_default();
    // A selector's tag is no part of its name.
    let is_tag = |word: &str| "a dd div h1 h2 h3 h4 li p span td".split(' ').any(|tag| tag == word);
    let last = last.split_once('.').filter(|(tag, _)| is_tag(tag)).map_or(last, |(_, it)| it);
    let name = format!("{last} {}", field.place.attr.as_deref().unwrap_or_default());
    let names = Name::of(&name, key).into_iter().collect();
    Profile { place: key.tag(&field.place.to_string()), names, ..Profile::default() }
}

fn declared_kind(schema: &Value, name: &str) -> Option<Kind> {
    let Some(property) = schema["properties"].get(name) else {
        let inner = schema["properties"].as_object().into_iter().flat_map(|all| all.values());
        return inner.chain(schema.get("items")).find_map(|inner| declared_kind(inner, name));
    };
    match property["type"].get(0).unwrap_or(&property["type"]).as_str()? {
        "integer" | "number" => Some(Kind::Number),
        "boolean" => Some(Kind::Boolean),
        "string" if property["format"] == "date-time" => Some(Kind::Instant),
        "string" if property["format"] == "uri" => Some(Kind::Url),
        _ => None,
    }
}
