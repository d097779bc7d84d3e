//! From one tar entry to the next, lending each file's bytes straight from the source's buffer.

use std::io::{self, BufRead, Read};

use tar::{EntryType, GnuExtSparseHeader, GnuSparseHeader, Header};

use super::header::{Extensions, decimal, has_valid_checksum, malformed, numeric};
use super::{Entry, Kind, fault};
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};

const BLOCK: u64 = 512;
static ZEROS: [u8; 64 << 10] = [0; 64 << 10];

/// Reads as the current entry's content.
pub struct Tar<R> {
    source: R,
    limits: Limits,
    /// Bytes of the current entry that the archive still holds, and the padding after them.
    stored: u64,
    padding: u64,
    /// What is left of the current file, last first: a hole of so many zeros, then so many stored bytes.
    runs: Vec<(u64, u64)>,
}

impl<R: BufRead> Tar<R> {
    pub fn new(source: R, limits: &Limits) -> Self {
        Self {
            source,
            limits: *limits,
            stored: 0,
            padding: 0,
            runs: Vec::new(),
        }
    }

    pub fn source(&mut self) -> &mut R {
        &mut self.source
    }

    /// Forgets the rest of the current entry, and gives the number of bytes that the caller must skip in the source.
    pub(super) fn abandon(&mut self) -> u64 {
        std::mem::take(&mut self.stored).saturating_add(std::mem::take(&mut self.padding))
    }

    pub fn next_entry(&mut self) -> Result<Option<Entry>> {
        let mut extensions = Extensions::default();
        loop {
            let Some(header) = self.next_header()? else {
                return Ok(None);
            };
            match header.entry_type() {
                EntryType::XHeader => extensions.set_pax(&self.extension(
                    &header,
                    Limit::PaxSize,
                    "a PAX header in it",
                )?)?,
                EntryType::XGlobalHeader => {
                    drop(self.extension(&header, Limit::PaxSize, "a PAX header in it")?)
                }
                EntryType::GNULongName => {
                    extensions.set_name(
                        "long name",
                        self.extension(&header, Limit::NameLength, "a name in it")?,
                    );
                }
                EntryType::GNULongLink => {
                    extensions.set_name(
                        "long link",
                        self.extension(&header, Limit::NameLength, "a name in it")?,
                    );
                }
                _ => return self.begin_entry(&header, extensions).map(Some),
            }
        }
    }

    /// The archive may end with its marker, or simply end, even inside the last file's padding.
    fn next_header(&mut self) -> Result<Option<Header>> {
        let stored = std::mem::take(&mut self.stored);
        if self.skip(stored)? < stored {
            return Err(Fault::broken("it is cut short inside a file"));
        }
        let padding = std::mem::take(&mut self.padding);
        self.skip(padding)?;
        let mut header = Header::new_old();
        for may_be_an_entry in [true, false] {
            if self.source.fill_buf().map_err(fault)?.is_empty() {
                break;
            }
            self.source
                .read_exact(header.as_mut_bytes())
                .map_err(fault)?;
            if header.as_bytes() != &[0; 512] {
                let is_valid = may_be_an_entry && has_valid_checksum(&header);
                return if is_valid {
                    Ok(Some(header))
                } else {
                    Err(malformed("a bad header"))
                };
            }
        }
        Ok(None)
    }

    fn skip(&mut self, amount: u64) -> Result<u64> {
        let mut left = amount;
        while left > 0 {
            let step = left.min(self.source.fill_buf().map_err(fault)?.len() as u64);
            if step == 0 {
                break;
            }
            self.source.consume(step as usize);
            left -= step;
        }
        Ok(amount - left)
    }

    fn begin_data(&mut self, size: u64) {
        (self.stored, self.padding, self.runs) =
            (size, size.wrapping_neg() % BLOCK, vec![(0, size)]);
    }

    fn extension(&mut self, header: &Header, limit: Limit, what: &str) -> Result<Vec<u8>> {
        let size = numeric(&header.as_old().size)?;
        self.limits
            .check(limit, size)
            .map_err(|exceeded| Fault::limit(what, exceeded))?;
        self.begin_data(size);
        let mut body = Vec::new();
        self.read_to_end(&mut body).map_err(fault)?;
        Ok(body)
    }

