//! A blob as a stream, with its size and digest checked over every byte.

use std::io::{self, BufRead, Read};

use bytes::{Buf, Bytes};
use tokio::sync::mpsc;

use super::local::Slice;
use super::registry::Download;
use super::{Backend, Store};
use crate::fault::{Blame, Fault, Result};
use crate::oci::{Descriptor, Digest, Hasher};
use crate::stop::blocking;

/// Bytes that are not the ones asked for.
#[derive(Debug)]
pub struct Mismatch(pub String);

impl Mismatch {
    pub(super) fn digest(found: &Digest) -> Self {
        Self(format!(
            "its bytes do not match its digest: they hash to {found}"
        ))
    }
}

enum Chunks {
    Remote(Box<Download>),
    Local(Slice),
}

/// Its bytes mean nothing until `finish` has passed.
pub struct BlobStream {
    chunks: Chunks,
    expected: Descriptor,
    hasher: Hasher,
    received: u64,
}

impl BlobStream {
    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        if self.received > self.expected.size {
            return Ok(None);
        }
        let chunk = match &mut self.chunks {
            Chunks::Remote(download) => download.next().await?,
            Chunks::Local(slice) => slice.next().await?,
        };
        Ok(chunk.map(|mut chunk| {
            // One byte too many proves the mismatch, however long the rest is.
            chunk.truncate(
                usize::try_from((self.expected.size - self.received).saturating_add(1))
                    .unwrap_or(usize::MAX),
            );
            self.hasher.update(&chunk);
            self.received += chunk.len() as u64;
            chunk
        }))
    }

    pub fn finish(self) -> Result<(), Mismatch> {
        let (found, size) = (self.hasher.finish(), self.expected.size);
        match self.received {
            received if received > size => Err(Mismatch(format!(
                "it is longer than the {size} bytes it is listed as"
            ))),
            received if received < size => Err(Mismatch(format!(
                "it is {received} bytes, but is listed as {size}"
            ))),
            _ if found != self.expected.digest => Err(Mismatch::digest(&found)),
            _ => Ok(()),
        }
    }
}

impl Store {
    pub(super) fn stream(&self, blob: &Descriptor) -> Result<BlobStream> {
        let chunks = match &self.backend {
            Backend::Registry(repository) => {
                Chunks::Remote(Box::new(Download::new(repository.clone(), blob)))
            }
            Backend::Local(local) => Chunks::Local(local.blob(&blob.digest)?),
        };
        Ok(BlobStream {
            chunks,
            expected: blob.clone(),
            hasher: blob.digest.hasher(),
            received: 0,
        })
    }

    /// Hands a blob to `read` on a thread of its own, and returns what that gives only if the whole blob verifies.
    /// `read` runs again, from the start, if the bytes were damaged on the way.
    pub async fn consume<T, F>(&self, blob: &Descriptor, label: &str, read: F) -> Result<T>
    where
        T: Send + 'static,
        F: Fn(&mut dyn BufRead) -> Result<T> + Clone + Send + 'static,
    {
        self.until_certain(|| async {
            let bar = self.context.progress.bytes(label, blob.size);
            let mut stream = self.stream(blob)?;
            let (sender, chunks) = mpsc::channel(2);
            let (read, stop) = (read.clone(), self.context.stop.clone());
            let reader = async {
                match blocking(move || {
                    read(&mut Received {
                        chunks,
                        current: Bytes::new(),
                        stop,
                    })
                })
                .await
                {
                    Err(fault) if fault.blame == Blame::Unknown => Err(fault),
                    // What looks broken may be a damaged download, which only the rest of the bytes can tell.
                    outcome => Ok(outcome),
                }
            };
            let pump = async move {
                while let Some(chunk) = stream.next().await? {
                    bar.inc(chunk.len() as u64);
                    // The reader may finish early; the digest still needs every byte.
                    let _ = sender.send(chunk).await;
                }
                Ok::<_, Fault>(stream.finish())
            };
            let (verified, outcome) =
                tokio::try_join!(biased; Task(tokio::spawn(pump)).join(), reader)?;
            match verified {
                Ok(()) => outcome.map(Ok),
                Err(mismatch) => Ok(Err(mismatch)),
            }
        })
        .await
    }
}

/// A spawned task that ends with whoever waits for it.
struct Task<T>(tokio::task::JoinHandle<Result<T>>);

impl<T> Task<T> {
    async fn join(mut self) -> Result<T> {
        (&mut self.0)
            .await
            .map_err(|error| Fault::unknown(format!("internal error: {error}")))?
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.0.abort();
    }
}

struct Received {
    chunks: mpsc::Receiver<Bytes>,
    current: Bytes,
    stop: crate::stop::Stop,
}

impl BufRead for Received {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.current.is_empty() {
            self.stop.check().map_err(io::Error::other)?;
            let Some(chunk) = self.chunks.blocking_recv() else {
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

impl Read for Received {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        crate::archive::read_buffered(self, buffer)
    }
}
