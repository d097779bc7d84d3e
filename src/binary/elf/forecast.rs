//! Which parts of a file will matter, told from its head alone.
//!
//! The dynamic section comes after the tables that it points to. So their places are a forecast,
//! from where each linker is known to put them.

use std::ops::Range;

use goblin::elf::header::EM_ARM;
use goblin::elf::program_header::{PT_DYNAMIC, PT_INTERP, PT_LOAD, PT_NOTE};
use goblin::elf::section_header::{SHT_GNU_VERDEF, SHT_GNU_VERNEED, SHT_STRTAB};
use goblin::elf::{ProgramHeader, SectionHeader};

use super::headers::Headers;
use super::ranges::{span, start_of_segment, whole_segment};
use super::segments::LONGEST_SMALL_SEGMENT;

/// Of the small segments, and of the loaded ones.
const MOST_SEGMENTS: usize = 64;
/// Of a segment that starts with the tables, this much is kept, or a quarter of the file's size if
/// that is more.
const KEPT_OF_FIRST_SEGMENT: u64 = 4 << 20;
/// Of a segment in which no table is expected.
const KEPT_OF_OTHER_SEGMENTS: u64 = 256 << 10;
const ALL: u64 = u64::MAX;

pub struct Forecast {
    /// In any order. They may overlap, and reach past the end of the file.
    pub parts_to_keep: Vec<Range<u64>>,
    /// Where to search for Go's stamp.
    pub go_stamp: Range<u64>,
    /// Where to search for ARM's attributes.
    pub arm_attributes: Range<u64>,
}

impl Forecast {
    /// `segments` is `None` if their table is not in `head`. Then anything may be anywhere.
    pub fn new(
        headers: &Headers,
        segments: Option<&[ProgramHeader]>,
        head: &[u8],
        size: u64,
    ) -> Self {
        let arm_attributes = place_of_arm_attributes(headers, segments, size);
        let Some(segments) = segments else {
            let whole_file = 0..size;
            return Self {
                parts_to_keep: vec![whole_file.clone()],
                go_stamp: whole_file,
                arm_attributes,
            };
        };
        Self {
            parts_to_keep: parts_to_keep(headers, segments, head, size),
            go_stamp: place_of_go_stamp(segments, size),
            arm_attributes,
        }
    }
}

fn parts_to_keep(
    headers: &Headers,
    segments: &[ProgramHeader],
    head: &[u8],
    size: u64,
) -> Vec<Range<u64>> {
    let mut parts: Vec<Range<u64>> = segments
        .iter()
        .filter(|segment| matches!(segment.p_type, PT_INTERP | PT_NOTE | PT_DYNAMIC))
        .take(MOST_SEGMENTS)
        .map(|segment| start_of_segment(segment, LONGEST_SMALL_SEGMENT))
        .collect();
    let is_static = segments.iter().all(|segment| segment.p_type != PT_DYNAMIC);
    if is_static {
        return parts;
    }

    // Go's linker buries the tables in read-only data. Where its section headers come early, they
    // say where.
    let sections = headers.sections_in(head);
    if let Some(sections) = &sections {
        let tables = sections.iter().filter(|section| is_table(section));
        parts.extend(tables.map(|table| span(table.sh_offset, table.sh_size)));
    }

    let loads: Vec<&ProgramHeader> = loads(segments).take(MOST_SEGMENTS).collect();
    let layout = Layout {
        first_writable: loads.iter().position(|segment| segment.is_write()),
        hides_tables: sections.is_none() && is_go_layout(&loads),
        file_size: size,
    };
    for (place, segment) in loads.iter().enumerate() {
        let length = layout.length_to_keep(place, segment);
        parts.push(start_of_segment(segment, length));
    }
    parts
}

/// What the order of the loaded segments tells about the linker.
struct Layout {
    first_writable: Option<usize>,
    /// The tables may be anywhere in read-only data.
    hides_tables: bool,
    file_size: u64,
}

impl Layout {
    /// Linkers other than Go's put the tables first, and patchelf moves them to a segment of its
    /// own, at either end.
    fn length_to_keep(&self, place: usize, segment: &ProgramHeader) -> u64 {
        let has_patch_in_front = self.first_writable == Some(0);
        if place == 0 || (place == 1 && has_patch_in_front) {
            return KEPT_OF_FIRST_SEGMENT.max(self.file_size / 4);
        }
        let follows_data = self.first_writable.is_some_and(|data| place > data);
        let may_be_patch_at_end = follows_data && !segment.is_executable();
        let may_hide_tables = self.hides_tables && !segment.is_write();
        if may_be_patch_at_end || may_hide_tables {
            ALL
        } else {
            KEPT_OF_OTHER_SEGMENTS
        }
    }
}

fn is_table(section: &SectionHeader) -> bool {
    section.is_alloc() && [SHT_STRTAB, SHT_GNU_VERNEED, SHT_GNU_VERDEF].contains(&section.sh_type)
}

/// Only Go's linker puts code in the segment of the headers and read-only data in the next one.
fn is_go_layout(loads: &[&ProgramHeader]) -> bool {
    matches!(loads, [first, second, ..] if first.is_executable() && !second.is_write())
}

/// Go's stamp is in writable data.
fn place_of_go_stamp(segments: &[ProgramHeader], size: u64) -> Range<u64> {
    let writable = loads(segments).filter(|segment| segment.is_write());
    let start = writable.map(|segment| segment.p_offset).min();
    start.unwrap_or(size)..end_of_loads(segments).unwrap_or(size)
}

/// ARM's attributes follow the last segment.
fn place_of_arm_attributes(
    headers: &Headers,
    segments: Option<&[ProgramHeader]>,
    size: u64,
) -> Range<u64> {
    if headers.machine.number != EM_ARM {
        return 0..0;
    }
    let start = segments.and_then(end_of_loads);
    start.unwrap_or(0)..size
}

fn loads(segments: &[ProgramHeader]) -> impl Iterator<Item = &ProgramHeader> {
    segments.iter().filter(|segment| segment.p_type == PT_LOAD)
}

fn end_of_loads(segments: &[ProgramHeader]) -> Option<u64> {
    loads(segments)
        .map(|segment| whole_segment(segment).end)
        .max()
}
