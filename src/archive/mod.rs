//! Reading compressed tar streams within limits, as Go's `archive/tar` reads them.
//!
//! The tar crate decodes each header. The walk from header to header is done here, because the crate's own reads long
//! names and PAX records without a bound, splits those records at newlines, and copies every byte.

mod compression;
mod header;
mod walk;

use std::fs::File;
use std::io::{self, BufRead, Seek};

pub use compression::{Compression, Unpacked, decompress};
pub use walk::Tar;

use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Symlink(String),
    HardLink(String),
    /// A device or a pipe.
    Special,
}

#[derive(Debug, Clone)]
pub struct Entry {
    /// Cleaned, so it never leads out of the root.
    pub path: String,
    pub kind: Kind,
    pub size: u64,
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    /// The `security.capability` attribute.
    pub capability: Option<Vec<u8>>,
}

/// A path relative to the root, with `.` and `..` taken out by their spelling alone.
pub fn clean(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            name => parts.push(name),
        }
    }
    parts.join("/")
}

/// Each entry of a plain tar file and the offset of its data, found without reading the data.
pub fn list(file: &File, limits: &Limits) -> Result<Vec<(Entry, u64)>> {
    let mut tar = Tar::new(io::BufReader::with_capacity(512, file), limits);
    let mut entries = Vec::new();
    while let Some(entry) = tar.next_entry()? {
        let rest = i64::try_from(tar.abandon())
            .map_err(|_| Fault::broken("an entry is impossibly long"))?;
        entries.push((entry, tar.source().stream_position().map_err(fault)?));
        limits
            .check(Limit::Entries, entries.len() as u64)
            .map_err(|exceeded| Fault::limit("it", exceeded))?;
        tar.source().seek_relative(rest).map_err(fault)?;
    }
    Ok(entries)
}

/// The regular files of a small archive, such as a chart, that `wanted` picks.
pub fn files(
    mut packed: &[u8],
    limits: &Limits,
    wanted: impl Fn(&str) -> bool,
) -> Result<Vec<(String, Vec<u8>)>> {
    let mut tar = Tar::new(
        Unpacked::new(&mut packed, Limit::ChartSize, limits)?,
        limits,
    );
    let (mut files, mut total) = (Vec::new(), 0u64);
    while let Some(entry) = tar.next_entry()? {
        total = total.saturating_add(entry.size);
        limits
            .check(Limit::ChartSize, total)
            .map_err(|exceeded| Fault::limit("its unpacked size", exceeded))?;
        if entry.kind == Kind::File && wanted(&entry.path) {
            let mut bytes = Vec::new();
            io::Read::read_to_end(&mut tar, &mut bytes).map_err(fault)?;
            files.push((entry.path, bytes));
        }
    }
    tar.source().drain()?;
    Ok(files)
}

/// `Read::read` for a type whose real work is in `BufRead`.
pub fn read_buffered(source: &mut impl BufRead, buffer: &mut [u8]) -> io::Result<usize> {
    let available = source.fill_buf()?;
    let length = available.len().min(buffer.len());
    buffer[..length].copy_from_slice(&available[..length]);
    source.consume(length);
    Ok(length)
}

/// Recovers a fault that travelled inside an I/O error. Any other error is a decoder's word on the bytes.
pub fn fault(error: io::Error) -> Fault {
    match error.downcast::<Fault>() {
        Ok(fault) => fault,
        Err(error) if error.raw_os_error().is_some() => {
            Fault::unknown(format!("cannot read it: {error}"))
        }
        Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
            Fault::broken("it is cut short")
        }
        Err(error) if error.to_string().contains("too much memory") => {
            Fault::unknown(format!("cannot unpack it: {error}"))
        }
        Err(error) => Fault::broken(format!("it cannot be unpacked: {error}")),
    }
}
