//! Feeds a blob to a blocking reader, so that one task downloads and hashes it while a thread
//! unpacks it.

use std::io::{self, BufRead, Read};

use bytes::{Buf, Bytes};
use indicatif::ProgressBar;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;

use super::blob::{BlobStream, Checked};
use crate::fault::{Blame, Fault, Result};
use crate::stop::Stop;
use crate::threads::blocking;

/// How far the download may run ahead of the reader.
const CHUNKS_IN_PIPE: usize = 2;

/// What `read` makes of the blob, which counts only if the blob was the right bytes.
pub async fn feed<T: Send + 'static>(
    blob: BlobStream,
    read: impl FnOnce(&mut dyn BufRead) -> Result<T> + Send + 'static,
    bar: ProgressBar,
    stop: &Stop,
) -> Result<Checked<T>> {
    let (sender, receiver) = mpsc::channel(CHUNKS_IN_PIPE);
    let mut reader = PipeReader {
        receiver,
        current: Bytes::new(),
        stop: stop.clone(),
    };
    let sending = AbortOnDrop(tokio::spawn(send_all(blob, sender, bar)));
    let reading = async {
        match blocking(move || read(&mut reader)).await {
            Err(fault) if fault.blame == Blame::Unknown => Err(fault),
            // What looks broken may be a damaged download, which only the remaining bytes can tell.
            outcome => Ok(outcome),
        }
    };
    let (checked, outcome) = tokio::try_join!(biased; sending.join(), reading)?;
    match checked {
        Ok(()) => Ok(Ok(outcome?)),
        Err(mismatch) => Ok(Err(mismatch)),
    }
}

async fn send_all(
    mut blob: BlobStream,
    sender: mpsc::Sender<Bytes>,
    bar: ProgressBar,
) -> Result<Checked<()>> {
    while let Some(chunk) = blob.next().await? {
        bar.inc(chunk.len() as u64);
        // The reader may finish early; the digest still needs every byte.
        let _ = sender.send(chunk).await;
    }
    Ok(blob.finish())
}

/// A spawned task that ends with whoever waits for it.
struct AbortOnDrop<T>(JoinHandle<Result<T>>);

impl<T> AbortOnDrop<T> {
    async fn join(mut self) -> Result<T> {
        let joined = (&mut self.0).await;
        joined.map_err(|error| Fault::unknown(format!("internal error: {error}")))?
    }
}

impl<T> Drop for AbortOnDrop<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}

struct PipeReader {
    receiver: mpsc::Receiver<Bytes>,
    current: Bytes,
    stop: Stop,
}

impl BufRead for PipeReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.current.is_empty() {
            self.stop.check().map_err(io::Error::other)?;
            let Some(chunk) = self.receiver.blocking_recv() else {
                break;
            };
            self.current = chunk;
        }
        Ok(&self.current)
    }

    fn consume(&mut self, amount: usize) {
        self.current.advance(amount);
    }
}

impl Read for PipeReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        crate::archive::read_buffered(self, buffer)
    }
}
