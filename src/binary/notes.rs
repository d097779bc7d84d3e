//! The CPU level that a toolchain recorded: ARM's build attributes and the x86 ISA note.

use goblin::elf::header::EM_X86_64;
use goblin::elf::program_header::PT_NOTE;

use super::elf::Loaded;

/// The vendor's name, then the tag for attributes of the whole file.
pub const ARM_MARKER: &[u8] = b"aeabi\0\x01";
const GNU_PROPERTIES: u64 = 5;
const X86_ISA_NEEDED: u64 = 0xc000_8002;

/// The architecture version in `Tag_CPU_arch`, which follows at most the CPU's two names and the ABI's version.
pub fn arm_version(attributes: &[u8]) -> Option<u32> {
    let mut rest = attributes.get(ARM_MARKER.len() + 4..)?;
    loop {
        match rest {
            [4 | 5 | 67, text @ ..] => rest = &text[memchr::memchr(0, text)? + 1..],
            [6, 0..=2, ..] => return Some(4),
            [6, 3..=5, ..] => return Some(5),
            [6, 6..=9 | 11 | 12, ..] => return Some(6),
            [6, 10 | 13, ..] => return Some(7),
            [6, _, ..] => return Some(8),
            _ => return None,
        }
    }
}

pub fn x86_level(file: &mut Loaded) -> Option<u32> {
    let machine = Some(file.machine).filter(|machine| machine.number == EM_X86_64)?;
    let word = |bytes: &[u8], offset: usize| machine.number_at(bytes, offset, 4);
    let segments: Vec<_> = file.of_type(PT_NOTE).take(16).cloned().collect();
    segments.into_iter().find_map(|segment| {
        let bytes = file
            .capture
            .read(segment.p_offset, segment.p_filesz.min(64 << 10))?;
        let padded = |length: u64| {
            length.next_multiple_of(if segment.p_align == 8 { 8 } else { 4 }) as usize
        };
        let mut notes = &bytes[..];
        let mut properties = loop {
            let (start, length) = (padded(12 + word(notes, 0)?), word(notes, 4)?);
            if word(notes, 8)? == GNU_PROPERTIES && notes.get(12..16)? == b"GNU\0" {
                break notes.get(start..start + length as usize)?;
            }
            notes = notes.get(start + padded(length)..)?;
        };
        while word(properties, 0)? != X86_ISA_NEEDED {
            properties = properties.get(8 + padded(word(properties, 4)?)..)?;
        }
        // One bit for each level, from the baseline up.
        (word(properties, 8)? & 0xf)
            .checked_ilog2()
            .map(|bit| bit + 1)
    })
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
