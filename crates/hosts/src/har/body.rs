use base64::Engine;
use base64::alphabet::STANDARD;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

use super::charset;
use super::file::Content;
use crate::decompress;
use crate::tab_view::{Headers, header};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// A response's body. It is decoded on demand, since most of a recording is never looked at.
#[derive(Debug)]
pub struct Body {
    stored: Stored,
    content_type: String,
    content_encoding: String,
}

#[derive(Debug)]
enum Stored {
    Text(String),
    Base64(String),
    Missing,
}

impl Body {
    pub(super) fn of(content: Content, headers: &Headers) -> Self {
        let value_of = |name| header(headers, name).unwrap_or_default().to_owned();
        // Tools that drop a body keep its size, or the header that states it.
        let was_empty = match value_of("content-length").parse::<u64>() {
            Ok(length) if value_of("content-encoding").is_empty() => length == 0,
            _ => content.size.number() == Some(0.0),
        };
        let stored = match content.text.filled() {
            Some(text) if content.encoding.0.eq_ignore_ascii_case("base64") => Stored::Base64(text),
            Some(text) => Stored::Text(text),
            None if was_empty => Stored::Text(String::new()),
            None => Stored::Missing,
        };
        let (content_type, content_encoding) =
            (value_of("content-type"), value_of("content-encoding"));
        Self { stored, content_type, content_encoding }
    }

    pub fn is_missing(&self) -> bool {
        matches!(self.stored, Stored::Missing)
    }

    /// The text, if the file holds it as such. That costs no copy.
    pub fn into_text(self) -> Result<String, Self> {
        match self.stored {
            Stored::Text(text) => Ok(text),
            _ => Err(self),
        }
    }

    /// Decompressed, and to be decoded as a browser would. The error completes "the body …".
    pub fn bytes(&self) -> Result<Vec<u8>, String> {
        match &self.stored {
            Stored::Missing => Err("was not recorded".to_owned()),
            Stored::Text(text) => Ok(charset::bytes_of(text, &self.content_type)),
            Stored::Base64(text) => {
                let bytes = BASE64.decode(text.split_ascii_whitespace().collect::<String>());
                let bytes = bytes.map_err(|error| format!("is not valid base64 ({error})"))?;
                // Against the standard, some proxies store what the wire carried.
                if bytes.starts_with(&[0x1f, 0x8b]) && self.content_encoding.contains("gzip") {
                    return Ok(decompress::read_body(bytes.as_slice(), "gzip").unwrap_or(bytes));
                }
                Ok(bytes)
            }
        }
    }
}
