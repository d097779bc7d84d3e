//! Keeps chosen parts of a file as it streams past, so that tables which point backwards can be read afterwards.

use std::io::{Read, Seek, SeekFrom, Write};
use std::ops::Range;

use memchr::memmem::Finder;
use tempfile::SpooledTempFile;

use crate::fault::{Fault, Result};

/// What is kept beyond this goes to a temporary file.
const IN_MEMORY: usize = 1 << 20;

pub struct Capture {
    /// In order, and not overlapping.
    ranges: Vec<Range<u64>>,
    spool: SpooledTempFile,
}

impl Capture {
    pub fn new(mut wanted: Vec<Range<u64>>, size: u64) -> Self {
        wanted.sort_by_key(|range| range.start);
        let mut ranges: Vec<Range<u64>> = Vec::new();
        for range in wanted
            .into_iter()
            .map(|range| range.start..range.end.min(size))
            .filter(|range| !range.is_empty())
        {
            match ranges.last_mut() {
                Some(last) if range.start <= last.end => last.end = last.end.max(range.end),
                _ => ranges.push(range),
            }
        }
        Self {
            ranges,
            spool: tempfile::spooled_tempfile(IN_MEMORY),
        }
    }

    /// Chunks come in order, with none left out.
    pub fn feed(&mut self, offset: u64, chunk: &[u8]) -> Result<()> {
        self.ranges
            .iter()
            .try_for_each(|range| self.spool.write_all(overlap(range, offset, chunk)))
            .map_err(Fault::scratch)
    }

    /// Up to `most` bytes at `offset`: fewer where the kept part ends, and `None` where nothing was kept.
    pub fn read(&mut self, offset: u64, most: u64) -> Option<Vec<u8>> {
        let place = self
            .ranges
            .iter()
            .position(|range| range.contains(&offset))?;
        let before: u64 = self.ranges[..place]
            .iter()
            .map(|range| range.end - range.start)
            .sum();
        let range = &self.ranges[place];
        let mut bytes = vec![0; most.min(range.end - offset) as usize];
        self.spool
            .seek(SeekFrom::Start(before + offset - range.start))
            .ok()?;
        self.spool.read_exact(&mut bytes).ok().map(|()| bytes)
    }
}

/// Keeps what follows the first match of a marker in some part of the file.
pub struct Search {
    finder: Finder<'static>,
    within: Range<u64>,
    alignment: u64,
    most: usize,
    /// The end of the last chunk, in case the marker straddles two.
    tail: Vec<u8>,
    pub found: Option<Vec<u8>>,
}

impl Search {
    pub fn new(marker: &'static [u8], within: Range<u64>, alignment: u64, most: usize) -> Self {
        Self {
            finder: Finder::new(marker),
            within,
            alignment,
            most,
            tail: Vec::new(),
            found: None,
        }
    }

    pub fn feed(&mut self, offset: u64, chunk: &[u8]) {
        if let Some(found) = &mut self.found {
            return found.extend_from_slice(&chunk[..chunk.len().min(self.most - found.len())]);
        }
        let part = overlap(&self.within, offset, chunk);
        if part.is_empty() {
            return;
        }
        let (start, reach) = (
            offset.max(self.within.start),
            self.finder.needle().len() - 1,
        );
        let first_match = |bytes: &[u8], at: u64| {
            self.finder
                .find_iter(bytes)
                .find(|place| (at + *place as u64).is_multiple_of(self.alignment))
        };
        let seam = [&self.tail[..], &part[..part.len().min(reach)]].concat();
        let (before, after) = match first_match(&seam, start - self.tail.len() as u64) {
            Some(place) => (&self.tail[place..], 0),
            None => match first_match(part, start) {
                Some(place) => (&[][..], place),
                None => {
                    let end = if part.len() >= reach { part } else { &seam };
                    return self.tail = end[end.len().saturating_sub(reach)..].to_vec();
                }
            },
        };
        self.found = Some(before.to_vec());
        self.feed(offset, &chunk[(start - offset) as usize + after..]);
    }
}

fn overlap<'a>(range: &Range<u64>, offset: u64, chunk: &'a [u8]) -> &'a [u8] {
    let clamp = |position: u64| position.saturating_sub(offset).min(chunk.len() as u64) as usize;
    &chunk[clamp(range.start)..clamp(range.end.max(range.start))]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_kept_does_not_depend_on_how_the_file_is_cut_into_chunks() {
        let file = b".MARK...MARK-payload and more";
        for step in 1..file.len() {
            let mut capture = Capture::new(vec![20..99, 2..4, 3..6], file.len() as u64);
            let mut search = Search::new(b"MARK", 1..14, 4, 12);
            for (place, chunk) in file.chunks(step).enumerate() {
                capture.feed((place * step) as u64, chunk).unwrap();
                search.feed((place * step) as u64, chunk);
            }
            assert_eq!(search.found.unwrap(), b"MARK-payload", "chunks of {step}");
            assert_eq!(
                (capture.read(3, 99).unwrap(), capture.read(21, 3).unwrap()),
                (b"RK.".to_vec(), b"and".to_vec())
            );
            assert_eq!(capture.read(6, 1), None);
        }
    }
}
