//! Keeps chosen parts of a file as it streams past, so that tables which point backwards can be
//! read afterwards.

use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;

use tempfile::SpooledTempFile;

use super::ranges::overlap;
use crate::fault::{Fault, Result};

/// What is kept beyond this goes to a temporary file.
const MOST_IN_MEMORY: usize = 1 << 20;

pub struct Capture {
    /// In order, and not overlapping.
    parts: Vec<Range<u64>>,
    /// The bytes of the parts, one after another.
    spool: SpooledTempFile,
}

impl Capture {
    pub fn new(wanted: Vec<Range<u64>>, file_size: u64) -> Self {
        Self {
            parts: merged(wanted, file_size),
            spool: tempfile::spooled_tempfile(MOST_IN_MEMORY),
        }
    }

    /// Chunks come in order, with none left out.
    pub fn feed(&mut self, offset: u64, chunk: &[u8]) -> Result<()> {
        for part in &self.parts {
            let wanted = overlap(part, offset, chunk);
            self.spool.write_all(wanted).map_err(Fault::scratch)?;
        }
        Ok(())
    }

    /// Up to `most` bytes at `offset`: fewer where the kept part ends, and `None` where nothing was
    /// kept.
    pub fn read(&mut self, offset: u64, most: u64) -> Option<Vec<u8>> {
        let place = self.parts.iter().position(|part| part.contains(&offset))?;
        let part = &self.parts[place];
        let earlier_parts = &self.parts[..place];
        let kept_before: u64 = earlier_parts.iter().map(|part| part.end - part.start).sum();
        let offset_in_spool = kept_before + (offset - part.start);

        let mut bytes = vec![0; most.min(part.end - offset) as usize];
        self.spool.seek(SeekFrom::Start(offset_in_spool)).ok()?;
        self.spool.read_exact(&mut bytes).ok()?;
        Some(bytes)
    }
}

/// Sorts the ranges, cuts them off at the end of the file, and joins those that touch.
fn merged(mut ranges: Vec<Range<u64>>, file_size: u64) -> Vec<Range<u64>> {
    ranges.sort_by_key(|range| range.start);
    let mut merged: Vec<Range<u64>> = Vec::new();
    for range in ranges {
        let range = range.start..range.end.min(file_size);
        if range.is_empty() {
            continue;
        }
        match merged.last_mut() {
            Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
            _ => merged.push(range),
        }
    }
    merged
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_kept_does_not_depend_on_how_the_file_is_cut_into_chunks() {
        let file = b".MARK...MARK-payload and more";
        for step in 1..file.len() {
            let mut capture = Capture::new(vec![20..99, 2..4, 3..6], file.len() as u64);
            for (place, chunk) in file.chunks(step).enumerate() {
                capture.feed((place * step) as u64, chunk).unwrap();
            }
            assert_eq!(capture.read(3, 99).unwrap(), b"RK.", "chunks of {step}");
            assert_eq!(capture.read(21, 3).unwrap(), b"and", "chunks of {step}");
            assert_eq!(capture.read(6, 1), None);
        }
    }
}
