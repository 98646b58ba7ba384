//! How well a place in a request suits an example, by their names.

use crate::names;
use crate::trace::Part;

pub(super) const NAMED: u8 = 4;
pub(super) const LIKELY: u8 = 3;

const SYNONYMS: [&str; 3] = [
    "qty quantity amount count menge anzahl",
    "adults pax passengers guests persons travellers",
    "id number nr no num",
];

/// From 0, for a place that is not its own. `rivals` are other examples with the same value.
pub(super) fn of(example: &str, rivals: &[&str], part: Part, place: &str) -> u8 {
    let is_named =
        |name: &str| names::words(name).iter().any(|word| names::words(place).contains(word));
    let is_synonym =
        SYNONYMS.iter().any(|words| names::ends_in(example, words) && names::ends_in(place, words));
    let is_measure = SYNONYMS[..2].iter().any(|words| names::says(example, words));
    match part {
        _ if is_named(example) && !names::says(place, "size per") => NAMED,
        _ if names::is_paging(example) && !is_measure => LIKELY * u8::from(names::is_paging(place)),
        _ if rivals.iter().any(|rival| is_named(rival)) => 0,
        _ if is_synonym => LIKELY,
        _ if names::is_paging(place) && !names::is_in("from start", place) => 0,
        _ if names::says(place, "v version submit") => 0,
        Part::Header => 0,
        _ if is_measure && (part == Part::Path || names::is_id(place)) => 1,
        Part::Path => LIKELY,
        _ if names::is_id(place) || names::says(place, "q query search filter") => LIKELY,
        _ => 2,
    }
}
