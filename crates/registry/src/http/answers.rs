//! JSON in and out. Whatever goes wrong on a route, the answer is a JSON error with the cause.

use axum::Json;
use axum::body::{Bytes, to_bytes};
use axum::extract::{FromRequest, Request};
use axum::http::header::{ALLOW, CACHE_CONTROL, CONTENT_TYPE, WWW_AUTHENTICATE};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use wield_recipe::text::{self, shorten};

use crate::{Error, ErrorKind, Result};

/// A request's body, whatever `Content-Type` it claims. No cookie opens a route that takes one.
pub(crate) struct JsonBody<T>(pub T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for JsonBody<T> {
    type Rejection = Response;

    async fn from_request(request: Request, state: &S) -> Result<Self, Response> {
        let bytes = Bytes::from_request(request, state).await.map_err(|it| it.into_response())?;
        let read = read_object(&bytes).and_then(|object| {
            serde_path_to_error::deserialize(object).map_err(|error| error.to_string())
        });
        read.map(Self).map_err(|cause| {
            let cause = shorten(cause.trim_start_matches(".: "), 300);
            let message = format!("The body does not fit: {cause}. See /openapi.json.");
            ErrorKind::BadRequest.because(message).into_response()
        })
    }
}

fn read_object(bytes: &[u8]) -> Result<Value, String> {
    let json: Value = wield_recipe::json::parse_strictly(&text::decode_file(bytes)?)?;
    if json.is_object() { Ok(json) } else { Err("it is no JSON object".into()) }
}

/// `members` is an object.
pub(crate) fn ok(members: Value) -> Response {
    with_status(StatusCode::OK, members)
}

pub(crate) fn with_status(status: StatusCode, members: Value) -> Response {
    let mut json = json!({"ok": status.is_success()});
    if let (Some(json), Value::Object(members)) = (json.as_object_mut(), members) {
        json.extend(members);
    }
    (status, [(CACHE_CONTROL, "no-store")], Json(json)).into_response()
}

impl Error {
    pub(crate) fn status(&self) -> StatusCode {
        match self.kind {
            ErrorKind::BadRequest => StatusCode::BAD_REQUEST,
            ErrorKind::Unauthorized => StatusCode::UNAUTHORIZED,
            ErrorKind::Forbidden => StatusCode::FORBIDDEN,
            ErrorKind::NotFound => StatusCode::NOT_FOUND,
            ErrorKind::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            ErrorKind::Timeout => StatusCode::REQUEST_TIMEOUT,
            ErrorKind::Conflict => StatusCode::CONFLICT,
            ErrorKind::Revoked => StatusCode::GONE,
            ErrorKind::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorKind::RecipeInvalid => StatusCode::UNPROCESSABLE_ENTITY,
            ErrorKind::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            ErrorKind::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    /// A database's own words may quote what is private, so they go to the operator's log alone.
    pub(crate) fn message_for_caller(&self) -> &str {
        if self.kind != ErrorKind::Unavailable {
            return &self.message;
        }
        eprintln!("error: {}", self.message.escape_debug());
        "The registry has a fault of its own just now. Try again later; its log has the cause."
    }
}

impl IntoResponse for Error {
    fn into_response(self) -> Response {
        let message = self.message_for_caller();
        let error = json!({"code": self.kind, "message": message});
        let mut response = with_status(self.status(), json!({"error": error}));
        // On a page's route it is made into a page.
        response.extensions_mut().insert(self.kind.because(message));
        if self.kind == ErrorKind::Unauthorized {
            response.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}

pub(super) async fn openapi() -> impl IntoResponse {
    ([(CONTENT_TYPE, "application/json")], include_str!("../../openapi.json"))
}

pub(super) async fn no_such_route() -> Error {
    ErrorKind::NotFound.because("There is no such route. /openapi.json lists them.")
}

/// Rewrites what axum refuses by itself, which it does in plain text.
pub(super) async fn as_json_error(response: Response) -> Response {
    let (status, headers) = (response.status(), response.headers());
    let is_plain =
        headers.get(CONTENT_TYPE).is_none_or(|it| it.as_bytes().starts_with(b"text/plain"));
    if !status.is_client_error() || !is_plain {
        return response;
    }
    let cause = to_bytes(response.into_body(), usize::MAX).await.unwrap_or_default();
    let error = match status {
        StatusCode::METHOD_NOT_ALLOWED => ErrorKind::MethodNotAllowed
            .because(format!("This route does not take that method. See the {ALLOW} header.")),
        StatusCode::PAYLOAD_TOO_LARGE => ErrorKind::TooLarge
            .because("The body is larger than this route takes. /openapi.json has the limits."),
        _ => ErrorKind::BadRequest.because(format!(
            "{}. See /openapi.json.",
            shorten(&String::from_utf8_lossy(&cause), 300)
        )),
    };
    error.into_response()
}
