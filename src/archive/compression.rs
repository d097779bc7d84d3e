//! gzip, zstd and plain bytes, told apart by content.

use std::io::{self, BufRead, Cursor, Read};

use super::fault;
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::oci::{Digest, Hasher};

/// Large enough to make calls rare, and small enough to stay in a core's cache between inflating and hashing.
const BUFFER: usize = 256 << 10;
/// 128 MiB, the most that `zstd --long` asks for.
const ZSTD_WINDOW_LOG: u32 = 27;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Compression {
    None,
    Gzip,
    Zstd,
}

impl Compression {
    pub fn of(start: &[u8]) -> Self {
        match start {
            [0x1f, 0x8b, 0x08, ..] => Self::Gzip,
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Zstd,
            _ => Self::None,
        }
    }

    /// What a layer's media type ends with.
    pub fn suffix(self) -> &'static str {
        match self {
            Self::None => "",
            Self::Gzip => "+gzip",
            Self::Zstd => "+zstd",
        }
    }
}

pub fn decompress<'a>(packed: &'a mut dyn BufRead) -> io::Result<Box<dyn Read + 'a>> {
    let mut start = Vec::new();
    packed.take(4).read_to_end(&mut start)?;
    let compression = Compression::of(&start);
    let whole = Cursor::new(start).chain(packed);
    Ok(match compression {
        Compression::None => Box::new(whole),
        Compression::Gzip => Box::new(flate2::bufread::MultiGzDecoder::new(whole)),
        Compression::Zstd => {
            let mut decoder = zstd::Decoder::with_buffer(whole)?;
            decoder.window_log_max(ZSTD_WINDOW_LOG)?;
            Box::new(decoder)
        }
    })
}

/// The decompressed bytes, hashed and counted as they pass.
pub struct Unpacked<'a> {
    source: Box<dyn Read + 'a>,
    buffer: Vec<u8>,
    unread: std::ops::Range<usize>,
    hasher: Hasher,
    size: u64,
    limit: Limit,
    limits: Limits,
}

impl<'a> Unpacked<'a> {
    pub fn new(packed: &'a mut dyn BufRead, limit: Limit, limits: &Limits) -> Result<Self> {
        let (source, buffer) = (decompress(packed).map_err(fault)?, vec![0; BUFFER]);
        Ok(Self {
            source,
            buffer,
            unread: 0..0,
            hasher: Hasher::default(),
            size: 0,
            limit,
            limits: *limits,
        })
    }

    /// Reads to the very end, past the archive's end marker, and gives the digest of it all.
    pub fn drain(&mut self) -> Result<Digest> {
        while !self.fill_buf().map_err(fault)?.is_empty() {
            self.unread = 0..0;
        }
        Ok(self.hasher.clone().finish())
    }
}

impl BufRead for Unpacked<'_> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.unread.is_empty() {
            self.unread = 0..self.source.read(&mut self.buffer)?;
            self.hasher.update(&self.buffer[self.unread.clone()]);
            self.size += self.unread.len() as u64;
            let within = self.limits.check(self.limit, self.size);
            within.map_err(|exceeded| {
                io::Error::other(Fault::limit("its unpacked size", exceeded))
            })?;
        }
        Ok(&self.buffer[self.unread.clone()])
    }

    fn consume(&mut self, amount: usize) {
        self.unread.start += amount;
    }
}

impl Read for Unpacked<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        super::read_buffered(self, buffer)
    }
}
