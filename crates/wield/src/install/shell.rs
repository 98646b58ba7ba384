//! Words for the commands that messages suggest.

pub fn shell_quote(word: &[u8]) -> Vec<u8> {
    if is_bare(word, b"/._-=") {
        return word.to_vec();
    }
    // cmd.exe knows no single quotes, and PowerShell would expand what is between double ones.
    if cfg!(windows) && !word.iter().any(|byte| b"\"$`%".contains(byte)) {
        return [b"\"", word, b"\""].concat();
    }
    let quote: &[u8] = if cfg!(windows) { b"''" } else { b"'\\''" };
    let pieces: Vec<&[u8]> = word.split(|byte| *byte == b'\'').collect();
    [b"'", pieces.join(quote).as_slice(), b"'"].concat()
}

/// A usual URL or path needs no quotes.
pub fn shell_word(text: &str) -> String {
    if is_bare(text.as_bytes(), b":/._-%=") {
        return text.to_owned();
    }
    String::from_utf8_lossy(&shell_quote(text.as_bytes())).into_owned()
}

fn is_bare(word: &[u8], signs: &[u8]) -> bool {
    let is_of_path = |byte: &u8| cfg!(windows) && b":\\".contains(byte);
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || signs.contains(byte);
    !word.is_empty() && word.iter().all(|byte| is_plain(byte) || is_of_path(byte))
}
