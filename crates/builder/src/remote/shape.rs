//! Holds JSON to a grammar. A fault's place is spelled with the grammar's own names and with
//! positions, so that it quotes nothing.

use serde_json::{Map, Value};

use crate::names;

pub(super) type Members = &'static [(&'static str, &'static Shape)];

pub(super) enum Shape {
    Flag,
    /// A whole number up to this one.
    Count(u64),
    /// What it is called, and the test for it.
    Text(&'static str, fn(&str) -> bool),
    /// One of these blank-separated words.
    Word(&'static str),
    Nullable(&'static Shape),
    List(usize, &'static Shape),
    Pair(&'static Shape, &'static Shape),
    /// Its names, and its values.
    Map(&'static Shape, &'static Shape),
    /// No members but these.
    Record(Members),
    /// One of the `words`, or an object with one of the `variants` beside the `common` members.
    Choice {
        words: &'static str,
        common: Members,
        variants: Members,
    },
    /// The first if it has this member, and else the second.
    Either(&'static str, &'static Shape, &'static Shape),
}

pub(super) enum Fault {
    Unfit { place: String, cause: String },
    TooMany { place: String, most: usize },
}

const MOST_IN_MAP: usize = 2000;

pub(super) fn check(value: &Value, shape: &Shape) -> Result<(), Fault> {
    walk(value, shape).map_err(|mut fault| {
        let place = fault.place();
        *place = place.strip_prefix('.').unwrap_or("the body").to_owned();
        fault
    })
}

fn walk(value: &Value, shape: &Shape) -> Result<(), Fault> {
    match (shape, value) {
        (Shape::Flag, Value::Bool(_)) | (Shape::Nullable(_), Value::Null) => Ok(()),
        (Shape::Count(most), _) if value.as_u64().is_some_and(|it| it <= *most) => Ok(()),
        (Shape::Text(_, test), Value::String(text)) if test(text) => Ok(()),
        (Shape::Word(words) | Shape::Choice { words, .. }, Value::String(text))
            if names::is_in(words, text) =>
        {
            Ok(())
        }
        (Shape::Nullable(inner), _) => walk(value, inner),
        (Shape::Either(member, with, without), _) => {
            walk(value, if value.get(member).is_some() { with } else { without })
        }
        (Shape::List(most, _), Value::Array(all)) if all.len() > *most => Err(too_many(*most)),
        (Shape::List(_, inner), Value::Array(all)) => {
            all.iter().enumerate().try_for_each(|(at, it)| element(at, it, inner))
        }
        (Shape::Pair(first, second), Value::Array(both)) if both.len() == 2 => {
            element(0, &both[0], first).and_then(|()| element(1, &both[1], second))
        }
        (Shape::Map(..), Value::Object(all)) if all.len() > MOST_IN_MAP => {
            Err(too_many(MOST_IN_MAP))
        }
        (Shape::Map(names, values), Value::Object(all)) => {
            all.iter().enumerate().try_for_each(|(at, (name, it))| {
                element(at, &name.as_str().into(), names).and_then(|()| element(at, it, values))
            })
        }
        (Shape::Record(known), Value::Object(all)) => record(all, known),
        (Shape::Choice { common, variants, .. }, Value::Object(all)) => {
            let chosen = variants.iter().find(|(name, _)| all.contains_key(*name));
            let chosen = chosen.ok_or_else(|| unfit("is of no kind that a trace has there"))?;
            record(all, &[*common, &[*chosen]].concat())
        }
        _ => Err(unfit(format!("is not {}", shape.name()))),
    }
}

fn element(at: usize, value: &Value, shape: &Shape) -> Result<(), Fault> {
    walk(value, shape).map_err(|fault| fault.inside(&format!("[{at}]")))
}

fn record(all: &Map<String, Value>, known: &[(&str, &Shape)]) -> Result<(), Fault> {
    all.iter().try_for_each(|(name, value)| {
        let known = known.iter().find(|(own, _)| own == name);
        let (name, shape) = known.ok_or_else(|| unfit("has a member that no trace has"))?;
        walk(value, shape).map_err(|fault| fault.inside(&format!(".{name}")))
    })
}

fn unfit(cause: impl Into<String>) -> Fault {
    Fault::Unfit { place: String::new(), cause: cause.into() }
}

fn too_many(most: usize) -> Fault {
    Fault::TooMany { place: String::new(), most }
}

impl Shape {
    fn name(&self) -> String {
        match self {
            Self::Flag => "true or false".to_owned(),
            Self::Count(most) => format!("a whole number up to {most}"),
            Self::Text(name, _) => (*name).to_owned(),
            Self::Word(_) | Self::Choice { .. } => "one of the kinds that a trace has there".into(),
            Self::List(..) => "a list".to_owned(),
            Self::Pair(..) => "a pair".to_owned(),
            Self::Map(..) | Self::Record(_) => "an object".to_owned(),
            Self::Nullable(inner) | Self::Either(_, _, inner) => inner.name(),
        }
    }
}

impl Fault {
    fn place(&mut self) -> &mut String {
        let (Self::Unfit { place, .. } | Self::TooMany { place, .. }) = self;
        place
    }

    fn inside(mut self, outer: &str) -> Self {
        self.place().insert_str(0, outer);
        self
    }
}
