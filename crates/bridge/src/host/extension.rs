//! The bridge's end of native messaging.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use futures_util::StreamExt;
use tokio::sync::mpsc;
use tokio_util::codec::{FramedRead, LengthDelimitedCodec};
use wield_engine::RequestId;
use wield_home::log::{Log, LogKind, LoggedRequest};
use wield_home::{Home, UnderWay, env};
use wield_recipe::{ErrorCode, Failure};

use super::framing::Batch;
use super::native::{FromExtension, Hello, OwnLesson, Reply, ToExtension, Wanted};
use super::{framing, sources};
use crate::PROTOCOL;
use crate::stdio::{Input, Outbox, Output};

/// The browser is told that a run has succeeded once its result has had the cores to itself.
const END_AFTER: Duration = Duration::from_millis(2);

pub(super) struct Extension {
    pub browser: String,
    pub profile: String,
    /// It is of another build than its folder.
    pub will_reload: bool,
    protocol: u32,
    outbox: Outbox,
    held: Mutex<Batch>,
    home: Home,
    log: Log,
    under_way: Mutex<UnderWay>,
    channels: Mutex<HashMap<u64, mpsc::UnboundedSender<Reply>>>,
    next_run: AtomicU64,
    own_lessons: mpsc::Sender<OwnLesson>,
}

/// The replies to one run. Dropping it ends the run in the extension.
pub(super) struct Channel<'a> {
    pub run: u64,
    /// How the run ends, as far as is known.
    pub error: Option<ErrorCode>,
    noted: Vec<RequestId>,
    extension: &'a Arc<Extension>,
    replies: mpsc::UnboundedReceiver<Reply>,
}

impl Extension {
    /// Trades hellos. The future delivers the extension's messages until it goes away.
    pub async fn greet(
        home: &Home,
        build: &str,
        input: Input,
        output: Output,
        own_lessons: mpsc::Sender<OwnLesson>,
    ) -> Option<(Arc<Self>, impl Future<Output = ()> + use<>)> {
        let outbox = Outbox::spawn(output);
        let tab_idle_seconds =
            std::env::var(env::TAB_IDLE_SECONDS).ok().and_then(|s| s.parse().ok());
        let hello = ToExtension::Hello { protocol: PROTOCOL, build, tab_idle_seconds };
        outbox.send(framing::encode(&hello));
        let mut frames = FramedRead::new(input, framing::decoder());
        let Hello { protocol, browser, profile, build: running, reloaded_for } =
            serde_json::from_slice(&frames.next().await?.ok()?).ok()?;
        let extension = Arc::new(Self {
            browser,
            profile,
            will_reload: running.is_some_and(|running| running != build)
                && reloaded_for.as_deref() != Some(build),
            protocol,
            outbox,
            held: Mutex::default(),
            home: home.clone(),
            log: home.log(LogKind::Site),
            under_way: Mutex::new(UnderWay::new(home.clone())),
            channels: Mutex::default(),
            next_run: AtomicU64::new(1),
            own_lessons,
        });
        Some((Arc::clone(&extension), extension.listen(frames)))
    }

    async fn listen(self: Arc<Self>, mut frames: FramedRead<Input, LengthDelimitedCodec>) {
        while let Some(Ok(frame)) = frames.next().await {
            let FromExtension { log, is_ahead, run, reply, teach, wants } =
                match serde_json::from_slice(&frame) {
                    Ok(message) => message,
                    Err(error) => {
                        eprintln!("wield: unreadable message from the extension: {error}");
                        continue;
                    }
                };
            if let Some(lesson) = teach {
                self.own_lessons.try_send(lesson).ok();
            }
            if let Some(wanted) = wants {
                self.hand_over(wanted);
            }
            // Before the reply, so that whoever gets a result finds its requests in the log.
            if let Some(Err(failure)) = log.map(|request| self.log(request, is_ahead)) {
                eprintln!("wield: {failure}");
            }
            if let (Some(run), Some(reply)) = (run, reply)
                && let Some(channel) = self.channels().get(&run)
            {
                channel.send(reply).ok();
            }
        }
    }

    /// On another thread, since an index may be megabytes and other runs are going on.
    fn hand_over(&self, Wanted { ask, source, document }: Wanted) {
        let (home, outbox) = (self.home.clone(), self.outbox.clone());
        tokio::task::spawn_blocking(move || {
            let signed = &sources::document(&home, &source, document);
            outbox.send(framing::encode(&ToExtension::Document { ask, signed }));
        });
    }

    /// The note of a page that is about to be loaded goes by its URL.
    fn log(&self, request: LoggedRequest, is_ahead: bool) -> Result<(), Failure> {
        let url = request.url.clone();
        if is_ahead {
            return self.under_way().note(url, request);
        }
        self.log.append(request).map(|()| self.under_way().close(&url))
    }

    /// For when the bridge ends: whatever the extension was asked to send may have left.
    pub fn log_unanswered(&self) {
        self.under_way().give_up();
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
        self.held().add(message);
        self.flush();
    }

    fn flush(&self) {
        if let Some(frames) = self.held().encode() {
            self.outbox.send(frames);
        }
    }

    fn held(&self) -> MutexGuard<'_, Batch> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn channel(self: &Arc<Self>) -> Channel<'_> {
        let run = self.next_run.fetch_add(1, Ordering::Relaxed);
        let (sender, replies) = mpsc::unbounded_channel();
        self.channels().insert(run, sender);
        let error = Some(ErrorCode::Cancelled);
        Channel { run, error, noted: Vec::new(), extension: self, replies }
    }

    fn under_way(&self) -> MutexGuard<'_, UnderWay> {
        self.under_way.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn channels(&self) -> MutexGuard<'_, HashMap<u64, mpsc::UnboundedSender<Reply>>> {
        self.channels.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Channel<'_> {
    pub fn send(&self, message: &ToExtension) {
        self.extension.send(message);
    }

    /// It goes with the next message, or once a reply is awaited.
    pub fn hold(&self, message: &ToExtension) {
        self.extension.held().add(message);
    }

    pub async fn next(&mut self) -> Reply {
        self.extension.flush();
        self.replies.recv().await.expect("the sender lives until this channel is dropped")
    }

    /// `logged` stands in for the extension's own line, should either end die before that.
    pub fn note_under_way(&mut self, id: RequestId, logged: &LoggedRequest) -> Result<(), Failure> {
        self.noted.push(id);
        self.extension.under_way().note(self.key_of(id), logged.clone())
    }

    pub fn note_logged(&self, id: RequestId) {
        self.extension.under_way().close(&self.key_of(id));
    }

    fn key_of(&self, id: RequestId) -> String {
        format!("{}-{id}", self.run)
    }
}

impl Drop for Channel<'_> {
    fn drop(&mut self) {
        // The extension logs what it breaks off.
        self.noted.iter().for_each(|id| self.note_logged(*id));
        self.extension.channels().remove(&self.run);
        self.hold(&ToExtension::End { run: self.run, error: self.error });
        if self.error.is_some() {
            return self.extension.flush();
        }
        let extension = Arc::clone(self.extension);
        tokio::spawn(async move {
            tokio::time::sleep(END_AFTER).await;
            extension.flush();
        });
    }
}
