//! The bridge's end of native messaging.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::StreamExt;
use tokio::sync::mpsc;
use tokio_util::codec::{FramedRead, LengthDelimitedCodec};
use wield_home::log::{Log, LogKind, LoggedRequest};
use wield_home::{Home, env};

use super::framing;
use super::native::{FromExtension, Hello, Reply, ToExtension};
use crate::PROTOCOL;
use crate::stdio::{Input, Outbox, Output, spawn_writer};

pub(super) struct Extension {
    pub browser: String,
    protocol: u32,
    outbox: Outbox,
    log: Log,
    channels: Mutex<HashMap<u64, mpsc::UnboundedSender<Reply>>>,
    next_run: AtomicU64,
}

/// The replies to one run. Dropping it ends the run in the extension.
pub(super) struct Channel<'a> {
    pub run: u64,
    extension: &'a Extension,
    replies: mpsc::UnboundedReceiver<Reply>,
}

impl Extension {
    /// Trades hellos. The future delivers the extension's messages until it goes away.
    pub async fn greet(
        home: &Home,
        build: &str,
        input: Input,
        output: Output,
    ) -> Option<(Arc<Self>, impl Future<Output = ()> + use<>)> {
        let outbox = spawn_writer(output);
        let tab_idle_seconds =
            std::env::var(env::TAB_IDLE_SECONDS).ok().and_then(|s| s.parse().ok());
        let hello = ToExtension::Hello { protocol: PROTOCOL, build, tab_idle_seconds };
        outbox.send(framing::encode(&hello)).ok()?;
        let mut frames = FramedRead::new(input, framing::decoder());
        let Hello { protocol, browser } =
            serde_json::from_slice(&frames.next().await?.ok()?).ok()?;
        let extension = Arc::new(Self {
            browser,
            protocol,
            outbox,
            log: home.log(LogKind::Site),
            channels: Mutex::default(),
            next_run: AtomicU64::new(1),
        });
        Some((Arc::clone(&extension), extension.listen(frames)))
    }

    async fn listen(self: Arc<Self>, mut frames: FramedRead<Input, LengthDelimitedCodec>) {
        let mut loading: Vec<LoggedRequest> = Vec::new();
        while let Some(Ok(frame)) = frames.next().await {
            let FromExtension { log, is_ahead, run, reply } = match serde_json::from_slice(&frame) {
                Ok(message) => message,
                Err(error) => {
                    eprintln!("wield: unreadable message from the extension: {error}");
                    continue;
                }
            };
            // Before the reply, so that whoever gets a result finds its requests in the log.
            if let Some(request) = log {
                loading.retain(|page| page.url != request.url);
                if is_ahead { loading.push(request) } else { self.log(request) }
            }
            if let (Some(run), Some(reply)) = (run, reply)
                && let Some(channel) = self.channels().get(&run)
            {
                channel.send(reply).ok();
            }
        }
        loading.into_iter().for_each(|page| self.log(page));
    }

    pub fn log(&self, request: LoggedRequest) {
        if let Err(failure) = self.log.append(request) {
            eprintln!("wield: {failure}");
        }
    }

    /// Why this extension cannot be used, with the fix.
    pub fn mismatch(&self) -> Option<String> {
        let age = if self.protocol < PROTOCOL { "older" } else { "newer" };
        (self.protocol != PROTOCOL).then(|| {
            format!(
                "Wield's extension is {age} than the program (protocol {}, not {PROTOCOL}). The \
                 person runs `wield setup`, then presses Reload on the browser's extensions page.",
                self.protocol
            )
        })
    }

    pub fn send(&self, message: &ToExtension) {
        // If the browser is gone, the process is about to end.
        self.outbox.send(framing::encode(message)).ok();
    }

    pub fn channel(&self) -> Channel<'_> {
        let run = self.next_run.fetch_add(1, Ordering::Relaxed);
        let (sender, replies) = mpsc::unbounded_channel();
        self.channels().insert(run, sender);
        Channel { run, extension: self, replies }
    }

    fn channels(&self) -> MutexGuard<'_, HashMap<u64, mpsc::UnboundedSender<Reply>>> {
        self.channels.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Channel<'_> {
    pub async fn next(&mut self) -> Reply {
        self.replies.recv().await.expect("the sender lives until this channel is dropped")
    }
}

impl Drop for Channel<'_> {
    fn drop(&mut self) {
        self.extension.channels().remove(&self.run);
        self.extension.send(&ToExtension::End { run: self.run });
    }
}
