//! An ELF file as the kernel and the loader see it: by its program headers, so stripping hides nothing.

use std::io::BufRead;
use std::ops::Range;

use goblin::container::{Container, Ctx, Endian};
use goblin::elf::header::{self, Header};
use goblin::elf::program_header::{PT_DYNAMIC, PT_INTERP, PT_LOAD, PT_NOTE, ProgramHeader};
use goblin::elf::section_header::{SHT_GNU_VERDEF, SHT_GNU_VERNEED, SHT_STRTAB, SectionHeader};
use twox_hash::XxHash3_128;

use super::capture::{Capture, Search};
use super::{Dynamic, GoBuild, Machine, go, notes};
use crate::archive;
use crate::fault::Result;
use crate::text::from_name_bytes;

const HEAD: u64 = 16 << 10;
const MIB: u64 = 1 << 20;
/// The kernel refuses a longer table of program headers.
const LONGEST_TABLE: u64 = 64 << 10;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ElfKind {
    Program,
    Library,
    /// An object file, a core dump or anything else that is never loaded.
    Other,
}

#[derive(Debug)]
pub struct Elf {
    pub machine: Machine,
    pub kind: ElfKind,
    /// The operating system that it is branded for, if that is not Linux.
    pub other_system: Option<&'static str>,
    /// Why it cannot be loaded, as in "it is cut short".
    pub damage: Option<&'static str>,
    pub interpreter: Option<String>,
    /// `None` if its tables lie where the single pass did not keep them.
    pub dynamic: Option<Dynamic>,
    /// The largest page size that its segments allow.
    pub alignment: u64,
    /// The x86-64 level or the ARM architecture version that its notes or attributes ask for.
    pub cpu_level: Option<u32>,
    pub go: Option<GoBuild>,
    /// Tells equal files apart from different ones, for messages only.
    pub fingerprint: u128,
}

/// What the parsers of single tables share.
pub(super) struct Loaded {
    pub machine: Machine,
    pub segments: Vec<ProgramHeader>,
    pub capture: Capture,
}

impl Loaded {
    pub fn of_type(&self, kind: u32) -> impl Iterator<Item = &ProgramHeader> {
        self.segments
            .iter()
            .filter(move |segment| segment.p_type == kind)
    }

    pub fn at_address(&mut self, address: u64, most: u64) -> Option<Vec<u8>> {
        let offset = self.of_type(PT_LOAD).find_map(|segment| {
            address
                .checked_sub(segment.p_vaddr)
                .filter(|into| *into < segment.p_filesz)?
                .checked_add(segment.p_offset)
        })?;
        self.capture.read(offset, most)
    }
}

impl Machine {
    /// An unsigned number of `width` bytes, in this machine's byte order.
    pub fn number_at(self, bytes: &[u8], offset: usize, width: usize) -> Option<u64> {
        let field = bytes.get(offset..offset.checked_add(width)?)?.iter();
        let join = |value: u64, byte: &u8| value << 8 | u64::from(*byte);
        Some(if self.is_little_endian {
            field.rev().fold(0, join)
        } else {
            field.fold(0, join)
        })
    }

    fn context(self) -> Ctx {
        let container = if self.is_64_bit {
            Container::Big
        } else {
            Container::Little
        };
        Ctx::new(
            container,
            if self.is_little_endian {
                Endian::Little
            } else {
                Endian::Big
            },
        )
    }
}