    fn begin_entry(&mut self, header: &Header, extensions: Extensions) -> Result<Entry> {
        let real_size = extensions
            .number("GNU.sparse.realsize")?
            .or(extensions.number("GNU.sparse.size")?);
        let (map, has_map_in_data) = (
            extensions.sparse_map()?,
            extensions.number("GNU.sparse.major")? == Some(1),
        );
        let mut entry = extensions.entry(header, &self.limits)?;
        self.begin_data(entry.size);
        let sparse = match (
            header
                .as_gnu()
                .filter(|_| header.entry_type().is_gnu_sparse()),
            real_size,
            map,
        ) {
            _ if entry.kind != Kind::File => None,
            (Some(gnu), ..) => Some((
                self.old_sparse_map(&gnu.sparse, gnu.is_extended())?,
                numeric(&gnu.realsize)?,
            )),
            (None, Some(size), _) if has_map_in_data => Some((self.sparse_map_in_data()?, size)),
            (None, Some(size), Some(map)) => Some((map, size)),
            _ => None,
        };
        if let Some((map, size)) = sparse {
            self.runs =
                runs(&map, size, self.stored).ok_or_else(|| malformed("a bad sparse map"))?;
            entry.size = size;
        }
        Ok(entry)
    }

    fn old_sparse_map(
        &mut self,
        first: &[GnuSparseHeader],
        mut has_more: bool,
    ) -> Result<Vec<u64>> {
        let numbers = |pieces: &[GnuSparseHeader]| -> Result<Vec<u64>> {
            let used = pieces.iter().take_while(|piece| piece.offset[0] != 0);
            used.flat_map(|piece| [numeric(&piece.offset), numeric(&piece.numbytes)])
                .collect()
        };
        let mut map = numbers(first)?;
        while has_more {
            self.check_map_size(map.len() as u64 * 12)?;
            let mut block = GnuExtSparseHeader::new();
            self.source
                .read_exact(block.as_mut_bytes())
                .map_err(fault)?;
            map.extend(numbers(block.sparse())?);
            has_more = block.is_extended();
        }
        Ok(map)
    }

    /// Decimal lines, in whole blocks: a count, then an offset and a length for each piece.
    fn sparse_map_in_data(&mut self) -> Result<Vec<u64>> {
        let (mut numbers, mut line, mut read): (Vec<u64>, Vec<u8>, u64) = Default::default();
        let is_whole = |numbers: &[u64]| {
            numbers
                .first()
                .is_some_and(|count| (numbers.len() as u64 - 1) / 2 >= *count)
        };
        while !is_whole(&numbers) {
            read += BLOCK;
            self.check_map_size(read)?;
            let mut block = [0; BLOCK as usize];
            self.read_exact(&mut block).map_err(fault)?;
            for byte in block {
                match byte {
                    _ if is_whole(&numbers) => break,
                    b'\n' => numbers.push(
                        decimal(&std::mem::take(&mut line))
                            .ok_or_else(|| malformed("a bad sparse map"))?,
                    ),
                    _ => line.push(byte),
                }
            }
        }
        Ok(numbers.split_off(1))
    }

    fn check_map_size(&self, size: u64) -> Result<()> {
        self.limits
            .check(Limit::PaxSize, size)
            .map_err(|exceeded| Fault::limit("a sparse map in it", exceeded))
    }
}

fn runs(map: &[u64], size: u64, stored: u64) -> Option<Vec<(u64, u64)>> {
    let (mut runs, mut end, mut total) = (Vec::new(), 0, 0u64);
    for piece in map.chunks(2) {
        let &[offset, length] = piece else {
            return None;
        };
        runs.push((offset.checked_sub(end)?, length));
        (end, total) = (offset.checked_add(length)?, total.checked_add(length)?);
    }
    runs.push((size.checked_sub(end)?, 0));
    runs.reverse();
    (total == stored).then_some(runs)
}

impl<R: BufRead> BufRead for Tar<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.runs.pop_if(|run| *run == (0, 0)).is_some() {}
        let (available, wanted) = match self.runs.last() {
            None => return Ok(&[]),
            Some(&(0, data)) => (self.source.fill_buf()?, data),
            Some(&(hole, _)) => (&ZEROS[..], hole),
        };
        if available.is_empty() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(&available[..wanted.min(available.len() as u64) as usize])
    }

    fn consume(&mut self, amount: usize) {
        match self.runs.last_mut() {
            Some((0, data)) => {
                self.source.consume(amount);
                *data -= amount as u64;
                self.stored -= amount as u64;
            }
            Some((hole, _)) => *hole -= amount as u64,
            None => {}
        }
    }
}

impl<R: BufRead> Read for Tar<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        super::read_buffered(self, buffer)
    }
}
