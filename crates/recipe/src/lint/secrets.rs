//! Finds what was pasted from DevTools along with a request: a key, a session, a password.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::Linter;
use crate::problem::{Fault, Path};

/// Forms that their issuers document, a credential after its scheme, and one in a query.
static KNOWN_FORM: LazyLock<Regex> = LazyLock::new(|| {
    let forms = [
        r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
        r"\b(gh[pousr]_|github_pat_|glpat-|xox[abprs]-|npm_|[sr]k_(live|test)_|AIza)[\w-]{16,}",
        r"\bsk-[\w-]{24,}",
        r"\b(AKIA|ASIA)[0-9A-Z]{16}\b",
        r"-----BEGIN [A-Z ]*PRIVATE KEY",
        r"^(?i:bearer|basic|token) [\w.~+/=-]{12,}$",
        r"[?&](?i:[\w-]*(api_?key|secret|password|token|session_?id)|key)=[\w.%~+/-]{12,}",
    ];
    Regex::new(&format!("(?-u){}", forms.join("|"))).expect("a test compiles it")
});

static SECRET_NAME: LazyLock<Regex> = LazyLock::new(|| {
    let names = "authorization|auth$|key$|secret|passw|token(s?$|[_-])|session|[cx]srf|nonce|signature|^sid$";
    Regex::new(&format!("(?i-u){names}")).expect("a test compiles it")
});

impl Linter<'_> {
    pub(super) fn secrets(&mut self, json: &Value) {
        self.search(json, &Path::default(), "", false);
    }

    /// `name` is that of the nearest member that is not a keyword of JSON Schema.
    fn search(&mut self, value: &Value, path: &Path, name: &str, is_sent: bool) {
        match value {
            Value::String(text)
                if KNOWN_FORM.is_match(text) || is_sent && is_secret(name, text) =>
            {
                let fix = "Remove it, and revoke it if the file was shared. Take it from the \
                           page or an earlier step with `tokens`.";
                self.findings.warn(path, Fault::new("secret", "this looks like a secret", fix));
            }
            Value::Array(elements) => {
                for (position, element) in elements.iter().enumerate() {
                    self.search(element, &path.index(position), name, is_sent);
                }
            }
            Value::Object(members) => {
                for (inner, member) in members {
                    let is_example = matches!(inner.as_str(), "default" | "examples" | "const");
                    let is_sent = is_sent
                        || is_example
                        || matches!(inner.as_str(), "request" | "example_params");
                    let name = if is_example { name } else { inner };
                    self.search(member, &path.field(inner), name, is_sent);
                }
            }
            _ => {}
        }
    }
}

/// A fixed value under a telling name. Words, as in `"sort_key": "created_at"`, are none.
fn is_secret(name: &str, text: &str) -> bool {
    if text.len() < 6 || text.contains("{{") || !SECRET_NAME.is_match(name) {
        return false;
    }
    let is_password = name.to_ascii_lowercase().contains("passw");
    let digits = text.matches(|c: char| c.is_ascii_digit()).count();
    let is_mixed = digits > 0 && text.contains(char::is_alphabetic);
    is_password || !text.contains(' ') && (text.len() >= 12 && is_mixed || text.len() >= 24)
}
