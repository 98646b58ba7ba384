//! Words for the commands that messages suggest.

#[derive(Clone, Copy, PartialEq)]
enum Shell {
    Posix,
    /// cmd.exe and PowerShell, or the second alone where no quotes suit both.
    Windows,
}

const HERE: Shell = if cfg!(windows) { Shell::Windows } else { Shell::Posix };

pub fn shell_quote(word: &[u8]) -> Vec<u8> {
    HERE.quote(word)
}

/// A usual URL or path needs no quotes.
pub fn shell_word(text: &str) -> String {
    if HERE.is_bare(text.as_bytes(), b":/._-%=") {
        return text.to_owned();
    }
    String::from_utf8_lossy(&shell_quote(text.as_bytes())).into_owned()
}

impl Shell {
    fn quote(self, word: &[u8]) -> Vec<u8> {
        if self.is_bare(word, b"/._-=") {
            return word.to_vec();
        }
        // cmd.exe knows no single quotes, and PowerShell would expand what is between double ones.
        if self == Self::Windows && !word.iter().any(|byte| b"\"$`%".contains(byte)) {
            return [b"\"", word, b"\""].concat();
        }
        let quote: &[u8] = if self == Self::Windows { b"''" } else { b"'\\''" };
        let pieces: Vec<&[u8]> = word.split(|byte| *byte == b'\'').collect();
        [b"'", pieces.join(quote).as_slice(), b"'"].concat()
    }

    fn is_bare(self, word: &[u8], signs: &[u8]) -> bool {
        let is_of_path = |byte: &u8| self == Self::Windows && b":\\".contains(byte);
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || signs.contains(byte);
        !word.is_empty() && word.iter().all(|byte| is_plain(byte) || is_of_path(byte))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shell_gets_quotes_that_it_takes_literally() {
        for (word, posix, windows) in [
            (r"C:\bin\wield.exe", r"'C:\bin\wield.exe'", r"C:\bin\wield.exe"),
            ("Jürgen Weiß", "'Jürgen Weiß'", r#""Jürgen Weiß""#),
            ("it's", r"'it'\''s'", r#""it's""#),
            ("it's $HOME", r"'it'\''s $HOME'", "'it''s $HOME'"),
            ("", "''", r#""""#),
        ] {
            assert_eq!(Shell::Posix.quote(word.as_bytes()), posix.as_bytes(), "{word}");
            assert_eq!(Shell::Windows.quote(word.as_bytes()), windows.as_bytes(), "{word}");
        }
    }
}
