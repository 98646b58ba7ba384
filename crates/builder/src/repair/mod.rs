//! Mends a recipe whose site has changed.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wield_engine::Exchange;
use wield_recipe::{Recipe, Target};

/// What a recipe was verified on. It holds no value of the site's, and stays on the device.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Shape {}

impl Shape {
    /// `exchanges` are those of a run with `params`, with their bodies.
    pub fn of(_: &Recipe, _: &Target, _params: &Value, _exchanges: &[Exchange]) -> Self {
        Self {}
    }
}
