//! Strings with `{{ expression }}` holes, and JSON values made of them.

use std::str::FromStr;

use schemars::JsonSchema;
use serde_json::{Map, Value};

use crate::expression::{Expression, unquoted};
use crate::json::kind;
use crate::problem::{Fault, Focus, Path};
use crate::text::shorten;

/// What each hole of a request came to, by the hole's trimmed source.
pub type Holes = Map<String, Value>;

/// A string that may hold `{{ expression }}` holes.
#[derive(Debug, JsonSchema)]
#[schemars(with = "String", inline)]
pub struct Template {
    source: String,
    parts: Vec<Part>,
}

#[derive(Debug)]
pub enum Part {
    Text(String),
    Hole(Expression),
}

impl Template {
    pub(crate) fn parse(source: &str) -> Result<Self, Fault> {
        const BLANKS: [char; 4] = [' ', '\t', '\r', '\n'];
        let mut parts = Vec::new();
        let mut rest = source;
        while let Some((text, inside)) = rest.split_once("{{") {
            if !text.is_empty() {
                parts.push(Part::Text(text.to_owned()));
            }
            let end = hole_end(inside).ok_or_else(|| {
                let cause = format!("the hole `{{{{{}` lacks its `}}}}`", shorten(inside, 40));
                let fix = "Close it. For two plain braces, write {{ '{{' }}.";
                let opened_at = source.len() - inside.len() - 2;
                Fault::new("invalid_expression", cause, fix).on(Focus::Offset(opened_at))
            })?;
            let start = source.len() - inside.trim_start_matches(BLANKS).len();
            let hole = Expression::parse(inside[..end].trim_matches(BLANKS));
            parts.push(Part::Hole(hole.map_err(|fault| match fault.focus {
                Focus::Offset(at) => fault.on(Focus::Offset(start + at)),
                _ => fault,
            })?));
            rest = &inside[end + 2..];
        }
        if !rest.is_empty() {
            parts.push(Part::Text(rest.to_owned()));
        }
        Ok(Self { source: source.to_owned(), parts })
    }

    /// What it comes to when each hole gives `filler`.
    pub(crate) fn with_each_hole(&self, filler: &str) -> String {
        let texts = self.parts.iter().map(|part| match part {
            Part::Text(text) => text,
            Part::Hole(_) => filler,
        });
        texts.collect()
    }

    pub fn as_str(&self) -> &str {
        &self.source
    }

    pub fn parts(&self) -> &[Part] {
        &self.parts
    }

    pub fn holes(&self) -> impl Iterator<Item = &Expression> {
        self.parts.iter().filter_map(|part| match part {
            Part::Hole(hole) => Some(hole),
            Part::Text(_) => None,
        })
    }

    /// A string that is one whole hole keeps its value's type. Any other gives a string.
    pub fn fill(&self, holes: &Holes) -> Result<Value, String> {
        match self.parts.as_slice() {
            [Part::Hole(hole)] => Ok(value_of(hole, holes).clone()),
            _ => self.fill_text(holes).map(Value::String),
        }
    }

    pub fn fill_text(&self, holes: &Holes) -> Result<String, String> {
        self.parts.iter().try_fold(String::new(), |filled, part| match part {
            Part::Text(text) => Ok(filled + text),
            Part::Hole(hole) => Ok(filled + &scalar_text(value_of(hole, holes), hole.as_str())?),
        })
    }
}

pub(crate) fn value_of<'a>(hole: &Expression, holes: &'a Holes) -> &'a Value {
    holes.get(hole.as_str()).unwrap_or(&Value::Null)
}

/// How a value is written into a request. `place` names it in the error.
pub fn scalar_text(value: &Value, place: &str) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Bool(flag) => Ok(flag.to_string()),
        // As JavaScript prints it, so that both request builders agree and 3.0 is "3".
        Value::Number(number) => Ok(match number.as_f64().filter(|_| number.is_f64()) {
            Some(float) => ryu_js::Buffer::new().format(float).to_owned(),
            None => number.to_string(),
        }),
        other => Err(format!(
            "`{place}` is {}, where a string, number or boolean is needed",
            kind(other)
        )),
    }
}

impl FromStr for Template {
    type Err = String;

