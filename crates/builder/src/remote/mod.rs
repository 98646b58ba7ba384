//! Drafting on another machine. The device sends an order, which is a marked trace and wishes that
//! hold no value, and gets a draft. Neither end trusts the other.

mod grammar;
mod reception;
mod relations;
mod returned;
mod shape;
mod texts;

use serde::{Deserialize, Serialize};
use wield_recipe::{Failure, Instance, Origin, RecipeId, SiteId};

use crate::draft::site::is_at;
use crate::placeholder::{self, As};
use crate::trace::{Tag, Trace};
use crate::{Built, Draft, Examples, Stripped, Wishes, build_failed, fuel};

pub const MOST_ORDER_BYTES: usize = 4 << 20;
/// Of `fuel`. It ends the worst trace in seconds.
const MOST_STEPS: usize = 200_000_000;

#[derive(Debug, Serialize, Deserialize)]
struct Order {
    trace: Trace,
    #[serde(default)]
    wishes: SentWishes,
}

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
struct SentWishes {
    id: Option<RecipeId>,
    instance: bool,
    /// The site that the person has bound at each of the trace's origins, without its base path.
    bound: Vec<(Origin, SiteId)>,
    /// It comes from a page's title, so it travels as a tag.
    site_name: Option<Tag>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Refusal {
    /// It is no order, or may hold a value. The text names the place, and quotes nothing.
    NotStripped(String),
    TooLarge(String),
    /// The trace is in order, and gives no recipe.
    NoRecipe(String),
}

/// The other machine's part. A marked trace alone counts as an order with no wishes.
pub fn draft(order: &[u8]) -> Result<Draft, Refusal> {
    let Order { trace, wishes } = reception::read(order)?;
    let wishes = Wishes::from(wishes);
    let drafted = fuel::within(MOST_STEPS, || crate::draft(&trace, &wishes));
    drafted
        .ok_or_else(|| reception::too_large("takes too many steps to draft"))?
        .map_err(|failure| Refusal::NoRecipe(failure.message))
}

/// As [`crate::build`], with `send` to take the order away and bring the draft's JSON. Of the
/// wishes it heeds `id`, `instance`, `bound` and `site_name`: the others are free text.
pub fn build(
    stripped: &Stripped,
    examples: &Examples,
    wishes: &Wishes,
    send: impl FnOnce(&[u8]) -> Result<Vec<u8>, Failure>,
) -> Result<Built, Failure> {
    stripped.check_side()?;
    let Stripped { trace, mut side } = stripped.marked(examples)?;
    let site_name = wishes.site_name.clone().or_else(|| side.site_name.clone());
    let bound = wishes.bound.iter().filter_map(|instance| {
        let origin = origins(&trace).find(|origin| is_at(&instance.url, origin))?;
        Some((origin.clone(), instance.site.clone()))
    });
    let sent = SentWishes {
        id: wishes.id.clone(),
        instance: wishes.instance,
        bound: bound.collect(),
        site_name: site_name.map(|name| side.keep(&name)),
    };
    let order = Order { trace, wishes: sent };
    let bytes = serde_json::to_vec(&order).expect("an order is JSON");
    // A trace may come from a file, and a refusal at the other end would come too late.
    reception::read(&bytes)
        .map_err(|refusal| build_failed(format!("Nothing was sent. {}", refusal.message())))?;
    let answer = send(&bytes).map_err(|failure| stripped.with_suggestions(failure, examples))?;
    returned::fill(&answer, &order.trace, &side, wishes)
}

impl Refusal {
    pub fn message(&self) -> &str {
        let (Self::NotStripped(text) | Self::TooLarge(text) | Self::NoRecipe(text)) = self;
        text
    }
}

impl From<SentWishes> for Wishes {
    fn from(SentWishes { id, instance, bound, site_name }: SentWishes) -> Self {
        let bound = bound.into_iter().map(|(origin, site)| Instance {
            site,
            name: Instance::DEFAULT_NAME.to_owned(),
            url: origin.to_string(),
            more_origins: Vec::new(),
        });
        let site_name = site_name.map(|tag| placeholder::write(As::Plain, &tag));
        Self { id, instance, bound: bound.collect(), site_name, ..Self::default() }
    }
}

fn origins(trace: &Trace) -> impl Iterator<Item = &Origin> {
    trace.requests.iter().flat_map(|request| [&request.page, &request.origin])
}
