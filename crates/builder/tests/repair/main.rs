//! Changes sites under their recipes. `benches/repair` does so at random, through the browser.

mod json;
mod markup;
mod real;
mod requests;
mod steps;
mod support;
