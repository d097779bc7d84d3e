//! Sparse files, of which an archive stores only some pieces. The holes between them are zeros.
//!
//! A map says where the pieces go: an offset and then a length for each, in one flat list. GNU tar
//! has written it in the header, in PAX records, and at the start of the entry's data.

use std::io::Read;

use tar::{GnuExtSparseHeader, GnuHeader, GnuSparseHeader};

use super::errors::{bad_sparse_map, fault};
use super::numbers::{decimal, header_number};
use crate::fault::Result;
use crate::limits::{Limit, Limits};

/// A tar archive is laid out in blocks of this many bytes.
pub const BLOCK_SIZE: usize = 512;
/// The bytes that one number takes up in a map in the header.
const HEADER_NUMBER_SIZE: u64 = 12;

/// What an entry's PAX records say about its being sparse.
pub struct SparseRecords {
    pub real_size: Option<u64>,
    /// The map, where the records themselves hold it.
    pub map: Option<Vec<u64>>,
    pub has_map_in_data: bool,
}

pub struct SparseFile {
    pub map: Vec<u64>,
    /// With its holes.
    pub real_size: u64,
}

/// A stretch of a file: a hole of so many zeros, and then so many stored bytes.
#[derive(Clone, Copy)]
pub struct Run {
    pub zeros: u64,
    pub stored: u64,
}

impl Run {
    pub fn is_empty(self) -> bool {
        self.zeros == 0 && self.stored == 0
    }
}

impl SparseFile {
    /// The whole file, last run first. `None` if the pieces overlap, reach past the end, or do not
    /// add up to the `stored` bytes that the archive holds.
    pub fn runs(&self, stored: u64) -> Option<Vec<Run>> {
        let mut runs = Vec::new();
        let mut end = 0;
        let mut total_length = 0u64;
        for piece in self.map.chunks(2) {
            let &[offset, length] = piece else {
                return None;
            };
            runs.push(Run {
                zeros: offset.checked_sub(end)?,
                stored: length,
            });
            end = offset.checked_add(length)?;
            total_length = total_length.checked_add(length)?;
        }
        runs.push(Run {
            zeros: self.real_size.checked_sub(end)?,
            stored: 0,
        });
        runs.reverse();
        (total_length == stored).then_some(runs)
    }
}

/// The map that starts in the header, and may go on in the blocks that follow it in `archive`.
pub fn map_in_header(
    header: &GnuHeader,
    archive: &mut impl Read,
    limits: &Limits,
) -> Result<Vec<u64>> {
    let mut map = Vec::new();
    push_pieces(&mut map, &header.sparse)?;
    let mut has_more = header.is_extended();
    while has_more {
        check_map_size(map.len() as u64 * HEADER_NUMBER_SIZE, limits)?;
        let mut block = GnuExtSparseHeader::new();
        archive.read_exact(block.as_mut_bytes()).map_err(fault)?;
        push_pieces(&mut map, block.sparse())?;
        has_more = block.is_extended();
    }
    Ok(map)
}

fn push_pieces(map: &mut Vec<u64>, slots: &[GnuSparseHeader]) -> Result<()> {
    let used = slots.iter().take_while(|slot| slot.offset[0] != 0);
    for piece in used {
        map.push(header_number(&piece.offset)?);
        map.push(header_number(&piece.numbytes)?);
    }
    Ok(())
}

/// Decimal lines, in whole blocks: a count, then an offset and a length for each piece.
pub fn map_in_data(data: &mut impl Read, limits: &Limits) -> Result<Vec<u64>> {
    let mut numbers = Vec::new();
    let mut line = Vec::new();
    let mut bytes_read = 0;
    loop {
        bytes_read += BLOCK_SIZE as u64;
        check_map_size(bytes_read, limits)?;
        let mut block = [0; BLOCK_SIZE];
        data.read_exact(&mut block).map_err(fault)?;
        for byte in block {
            if byte != b'\n' {
                line.push(byte);
                continue;
            }
            numbers.push(decimal(&line).ok_or_else(bad_sparse_map)?);
            line.clear();
            let pieces_stated = numbers[0];
            let pieces_read = (numbers.len() as u64 - 1) / 2;
            if pieces_read >= pieces_stated {
                return Ok(numbers.split_off(1));
            }
        }
    }
}

fn check_map_size(size: u64, limits: &Limits) -> Result<()> {
    limits.enforce(Limit::PaxSize, size, "a sparse map in it")
}
