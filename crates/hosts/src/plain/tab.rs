//! What a page of the site does around each request: cookies, `Origin`, `Referer` and CORS.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use url::{Position, Url};
use wield_engine::{PageToken, Response, Run, Store};
use wield_recipe::format::{Credentials, Site};
use wield_recipe::request::HttpRequest;
use wield_recipe::{ErrorCode, Failure, Target};

use super::cors::CrossOrigin;
use super::jar::Jar;
use super::wire::{Answer, Wire};
use crate::PageLoad;
use crate::tab_view::{self, Headers};

const MOST_START_PAGE_REQUESTS: usize = 10;

pub(super) struct Tab {
    /// The address of the page that requests leave from.
    page: Url,
    wire: Wire,
    jar: Mutex<Jar>,
}

impl Tab {
    pub fn new(site: &Site, target: &Target, wire: Wire) -> Result<Self, Failure> {
        let page = parse(&target.absolute(site.start_path.as_deref().unwrap_or("/")))?;
        Ok(Self { jar: Mutex::new(Jar::new(&page)), wire, page })
    }

    /// Loads the start page for the cookies that it sets. Its scripts are not run.
    pub fn open(&mut self, target: &Target, loads: &mut Vec<PageLoad>) -> Result<(), Failure> {
        let mut url = self.page.clone();
        for _ in 0..MOST_START_PAGE_REQUESTS {
            let started = Instant::now();
            let accept = vec![("accept".to_owned(), "text/html,*/*;q=0.8".to_owned())];
            let answer = self.send_with_cookies("GET", &url, accept, None);
            loads.push(PageLoad {
                url: url[..Position::AfterPath].to_owned(),
                answer: answer.as_ref().ok().map(|answer| (answer.status, started.elapsed())),
            });

            let Answer { status, headers, .. } = answer?;
            if url.origin() == self.page.origin() {
                self.page = url.clone();
            }
            match tab_view::location(status, &headers).map(|to| url.join(to)) {
                Some(Ok(to)) if target.allows(&to) => url = to,
                _ => break,
            }
        }
        Ok(())
    }

    /// Storage is filled by the page's scripts, so here it is empty.
    pub fn read_token(&self, token: &PageToken) -> Option<String> {
        match token.store {
            Store::Cookie => token.read(self.jar().readable_by(&self.page)),
            _ => None,
        }
    }

    /// So that the run redacts its cookie tokens, also those that it has not sent.
    pub fn show_cookies(&self, run: &mut Run) {
        run.note_page(Store::Cookie, self.jar().readable_by(&self.page));
    }

    pub fn take_credentials(&self) -> crate::Credentials {
        std::mem::take(&mut self.jar().seen)
    }

    pub fn fetch(&self, request: &HttpRequest) -> Result<Response, Failure> {
        let started = Instant::now();
        let url = parse(&request.url)?;
        let mut own = tab_view::visible_headers(&request.headers);
        // Chromium drops it too.
        own.retain(|(name, _)| name != "user-agent");
        let cors = CrossOrigin::of(&self.page, &url, request.credentials);
        if let Some(cors) = &cors {
            self.preflight(cors, request, &url, &own)?;
        }

        let mut headers = own;
        headers.extend(self.source_headers(&url, cors.is_some() || !request.method.is_safe()));
        // What the extension's `cache: "no-store"` adds.
        for name in ["cache-control", "pragma"] {
            if tab_view::header(&headers, name).is_none() {
                headers.push((name.to_owned(), "no-cache".to_owned()));
            }
        }
        let (method, body) = (request.method.to_string(), request.body.as_deref());
        let answer = match request.credentials {
            Credentials::Include => self.send_with_cookies(&method, &url, headers, body)?,
            Credentials::Omit => self.send(&method, &url, &headers, body)?,
        };
        Ok(Response { took: started.elapsed(), ..visible_part(answer, &url, cors.as_ref())? })
    }

    fn preflight(
        &self,
        cors: &CrossOrigin,
        request: &HttpRequest,
        url: &Url,
        own: &Headers,
    ) -> Result<(), Failure> {
        let Some(preflight) = cors.preflight(request.method, own) else { return Ok(()) };
        let headers = [preflight.headers(), self.source_headers(url, true)].concat();
        let answer = self.send("OPTIONS", url, &headers, None)?;
        preflight.check(answer.status, &tab_view::visible_headers(&answer.headers))
    }

    /// `Referer` follows the browser's default policy, `strict-origin-when-cross-origin`.
    fn source_headers(&self, to: &Url, with_origin: bool) -> Headers {
        let origin = self.page.origin().ascii_serialization();
        let referer = match (self.page.scheme(), to.scheme()) {
            ("https", "http") => None,
            _ if to.origin() == self.page.origin() => {
                Some(self.page[..Position::AfterQuery].into())
            }
            _ => Some(format!("{origin}/")),
        };
        let both = [("referer", referer), ("origin", with_origin.then_some(origin))];
        both.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect()
    }

    fn send_with_cookies(
        &self,
        method: &str,
        url: &Url,
        mut headers: Headers,
        body: Option<&str>,
    ) -> Result<Answer, Failure> {
        headers.extend(self.jar().header_for(url).map(|cookies| ("cookie".to_owned(), cookies)));
        let answer = self.send(method, url, &headers, body)?;
        self.jar().store(url, &answer.headers);
        Ok(answer)
    }

    fn send(
        &self,
        method: &str,
        url: &Url,
        headers: &Headers,
        body: Option<&str>,
    ) -> Result<Answer, Failure> {
        let answer = self.wire.send(method, url, headers, body)?;
        self.jar().seen.note(&answer.headers);
        Ok(answer)
    }

    fn jar(&self) -> MutexGuard<'_, Jar> {
        self.jar.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The twin of `PUSH_BACK` in `extension/request-watch.js`.
const PUSH_BACK: [&str; 5] =
    ["retry-after", "cf-mitigated", "x-amzn-waf-action", "x-vercel-mitigated", "x-dd-b"];

/// The extension sees a redirect, a 401 or push-back from outside the tab, so CORS does not hide those.
fn visible_part(
    answer: Answer,
    url: &Url,
    cors: Option<&CrossOrigin>,
) -> Result<Response, Failure> {
    let status = answer.status;
    if let Some(location) = tab_view::location(status, &answer.headers) {
        return Ok(tab_view::redirect(status, url, location));
    }
    let mut headers = tab_view::visible_headers(&answer.headers);
    if let Some(cors) = cors {
        let is_sign = |name: &str| status > 201 && PUSH_BACK.contains(&name);
        let signs: Vec<_> = headers.iter().filter(|(name, _)| is_sign(name)).cloned().collect();
        match cors.check(status, &headers) {
            Ok(()) => {
                headers = cors.exposed(headers);
                headers.retain(|(name, _)| !is_sign(name));
                headers.extend(signs);
            }
            Err(_) if matches!(status, 401 | 429) || !signs.is_empty() => {
                return Ok(Response { status, headers: signs, ..Response::default() });
            }
            Err(blocked) => return Err(blocked),
        }
    }
    Ok(Response { status, headers, body: answer.into_body(url)?, ..Response::default() })
}

fn parse(url: &str) -> Result<Url, Failure> {
    Url::parse(url).map_err(|error| {
        let message =
            format!("A URL of the recipe cannot be used: {error}. Run `wield lint` on it.");
        Failure::new(ErrorCode::RecipeInvalid, message)
    })
}
