//! The CPU level that a toolchain recorded: ARM's build attributes and the x86 ISA note.

use goblin::elf::header::EM_X86_64;
use goblin::elf::program_header::{PT_NOTE, ProgramHeader};

use super::segments::{LONGEST_SMALL_SEGMENT, Segments};
use crate::binary::machine::Machine;

/// The vendor's name, then the tag for attributes of the whole file.
pub const ARM_MARKER: &[u8] = b"aeabi\0\x01";
const TAG_CPU_RAW_NAME: u8 = 4;
const TAG_CPU_NAME: u8 = 5;
const TAG_CPU_ARCH: u8 = 6;
const TAG_CONFORMANCE: u8 = 67;

/// The architecture version in `Tag_CPU_arch`, which follows at most the CPU's two names and the
/// ABI's version.
pub fn arm_version(attributes: &[u8]) -> Option<u32> {
    // The marker is followed by the length of the attributes.
    let mut rest = attributes.get(ARM_MARKER.len() + size_of::<u32>()..)?;
    loop {
        match rest {
            [TAG_CPU_RAW_NAME | TAG_CPU_NAME | TAG_CONFORMANCE, text @ ..] => {
                let end = memchr::memchr(0, text)?;
                rest = &text[end + 1..];
            }
            [TAG_CPU_ARCH, value, ..] => return Some(version_of_cpu_arch(*value)),
            _ => return None,
        }
    }
}

/// The ABI numbers each variant of each version, in the order in which they came out.
fn version_of_cpu_arch(value: u8) -> u32 {
    match value {
        0..=2 => 4,
        3..=5 => 5,
        6..=9 | 11 | 12 => 6,
        10 | 13 => 7,
        _ => 8,
    }
}

const MOST_NOTE_SEGMENTS: usize = 16;

// A note is three numbers, then its owner's name, then its data.
const NOTE_NAME_LENGTH_AT: usize = 0;
const NOTE_DATA_LENGTH_AT: usize = 4;
const NOTE_TYPE_AT: usize = 8;
const NOTE_NAME_AT: usize = 12;
const GNU_NAME: &[u8] = b"GNU\0";
const GNU_PROPERTIES: u64 = 5;

// A property is two numbers, then its data.
const PROPERTY_TYPE_AT: usize = 0;
const PROPERTY_DATA_LENGTH_AT: usize = 4;
const PROPERTY_DATA_AT: usize = 8;
const X86_ISA_NEEDED: u64 = 0xc000_8002;
/// One bit for each level, from the baseline up.
const X86_LEVEL_BITS: u64 = 0b1111;

/// From 1 for the baseline to 4 for x86-64-v4.
pub fn x86_level(segments: &mut Segments) -> Option<u32> {
    if segments.machine.number != EM_X86_64 {
        return None;
    }
    let note_segments: Vec<ProgramHeader> = segments
        .of_type(PT_NOTE)
        .take(MOST_NOTE_SEGMENTS)
        .cloned()
        .collect();
    note_segments
        .iter()
        .find_map(|segment| x86_level_in(segments, segment))
}

fn x86_level_in(segments: &mut Segments, segment: &ProgramHeader) -> Option<u32> {
    let notes = segments.read(segment, LONGEST_SMALL_SEGMENT)?;
    let format = NoteFormat {
        machine: segments.machine,
        alignment: if segment.p_align == 8 { 8 } else { 4 },
    };
    let properties = format.gnu_properties(&notes)?;
    let levels = format.property(properties, X86_ISA_NEEDED)? & X86_LEVEL_BITS;
    let highest_bit = levels.checked_ilog2()?;
    Some(highest_bit + 1)
}

/// How the notes of one segment are written.
struct NoteFormat {
    machine: Machine,
    alignment: usize,
}

impl NoteFormat {
    /// The data of the first note that holds GNU's properties.
    fn gnu_properties<'a>(&self, mut notes: &'a [u8]) -> Option<&'a [u8]> {
        loop {
            let name_length = self.length_at(notes, NOTE_NAME_LENGTH_AT)?;
            let data_length = self.length_at(notes, NOTE_DATA_LENGTH_AT)?;
            let data_start = self.padded(NOTE_NAME_AT + name_length);
            let note_type = self.machine.u32_at(notes, NOTE_TYPE_AT)?;
            if note_type == GNU_PROPERTIES && notes[NOTE_NAME_AT..].starts_with(GNU_NAME) {
                return notes.get(data_start..data_start + data_length);
            }
            notes = notes.get(data_start + self.padded(data_length)..)?;
        }
    }

    /// The value of the first property of a type.
    fn property(&self, mut properties: &[u8], wanted: u64) -> Option<u64> {
        while self.machine.u32_at(properties, PROPERTY_TYPE_AT)? != wanted {
            let data_length = self.length_at(properties, PROPERTY_DATA_LENGTH_AT)?;
            properties = properties.get(PROPERTY_DATA_AT + self.padded(data_length)..)?;
        }
        self.machine.u32_at(properties, PROPERTY_DATA_AT)
    }

    fn length_at(&self, bytes: &[u8], offset: usize) -> Option<usize> {
        usize::try_from(self.machine.u32_at(bytes, offset)?).ok()
    }

    fn padded(&self, length: usize) -> usize {
        length.next_multiple_of(self.alignment)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arm_attributes_give_the_architecture_version() {
        assert_eq!(
            arm_version(b"aeabi\0\x01\x28\0\0\0\x057-A\0\x06\x0a\x07A"),
            Some(7)
        );
        assert_eq!(
            arm_version(b"aeabi\0\x01\x28\0\0\0C2.09\0\x05arm1176\0\x06\x07"),
            Some(6)
        );
        assert_eq!(arm_version(b"aeabi\0\x01\x28\0\0\0\x05never ends"), None);
    }
}
