//! Connections: how they are taken, bounded and ended.

use std::convert::Infallible;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::extract::{MatchedPath, Request, State};
use axum::http::HeaderValue;
use axum::http::header::X_CONTENT_TYPE_OPTIONS;
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::{Service, service_fn};
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::answers::as_json_error;
use super::signed::PublicRead;
use super::{App, Limiter, Limits, router};
use crate::{Checker, ErrorKind, Registry, Result, pages};

/// Others wait in the system's queue.
const MOST_CONNECTIONS: usize = 2048;
const MOST_HEAD_BYTES: usize = 32 * 1024;
/// For a request's head, and so also for a connection that is idle.
const HEAD_TIME: Duration = Duration::from_secs(30);
/// For its body and the work on it.
const REQUEST_TIME: Duration = Duration::from_secs(60);
/// For all that one connection does, so that a client which stops reading gives its place up.
const CONNECTION_TIME: Duration = Duration::from_secs(3600);
/// For the requests under way at a shutdown.
const LAST_REQUESTS_TIME: Duration = Duration::from_secs(10);

const OTHER_ROUTE: &str = "other";

/// Apart from the server, so that a wrong address is refused before a registry is made.
pub struct Listener {
    socket: TcpListener,
    pub address: SocketAddr,
}

pub struct Server {
    app: App,
    listener: TcpListener,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy)]
struct Client(IpAddr);

struct Front {
    app: App,
    routes: TowerToHyperService<Router>,
}

impl Listener {
    pub async fn bind(address: &str) -> Result<Self> {
        let unusable = |error: std::io::Error| {
            let kind = match error.kind() {
                std::io::ErrorKind::InvalidInput => ErrorKind::BadRequest,
                _ => ErrorKind::Unavailable,
            };
            kind.because(format!(
                "Cannot listen on {address}: {error}. Give --listen a free address of this \
                 computer, such as 127.0.0.1:8740."
            ))
        };
        let socket = TcpListener::bind(address).await.map_err(unusable)?;
        Ok(Self { address: socket.local_addr().map_err(unusable)?, socket })
    }
}

impl Server {
    pub async fn new(registry: Registry, listener: Listener, limits: Limits) -> Result<Self> {
        let warnings = registry.renew().await?.into_iter().collect();
        let app =
            App { registry, metrics: Arc::default(), limiter: Arc::new(Limiter::new(limits)) };
        Ok(Self { app, listener: listener.socket, warnings })
    }

    /// Until `stop` completes. It then takes no more connections, and finishes what is under way.
    /// With `checks`, it makes each health check that often.
    pub async fn run(self, checks: Option<(Checker, Duration)>, stop: impl Future<Output = ()>) {
        let (tally, stop_checks) = (Arc::clone(&self.app.metrics.checks), CancellationToken::new());
        let checking = checks.map(|(checker, every)| {
            tokio::spawn(checker.keep_checking(every, tally, stop_checks.clone()))
        });
        let (registry, connections) = (self.app.registry.clone(), GracefulShutdown::new());
        tokio::select! {
            () = self.accept(&connections) => {}
            () = registry.keep_renewing() => {}
            () = stop => {}
        }
        stop_checks.cancel();
        let finish = async {
            connections.shutdown().await;
            if let Some(checking) = checking {
                checking.await.ok();
            }
            registry.close().await;
        };
        timeout(LAST_REQUESTS_TIME, finish).await.ok();
    }

    async fn accept(self, connections: &GracefulShutdown) {
        let routes = TowerToHyperService::new(router(self.app.clone()));
        let front = Arc::new(Front { app: self.app, routes });
        let places = Arc::new(Semaphore::new(MOST_CONNECTIONS));
        let mut http = http1::Builder::new();
        http.timer(TokioTimer::new()).header_read_timeout(HEAD_TIME).max_buf_size(MOST_HEAD_BYTES);
        while let Ok(place) = Arc::clone(&places).acquire_owned().await {
            let Ok((stream, peer)) = self.listener.accept().await else {
                // No file descriptor is free just now.
                sleep(Duration::from_millis(50)).await;
                continue;
            };
            stream.set_nodelay(true).ok();
            let front = Arc::clone(&front);
            let service = service_fn(move |request| Arc::clone(&front).answer(request, peer.ip()));
            let served = connections.watch(http.serve_connection(TokioIo::new(stream), service));
            tokio::spawn(async move {
                timeout(CONNECTION_TIME, served).await.ok();
                drop(place);
            });
        }
    }
}

impl Front {
    async fn answer(
        self: Arc<Self>,
        request: Request<Incoming>,
        peer: IpAddr,
    ) -> Result<Response, Infallible> {
        let (began, (mut head, body)) = (Instant::now(), request.into_parts());
        let (app, limiter) = (&self.app, &self.app.limiter);
        let address = limiter.address_of(peer, &head.headers);
        if let Some(refusal) = limiter.refusal_after_misses(address, began) {
            return Ok(finish(app, OTHER_ROUTE, began, refusal));
        }
        let response = if let Some(read) = PublicRead::of(&head) {
            let (route, answer) = read.answer(&app.registry, &head.headers).await;
            finish(app, route, began, answer.into_response())
        } else {
            head.extensions.insert(Client(address));
            self.routes.call(Request::from_parts(head, body)).await?
        };
        limiter.note_answer(address, response.status());
        Ok(response)
    }
}

pub(super) async fn around_each_request(
    State(app): State<App>,
    request: Request,
    next: Next,
) -> Response {
    let (began, matched) = (Instant::now(), request.extensions().get::<MatchedPath>().cloned());
    let route = matched.as_ref().map_or(OTHER_ROUTE, MatchedPath::as_str);
    let client = request.extensions().get();
    let refusal = client.and_then(|Client(address)| app.limiter.refusal(*address, route, &request));
    let refusal = refusal.or_else(|| refusal_across_sites(route, &request));
    let area = pages::Area::of(request.uri().path());
    let mut response = match refusal {
        Some(refusal) => refusal,
        None => match timeout(REQUEST_TIME, next.run(request)).await {
            Ok(response) => as_json_error(response).await,
            Err(_) => ErrorKind::Timeout
                .because("The request took over a minute. Send it again.")
                .into_response(),
        },
    };
    if let Some(area) = area {
        area.finish(&mut response);
    }
    finish(&app, route, began, response)
}

/// A web page could otherwise make each visitor's browser send a submission or a site request.
fn refusal_across_sites(route: &str, request: &Request) -> Option<Response> {
    let from = request.headers().get("sec-fetch-site")?;
    let is_foreign = from == "cross-site" || from == "same-site";
    (is_foreign && route.starts_with("/v1/") && !request.method().is_safe()).then(|| {
        let message = "Another site's page may not send this. Use the command line, or /request.";
        ErrorKind::Forbidden.because(message).into_response()
    })
}

fn finish(app: &App, route: &str, began: Instant, mut response: Response) -> Response {
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    app.metrics.count_request(route, response.status(), began.elapsed());
    response
}
