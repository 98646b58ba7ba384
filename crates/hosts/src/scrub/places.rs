//! Finds the secrets in text of no known shape: a URL, a form, a page or a script.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;
use wield_engine::merged;

use super::names;

/// In each, the first group is a name, and the last group that takes part is its value.
static NAMED: LazyLock<[Regex; 5]> = LazyLock::new(|| {
    [
        // A query or a form.
        r#"(?:^|[?&;\#])([\w.%\[\]-]+)=([^&;\s"'<>\#\\]+)"#,
        // A script or an attribute. The value's first byte keeps `"Password:", "x"` from matching,
        // and its length HTML's `accesskey="k"`.
        r#"([A-Za-z_][\w.-]*)["']?\s*[:=]\s*
           (?:"([^"\\\s,:\]}](?:[^"\\\n]|\\.)+)"|'([^'\\\s,:\]}][^'\\\n]+)')"#,
        // JSON in an attribute.
        r"&quot;([\w.-]+)&quot;:\s*&quot;([^&]+)&quot;",
        // XML.
        r"<([\w:.-]+)>([^<]+)</",
        // A multipart field.
        r#"name="([^"]+)"\r\n\r\n([^\r]+)"#,
    ]
    .map(pattern)
});
static TAG: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?i)<(?:input|meta)\b[^>]*>"));
static ATTRIBUTE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"([\w-]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))"#));
static JWT: LazyLock<Regex> = LazyLock::new(|| pattern(r"eyJ[\w-]{8,}\.[\w-]{2,}(?:\.[\w-]*)+"));

pub(super) fn pattern(source: &str) -> Regex {
    Regex::new(&format!("(?x-u){source}")).expect("the patterns are constants")
}

/// In order, and not overlapping.
pub(super) fn secrets_in(text: &[u8]) -> Vec<Range<usize>> {
    let mut secrets: Vec<Range<usize>> = JWT.find_iter(text).map(|jwt| jwt.range()).collect();
    let mut cursors = std::collections::HashSet::new();
    for (name, value) in NAMED.iter().flat_map(|pattern| named_values(pattern, text)) {
        if names::is_secret(&name) {
            secrets.push(value);
        } else if names::is_cursor(&name) {
            cursors.insert(value);
        }
    }
    secrets.retain(|secret| !cursors.contains(secret));
    secrets.extend(TAG.find_iter(text).filter_map(|tag| {
        let value = secret_in_tag(tag.as_bytes())?;
        Some(tag.start() + value.start..tag.start() + value.end)
    }));
    merged(secrets)
}

fn secret_in_tag(tag: &[u8]) -> Option<Range<usize>> {
    let (mut is_secret, mut value) = (false, None);
    for (attribute, place) in named_values(&ATTRIBUTE, tag) {
        match attribute.to_ascii_lowercase().as_str() {
            "name" | "id" | "property" | "type" => {
                is_secret |= names::is_secret(&String::from_utf8_lossy(&tag[place]));
            }
            "value" | "content" => value = Some(place),
            _ => {}
        }
    }
    value.filter(|value| is_secret && !value.is_empty())
}

fn named_values(pattern: &Regex, text: &[u8]) -> impl Iterator<Item = (String, Range<usize>)> {
    pattern.captures_iter(text).filter_map(|found| {
        let value = found.iter().flatten().last()?.range();
        Some((String::from_utf8_lossy(&found[1]).into_owned(), value))
    })
}
