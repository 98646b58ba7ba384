//! Each test records a made-up site, builds a recipe, and runs it for a value that was not recorded.

mod effects;
mod encodings;
mod files;
mod following;
mod lists;
mod markup;
mod paging;
mod remote;
mod searching;
mod secrets;
mod support;
mod words;
mod writes;