    fn from_str(source: &str) -> Result<Self, String> {
        Self::parse(source).map_err(|fault| fault.to_string())
    }
}

/// The first `}}` that is neither in quotes nor closes a brace of the expression.
fn hole_end(inside: &str) -> Option<usize> {
    let mut depth = 0_usize;
    for (at, byte) in unquoted(inside) {
        match byte {
            b'{' => depth += 1,
            b'}' if depth > 0 => depth -= 1,
            b'}' if inside[at..].starts_with("}}") => return Some(at),
            _ => {}
        }
    }
    None
}

/// A JSON value whose strings and member names are templates.
#[derive(Debug, JsonSchema)]
#[schemars(with = "Value", inline)]
pub enum Shape {
    Constant(Value),
    Text(Template),
    Array(Vec<Shape>),
    Object(Members),
}

/// An object whose names and strings may hold `{{ expression }}` holes.
#[derive(Debug, Default, JsonSchema)]
#[schemars(with = "Map<String, Value>", inline)]
pub struct Members(Vec<(Template, Shape)>);

/// A template with its place in the file.
pub(crate) struct Placed<'a> {
    pub path: Path,
    pub template: &'a Template,
    pub is_name: bool,
}

impl<'a> Placed<'a> {
    pub fn value(path: Path, template: &'a Template) -> Self {
        Self { path, template, is_name: false }
    }
}

impl Shape {
    pub fn holes(&self) -> Vec<&Expression> {
        match self {
            Self::Constant(_) => Vec::new(),
            Self::Text(template) => template.holes().collect(),
            Self::Array(elements) => elements.iter().flat_map(Self::holes).collect(),
            Self::Object(members) => members.holes(),
        }
    }

    pub fn fill(&self, holes: &Holes) -> Result<Value, String> {
        match self {
            Self::Constant(value) => Ok(value.clone()),
            Self::Text(template) => template.fill(holes),
            Self::Array(elements) => elements.iter().map(|element| element.fill(holes)).collect(),
            Self::Object(members) => {
                let mut object = Map::new();
                for (name, value) in members.fill(holes)? {
                    if object.insert(name, value).is_some() {
                        return Err("two members of an object come to the same name".to_owned());
                    }
                }
                Ok(object.into())
            }
        }
    }

    pub(crate) fn collect_templates<'a>(&'a self, path: &Path, all: &mut Vec<Placed<'a>>) {
        match self {
            Self::Constant(_) => {}
            Self::Text(template) => all.push(Placed::value(path.clone(), template)),
            Self::Array(elements) => {
                for (position, element) in elements.iter().enumerate() {
                    element.collect_templates(&path.index(position), all);
                }
            }
            Self::Object(members) => members.collect_templates(path, all),
        }
    }
}

impl Members {
    pub fn iter(&self) -> impl Iterator<Item = &(Template, Shape)> {
        self.0.iter()
    }

    pub fn holes(&self) -> Vec<&Expression> {
        self.iter().flat_map(|(name, value)| name.holes().chain(value.holes())).collect()
    }

    /// The members in their order, without those whose hole came to `null`.
    pub fn fill(&self, holes: &Holes) -> Result<Vec<(String, Value)>, String> {
        let mut filled = Vec::new();
        for (name, shape) in self.iter() {
            let value = shape.fill(holes)?;
            if !(value.is_null() && matches!(shape, Shape::Text(_))) {
                filled.push((name.fill_text(holes)?, value));
            }
        }
        Ok(filled)
    }

    /// The member whose name is written as `name`.
    pub(crate) fn get(&self, name: &str) -> Option<&Shape> {
        self.iter().find(|(each, _)| each.as_str() == name).map(|(_, shape)| shape)
    }

    pub(crate) fn collect_templates<'a>(&'a self, path: &Path, all: &mut Vec<Placed<'a>>) {
        for (name, shape) in self.iter() {
            let path = path.field(name.as_str());
            all.push(Placed { path: path.clone(), template: name, is_name: true });
            shape.collect_templates(&path, all);
        }
    }
}

impl FromIterator<(Template, Shape)> for Members {
    fn from_iter<I: IntoIterator<Item = (Template, Shape)>>(members: I) -> Self {
        Self(members.into_iter().collect())
    }
}
