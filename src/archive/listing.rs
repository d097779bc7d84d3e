//! What a whole archive holds, in one call.

use std::fs::File;
use std::io::{BufReader, Read, Seek};

use super::entry::{Entry, Kind};
use super::errors::fault;
use super::sparse::BLOCK_SIZE;
use super::unpacked::Unpacked;
use super::walk::Tar;
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};

/// Each entry of a plain tar file and the offset of its data, found without reading the data.
pub fn list(file: &File, limits: &Limits) -> Result<Vec<(Entry, u64)>> {
    let mut tar = Tar::new(BufReader::with_capacity(BLOCK_SIZE, file), limits);
    let mut entries = Vec::new();
    while let Some(entry) = tar.next_entry()? {
        let to_next_header = i64::try_from(tar.abandon_entry())
            .map_err(|_| Fault::broken("an entry is impossibly long"))?;
        let data_offset = tar.source().stream_position().map_err(fault)?;
        entries.push((entry, data_offset));
        limits.enforce(Limit::Entries, entries.len() as u64, "it")?;
        tar.source().seek_relative(to_next_header).map_err(fault)?;
    }
    Ok(entries)
}

/// The path and content of each regular file that `wanted` picks from a small archive, such as a
/// chart.
pub fn files(
    mut packed: &[u8],
    limits: &Limits,
    wanted: impl Fn(&str) -> bool,
) -> Result<Vec<(String, Vec<u8>)>> {
    let unpacked = Unpacked::new(&mut packed, Limit::ChartSize, limits)?;
    let mut tar = Tar::new(unpacked, limits);
    let mut files = Vec::new();
    let mut total_size = 0u64;
    while let Some(entry) = tar.next_entry()? {
        total_size = total_size.saturating_add(entry.size);
        limits.enforce(Limit::ChartSize, total_size, "its unpacked size")?;
        if entry.kind == Kind::File && wanted(&entry.path) {
            let mut content = Vec::new();
            tar.read_to_end(&mut content).map_err(fault)?;
            files.push((entry.path, content));
        }
    }
    tar.into_source().drain()?;
    Ok(files)
}
