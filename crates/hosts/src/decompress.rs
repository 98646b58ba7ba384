//! Undoes `Content-Encoding` as a stream, so that a bomb costs no more than the limit.

use std::io::{self, BufRead, BufReader, Read};

use flate2::read::{DeflateDecoder, GzDecoder, ZlibDecoder};
use wield_recipe::limits;

pub(crate) const ACCEPTED: &str = "gzip, deflate, br";

/// Each coding holds a window of up to 16 MB.
const MOST_CODINGS: usize = 2;
/// Starts a brotli stream whose window may take 1 GB. HTTP does not allow it, but the decoder does.
const LARGE_WINDOW: u8 = 0x11;

/// Stops one byte past the limit of a response, which is enough for the engine to refuse it.
pub(crate) fn read_body(wire: impl Read, content_encoding: &str) -> io::Result<Vec<u8>> {
    let codings = content_encoding.to_ascii_lowercase();
    let codings: Vec<&str> = codings.rsplit(',').map(str::trim).collect();
    if codings.len() > MOST_CODINGS {
        return Err(io::Error::other(format!("it is compressed {} times over", codings.len())));
    }
    let decoded = codings.into_iter().try_fold(Box::new(wire) as Box<dyn Read>, decode)?;
    let mut body = Vec::new();
    decoded.take(limits::RESPONSE_BYTES as u64 + 1).read_to_end(&mut body)?;
    Ok(body)
}

fn decode<'a>(coded: Box<dyn Read + 'a>, coding: &str) -> io::Result<Box<dyn Read + 'a>> {
    let mut coded = BufReader::new(coded);
    // The answer to a HEAD names a coding and has no body.
    let Some(&first) = coded.fill_buf()?.first() else { return Ok(Box::new(io::empty())) };
    Ok(match coding {
        "gzip" | "x-gzip" => Box::new(GzDecoder::new(coded)),
        // Browsers take it with or without its zlib wrapper.
        "deflate" if first & 0x0f == 8 => Box::new(ZlibDecoder::new(coded)),
        "deflate" => Box::new(DeflateDecoder::new(coded)),
        "br" if first & 0x7f == LARGE_WINDOW => {
            return Err(io::Error::other("its brotli window is larger than HTTP allows"));
        }
        "br" => Box::new(brotli_decompressor::Decompressor::new(coded, 16 * 1024)),
        "zstd" => return Err(io::Error::other("it came as zstd, which Wield did not ask for")),
        // Servers put a charset or "none" here, and browsers let it pass.
        _ => Box::new(coded),
    })
}
