//! What each answer on a page's route has in common, an error too.

use askama::Template;
use axum::http::header::{
    CACHE_CONTROL, CONTENT_LENGTH, CONTENT_SECURITY_POLICY, CONTENT_TYPE, REFERRER_POLICY,
};
use axum::http::{HeaderValue, StatusCode};
use axum::response::{Html, IntoResponse, Response};

use super::text::Show;
use crate::{Error, ErrorKind};

const POLICY: &str = "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; \
    base-uri 'none'; frame-ancestors 'none'";

#[derive(Clone, Copy)]
pub(crate) enum Area {
    Public,
    Review,
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage<'a> {
    title: &'a str,
    message: &'a str,
}

impl Area {
    /// `None` where answers are no pages.
    pub fn of(path: &str) -> Option<Self> {
        match path.split('/').nth(1)? {
            "" if path == "/" => Some(Self::Public),
            "sites" | "request" => Some(Self::Public),
            "review" => Some(Self::Review),
            _ => None,
        }
    }

    pub fn finish(self, response: &mut Response) {
        if let Some(error) = response.extensions_mut().remove::<Error>() {
            *response.body_mut() = render(&ErrorPage::of(&error)).into();
            response.headers_mut().remove(CONTENT_LENGTH);
            let html = HeaderValue::from_static("text/html; charset=utf-8");
            response.headers_mut().insert(CONTENT_TYPE, html);
        }
        let caching = match self {
            // A page names the address that was asked for, so no other visitor may be given it.
            Self::Public => "private, no-cache",
            Self::Review => "no-store",
        };
        // With `no-referrer` a browser would send a form's `Origin` as null.
        for (name, value) in [
            (CACHE_CONTROL, caching),
            (CONTENT_SECURITY_POLICY, POLICY),
            (REFERRER_POLICY, "same-origin"),
        ] {
            response.headers_mut().insert(name, HeaderValue::from_static(value));
        }
    }
}

impl<'a> ErrorPage<'a> {
    fn of(error: &'a Error) -> Self {
        let (title, message) = match error.kind {
            // The same words whatever is missing, and whoever else may have it.
            ErrorKind::NotFound => {
                ("There is no such page", "Check the address, or search the public recipes.")
            }
            ErrorKind::MethodNotAllowed => {
                ("This page cannot be opened that way", "Use the links and buttons of the pages.")
            }
            ErrorKind::TooLarge => ("That is too much text", "Go back, and shorten it."),
            ErrorKind::Forbidden => ("That was refused", error.message.as_str()),
            ErrorKind::RateLimited => ("Please wait a moment", error.message.as_str()),
            _ => ("That did not work", error.message.as_str()),
        };
        Self { title, message }
    }
}

pub(super) fn no_such_page() -> Error {
    ErrorKind::NotFound.because("There is no such page.")
}

pub(super) fn page(status: StatusCode, template: &impl Template) -> Response {
    (status, Html(render(template))).into_response()
}

fn render(template: &impl Template) -> String {
    template.render().expect("nothing that a page shows fails to be written")
}
