//! Helpers for text that people wrote or will read.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

/// Decodes a JSON file as editors save it: UTF-8 or UTF-16, with or without a byte order mark.
pub fn decode_file(bytes: &[u8]) -> Result<String, String> {
    match decode_lossy(bytes) {
        (text, _, None) => Ok(text),
        (text, encoding, Some(at)) => {
            let line = text[..at].matches('\n').count() + 1;
            Err(format!("line {line} is not valid {encoding}. Save the file as UTF-8"))
        }
    }
}

/// The text, the name of its encoding, and where the first broken character stands in the text.
pub fn decode_lossy(bytes: &[u8]) -> (String, &'static str, Option<usize>) {
    let (encoding, mark) = Encoding::for_bom(bytes).unwrap_or(match bytes {
        [0, _, ..] => (UTF_16BE, 0),
        [_, 0, ..] => (UTF_16LE, 0),
        _ => (UTF_8, 0),
    });
    let (text, had_errors) = encoding.decode_without_bom_handling(&bytes[mark..]);
    let broken_at = text.find('\u{fffd}').filter(|_| had_errors);
    (text.into_owned(), encoding.name(), broken_at)
}

/// Up to three candidates that `wanted` may be a slip for, the closest first.
pub fn near<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let wanted = shorten(wanted, 200).to_lowercase();
    let likeness =
        |text: &str| strsim::normalized_damerau_levenshtein(&wanted, &text.to_lowercase());
    let mut scored: Vec<(f64, &str)> = candidates
        .into_iter()
        .filter(|candidate| candidate.len() <= 400)
        .map(|candidate| {
            let best_part = candidate.split('/').map(likeness).fold(0.0, f64::max);
            (likeness(candidate).max(best_part * 0.9), candidate)
        })
        .filter(|(score, _)| *score >= 0.5)
        .collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(b.1)));
    scored.dedup();
    scored.into_iter().take(3).map(|(_, candidate)| candidate).collect()
}

/// " Did you mean a or b?", or nothing when no candidate is near.
pub fn did_you_mean<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    match near(wanted, candidates).as_slice() {
        [] => String::new(),
        names => format!(" Did you mean {}?", names.join(" or ")),
    }
}

/// Cuts text that is quoted in a message.
pub fn shorten(text: &str, characters: usize) -> String {
    match text.char_indices().nth(characters) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}
