//! The schemas inside a schema.

use serde_json::{Map, Value};

use crate::problem::Path;

/// Their values are data, or name schemas, so their members are no keywords.
const DATA: [&str; 5] = ["const", "default", "enum", "examples", "dependentRequired"];
const BY_NAME: [&str; 5] =
    ["$defs", "definitions", "dependentSchemas", "patternProperties", "properties"];

/// Visits the inner ones first. What lies under an unknown keyword counts, as a `$ref` can reach it.
pub(crate) fn each_part(
    schema: &mut Value,
    path: &Path,
    visit: &mut impl FnMut(&mut Map<String, Value>, &Path),
) {
    match schema {
        Value::Array(list) => {
            for (position, one) in list.iter_mut().enumerate() {
                each_part(one, &path.index(position), visit);
            }
        }
        Value::Object(keywords) => {
            for (keyword, value) in
                keywords.iter_mut().filter(|(name, _)| !DATA.contains(&name.as_str()))
            {
                let path = path.field(keyword);
                match value {
                    Value::Object(named) if BY_NAME.contains(&keyword.as_str()) => {
                        named
                            .iter_mut()
                            .for_each(|(name, one)| each_part(one, &path.field(name), visit));
                    }
                    other => each_part(other, &path, visit),
                }
            }
            visit(keywords, path);
        }
        _ => {}
    }
}
