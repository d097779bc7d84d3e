//! Ranges of offsets in a file, as its headers state them. No number in those makes these overflow.

use std::ops::Range;

use goblin::elf::ProgramHeader;

pub fn span(start: u64, length: u64) -> Range<u64> {
    start..start.saturating_add(length)
}

pub fn whole_segment(segment: &ProgramHeader) -> Range<u64> {
    span(segment.p_offset, segment.p_filesz)
}

pub fn start_of_segment(segment: &ProgramHeader, most: u64) -> Range<u64> {
    span(segment.p_offset, segment.p_filesz.min(most))
}

/// The part of `chunk`, which lies at `offset` in the file, that falls within `range`.
pub fn overlap<'a>(range: &Range<u64>, offset: u64, chunk: &'a [u8]) -> &'a [u8] {
    let place_in_chunk =
        |position: u64| position.saturating_sub(offset).min(chunk.len() as u64) as usize;
    let start = place_in_chunk(range.start);
    let end = place_in_chunk(range.end).max(start);
    &chunk[start..end]
}
