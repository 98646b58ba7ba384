//! Byte streams for a runtime with one thread.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};

pub use os::streams;

pub type Input = Box<dyn AsyncRead + Send + Unpin>;
pub type Output = Box<dyn AsyncWrite + Send + Unpin>;

/// Whole messages on their way out, so that many tasks can write without waiting for the reader.
#[derive(Clone)]
pub(crate) struct Outbox(mpsc::UnboundedSender<(Vec<u8>, Option<oneshot::Sender<()>>)>);

impl Outbox {
    pub fn spawn(mut output: impl AsyncWrite + Send + Unpin + 'static) -> Self {
        let (sender, mut queue) = mpsc::unbounded_channel::<(Vec<u8>, _)>();
        tokio::spawn(async move {
            while let Some((mut bytes, receipt)) = queue.recv().await {
                let mut receipts = Vec::from_iter(receipt);
                while let Ok((more, receipt)) = queue.try_recv() {
                    bytes.extend(more);
                    receipts.extend(receipt);
                }
                if output.write_all(&bytes).await.is_err() || output.flush().await.is_err() {
                    break;
                }
                drop::<Vec<oneshot::Sender<()>>>(receipts);
            }
        });
        Self(sender)
    }

    /// A reader that is gone is noticed where its own messages are read.
    pub fn send(&self, bytes: Vec<u8>) {
        self.0.send((bytes, None)).ok();
    }

    /// Completes once the bytes would outlive this process, or their reader is gone.
    pub async fn deliver(&self, bytes: Vec<u8>) {
        let (receipt, written) = oneshot::channel();
        self.0.send((bytes, Some(receipt))).ok();
        written.await.ok();
    }
}
