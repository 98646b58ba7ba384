//! What a run sent and got, for someone who is writing its recipe.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use wield_recipe::request::HttpRequest;
use wield_recipe::text::shorten;

use crate::{RequestId, Response, Secrets, charset};

const EXCERPT_CHARACTERS: usize = 400;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Exchange {
    pub step: String,
    pub request: HttpRequest,
    /// `None` if the run ended first.
    pub response: Option<Response>,
    /// `None` unless the step's readers saw the response.
    pub extracted: Option<Value>,
    /// Of the answer that was read last, and so may have ended the run: how its body starts.
    pub excerpt: Option<String>,
}

#[derive(Default)]
pub(crate) struct Trace {
    with_bodies: bool,
    last: Option<RequestId>,
    /// In the order of their ids.
    exchanges: Vec<Exchange>,
}

impl Trace {
    pub fn new(with_bodies: bool) -> Self {
        Self { with_bodies, ..Self::default() }
    }

    pub fn asked(&mut self, step: &str, request: &HttpRequest) {
        let (step, request) = (step.to_owned(), request.clone());
        self.exchanges.push(Exchange {
            step,
            request,
            response: None,
            extracted: None,
            excerpt: None,
        });
    }

    pub fn answered(&mut self, id: RequestId, response: &Response) {
        if !self.with_bodies {
            let earlier = self.exchanges.iter_mut().filter_map(|one| one.response.as_mut());
            earlier.for_each(|earlier| earlier.body = Vec::new());
        }
        if let Some(exchange) = self.exchanges.get_mut(id - 1) {
            exchange.response = Some(response.clone());
            self.last = Some(id);
        }
    }

    pub fn read(&mut self, id: RequestId, extracted: &Value) {
        if let Some(exchange) = self.exchanges.get_mut(id - 1) {
            exchange.extracted = Some(extracted.clone());
        }
    }

    /// Only at the end are all secrets known.
    pub fn finish(mut self, secrets: &Secrets) -> Vec<Exchange> {
        for Exchange { request, response, extracted, .. } in &mut self.exchanges {
            secrets.redact_request(request);
            *response = response.take().map(|raw| secrets.redact_response(&raw).unwrap_or(raw));
            extracted.iter_mut().for_each(|value| secrets.redact_value(value));
        }
        if let Some(Exchange { response: Some(response), excerpt, .. }) =
            self.last.and_then(|id| self.exchanges.get_mut(id - 1))
        {
            *excerpt = Some(shorten(charset::decode(response).trim(), EXCERPT_CHARACTERS));
            if !self.with_bodies {
                response.body = Vec::new();
            }
        }
        self.exchanges
    }
}
