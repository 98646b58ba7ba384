//! One step's request, as a reader is shown it.

use wield_recipe::expression::{Expression, Reference};
use wield_recipe::format::{Method, Step};
use wield_recipe::limits;

use super::origins::Destination;

pub(super) struct Sending {
    pub step: String,
    pub method: Method,
    pub destination: Destination,
    pub summary: Option<String>,
    pub condition: Option<String>,
    pub for_each: Option<String>,
    pub next_cursor: Option<String>,
    pub most_times: usize,
    pub carries_step: bool,
    pub carries_param: bool,
    /// As JSON.
    pub request: String,
}

impl Sending {
    pub fn new(step: &Step, destination: Destination, request: String) -> Self {
        let text = |rule: Option<&Expression>| rule.map(|it| it.as_str().to_owned());
        let most_times = match (&step.for_each, &step.paginate) {
            (Some(_), _) => limits::LOOP_ITERATIONS,
            (None, pages) => pages.as_ref().map_or(1, |pages| pages.max_pages),
        };
        let next = step.paginate.as_ref().map(|pages| &pages.next);
        // A value can come by way of `item` or `page`, and whether a request is sent tells too.
        let rules = step.request.holes().into_iter().chain(&step.for_each).chain(next);
        let read: Vec<&Reference> =
            rules.chain(&step.when).flat_map(Expression::references).collect();
        let reads = |root: &str| read.iter().any(|one| one.root().is_none_or(|it| it == root));
        Self {
            step: step.id.clone(),
            method: step.request.method,
            destination,
            summary: text(step.summary.as_ref()),
            condition: text(step.when.as_ref()),
            for_each: text(step.for_each.as_ref()),
            next_cursor: text(next),
            most_times,
            carries_step: reads("steps"),
            carries_param: reads("params"),
            request,
        }
    }
}
