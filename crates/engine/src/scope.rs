use serde_json::{Value, json};
use wield_recipe::Target;

/// The one value that a run's expressions are evaluated on.
pub(crate) struct Scope(Value);

impl Scope {
    pub fn new(params: Value, target: &Target, now: jiff::Timestamp) -> Self {
        let mut root = json!({"steps": {}, "site": {"url": target.url}, "now": rfc_3339(now)});
        root["params"] = params;
        Self(root)
    }

    pub fn root(&self) -> &Value {
        &self.0
    }

    pub fn root_mut(&mut self) -> &mut Value {
        &mut self.0
    }

    /// `place` keeps `steps` in the recipe's order, whichever answer came first.
    pub fn add_step(&mut self, place: usize, id: &str, extracted: Value) {
        if let Some(steps) = self.0["steps"].as_object_mut() {
            steps.shift_insert(place, id.to_owned(), extracted);
        }
    }

    /// Makes `value` visible under `name` while `work` runs. It is moved, since it may be large.
    pub fn with<T>(
        &mut self,
        name: &str,
        value: &mut Value,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.0[name] = value.take();
        let result = work(self);
        *value =
            self.0.as_object_mut().and_then(|root| root.shift_remove(name)).unwrap_or_default();
        result
    }
}

pub(crate) fn rfc_3339(now: jiff::Timestamp) -> String {
    now.strftime("%Y-%m-%dT%H:%M:%SZ").to_string()
}
