//! From one tar entry to the next, lending each file's bytes straight from the source's buffer.

use std::io::{self, BufRead, Read};
use std::mem;

use tar::{EntryType, Header};

use super::buffered::read_buffered;
use super::entry::{Entry, Kind};
use super::errors::{bad_sparse_map, fault, malformed};
use super::extensions::Extensions;
use super::header::{decode, has_valid_checksum};
use super::numbers::header_number;
use super::sparse::{BLOCK_SIZE, Run, SparseFile, SparseRecords, map_in_data, map_in_header};
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};

/// What the holes of a sparse file are read from.
static ZEROS: [u8; 64 << 10] = [0; 64 << 10];

/// Reads as the current entry's content.
pub struct Tar<R> {
    source: R,
    limits: Limits,
    /// The bytes of the current entry that the archive still holds.
    stored: u64,
    /// The bytes after those, up to the next block.
    padding: u64,
    /// What is left of the current file, last run first.
    runs: Vec<Run>,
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

    pub fn into_source(self) -> R {
        self.source
    }

    /// Forgets the rest of the current entry, and gives the number of bytes that the caller must
    /// skip in the source.
    pub(super) fn abandon_entry(&mut self) -> u64 {
        let stored = mem::take(&mut self.stored);
        let padding = mem::take(&mut self.padding);
        stored.saturating_add(padding)
    }

    pub fn next_entry(&mut self) -> Result<Option<Entry>> {
        let mut extensions = Extensions::default();
        loop {
            self.skip_rest_of_entry()?;
            let Some(header) = self.read_header()? else {
                return Ok(None);
            };
            match header.entry_type() {
                EntryType::XHeader => extensions.set_pax(&self.read_pax(&header)?)?,
                EntryType::XGlobalHeader => {
                    // Runtimes apply a global header to no entry.
                    self.read_pax(&header)?;
                }
                EntryType::GNULongName => extensions.set_long_name(self.read_name(&header)?),
                EntryType::GNULongLink => extensions.set_long_link(self.read_name(&header)?),
                _ => return self.begin_entry(&header, extensions).map(Some),
            }
        }
    }

    /// The archive may end inside the last file's padding, but not inside its data.
    fn skip_rest_of_entry(&mut self) -> Result<()> {
        let stored = mem::take(&mut self.stored);
        if self.skip(stored)? < stored {
            return Err(Fault::broken("it is cut short inside a file"));
        }
        let padding = mem::take(&mut self.padding);
        self.skip(padding)?;
        Ok(())
    }

    /// Gives the number of bytes skipped, which is less than `amount` if the source ends first.
    fn skip(&mut self, amount: u64) -> Result<u64> {
        let mut left = amount;
        while left > 0 {
            let available = self.source.fill_buf().map_err(fault)?.len() as u64;
            if available == 0 {
                break;
            }
            let step = left.min(available);
            self.source.consume(step as usize);
            left -= step;
        }
        Ok(amount - left)
    }

    /// The archive may end with its marker of two blank blocks, with half of it, or simply end.
    fn read_header(&mut self) -> Result<Option<Header>> {
        match self.read_block()? {
            None => Ok(None),
            Some(block) if is_blank(&block) => match self.read_block()? {
                Some(next) if !is_blank(&next) => Err(malformed("a bad header")),
                _ => Ok(None),
            },
            Some(header) if has_valid_checksum(&header) => Ok(Some(header)),
            Some(_) => Err(malformed("a bad header")),
        }
    }

    fn read_block(&mut self) -> Result<Option<Header>> {
        if self.source.fill_buf().map_err(fault)?.is_empty() {
            return Ok(None);
        }
        let mut block = Header::new_old();
        self.source
            .read_exact(block.as_mut_bytes())
            .map_err(fault)?;
        Ok(Some(block))
    }

    fn read_pax(&mut self, header: &Header) -> Result<Vec<u8>> {
        self.read_extension(header, Limit::PaxSize, "a PAX header in it")
    }

    fn read_name(&mut self, header: &Header) -> Result<Vec<u8>> {
        self.read_extension(header, Limit::NameLength, "a name in it")
    }

    fn read_extension(&mut self, header: &Header, limit: Limit, what: &str) -> Result<Vec<u8>> {
        let size = header_number(&header.as_old().size)?;
        self.limits.enforce(limit, size, what)?;
        self.begin_data(size);
        let mut body = Vec::new();
        self.read_to_end(&mut body).map_err(fault)?;
        Ok(body)
    }

    fn begin_entry(&mut self, header: &Header, extensions: Extensions) -> Result<Entry> {
        let sparse_records = extensions.sparse_records()?;
        let mut entry = decode(header, extensions, &self.limits)?;
        self.begin_data(entry.size);
        if entry.kind == Kind::File
            && let Some(sparse) = self.read_sparse_map(header, sparse_records)?
        {
            self.runs = sparse.runs(self.stored).ok_or_else(bad_sparse_map)?;
            entry.size = sparse.real_size;
        }
        Ok(entry)
    }

    fn begin_data(&mut self, size: u64) {
        self.stored = size;
        // The distance to the next whole block, in a form that no size overflows.
        self.padding = size.wrapping_neg() % BLOCK_SIZE as u64;
        self.runs = vec![Run {
            zeros: 0,
            stored: size,
        }];
    }

    /// `None` for a file that is not sparse.
    fn read_sparse_map(
        &mut self,
        header: &Header,
        records: SparseRecords,
    ) -> Result<Option<SparseFile>> {
        if header.entry_type().is_gnu_sparse()
            && let Some(header) = header.as_gnu()
        {
            return Ok(Some(SparseFile {
                map: map_in_header(header, &mut self.source, &self.limits)?,
                real_size: header_number(&header.realsize)?,
            }));
        }
        let Some(real_size) = records.real_size else {
            return Ok(None);
        };
        let map = if records.has_map_in_data {
            let limits = self.limits;
            Some(map_in_data(self, &limits)?)
        } else {
            records.map
        };
        Ok(map.map(|map| SparseFile { map, real_size }))
    }
}

fn is_blank(block: &Header) -> bool {
    block.as_bytes() == &[0; BLOCK_SIZE]
}

impl<R: BufRead> BufRead for Tar<R> {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        while self.runs.last().is_some_and(|run| run.is_empty()) {
            self.runs.pop();
        }
        let Some(run) = self.runs.last() else {
            return Ok(&[]);
        };
        if run.zeros > 0 {
            return Ok(at_most(&ZEROS, run.zeros));
        }
        let available = self.source.fill_buf()?;
        if available.is_empty() {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(at_most(available, run.stored))
    }

    fn consume(&mut self, amount: usize) {
        let Some(run) = self.runs.last_mut() else {
            return;
        };
        if run.zeros > 0 {
            run.zeros -= amount as u64;
        } else {
            self.source.consume(amount);
            run.stored -= amount as u64;
            self.stored -= amount as u64;
        }
    }
}

fn at_most(bytes: &[u8], length: u64) -> &[u8] {
    &bytes[..length.min(bytes.len() as u64) as usize]
}

impl<R: BufRead> Read for Tar<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        read_buffered(self, buffer)
    }
}
