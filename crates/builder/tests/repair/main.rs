//! Changes sites under their recipes. `benches/repair` does so at random, through the browser.

mod json;
mod markup;
mod real;
mod steps;
mod support;
