//! Native messaging frames: a length of four bytes, then that much JSON.

use serde::Serialize;
use serde_json::json;
use tokio_util::codec::LengthDelimitedCodec;

/// Chromium drops the connection at a message above 1 MB.
const MOST_TO_BROWSER: usize = 1024 * 1024;
/// Escaping JSON text as a string at most doubles it.
const CHUNK_BYTES: usize = MOST_TO_BROWSER / 2 - 64;
/// Chromium's own limit. A 5 MB answer of control characters takes 30 MB.
const MOST_FROM_BROWSER: usize = 64 * 1024 * 1024;

pub(super) fn decoder() -> LengthDelimitedCodec {
    LengthDelimitedCodec::builder().native_endian().max_frame_length(MOST_FROM_BROWSER).new_codec()
}

pub(super) fn encode(message: &impl Serialize) -> Vec<u8> {
    frames(&text_of(message))
}

/// Messages that go as one, since each takes its own way through the browser's threads.
#[derive(Default)]
pub(super) struct Batch(Vec<String>);

impl Batch {
    pub fn add(&mut self, message: &impl Serialize) {
        self.0.push(text_of(message));
    }

    /// Empties it.
    pub fn encode(&mut self) -> Option<Vec<u8>> {
        match std::mem::take(&mut self.0).as_slice() {
            [] => None,
            [only] => Some(frames(only)),
            all => Some(frames(&format!(r#"{{"type":"batch","messages":[{}]}}"#, all.join(",")))),
        }
    }
}

fn text_of(message: &impl Serialize) -> String {
    serde_json::to_string(message).expect("messages have only string keys")
}

/// One frame, or for a long message several `chunk` messages that the extension joins.
fn frames(text: &str) -> Vec<u8> {
    if text.len() <= MOST_TO_BROWSER {
        return frame(text);
    }
    let (mut frames, mut rest) = (Vec::new(), text);
    while !rest.is_empty() {
        let (chunk, later) = rest.split_at(rest.floor_char_boundary(CHUNK_BYTES));
        frames.extend(frame(
            &json!({"type": "chunk", "text": chunk, "last": later.is_empty()}).to_string(),
        ));
        rest = later;
    }
    frames
}

fn frame(json: &str) -> Vec<u8> {
    let length = u32::try_from(json.len()).expect("a frame is at most 1 MB");
    [&length.to_ne_bytes(), json.as_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::Value;
    use tokio_util::bytes::BytesMut;
    use tokio_util::codec::Decoder;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 24, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn a_message_of_any_size_arrives_whole_in_frames_that_chromium_accepts(
            piece in "[\"\\\\\n\u{1}ä🍅a]{1,5}",
            size in 0..1_500_000_usize,
        ) {
            let message = json!({"type": "index", "body": piece.repeat(size / piece.len())});
            let mut bytes = BytesMut::from(&encode(&message)[..]);
            let (mut joined, mut whole) = (String::new(), None);
            while let Some(frame) = decoder().decode(&mut bytes).unwrap() {
                prop_assert!(frame.len() <= 1024 * 1024 && whole.is_none());
                let value: Value = serde_json::from_slice(&frame).unwrap();
                joined += value["text"].as_str().unwrap_or_default();
                whole = match value["last"].as_bool() {
                    None => Some(value),
                    Some(last) => last.then(|| serde_json::from_str(&joined).unwrap()),
                };
            }
            prop_assert!(whole == Some(message));
        }
    }
}
