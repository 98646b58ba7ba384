//! Splits commands as bash does, and expands nothing.

use super::words::{Command, Splitter, unclosed};

pub(super) fn split(text: &str) -> Result<Vec<Command>, String> {
    let mut text = Splitter::new(text);
    while let Some(sign) = text.take() {
        let line = text.line();
        match sign {
            '\\' if text.skip_line_end() => {}
            '\\' => text.take().into_iter().for_each(|sign| text.word().push(sign)),
            '\'' => single_quoted(&mut text).ok_or_else(|| unclosed(line))?,
            '$' if text.skip("'") => c_quoted(&mut text).ok_or_else(|| unclosed(line))?,
            '$' if is_expanded(text.rest()) => return Err(expands(line)),
            '"' => double_quoted(&mut text)?,
            _ => text.unquoted(sign),
        }
    }
    Ok(text.finish())
}

fn is_expanded(after_dollar: &str) -> bool {
    after_dollar.starts_with(|sign: char| sign.is_ascii_alphabetic() || "_{(".contains(sign))
}

fn expands(line: usize) -> String {
    format!(
        "uses a shell variable or command ($…) in line {line}, whose value Wield cannot know. \
         Write the value in its place."
    )
}

fn single_quoted(text: &mut Splitter) -> Option<()> {
    text.word();
    while !text.skip("'") {
        let sign = text.take()?;
        text.word().push(sign);
    }
    Some(())
}

fn double_quoted(text: &mut Splitter) -> Result<(), String> {
    let line = text.line();
    text.word();
    loop {
        let sign = match text.take().ok_or_else(|| unclosed(line))? {
            '"' => return Ok(()),
            '\\' if text.skip("\n") => continue,
            '\\' => text.take_if(|sign| "\"\\$`".contains(sign)).unwrap_or('\\'),
            '$' if is_expanded(text.rest()) => return Err(expands(text.line())),
            sign => sign,
        };
        text.word().push(sign);
    }
}

/// `$'…'`
fn c_quoted(text: &mut Splitter) -> Option<()> {
    let mut bytes = Vec::new();
    text.word();
    loop {
        let sign = match text.take()? {
            '\'' => break,
            '\\' => match escape(text) {
                Escape::Byte(byte) => {
                    bytes.push(byte);
                    continue;
                }
                Escape::Sign(sign) => sign,
            },
            sign => sign,
        };
        bytes.extend(sign.encode_utf8(&mut [0; 4]).bytes());
    }
    // Firefox writes U+0080 to U+00FF as one byte each.
    for chunk in bytes.utf8_chunks() {
        text.word().push_str(chunk.valid());
        text.word().extend(chunk.invalid().iter().copied().map(char::from));
    }
    Some(())
}

enum Escape {
    Byte(u8),
    Sign(char),
}

fn escape(text: &mut Splitter) -> Escape {
    const NAMES: &str = "abefnrtv\\'\"?";
    const MEANINGS: &[u8] = b"\x07\x08\x1b\x0c\n\r\t\x0b\\'\"?";
    if let Some(at) = text.take_if(|sign| NAMES.contains(sign)).and_then(|sign| NAMES.find(sign)) {
        return Escape::Byte(MEANINGS[at]);
    }
    if let Some(byte) = number(text, "x", 16, 2).or_else(|| number(text, "", 8, 3)) {
        return Escape::Byte(byte as u8);
    }
    let Some(mut code) = number(text, "u", 16, 4).or_else(|| number(text, "U", 16, 8)) else {
        return Escape::Sign('\\');
    };
    // Browsers escape each half of a surrogate pair by itself.
    if (0xd800..0xdc00).contains(&code)
        && let Some(low) = number(text, "\\u", 16, 4)
    {
        code = 0x10000 + ((code & 0x3ff) << 10) + (low & 0x3ff);
    }
    Escape::Sign(char::from_u32(code).unwrap_or(char::REPLACEMENT_CHARACTER))
}

fn number(text: &mut Splitter, prefix: &str, radix: u32, most: usize) -> Option<u32> {
    let rest = text.rest().strip_prefix(prefix)?;
    let digits = &rest[..rest.chars().take(most).take_while(|it| it.is_digit(radix)).count()];
    let number = u32::from_str_radix(digits, radix).ok()?;
    text.skip(prefix);
    text.skip(digits);
    Some(number)
}
