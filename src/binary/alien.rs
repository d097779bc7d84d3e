//! Programs in a format that Linux does not run.

use std::fmt;

const MACH_O_CPU_AT: usize = 4;
/// Where the DOS header holds the offset of the PE header.
const PE_POINTER_AT: usize = 0x3c;
const PE_SIGNATURE: u32 = u32::from_le_bytes(*b"PE\0\0");

const MACH_O_X86_64: u32 = 0x0100_0007;
const MACH_O_ARM64: u32 = 0x0100_000c;
const MACH_O_I386: u32 = 7;
const PE_X86_64: u32 = 0x8664;
const PE_ARM64: u32 = 0xaa64;
const PE_I386: u32 = 0x14c;

/// Displays as "Mach-O (macOS) arm64".
#[derive(Debug, Clone, Copy)]
pub struct Alien {
    pub format: AlienFormat,
    cpu: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AlienFormat {
    MachO,
    /// Mach-O programs for several CPUs, in one file.
    MachOUniversal,
    Pe,
    WebAssembly,
}

impl Alien {
    pub(super) fn recognise(head: &[u8]) -> Option<Self> {
        let (format, cpu) = match head {
            [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => {
                (AlienFormat::MachO, Some(u32_at(head, MACH_O_CPU_AT)?))
            }
            // Java classes share this magic, and have a version of 45 or more where this has a
            // count.
            [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 1..20, ..] => (AlienFormat::MachOUniversal, None),
            [b'M', b'Z', ..] => (AlienFormat::Pe, Some(pe_cpu(head)?)),
            [0, b'a', b's', b'm', ..] => (AlienFormat::WebAssembly, None),
            _ => return None,
        };
        Some(Self {
            format,
            cpu: cpu.and_then(cpu_name),
        })
    }
}

/// The 16 bits that follow the PE signature. `None` if there is no such signature.
fn pe_cpu(head: &[u8]) -> Option<u32> {
    let pe_header = u32_at(head, PE_POINTER_AT)? as usize;
    if u32_at(head, pe_header)? != PE_SIGNATURE {
        return None;
    }
    Some(u32_at(head, pe_header + size_of_val(&PE_SIGNATURE))? & 0xffff)
}

fn cpu_name(cpu: u32) -> Option<&'static str> {
    match cpu {
        MACH_O_X86_64 | PE_X86_64 => Some("x86-64"),
        MACH_O_ARM64 | PE_ARM64 => Some("arm64"),
        MACH_O_I386 | PE_I386 => Some("i386"),
        _ => None,
    }
}

fn u32_at(bytes: &[u8], offset: usize) -> Option<u32> {
    let field = bytes.get(offset..)?.first_chunk()?;
    Some(u32::from_le_bytes(*field))
}

impl fmt::Display for Alien {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.format {
            AlienFormat::MachO => "Mach-O (macOS)",
            AlienFormat::MachOUniversal => "Mach-O (macOS) universal",
            AlienFormat::Pe => "PE (Windows)",
            AlienFormat::WebAssembly => "WebAssembly",
        })?;
        match self.cpu {
            Some(cpu) => write!(f, " {cpu}"),
            None => Ok(()),
        }
    }
}