impl Elf {
    /// `head` is the start of the file and `rest` the remainder. `None` if even the header is unreadable.
    pub(super) fn read(
        mut head: Vec<u8>,
        rest: &mut impl BufRead,
        size: u64,
    ) -> Result<Option<Box<Self>>> {
        super::extend(&mut head, rest, HEAD)?;
        let Ok(header) = goblin::elf::Elf::parse_header(&head) else {
            return Ok(None);
        };
        let machine = Machine {
            number: header.e_machine,
            is_64_bit: header.e_ident[header::EI_CLASS] == header::ELFCLASS64,
            is_little_endian: header.e_ident[header::EI_DATA] == header::ELFDATA2LSB,
        };
        let table = span(
            header.e_phoff,
            u64::from(header.e_phnum) * u64::from(header.e_phentsize),
        );
        let parse = |bytes: &[u8]| {
            ProgramHeader::parse(bytes, 0, header.e_phnum.into(), machine.context()).ok()
        };
        let early = head
            .get(table.start as usize..table.end as usize)
            .and_then(parse);
        let wanted = early.as_ref().map_or_else(
            || vec![span(0, size)],
            |segments| plan(segments, &header, machine, &head, size),
        );
        let mut capture = Capture::new(wanted, size);
        let (mut stamp, mut attributes) = searches(early.as_deref(), machine, size);

        let (mut hasher, mut offset) = (XxHash3_128::new(), 0);
        let mut feed = |chunk: &[u8]| {
            hasher.write(chunk);
            stamp.feed(offset, chunk);
            attributes.feed(offset, chunk);
            offset += chunk.len() as u64;
            capture
                .feed(offset - chunk.len() as u64, chunk)
                .map(|()| chunk.len())
        };
        feed(&head)?;
        while let length @ 1.. = feed(rest.fill_buf().map_err(archive::fault)?)? {
            rest.consume(length);
        }

        let segments = early
            .or_else(|| parse(&capture.read(table.start, LONGEST_TABLE)?))
            .unwrap_or_default();
        let mut loaded = Loaded {
            machine,
            segments,
            capture,
        };
        let named_loader = loaded.of_type(PT_INTERP).next().cloned();
        let interpreter = named_loader.and_then(|segment| {
            let path = loaded
                .capture
                .read(segment.p_offset, segment.p_filesz.min(4096))?;
            Some(from_name_bytes(path.split(|byte| *byte == 0).next()?))
        });
        let dynamic = Dynamic::read(&mut loaded, size);
        let needs_others = dynamic
            .as_ref()
            .is_some_and(|dynamic| !dynamic.needed.is_empty());
        let kind = match header.e_type {
            header::ET_DYN if interpreter.is_none() && (header.e_entry == 0 || needs_others) => {
                ElfKind::Library
            }
            header::ET_EXEC | header::ET_DYN => ElfKind::Program,
            _ => ElfKind::Other,
        };
        Ok(Some(Box::new(Self {
            machine,
            kind,
            other_system: other_system(&header),
            damage: damage(&loaded, &header, &table, size),
            interpreter,
            dynamic,
            alignment: loaded
                .of_type(PT_LOAD)
                .map(|segment| segment.p_align)
                .min()
                .unwrap_or(0),
            cpu_level: attributes
                .found
                .and_then(|found| notes::arm_version(&found))
                .or_else(|| notes::x86_level(&mut loaded)),
            go: stamp.found.and_then(|found| GoBuild::parse(&found)),
            fingerprint: hasher.finish_128(),
        })))
    }

    pub fn describe(&self) -> String {
        let kind = match self.kind {
            ElfKind::Program => "program",
            ElfKind::Library => "shared library",
            ElfKind::Other => "object file",
        };
        format!(
            "an ELF {} {kind}{}",
            self.machine,
            self.other_system
                .map(|os| format!(" for {os}"))
                .unwrap_or_default()
        )
    }
}

fn span(start: u64, length: u64) -> Range<u64> {
    start..start.saturating_add(length)
}

