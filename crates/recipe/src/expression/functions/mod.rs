//! The functions of expressions: JMESPath's own, and those that the format adds.
//!
//! Each pays before it works. A unit of cost is a byte of memory or a few nanoseconds, whichever
//! runs out first, so that a whole budget is spent in under a second.

mod call;
mod dates;
mod decimal;
mod encodings;
mod html;
mod links;
mod lint;
mod locale;
mod numbers;
mod patterns;
mod shapes;
mod standard;
mod strftime;
mod table;
mod text;

pub(super) use lint::call_problem;
pub(super) use patterns::Patterns;
pub(super) use table::names;
