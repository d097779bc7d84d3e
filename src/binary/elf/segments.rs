//! A file's segments, and those of their bytes that the pass kept.

use goblin::elf::program_header::{PT_INTERP, PT_LOAD, ProgramHeader};

use super::capture::Capture;
use super::headers::Headers;
use crate::binary::machine::Machine;
use crate::text::from_name_bytes;

/// No more is read of the dynamic section, or of a segment of notes.
pub const LONGEST_SMALL_SEGMENT: u64 = 64 << 10;
/// The kernel refuses a longer table of program headers.
const LONGEST_TABLE: u64 = 64 << 10;
/// The kernel's `PATH_MAX`.
const LONGEST_PATH: u64 = 4096;

pub struct Segments {
    pub machine: Machine,
    /// Empty if the table could not be read.
    table: Vec<ProgramHeader>,
    capture: Capture,
}

impl Segments {
    /// `early_table` is the one in the file's head. Where there was none, the whole file was kept.
    pub fn new(
        headers: &Headers,
        early_table: Option<Vec<ProgramHeader>>,
        mut capture: Capture,
    ) -> Self {
        let table = early_table.or_else(|| {
            let bytes = capture.read(headers.segment_table().start, LONGEST_TABLE)?;
            headers.parse_segments(&bytes)
        });
        Self {
            machine: headers.machine,
            table: table.unwrap_or_default(),
            capture,
        }
    }

    pub fn of_type(&self, kind: u32) -> impl Iterator<Item = &ProgramHeader> {
        self.table
            .iter()
            .filter(move |segment| segment.p_type == kind)
    }

    pub fn first_of_type(&self, kind: u32) -> Option<ProgramHeader> {
        self.of_type(kind).next().cloned()
    }

    /// Up to `most` bytes from the start of a segment.
    pub fn read(&mut self, segment: &ProgramHeader, most: u64) -> Option<Vec<u8>> {
        self.capture
            .read(segment.p_offset, segment.p_filesz.min(most))
    }

    /// Up to `most` of the bytes that would be loaded at `address`.
    pub fn read_at_address(&mut self, address: u64, most: u64) -> Option<Vec<u8>> {
        let offset = self
            .of_type(PT_LOAD)
            .find_map(|segment| offset_in_file(segment, address))?;
        self.capture.read(offset, most)
    }

    pub fn interpreter(&mut self) -> Option<String> {
        let segment = self.first_of_type(PT_INTERP)?;
        let bytes = self.read(&segment, LONGEST_PATH)?;
        let path = bytes.split(|byte| *byte == 0).next()?;
        Some(from_name_bytes(path))
    }

    /// Zero if nothing is loaded.
    pub fn least_alignment(&self) -> u64 {
        let alignments = self.of_type(PT_LOAD).map(|segment| segment.p_align);
        alignments.min().unwrap_or(0)
    }
}

/// `None` if the segment loads nothing from the file at `address`.
fn offset_in_file(segment: &ProgramHeader, address: u64) -> Option<u64> {
    let offset_in_segment = address.checked_sub(segment.p_vaddr)?;
    if offset_in_segment >= segment.p_filesz {
        return None;
    }
    segment.p_offset.checked_add(offset_in_segment)
}
