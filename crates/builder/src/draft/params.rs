//! Turns examples into typed params.

use serde_json::{Map, Value, json};

use super::words::Words;
use crate::look::Look;
use crate::names::{self, QUERY_WORDS};
use crate::placeholder::{self, As};
use crate::trace::{Encoding, Example, Trace, Use};

/// What they name is text, even where the example is all digits.
const TEXTS: &str = "title name text comment message subject summary description body content zip \
    postcode plz code phone label tag sku";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    String,
    Integer,
    Number,
    Boolean,
}

pub(super) fn kind(example: &Example) -> Kind {
    match example.look {
        _ if names::ends_in(&example.name, TEXTS) || names::ends_in(&example.name, QUERY_WORDS) => {
            Kind::String
        }
        Look::Integer if names::says(&example.name, "price amount cost weight preis betrag") => {
            Kind::Number
        }
        Look::Integer => Kind::Integer,
        Look::Number => Kind::Number,
        Look::Boolean => Kind::Boolean,
        _ => Kind::String,
    }
}

/// What turns the param into the value that the page sent, and that value's type.
pub(super) fn expression(trace: &Trace, used: &Use) -> (String, Kind) {
    let start = (
        format!("params.{}", used.example),
        trace.example(&used.example).map_or(Kind::String, kind),
    );
    used.encodings.iter().fold(start, |(value, kind), encoding| {
        let text = if kind == Kind::String { value.clone() } else { format!("to_string({value})") };
        let encoded = match encoding {
            Encoding::UnixSeconds => return (format!("to_unix({value})"), Kind::Integer),
            Encoding::UnixMillis => {
                return (format!("multiply(to_unix({value}), `1000`)"), Kind::Integer);
            }
            Encoding::Hundredths => {
                return (format!("round(multiply(to_number({value}), `100`), `0`)"), Kind::Integer);
            }
            Encoding::FromZero => return (format!("subtract({value}, `1`)"), Kind::Integer),
            Encoding::Lower => format!("lower({text})"),
            Encoding::Upper => format!("upper({text})"),
            Encoding::SpacesAs(sign) => format!("replace({text}, ' ', '{sign}')"),
            Encoding::Date(format) => format!("format_date({text}, '{format}', 'UTC')"),
            Encoding::DecimalComma => format!("replace({text}, '.', ',')"),
            Encoding::Segments => format!("split({text}, '/')"),
            Encoding::Url => format!("url_encode({text})"),
            Encoding::Xml => format!("xml_escape({text})"),
            Encoding::Json => format!("to_json({text})"),
            Encoding::InsideJson if kind != Kind::String => text,
            Encoding::InsideJson => format!(r#"regex_extract(to_json({text}), '^"(.*)"$')"#),
            Encoding::DoubledQuotes => format!(r#"replace({text}, `"'"`, `"''"`)"#),
            Encoding::Base64 => format!("base64({text})"),
        };
        (encoded, Kind::String)
    })
}

pub(super) fn schema(trace: &Trace, words: &Words) -> Value {
    let property = |example: &Example| {
        let mut property = match (kind(example), &example.look) {
            (Kind::Integer, _) => json!({"type": "integer"}),
            (Kind::Number, _) => json!({"type": "number"}),
            (Kind::Boolean, _) => json!({"type": "boolean"}),
            (_, Look::Iso(_)) => json!({"type": "string", "format": "date"}),
            (_, Look::Email) if names::says(&example.name, "email mail") => {
                json!({"type": "string", "format": "email"})
            }
            _ => json!({"type": "string", "minLength": 1}),
        };
        property["description"] = words.param(example).into();
        property["examples"] = json!([value(example, As::Plain)]);
        (example.name.clone(), property)
    };
    let properties: Map<String, Value> = trace.examples.iter().map(property).collect();
    let required: Vec<&String> = properties.keys().collect();
    let mut schema = json!({"type": "object", "properties": properties, "required": required});
    schema["additionalProperties"] = false.into();
    if let (true, Some(schema)) = (trace.examples.is_empty(), schema.as_object_mut()) {
        schema.shift_remove("required");
    }
    schema
}

pub(super) fn example_params(trace: &Trace) -> Value {
    trace.examples.iter().map(|example| (example.name.clone(), value(example, As::Text))).collect()
}

fn value(example: &Example, as_string: As) -> String {
    placeholder::write(
        if kind(example) == Kind::String { as_string } else { As::Json },
        &example.tag,
    )
}
