//! Words for the commands that messages suggest.

pub fn shell_quote(word: &[u8]) -> Vec<u8> {
    if !word.is_empty() && word.iter().all(|b| b.is_ascii_alphanumeric() || b"/._-=".contains(b)) {
        return word.to_vec();
    }
    let pieces: Vec<&[u8]> = word.split(|byte| *byte == b'\'').collect();
    [b"'", pieces.join(&b"'\\''"[..]).as_slice(), b"'"].concat()
}

/// A usual URL or path needs no quotes.
pub fn shell_word(text: &str) -> String {
    if text.chars().all(|c| c.is_ascii_alphanumeric() || ":/._-%=".contains(c)) {
        return text.to_owned();
    }
    String::from_utf8_lossy(&shell_quote(text.as_bytes())).into_owned()
}
