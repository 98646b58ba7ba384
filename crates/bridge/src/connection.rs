//! The agent's end of one socket.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::sync::mpsc;
use tokio_util::task::AbortOnDropHandle;

use crate::messages::{FromBridge, ToBridge, to_line};
use crate::stdio::Outbox;
use crate::{PROTOCOL, socket};

pub(crate) struct Connection {
    pub path: PathBuf,
    /// The id of the browser profile.
    pub profile: String,
    outbox: Outbox,
    calls: Arc<Calls>,
    next_id: AtomicU64,
    /// A named pipe closes only when both of its halves are gone.
    _reading: AbortOnDropHandle<()>,
}

pub(crate) enum OpenError {
    Unreachable,
    /// The bridge speaks this other protocol.
    Protocol(u32),
}

/// The calls that wait for an answer. `None` once the bridge is gone.
struct Calls(Mutex<Option<Waiting>>);
type Waiting = HashMap<u64, mpsc::UnboundedSender<FromBridge>>;

/// Dropping it before its last answer cancels it.
pub(crate) struct Call<'a> {
    connection: &'a Connection,
    id: u64,
    answers: mpsc::UnboundedReceiver<FromBridge>,
}

impl Connection {
    pub async fn open(path: &Path) -> Result<Self, OpenError> {
        let (reader, writer) = socket::connect(path).await.map_err(|_| OpenError::Unreachable)?;
        let outbox = Outbox::spawn(writer);
        outbox.send(to_line(&ToBridge::Hello { protocol: PROTOCOL }));
        let mut lines = BufReader::new(reader).lines();
        let profile = match next_message(&mut lines).await {
            Some(FromBridge::Hello { protocol: PROTOCOL, profile }) => profile,
            Some(FromBridge::Hello { protocol, .. }) => return Err(OpenError::Protocol(protocol)),
            _ => return Err(OpenError::Unreachable),
        };
        let calls = Arc::new(Calls(Mutex::new(Some(HashMap::new()))));
        let _reading = AbortOnDropHandle::new(tokio::spawn(deliver(lines, Arc::clone(&calls))));
        let next_id = AtomicU64::new(1);
        Ok(Self { path: path.to_owned(), profile, outbox, calls, next_id, _reading })
    }

    pub fn is_open(&self) -> bool {
        self.calls.lock().is_some()
    }

    pub fn call(&self, message: impl FnOnce(u64) -> ToBridge) -> Call<'_> {
        let id = self.next_id.fetch_add(1, Ordering::Relaxed);
        let (sender, answers) = mpsc::unbounded_channel();
        if let Some(waiting) = self.calls.lock().as_mut() {
            waiting.insert(id, sender);
            self.outbox.send(to_line(&message(id)));
        }
        Call { connection: self, id, answers }
    }
}

impl Call<'_> {
    /// `None` if the bridge goes away first.
    pub async fn next(&mut self) -> Option<FromBridge> {
        self.answers.recv().await
    }

    pub fn stop(&self) {
        self.connection.outbox.send(to_line(&ToBridge::Stop { id: self.id }));
    }
}

impl Drop for Call<'_> {
    fn drop(&mut self) {
        if self.connection.calls.take(self.id).is_some() {
            self.connection.outbox.send(to_line(&ToBridge::Cancel { id: self.id }));
        }
    }
}

impl Calls {
    fn lock(&self) -> MutexGuard<'_, Option<Waiting>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn take(&self, id: u64) -> Option<mpsc::UnboundedSender<FromBridge>> {
        self.lock().as_mut()?.remove(&id)
    }
}

async fn deliver(mut lines: Lines<BufReader<socket::Reader>>, calls: Arc<Calls>) {
    while let Some(message) = next_message(&mut lines).await {
        let caller = message.id().and_then(|id| match message {
            FromBridge::State { .. } => calls.lock().as_ref()?.get(&id).cloned(),
            _ => calls.take(id),
        });
        if let Some(caller) = caller {
            caller.send(message).ok();
        }
    }
    *calls.lock() = None;
}

async fn next_message(lines: &mut Lines<BufReader<socket::Reader>>) -> Option<FromBridge> {
    serde_json::from_str(&lines.next_line().await.ok()??).ok()
}
