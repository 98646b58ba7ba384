//! Decodes a body as a browser would: by its byte order mark, its header, or its own declaration.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, WINDOWS_1252};

use crate::Response;

/// The HTML standard looks at 1,024 bytes, and browsers go on through the page's head.
const DECLARATION_WITHIN: usize = 16 * 1024;

pub(crate) fn decode(response: &Response) -> Cow<'_, str> {
    let (content_type, body) = (response.content_type(), response.body.as_slice());
    let first = body.trim_ascii_start().first();
    let encoding = labelled(&content_type, "charset").or_else(|| match first {
        Some(b'<') => declared_inside(body),
        // JSON is UTF-8, even with a broken byte in it.
        Some(b'{' | b'[') => Some(UTF_8),
        _ if content_type.contains("html") => declared_inside(body),
        _ => None,
    });
    let guess = || if str::from_utf8(body).is_ok() { UTF_8 } else { WINDOWS_1252 };
    // `decode` lets a byte order mark win.
    encoding.unwrap_or_else(guess).decode(body).0
}

fn declared_inside(body: &[u8]) -> Option<&'static Encoding> {
    let start = &body[..body.len().min(DECLARATION_WITHIN)];
    let start = String::from_utf8_lossy(start).to_ascii_lowercase();
    let tag = |rest: &'_ str| rest.split('>').next().unwrap_or_default().to_owned();
    let in_xml =
        start.trim_start().strip_prefix("<?xml").and_then(|rest| labelled(&tag(rest), "encoding"));
    let in_meta = || {
        let mut pieces = start.split("<!--");
        let before = pieces.next();
        let between = pieces.filter_map(|piece| Some(piece.split_once("-->")?.1));
        let metas = before.into_iter().chain(between).flat_map(|text| text.split("<meta").skip(1));
        metas.map(tag).find_map(|meta| {
            let is_in_a_value = meta[..meta.find("charset")?].matches(['"', '\'']).count() % 2 == 1;
            labelled(&meta, "charset").filter(|_| !is_in_a_value || meta.contains("http-equiv"))
        })
    };
    // What could be read as ASCII is not UTF-16, whatever it says.
    in_xml.or_else(in_meta).map(Encoding::output_encoding)
}

/// The encoding in `key=label`, with or without quotes.
fn labelled(text: &str, key: &str) -> Option<&'static Encoding> {
    let after = text.split_once(key)?.1.trim_start().strip_prefix('=')?;
    let label = after.trim_start().trim_start_matches(['"', '\'']);
    let label = label.split(['"', '\'', ';', ',', ' ', '/', '?']).next()?;
    Encoding::for_label_no_replacement(label.as_bytes())
}
