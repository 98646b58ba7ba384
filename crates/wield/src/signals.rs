use futures_util::future::select_all;
use tokio::signal::unix::{SignalKind, signal};

/// Completes when the program is asked to end. It listens from the moment of the call.
pub fn stop_requested() -> impl Future<Output = ()> {
    let kinds = [SignalKind::terminate(), SignalKind::interrupt(), SignalKind::hangup()];
    let mut signals: Vec<_> = kinds.into_iter().flat_map(signal).collect();
    async move {
        if signals.is_empty() {
            return std::future::pending().await;
        }
        select_all(signals.iter_mut().map(|signal| Box::pin(signal.recv()))).await;
    }
}
