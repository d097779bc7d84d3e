//! A blob as a stream, with its size and digest checked over every byte.

use std::cmp::Ordering;

use bytes::Bytes;
use futures::Stream;

use super::local::Slice;
use crate::fault::{Fault, Result};
use crate::oci::{Descriptor, Digest, Hasher};
use crate::registry::Download;

/// What came of bytes that could all be read: the value, unless they were the wrong bytes.
pub type Checked<T> = Result<T, Mismatch>;

/// Bytes that are not the ones asked for.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Mismatch {
    #[error("it is longer than the {listed} bytes it is listed as")]
    TooLong { listed: u64 },
    #[error("it is {found} bytes, but is listed as {listed}")]
    TooShort { found: u64, listed: u64 },
    #[error("its bytes do not match its digest: they hash to {found}")]
    Digest { found: Digest },
    /// This says nothing about the blob, and does not happen to it twice.
    #[error("its parts did not fit together after a broken download")]
    Resumed,
}

pub enum Chunks {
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
    pub fn new(chunks: Chunks, expected: &Descriptor) -> Self {
        Self {
            chunks,
            expected: expected.clone(),
            hasher: expected.digest.hasher(),
            received: 0,
        }
    }

    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        let Some(remaining) = self.expected.size.checked_sub(self.received) else {
            return Ok(None);
        };
        let chunk = match &mut self.chunks {
            Chunks::Remote(download) => download.next().await?,
            Chunks::Local(slice) => slice.next().await?,
        };
        let Some(mut chunk) = chunk else {
            return Ok(None);
        };
        // One byte too many proves the mismatch, however long the rest is.
        let most_bytes = usize::try_from(remaining.saturating_add(1)).unwrap_or(usize::MAX);
        chunk.truncate(most_bytes);
        self.hasher.update(&chunk);
        self.received += chunk.len() as u64;
        Ok(Some(chunk))
    }

    pub fn finish(self) -> Checked<()> {
        let listed = self.expected.size;
        let digest = self.hasher.finish();
        let checked = match self.received.cmp(&listed) {
            Ordering::Greater => Err(Mismatch::TooLong { listed }),
            Ordering::Less => Err(Mismatch::TooShort {
                found: self.received,
                listed,
            }),
            Ordering::Equal if digest == self.expected.digest => Ok(()),
            Ordering::Equal => Err(Mismatch::Digest { found: digest }),
        };
        if let Chunks::Remote(download) = &self.chunks
            && checked.is_err()
            && download.has_resumed()
        {
            download.never_resume();
            return Err(Mismatch::Resumed);
        }
        checked
    }

    pub async fn read_to_end(mut self) -> Result<Checked<Bytes>> {
        let mut bytes = Vec::new();
        while let Some(chunk) = self.next().await? {
            bytes.extend_from_slice(&chunk);
        }
        Ok(self.finish().map(|()| bytes.into()))
    }

    /// The chunks, with a fault in place of the last if they are the wrong bytes. So an upload of
    /// them breaks off and is tried again, and is not refused for good.
    pub fn into_chunks(self) -> impl Stream<Item = Result<Bytes>> {
        futures::stream::try_unfold(Some(self), |unfinished| async {
            let Some(mut blob) = unfinished else {
                return Ok(None);
            };
            let chunk = blob.next().await?;
            if chunk.is_some() && blob.received < blob.expected.size {
                return Ok(chunk.map(|chunk| (chunk, Some(blob))));
            }
            while blob.next().await?.is_some() {}
            blob.finish()
                .map_err(|mismatch| Fault::broken(mismatch.to_string()))?;
            Ok(chunk.map(|last| (last, None)))
        })
    }
}
