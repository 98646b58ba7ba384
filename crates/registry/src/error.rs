use std::fmt::Display;

use serde::Serialize;
use wield_recipe::{ErrorCode, Failure};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The message says what happened and what to do next.
#[derive(Clone, Debug)]
pub struct Error {
    pub kind: ErrorKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    BadRequest,
    Unauthorized,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    Timeout,
    Conflict,
    Revoked,
    TooLarge,
    RecipeInvalid,
    RateLimited,
    /// The database or a file fails. Only the operator is shown the message.
    Unavailable,
}

impl ErrorKind {
    pub(crate) fn because(self, message: impl Into<String>) -> Error {
        Error { kind: self, message: message.into() }
    }
}

impl Error {
    /// Something stored is not as this program writes it.
    pub(crate) fn damaged(cause: impl Display) -> Self {
        let message = format!("The registry's data is damaged ({cause}). Restore a backup.");
        ErrorKind::Unavailable.because(message)
    }
}

impl From<sqlx::Error> for Error {
    fn from(error: sqlx::Error) -> Self {
        let advice = "Check that it runs and has free space, and that --database is right.";
        ErrorKind::Unavailable.because(format!("The database fails ({error}). {advice}"))
    }
}

impl From<tokio::task::JoinError> for Error {
    fn from(error: tokio::task::JoinError) -> Self {
        let message = format!("Wield failed through a fault of its own ({error}). Report it.");
        ErrorKind::Unavailable.because(message)
    }
}

impl From<Error> for Failure {
    fn from(Error { kind, message }: Error) -> Self {
        let code = match kind {
            ErrorKind::BadRequest => ErrorCode::InvalidUsage,
            ErrorKind::RecipeInvalid => ErrorCode::RecipeInvalid,
            _ => ErrorCode::RegistryError,
        };
        Self::new(code, message)
    }
}

/// A line that a person typed, without the space around it.
pub(crate) fn short_text<'a>(field: &str, text: &'a str, most: usize) -> Result<&'a str> {
    let text = text.trim();
    if text.chars().count() > most {
        let message = format!("{field}: is longer than {most} characters. Shorten it.");
        return Err(ErrorKind::BadRequest.because(message));
    }
    Ok(text)
}
