//! What an API key may do.

pub const READ: &str = "registry:read";
pub const PUBLISH: &str = "registry:publish";
pub const ADMIN: &str = "registry:admin";
pub const BUILD: &str = "registry:build";
pub const REVIEW: &str = "registry:review";
pub const VERIFY: &str = "registry:verify";

pub const MAINTAINERS: &[&str] = &[REVIEW, VERIFY];
pub(super) const ALL: &[&str] = &[READ, PUBLISH, ADMIN, BUILD, REVIEW, VERIFY];

pub fn holds_any(held: &[String], wanted: &[&str]) -> bool {
    held.iter().any(|scope| wanted.contains(&scope.as_str()))
}
