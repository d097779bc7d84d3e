//! A range of an open file, read a chunk at a time.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileExt;
use std::sync::Arc;

use bytes::Bytes;

use crate::fault::{Fault, Result};
use crate::oci::{Digest, Hasher};
use crate::threads::blocking;

const CHUNK_BYTES: u64 = 256 << 10;

/// The part of a file that is still to be read.
#[derive(Clone)]
pub struct Slice {
    file: Arc<File>,
    start: u64,
    size: u64,
}

impl Slice {
    pub fn new(file: Arc<File>, start: u64, size: u64) -> Self {
        Self { file, start, size }
    }

    pub fn size(&self) -> u64 {
        self.size
    }

    /// Reads from the front, and blocks while it does.
    pub fn take(&mut self, most_bytes: u64) -> Result<Bytes> {
        let length = most_bytes.min(self.size);
        let mut bytes = vec![0; length as usize];
        self.file
            .read_exact_at(&mut bytes, self.start)
            .map_err(unreadable)?;
        self.start += length;
        self.size -= length;
        Ok(bytes.into())
    }

    /// Reads all that is left, and blocks while it does.
    pub fn digest(mut self) -> Result<Digest> {
        let mut hasher = Hasher::default();
        while self.size > 0 {
            hasher.update(&self.take(CHUNK_BYTES)?);
        }
        Ok(hasher.finish())
    }

    pub async fn next(&mut self) -> Result<Option<Bytes>> {
        if self.size == 0 {
            return Ok(None);
        }
        let mut rest = self.clone();
        let (chunk, rest) = blocking(move || Ok((rest.take(CHUNK_BYTES)?, rest))).await?;
        *self = rest;
        Ok(Some(chunk))
    }
}

/// The caller names the file. One that is not there is missing from the release.
pub fn unreadable(error: io::Error) -> Fault {
    match error.kind() {
        io::ErrorKind::NotFound => Fault::missing("no such file or folder"),
        _ => Fault::unknown(format!("cannot read it: {error}")),
    }
}