/// The parts to keep. The dynamic section comes after the tables that it points to, so their places are a forecast.
fn plan(
    segments: &[ProgramHeader],
    header: &Header,
    machine: Machine,
    head: &[u8],
    size: u64,
) -> Vec<Range<u64>> {
    let start_of =
        |segment: &ProgramHeader, most: u64| span(segment.p_offset, segment.p_filesz.min(most));
    let small = segments
        .iter()
        .filter(|segment| [PT_INTERP, PT_NOTE, PT_DYNAMIC].contains(&segment.p_type));
    let mut wanted: Vec<Range<u64>> = small
        .take(64)
        .map(|segment| start_of(segment, LONGEST_TABLE))
        .collect();
    if segments.iter().all(|segment| segment.p_type != PT_DYNAMIC) {
        return wanted;
    }
    // Go's linker buries the tables in read-only data. Where its section headers come early, they say where.
    let sections = usize::try_from(header.e_shoff)
        .ok()
        .filter(|offset| (1..head.len()).contains(offset) && header.e_shnum > 0)
        .and_then(|offset| {
            SectionHeader::parse(head, offset, header.e_shnum.into(), machine.context()).ok()
        });
    let is_table = |section: &&SectionHeader| {
        section.is_alloc()
            && [SHT_STRTAB, SHT_GNU_VERNEED, SHT_GNU_VERDEF].contains(&section.sh_type)
    };
    wanted.extend(
        sections
            .iter()
            .flatten()
            .filter(is_table)
            .map(|section| span(section.sh_offset, section.sh_size)),
    );
    // Only Go's linker puts code in the segment of the headers and read-only data in the next one.
    let loads: Vec<&ProgramHeader> = segments
        .iter()
        .filter(|segment| segment.p_type == PT_LOAD)
        .take(64)
        .collect();
    let is_go_layout =
        matches!(loads[..], [code, data, ..] if code.is_executable() && !data.is_write());
    let first_writable = loads
        .iter()
        .position(|segment| segment.is_write())
        .unwrap_or(usize::MAX);
    for (place, segment) in loads.iter().enumerate() {
        let most = match place {
            // Other linkers put the tables first, and patchelf moves them to a segment of its own, at either end.
            _ if place == 0 || (place == 1 && first_writable == 0) => (4 * MIB).max(size / 4),
            _ if place > first_writable && !segment.is_executable() => u64::MAX,
            _ if is_go_layout && sections.is_none() && !segment.is_write() => u64::MAX,
            _ => MIB / 4,
        };
        wanted.push(start_of(segment, most));
    }
    wanted
}

/// Go's stamp is in writable data, and ARM attributes follow the last segment.
fn searches(segments: Option<&[ProgramHeader]>, machine: Machine, size: u64) -> (Search, Search) {
    let loads = || {
        segments
            .unwrap_or_default()
            .iter()
            .filter(|segment| segment.p_type == PT_LOAD)
    };
    let end = loads()
        .map(|segment| span(segment.p_offset, segment.p_filesz).end)
        .max();
    let data = loads()
        .filter(|segment| segment.is_write())
        .map(|segment| segment.p_offset)
        .min();
    let attributes = if machine.number == header::EM_ARM {
        end.unwrap_or(0)..size
    } else {
        0..0
    };
    let stamp = if segments.is_some() {
        data.unwrap_or(size)..end.unwrap_or(size)
    } else {
        0..size
    };
    (
        Search::new(go::MARKER, stamp, 16, MIB as usize),
        Search::new(notes::ARM_MARKER, attributes, 1, 256),
    )
}

fn other_system(header: &Header) -> Option<&'static str> {
    match header.e_ident[header::EI_OSABI] {
        header::ELFOSABI_FREEBSD => Some("FreeBSD"),
        header::ELFOSABI_NETBSD => Some("NetBSD"),
        header::ELFOSABI_OPENBSD => Some("OpenBSD"),
        header::ELFOSABI_SOLARIS => Some("Solaris"),
        _ => None,
    }
}

fn damage(loaded: &Loaded, header: &Header, table: &Range<u64>, size: u64) -> Option<&'static str> {
    let overruns = |segment: &ProgramHeader| {
        segment.p_filesz > 0 && span(segment.p_offset, segment.p_filesz).end > size
    };
    if table.end > size || loaded.of_type(PT_LOAD).any(overruns) {
        return Some("cut short");
    }
    let is_table_valid =
        usize::from(header.e_phentsize) == ProgramHeader::size(loaded.machine.context());
    (!is_table_valid || loaded.of_type(PT_LOAD).next().is_none())
        .then_some("without a segment to load")
}
