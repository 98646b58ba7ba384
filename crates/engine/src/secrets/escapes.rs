//! The ways in which a site may have escaped a value that it echoes.

use std::ops::Range;

/// The names of the signs that tokens hold.
const ENTITIES: [(&str, char); 12] = [
    ("amp", '&'),
    ("lt", '<'),
    ("gt", '>'),
    ("quot", '"'),
    ("apos", '\''),
    ("plus", '+'),
    ("sol", '/'),
    ("bsol", '\\'),
    ("equals", '='),
    ("colon", ':'),
    ("period", '.'),
    ("lowbar", '_'),
];

/// Takes off one layer. `None` if there is no escape.
pub(super) fn unescape(text: &[u8]) -> Option<Vec<u8>> {
    let (mut decoded, mut done) = (Vec::new(), 0);
    for (place, meaning) in escapes(text) {
        decoded.extend(&text[done..place.start]);
        decoded.extend(meaning.bytes());
        done = place.end;
    }
    (done > 0).then(|| [&decoded, &text[done..]].concat())
}

/// Turns places in the unescaped text into places in `text`.
pub(super) fn move_to_escaped(places: &mut [Range<usize>], text: &[u8]) {
    let (mut escapes, mut shift) = (escapes(text).peekable(), 0);
    for edge in places.iter_mut().flat_map(|place| [&mut place.start, &mut place.end]) {
        while let Some((place, meaning)) = escapes.next_if(|(at, _)| at.start - shift < *edge) {
            shift += place.len() - meaning.bytes().count();
        }
        *edge += shift;
    }
}

#[derive(Clone, Copy)]
enum Meaning {
    Byte(u8),
    Letter(char),
    Nothing,
}

impl Meaning {
    fn bytes(self) -> impl Iterator<Item = u8> {
        let mut bytes = [0; 4];
        let length = match self {
            Self::Letter(letter) => letter.encode_utf8(&mut bytes).len(),
            Self::Nothing => 0,
            Self::Byte(byte) => {
                bytes[0] = byte;
                1
            }
        };
        bytes.into_iter().take(length)
    }
}

/// Those of JSON, JavaScript, URLs, HTML and XML, and the zero bytes of UTF-16.
fn escapes(text: &[u8]) -> impl Iterator<Item = (Range<usize>, Meaning)> {
    let mut at = 0;
    std::iter::from_fn(move || {
        loop {
            let start =
                at + text[at..].iter().position(|byte| matches!(byte, b'\\' | b'%' | b'&' | 0))?;
            let escape = escape_at(&text[start..]);
            at = start + escape.map_or(1, |(length, _)| length);
            if let Some((_, meaning)) = escape {
                return Some((start..at, meaning));
            }
        }
    })
}

fn escape_at(text: &[u8]) -> Option<(usize, Meaning)> {
    let number = |digits: &[u8], radix| {
        digits
            .iter()
            .try_fold(0, |sum, digit| Some(sum * radix + char::from(*digit).to_digit(radix)?))
    };
    let hex = |place: Range<usize>| number(text.get(place)?, 16);
    let letter = |length, code| Some((length, Meaning::Letter(char::from_u32(code)?)));
    match text {
        [0, ..] => Some((1, Meaning::Nothing)),
        [b'%', ..] => Some((3, Meaning::Byte(u8::try_from(hex(1..3)?).ok()?))),
        [b'\\', b'x', ..] => letter(4, hex(2..4)?),
        [b'\\', b'u', ..] => match (hex(2..6)?, text.get(6..8), hex(8..12)) {
            (high @ 0xd800..0xdc00, Some(b"\\u"), Some(low @ 0xdc00..0xe000)) => {
                letter(12, 0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00))
            }
            (code, ..) => letter(6, code),
        },
        [b'\\', sign, ..] => {
            let place = b"\\/\"'nrt".iter().position(|known| known == sign)?;
            Some((2, Meaning::Byte(b"\\/\"'\n\r\t"[place])))
        }
        [b'&', rest @ ..] => {
            let name = &rest[..rest.iter().take(9).position(|byte| *byte == b';')?];
            let code = match name {
                [b'#', b'x' | b'X', digits @ ..] if !digits.is_empty() => number(digits, 16)?,
                [b'#', digits @ ..] if !digits.is_empty() => number(digits, 10)?,
                _ => ENTITIES.iter().find(|(known, _)| known.as_bytes() == name)?.1.into(),
            };
            letter(name.len() + 2, code)
        }
        _ => None,
    }
}
