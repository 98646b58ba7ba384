use serde_json::Value;

/// How many schemas one filling may apply. It ends a `$ref` that leads back to itself, and
/// defaults that nest without end.
const MOST_VISITS: usize = 100_000;
const MOST_DEPTH: usize = 48;

/// Fills in the schema's `default` for each member that is absent, which validators do not do.
pub(crate) fn fill(schema: &Value, value: &mut Value) {
    Filler { root: schema, visits: 0 }.fill(schema, value, 0);
}

struct Filler<'a> {
    root: &'a Value,
    visits: usize,
}

impl<'a> Filler<'a> {
    fn fill(&mut self, schema: &'a Value, value: &mut Value, depth: usize) {
        self.visits += 1;
        if self.visits > MOST_VISITS || depth > MOST_DEPTH {
            return;
        }
        let all_of = schema["allOf"].as_array().into_iter().flatten();
        for part in self.referred(schema).into_iter().chain(all_of) {
            self.fill(part, value, depth + 1);
        }
        match value {
            Value::Object(members) => {
                for (name, property) in schema["properties"].as_object().into_iter().flatten() {
                    let referred = || self.referred(property)?.get("default");
                    if let Some(default) = property.get("default").or_else(referred) {
                        // A default of null only says that the member is optional.
                        if !default.is_null() && !members.contains_key(name) {
                            members.insert(name.clone(), default.clone());
                        }
                    }
                    if let Some(member) = members.get_mut(name) {
                        self.fill(property, member, depth + 1);
                    }
                }
            }
            Value::Array(elements) if schema["items"].is_object() => {
                for element in elements {
                    self.fill(&schema["items"], element, depth + 1);
                }
            }
            _ => {}
        }
    }

    fn referred(&self, schema: &Value) -> Option<&'a Value> {
        self.root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?)
    }
}
