//! A HAR holds a body as decoded text, while its headers and markup still name the old charset.

use std::sync::LazyLock;

use encoding_rs::{Encoding, UTF_8};
use regex::bytes::Regex;

const BOM: &str = "\u{feff}";
/// How far into a document the engine looks for its charset.
const PRESCAN_BYTES: usize = 16 * 1024;

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)(?:charset|<\?xml[^>]*encoding)\s*=\s*["']?([\w:.-]+)"#).expect("valid")
});

/// Bytes that decode to `text` again. A byte order mark overrules every declared charset, so the
/// headers and the markup can stay as they were recorded.
pub(super) fn bytes_of(text: &str, content_type: &str) -> Vec<u8> {
    let mark = if survives(text, content_type) { "" } else { BOM };
    [mark, text].concat().into_bytes()
}

/// The text for which [`bytes_of`] gives exactly `body`, if there is one.
pub(super) fn text_of<'a>(body: &'a [u8], content_type: &str) -> Option<&'a str> {
    str::from_utf8(body).ok().filter(|text| survives(text, content_type))
}

/// A body in which ASCII is not stored as ASCII, such as UTF-16, as UTF-8 that reads the same.
pub(super) fn made_searchable(body: &[u8], content_type: &str) -> Option<Vec<u8>> {
    let marked = Encoding::for_bom(body).map(|(encoding, _)| encoding);
    let encoding = marked.or_else(|| declared_in(content_type.as_bytes()).next())?;
    (!encoding.is_ascii_compatible()).then(|| [BOM, &encoding.decode(body).0].concat().into_bytes())
}

/// Whether its UTF-8 is read back as the same text.
fn survives(text: &str, content_type: &str) -> bool {
    let in_markup = || {
        let head = &text.as_bytes()[..text.len().min(PRESCAN_BYTES)];
        let is_markup = head.trim_ascii_start().starts_with(b"<") || content_type.contains("html");
        // Any of them may be the one that counts, and a needless mark does no harm.
        declared_in(head).find(|encoding| is_markup && *encoding != UTF_8)
    };
    let declared = declared_in(content_type.as_bytes()).next().or_else(in_markup).unwrap_or(UTF_8);
    declared == UTF_8
        || text.is_empty()
        || text.starts_with(BOM)
        || (declared.is_ascii_compatible() && text.is_ascii())
}

fn declared_in(text: &[u8]) -> impl Iterator<Item = &'static Encoding> {
    DECLARATION.captures_iter(text).filter_map(|found| Encoding::for_label(&found[1]))
}
