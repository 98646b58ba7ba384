//! The four kinds of body. The twin of `extension/body.js`.

use std::collections::HashSet;

use serde_json::Value;

use super::{check_size, fields, url_encoded};
use crate::format::Request;
use crate::template::{Holes, scalar_text};

const BOUNDARY: &str = "wield-boundary-";

/// The usual content type, and the body.
pub(super) fn build(request: &Request, holes: &Holes) -> Result<Option<(String, String)>, String> {
    let (content_type, body) = if let Some(shape) = &request.body {
        let mut json = String::new();
        write_json(&shape.fill(holes)?, &mut json);
        ("application/json".to_owned(), json)
    } else if let Some(form) = &request.form {
        ("application/x-www-form-urlencoded".to_owned(), url_encoded(form, holes)?)
    } else if let Some(parts) = &request.multipart {
        multipart(&fields(parts, holes)?)
    } else if let Some(text) = &request.text {
        ("text/plain;charset=UTF-8".to_owned(), text.fill_text(holes)?)
    } else {
        return Ok(None);
    };
    check_size(body.len())?;
    Ok(Some((content_type, body)))
}

/// As `serde_json` would, but with numbers as JavaScript prints them.
fn write_json(value: &Value, json: &mut String) {
    let comma = |place| if place == 0 { "" } else { "," };
    match value {
        Value::Number(_) => json.extend(scalar_text(value, "")),
        Value::Array(elements) => {
            json.push('[');
            for (place, element) in elements.iter().enumerate() {
                json.push_str(comma(place));
                write_json(element, json);
            }
            json.push(']');
        }
        Value::Object(members) => {
            json.push('{');
            for (place, (name, member)) in members.iter().enumerate() {
                json.push_str(&format!("{}{}:", comma(place), Value::from(name.as_str())));
                write_json(member, json);
            }
            json.push('}');
        }
        other => json.push_str(&other.to_string()),
    }
}

fn multipart(fields: &[(String, String)]) -> (String, String) {
    let parts = fields.iter().map(|(name, text)| {
        let name = name.replace('"', "%22").replace('\r', "%0D").replace('\n', "%0A");
        format!("Content-Disposition: form-data; name=\"{name}\"\r\n\r\n{text}\r\n")
    });
    let parts: Vec<String> = parts.collect();
    // The first boundary that no part holds. It is not random, so that both builders agree.
    let endings = parts.iter().flat_map(|part| part.split(BOUNDARY).skip(1));
    let taken: HashSet<&str> = endings.filter_map(|rest| rest.get(..8)).collect();
    let mut endings = (0..).map(|number| format!("{number:08}"));
    let free = endings.find(|ending| !taken.contains(ending.as_str())).unwrap_or_default();
    let boundary = format!("{BOUNDARY}{free}");
    let body: String = parts.iter().map(|part| format!("--{boundary}\r\n{part}")).collect();
    (format!("multipart/form-data; boundary={boundary}"), format!("{body}--{boundary}--\r\n"))
}
