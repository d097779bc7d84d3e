//! The file header, and the tables of segments and sections that it points to.

use std::ops::Range;

use goblin::container::{Container, Ctx, Endian};
use goblin::elf::header::{self, Header};
use goblin::elf::{ProgramHeader, SectionHeader};

use super::ranges::span;
use crate::binary::machine::Machine;

pub struct Headers {
    pub file: Header,
    pub machine: Machine,
}

impl Headers {
    pub fn parse(head: &[u8]) -> Option<Self> {
        let file = goblin::elf::Elf::parse_header(head).ok()?;
        let machine = Machine {
            number: file.e_machine,
            is_64_bit: file.e_ident[header::EI_CLASS] == header::ELFCLASS64,
            is_little_endian: file.e_ident[header::EI_DATA] == header::ELFDATA2LSB,
        };
        Some(Self { file, machine })
    }

    /// Where the program headers lie in the file.
    pub fn segment_table(&self) -> Range<u64> {
        let length = u64::from(self.file.e_phnum) * u64::from(self.file.e_phentsize);
        span(self.file.e_phoff, length)
    }

    /// `None` unless their table lies within `head`, as it nearly always does.
    pub fn segments_in(&self, head: &[u8]) -> Option<Vec<ProgramHeader>> {
        let table = self.segment_table();
        self.parse_segments(head.get(table.start as usize..table.end as usize)?)
    }

    pub fn parse_segments(&self, table: &[u8]) -> Option<Vec<ProgramHeader>> {
        ProgramHeader::parse(table, 0, self.file.e_phnum.into(), self.context()).ok()
    }

    /// `None` unless their table lies within `head`. Most linkers put it at the end of the file.
    pub fn sections_in(&self, head: &[u8]) -> Option<Vec<SectionHeader>> {
        let offset = usize::try_from(self.file.e_shoff).ok()?;
        let count = usize::from(self.file.e_shnum);
        if count == 0 || offset == 0 || offset >= head.len() {
            return None;
        }
        SectionHeader::parse(head, offset, count, self.context()).ok()
    }

    /// Whether the program headers are as long as this machine's kernel expects.
    pub fn has_valid_entry_size(&self) -> bool {
        usize::from(self.file.e_phentsize) == ProgramHeader::size(self.context())
    }

    pub fn other_system(&self) -> Option<&'static str> {
        match self.file.e_ident[header::EI_OSABI] {
            header::ELFOSABI_FREEBSD => Some("FreeBSD"),
            header::ELFOSABI_NETBSD => Some("NetBSD"),
            header::ELFOSABI_OPENBSD => Some("OpenBSD"),
            header::ELFOSABI_SOLARIS => Some("Solaris"),
            _ => None,
        }
    }

    /// The word size and the byte order, as goblin takes them.
    fn context(&self) -> Ctx {
        let word_size = if self.machine.is_64_bit {
            Container::Big
        } else {
            Container::Little
        };
        let byte_order = if self.machine.is_little_endian {
            Endian::Little
        } else {
            Endian::Big
        };
        Ctx::new(word_size, byte_order)
    }
}
