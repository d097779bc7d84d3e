//! The decompressed bytes of an archive, hashed and counted as they pass.

use std::io::{self, BufRead, Read};
use std::ops::Range;

use super::buffered::read_buffered;
use super::compression::decompress;
use super::errors::fault;
use super::hashing::Hashing;
use crate::fault::Result;
use crate::limits::{Limit, Limits};
use crate::oci::Digest;

/// Large enough to make calls rare, and small enough to stay in a core's cache between inflating
/// and hashing.
const BUFFER_SIZE: usize = 256 << 10;

pub struct Unpacked<'a> {
    source: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    /// The part of `buffer` that has been filled and not yet consumed.
    unread: Range<usize>,
    /// It takes each buffer once that has been consumed.
    hashing: Hashing,
    size_so_far: u64,
    size_limit: Limit,
    limits: Limits,
}

impl<'a> Unpacked<'a> {
    pub fn new(packed: &'a mut dyn BufRead, size_limit: Limit, limits: &Limits) -> Result<Self> {
        Ok(Self {
            source: decompress(packed).map_err(fault)?,
            buffer: vec![0; BUFFER_SIZE],
            unread: 0..0,
            hashing: Hashing::new(),
            size_so_far: 0,
            size_limit,
            limits: *limits,
        })
    }

    /// Reads to the very end, past the archive's end marker, and gives the digest of it all.
    pub fn drain(mut self) -> Result<Digest> {
        while !self.fill_buf().map_err(fault)?.is_empty() {
            self.consume(self.unread.len());
        }
        Ok(self.hashing.finish())
    }

    fn refill(&mut self) -> io::Result<()> {
        let consumed = std::mem::take(&mut self.buffer);
        self.buffer = self.hashing.exchange(consumed, self.unread.end);
        self.unread = 0..0;
        let length = self.source.read(&mut self.buffer)?;
        self.unread = 0..length;
        self.size_so_far += length as u64;
        self.limits
            .enforce(self.size_limit, self.size_so_far, "its unpacked size")
            .map_err(io::Error::other)
    }
}

impl BufRead for Unpacked<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.unread.is_empty() {
            self.refill()?;
        }
        Ok(&self.buffer[self.unread.clone()])
    }

    fn consume(&mut self, amount: usize) {
        self.unread.start += amount;
    }
}

impl Read for Unpacked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}
