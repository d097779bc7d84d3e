//! What is known about an ELF file once it has streamed past.

use std::io::BufRead;

use goblin::elf::header::{ET_DYN, ET_EXEC};
use goblin::elf::program_header::PT_LOAD;

use super::dynamic::Dynamic;
use super::forecast::Forecast;
use super::headers::Headers;
use super::notes;
use super::pass::Pass;
use super::ranges::whole_segment;
use super::segments::Segments;
use crate::binary::go::GoBuild;
use crate::binary::head::extend_head;
use crate::binary::machine::Machine;
use crate::fault::Result;

/// This much of the file is held while the headers are read.
const HEAD_LENGTH: u64 = 16 << 10;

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
    /// The path of its loader.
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

impl Elf {
    /// `head` is the start of the file and `rest` the remainder. `None` if even the header is
    /// unreadable.
    pub fn read(mut head: Vec<u8>, rest: &mut impl BufRead, size: u64) -> Result<Option<Self>> {
        extend_head(&mut head, rest, HEAD_LENGTH)?;
        let Some(headers) = Headers::parse(&head) else {
            return Ok(None);
        };
        let early_table = headers.segments_in(&head);
        let forecast = Forecast::new(&headers, early_table.as_deref(), &head, size);
        let mut pass = Pass::new(forecast, size);
        pass.read(&head, rest)?;

        let mut segments = Segments::new(&headers, early_table, pass.capture);
        let interpreter = segments.interpreter();
        let dynamic = Dynamic::read(&mut segments, size);
        let arm_version = pass.arm_attributes.found().and_then(notes::arm_version);
        Ok(Some(Self {
            machine: headers.machine,
            kind: kind(&headers, interpreter.as_deref(), dynamic.as_ref()),
            other_system: headers.other_system(),
            damage: damage(&headers, &segments, size),
            interpreter,
            dynamic,
            alignment: segments.least_alignment(),
            cpu_level: arm_version.or_else(|| notes::x86_level(&mut segments)),
            go: pass.go_stamp.found().and_then(GoBuild::parse),
            fingerprint: pass.hasher.finish_128(),
        }))
    }

    pub fn describe(&self) -> String {
        let machine = self.machine;
        let kind = match self.kind {
            ElfKind::Program => "program",
            ElfKind::Library => "shared library",
            ElfKind::Other => "object file",
        };
        match self.other_system {
            Some(system) => format!("an ELF {machine} {kind} for {system}"),
            None => format!("an ELF {machine} {kind}"),
        }
    }
}

/// A position-independent program has the same type as a library. It differs in that it can start:
/// it names a loader, or it has an entry point and needs no other file.
fn kind(headers: &Headers, interpreter: Option<&str>, dynamic: Option<&Dynamic>) -> ElfKind {
    let needs_others = dynamic.is_some_and(|dynamic| !dynamic.needed.is_empty());
    let starts_alone = headers.file.e_entry != 0 && !needs_others;
    match headers.file.e_type {
        ET_EXEC => ElfKind::Program,
        ET_DYN if interpreter.is_some() || starts_alone => ElfKind::Program,
        ET_DYN => ElfKind::Library,
        _ => ElfKind::Other,
    }
}

fn damage(headers: &Headers, segments: &Segments, size: u64) -> Option<&'static str> {
    let has_segment_past_end = segments
        .of_type(PT_LOAD)
        .any(|segment| segment.p_filesz > 0 && whole_segment(segment).end > size);
    if headers.segment_table().end > size || has_segment_past_end {
        return Some("cut short");
    }
    if !headers.has_valid_entry_size() || segments.of_type(PT_LOAD).next().is_none() {
        return Some("without a segment to load");
    }
    None
}
