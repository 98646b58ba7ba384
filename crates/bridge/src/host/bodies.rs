//! The bodies of one run's answers, of which the large ones come in pieces.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use wield_engine::RequestId;
use wield_recipe::{ErrorCode, Failure};

use super::native::{Body, Piece};

#[derive(Default)]
pub(super) struct Bodies(HashMap<RequestId, Vec<u8>>);

impl Bodies {
    pub fn add(&mut self, Piece { request, at, base64 }: Piece) {
        let body = self.0.entry(request).or_default();
        // What a tab that was lost had sent makes way for the next try.
        body.truncate(at);
        if body.len() < at || BASE64_STANDARD.decode_vec(base64, body).is_err() {
            body.clear();
        }
    }

    pub fn finish(&mut self, request: RequestId, body: Body) -> Result<Vec<u8>, Failure> {
        let pieces = self.0.remove(&request);
        let whole = match body {
            Body::Text(text) => Some(text.into_bytes()),
            Body::Base64(encoded) => BASE64_STANDARD.decode(encoded).ok(),
            Body::Pieces(size) => pieces.filter(|pieces| pieces.len() == size),
        };
        whole.ok_or_else(|| {
            let message = "A part of the site's answer was lost in the browser. Try again.";
            Failure::new(ErrorCode::NetworkError, message)
        })
    }
}
