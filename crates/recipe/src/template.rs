//! Strings with `{{ expression }}` holes, and JSON values made of them.

use std::str::FromStr;

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::expression::{Expression, unquoted};
use crate::text::shorten;

/// What each hole of a request came to, by the hole's trimmed source.
pub type Holes = Map<String, Value>;

#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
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
pub(crate) fn scalar_text(value: &Value, place: &str) -> Result<String, String> {
    let kind = match value {
        Value::String(text) => return Ok(text.clone()),
        Value::Bool(flag) => return Ok(flag.to_string()),
        Value::Number(number) => {
            // As JavaScript prints it, so that both request builders agree and 3.0 is "3".
            return Ok(match number.as_f64().filter(|_| number.is_f64()) {
                Some(float) => ryu_js::Buffer::new().format(float).to_owned(),
                None => number.to_string(),
            });
        }
        Value::Null => "null",
        Value::Array(_) => "an array",
        Value::Object(_) => "an object",
    };
    Err(format!("`{place}` is {kind}, where a string, number or boolean is needed"))
}

impl FromStr for Template {
    type Err = String;

    fn from_str(source: &str) -> Result<Self, String> {
        let mut parts = Vec::new();
        let mut rest = source;
        while let Some((text, inside)) = rest.split_once("{{") {
            if !text.is_empty() {
                parts.push(Part::Text(text.to_owned()));
            }
            let end = hole_end(inside).ok_or_else(|| {
                format!("the hole `{{{{{}` lacks its `}}}}`", shorten(inside, 40))
            })?;
            parts.push(Part::Hole(inside[..end].trim_matches([' ', '\t', '\r', '\n']).parse()?));
            rest = &inside[end + 2..];
        }
        if !rest.is_empty() {
            parts.push(Part::Text(rest.to_owned()));
        }
        Ok(Self { source: source.to_owned(), parts })
    }
}

impl TryFrom<String> for Template {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        source.parse()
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
#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
pub enum Shape {
    Constant(Value),
    Text(Template),
    Array(Vec<Shape>),
    Object(Members),
}

#[derive(Debug, Default, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
pub struct Members(Vec<(Template, Shape)>);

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
            Self::Object(members) => Ok(members.fill(holes)?.into_iter().collect()),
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
}

impl TryFrom<Value> for Shape {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        Ok(match value {
            Value::String(source) => Self::Text(source.parse()?),
            Value::Array(elements) => {
                Self::Array(elements.into_iter().map(Self::try_from).collect::<Result<_, _>>()?)
            }
            Value::Object(members) => Self::Object(members.try_into()?),
            constant => Self::Constant(constant),
        })
    }
}

impl TryFrom<Map<String, Value>> for Members {
    type Error = String;

    fn try_from(members: Map<String, Value>) -> Result<Self, String> {
        let parsed =
            members.into_iter().map(|(name, value)| Ok((name.parse()?, value.try_into()?)));
        parsed.collect::<Result<_, String>>().map(Self)
    }
}
