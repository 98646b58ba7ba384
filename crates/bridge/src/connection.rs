//! The agent's end of one socket.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::net::unix::OwnedReadHalf;
use tokio::sync::oneshot;

use crate::messages::{FromBridge, ToBridge, to_line};
use crate::stdio::{Outbox, spawn_writer};
use crate::{PROTOCOL, socket};

pub(crate) struct Connection {
    path: PathBuf,
    outbox: Outbox,
    calls: Arc<Calls>,
    next_id: AtomicU64,
}

pub(crate) enum OpenError {
    Unreachable,
    /// The bridge speaks this other protocol.
    Protocol(u32),
}

/// The calls that wait for an answer. `None` once the bridge is gone.
struct Calls(Mutex<Option<Waiting>>);
type Waiting = HashMap<u64, oneshot::Sender<FromBridge>>;

impl Connection {
    pub async fn open(path: &Path) -> Result<Self, OpenError> {
        let stream = socket::connect(path).await.map_err(|_| OpenError::Unreachable)?;
        let (reader, writer) = stream.into_split();
        let outbox = spawn_writer(writer);
        outbox.send(to_line(&ToBridge::Hello { protocol: PROTOCOL })).ok();
        let mut lines = BufReader::new(reader).lines();
        match next_message(&mut lines).await {
            Some(FromBridge::Hello { protocol: PROTOCOL }) => {}
            Some(FromBridge::Hello { protocol }) => return Err(OpenError::Protocol(protocol)),
            _ => return Err(OpenError::Unreachable),
        }
        let calls = Arc::new(Calls(Mutex::new(Some(HashMap::new()))));
        tokio::spawn(deliver(lines, Arc::clone(&calls)));
        Ok(Self { path: path.to_owned(), outbox, calls, next_id: AtomicU64::new(1) })
    }

    pub fn is_open_to(&self, path: &Path) -> bool {
        self.path == path && self.calls.lock().is_some()
    }

    /// `None` if the bridge goes away first. Dropping the future cancels the call.
    pub async fn call(&self, message: impl FnOnce(u64) -> ToBridge) -> Option<FromBridge> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, answer) = oneshot::channel();
        self.calls.lock().as_mut()?.insert(id, sender);
        let _cancel = CancelIfUnanswered { connection: self, id };
        self.outbox.send(to_line(&message(id))).ok()?;
        answer.await.ok()
    }
}

impl Calls {
    fn lock(&self) -> MutexGuard<'_, Option<Waiting>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self, id: u64) -> Option<oneshot::Sender<FromBridge>> {
        self.lock().as_mut()?.remove(&id)
    }
}

struct CancelIfUnanswered<'a> {
    connection: &'a Connection,
    id: u64,
}

impl Drop for CancelIfUnanswered<'_> {
    fn drop(&mut self) {
        if self.connection.calls.take(self.id).is_some() {
            self.connection.outbox.send(to_line(&ToBridge::Cancel { id: self.id })).ok();
        }
    }
}

async fn deliver(mut lines: Lines<BufReader<OwnedReadHalf>>, calls: Arc<Calls>) {
    while let Some(message) = next_message(&mut lines).await {
        if let Some(caller) = message.id().and_then(|id| calls.take(id)) {
            caller.send(message).ok();
        }
    }
    *calls.lock() = None;
}

async fn next_message(lines: &mut Lines<BufReader<OwnedReadHalf>>) -> Option<FromBridge> {
    serde_json::from_str(&lines.next_line().await.ok()??).ok()
}
