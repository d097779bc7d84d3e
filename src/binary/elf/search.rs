//! Looks for a marker in some part of a file as it streams past, and keeps what starts there.

use std::ops::Range;

use memchr::memmem::Finder;

use super::ranges::overlap;

pub struct Marker {
    pub bytes: &'static [u8],
    /// It counts only at an offset that is a multiple of this.
    pub alignment: u64,
    /// From the start of the marker on.
    pub length_to_keep: usize,
}

pub struct Search {
    marker: Marker,
    finder: Finder<'static>,
    within: Range<u64>,
    /// The end of the last chunk, in case the marker straddles two.
    tail: Vec<u8>,
    found: Option<Vec<u8>>,
}

impl Search {
    pub fn new(marker: Marker, within: Range<u64>) -> Self {
        Self {
            finder: Finder::new(marker.bytes),
            marker,
            within,
            tail: Vec::new(),
            found: None,
        }
    }

    /// The first match, and what follows it.
    pub fn found(&self) -> Option<&[u8]> {
        self.found.as_deref()
    }

    /// Chunks come in order, with none left out.
    pub fn feed(&mut self, offset: u64, chunk: &[u8]) {
        if self.found.is_some() {
            self.keep(chunk);
        } else {
            self.look_in(offset, chunk);
        }
    }

    fn look_in(&mut self, offset: u64, chunk: &[u8]) {
        let part = overlap(&self.within, offset, chunk);
        if part.is_empty() {
            return;
        }
        let part_offset = offset.max(self.within.start);
        // What follows a match is kept even where it lies beyond the searched range.
        let from_part_on = &chunk[(part_offset - offset) as usize..];

        // A marker that straddles two chunks has at most this many bytes in either.
        let reach = self.marker.bytes.len() - 1;
        let seam = [&self.tail, &part[..part.len().min(reach)]].concat();
        let seam_offset = part_offset - self.tail.len() as u64;

        if let Some(place) = self.first_match(&seam, seam_offset) {
            self.found = Some(self.tail[place..].to_vec());
            self.keep(from_part_on);
        } else if let Some(place) = self.first_match(part, part_offset) {
            self.keep(&from_part_on[place..]);
        } else {
            let latest = if part.len() >= reach { part } else { &seam };
            self.tail = latest[latest.len().saturating_sub(reach)..].to_vec();
        }
    }

    /// A place in `bytes`, which lie at `offset` in the file.
    fn first_match(&self, bytes: &[u8], offset: u64) -> Option<usize> {
        self.finder
            .find_iter(bytes)
            .find(|place| (offset + *place as u64).is_multiple_of(self.marker.alignment))
    }

    fn keep(&mut self, bytes: &[u8]) {
        let found = self.found.get_or_insert_default();
        let room = self.marker.length_to_keep - found.len();
        found.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_found_does_not_depend_on_how_the_file_is_cut_into_chunks() {
        let file = b".MARK...MARK-payload and more";
        for step in 1..file.len() {
            let marker = Marker {
                bytes: b"MARK",
                alignment: 4,
                length_to_keep: 12,
            };
            let mut search = Search::new(marker, 1..14);
            for (place, chunk) in file.chunks(step).enumerate() {
                search.feed((place * step) as u64, chunk);
            }
            assert_eq!(search.found().unwrap(), b"MARK-payload", "chunks of {step}");
        }
    }
}
