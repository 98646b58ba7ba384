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

pub struct Server {
    app: App,
    listener: TcpListener,
    pub address: SocketAddr,
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy)]
struct Peer(IpAddr);

struct Front {
    app: App,
    routes: TowerToHyperService<Router>,
}

impl Server {
    pub async fn bind(registry: Registry, address: &str, limits: Limits) -> Result<Self> {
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
        let listener = TcpListener::bind(address).await.map_err(unusable)?;
        let address = listener.local_addr().map_err(unusable)?;
        let warnings = registry.renew().await?.into_iter().collect();
        let app =
            App { registry, metrics: Arc::default(), limiter: Arc::new(Limiter::new(limits)) };
        Ok(Self { app, listener, address, warnings })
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
        let Some(read) = PublicRead::of(&head) else {
            head.extensions.insert(Peer(peer));
            return self.routes.call(Request::from_parts(head, body)).await;
        };
        let (route, answer) = read.answer(&self.app.registry, &head.headers).await;
        Ok(finish(&self.app, route, began, answer.into_response()))
    }
}

pub(super) async fn around_each_request(
    State(app): State<App>,
    request: Request,
    next: Next,
) -> Response {
    let (began, matched) = (Instant::now(), request.extensions().get::<MatchedPath>().cloned());
    let route = matched.as_ref().map_or("other", MatchedPath::as_str);
    let refusal = request.extensions().get().and_then(|Peer(peer)| {
        app.limiter.refusal(*peer, (request.method(), route), request.headers())
    });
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

fn finish(app: &App, route: &str, began: Instant, mut response: Response) -> Response {
    response.headers_mut().insert(X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    app.metrics.count_request(route, response.status(), began.elapsed());
    response
}
