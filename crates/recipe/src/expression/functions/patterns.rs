//! `regex_extract`, and the patterns that one evaluation has compiled.

use super::call::{Call, Computed};
use crate::pattern::Pattern;

/// Each may grow a few megabytes of tables as it searches.
const CACHED: usize = 32;
const COMPILE_COST: usize = 64 << 10;
/// For each byte of a pattern: two may name a class of a thousand ranges.
const PARSE_COST: usize = 4 << 10;
/// Ignoring case visits every character of a class, and a class may hold all of Unicode.
const FOLDED_CLASS_COST: usize = 2 << 20;
const SEARCH_COST: usize = 128;
const STEP_COST: usize = 3;

#[derive(Default)]
pub(in crate::expression) struct Patterns(Vec<Pattern>);

pub(super) fn regex_extract(call: &mut Call, text: &str) -> Computed {
    let source = call.text(1)?;
    let cached = call.evaluator.patterns.0.iter().position(|pattern| pattern.as_str() == source);
    let place = match cached {
        Some(place) => place,
        None => {
            call.budget().spend(parse_cost(&source))?;
            let pattern: Pattern = source.parse().map_err(|problem| call.problem(problem))?;
            // Known only now. The limit on a pattern's size bounds what is built on credit.
            call.budget().spend_each(pattern.compiled_bytes(), 4)?;
            let patterns = &mut call.evaluator.patterns.0;
            patterns.truncate(CACHED - 1);
            patterns.push(pattern);
            patterns.len() - 1
        }
    };
    let pattern = &call.evaluator.patterns.0[place];
    let steps = pattern.breadth().saturating_mul(text.len() + 1);
    call.evaluator.budget.spend(SEARCH_COST)?;
    call.evaluator.budget.spend_each(steps, STEP_COST)?;
    Ok(pattern.first(text).into())
}

fn parse_cost(source: &str) -> usize {
    let sets_i = |group: &str| group.chars().take_while(|c| !":)<".contains(*c)).any(|c| c == 'i');
    let folded_classes = match source.split("(?").skip(1).any(sets_i) {
        true => ["[", "\\p", "\\P"].iter().map(|start| source.matches(start).count()).sum(),
        false => 0_usize,
    };
    (source.len().saturating_mul(PARSE_COST))
        .saturating_add(folded_classes.saturating_mul(FOLDED_CLASS_COST))
        .saturating_add(COMPILE_COST)
}
