//! ELF machines, and the Linux architectures that they belong to.

use std::fmt;

use goblin::elf::header::{
    EM_68K, EM_386, EM_AARCH64, EM_ARM, EM_LOONGARCH, EM_MIPS, EM_PARISC, EM_PPC, EM_PPC64,
    EM_RISCV, EM_S390, EM_SH, EM_SPARC, EM_SPARCV9, EM_X86_64, machine_to_str,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Machine {
    /// The header's `e_machine`.
    pub number: u16,
    pub is_64_bit: bool,
    pub is_little_endian: bool,
}

/// An architecture that Linux runs on.
struct Known {
    /// As Go and OCI spell it.
    architecture: &'static str,
    machine: Machine,
    /// As messages spell it.
    name: &'static str,
    /// Debian's multiarch folder.
    triplet: &'static str,
}

#[rustfmt::skip]
const KNOWN: [Known; 26] = [
    known("amd64",       little_64(EM_X86_64),    "x86-64",   "x86_64-linux-gnu"),
    known("amd64p32",    little_32(EM_X86_64),    "x32",      "x86_64-linux-gnux32"),
    known("386",         little_32(EM_386),       "i386",     "i386-linux-gnu"),

    known("arm64",       little_64(EM_AARCH64), "AArch64",               "aarch64-linux-gnu"),
    known("arm64be",     big_64(EM_AARCH64),    "big-endian AArch64",    "aarch64_be-linux-gnu"),
    known("arm",         little_32(EM_ARM),     "32-bit ARM",            "arm-linux-gnueabihf"),
    known("armbe",       big_32(EM_ARM),        "big-endian 32-bit ARM", "armeb-linux-gnueabihf"),

    known("ppc64le",     little_64(EM_PPC64), "little-endian PowerPC64", "powerpc64le-linux-gnu"),
    known("ppc64",       big_64(EM_PPC64),    "big-endian PowerPC64",    "powerpc64-linux-gnu"),
    known("ppc",         big_32(EM_PPC),      "32-bit PowerPC",          "powerpc-linux-gnu"),

    known("mips64le",    little_64(EM_MIPS), "little-endian MIPS64", "mips64el-linux-gnuabi64"),
    known("mips64",      big_64(EM_MIPS),    "big-endian MIPS64",    "mips64-linux-gnuabi64"),
    known("mipsle",      little_32(EM_MIPS), "little-endian MIPS",   "mipsel-linux-gnu"),
    known("mips",        big_32(EM_MIPS),    "big-endian MIPS",      "mips-linux-gnu"),
    known("mips64p32le", little_32(EM_MIPS), "little-endian MIPS",   "mips64el-linux-gnuabin32"),
    known("mips64p32",   big_32(EM_MIPS),    "big-endian MIPS",      "mips64-linux-gnuabin32"),

    known("s390x",       big_64(EM_S390),         "s390x",         "s390x-linux-gnu"),
    known("s390",        big_32(EM_S390),         "31-bit s390",   "s390-linux-gnu"),
    known("riscv64",     little_64(EM_RISCV),     "64-bit RISC-V", "riscv64-linux-gnu"),
    known("riscv",       little_32(EM_RISCV),     "32-bit RISC-V", "riscv32-linux-gnu"),
    known("loong64",     little_64(EM_LOONGARCH), "LoongArch64",   "loongarch64-linux-gnu"),
    known("sparc64",     big_64(EM_SPARCV9),      "SPARC64",       "sparc64-linux-gnu"),
    known("sparc",       big_32(EM_SPARC),        "32-bit SPARC",  "sparc-linux-gnu"),
    known("m68k",        big_32(EM_68K),          "m68k",          "m68k-linux-gnu"),
    known("sh4",         little_32(EM_SH),        "SuperH",        "sh4-linux-gnu"),
    known("hppa",        big_32(EM_PARISC),       "PA-RISC",       "hppa-linux-gnu"),
];

/// Pairs of a 64-bit architecture and one whose programs many of its machines also run.
const COMPATIBLE: [(&str, &str); 7] = [
    ("amd64", "386"),
    ("amd64", "amd64p32"),
    ("arm64", "arm"),
    ("ppc64", "ppc"),
    ("s390x", "s390"),
    ("mips64le", "mipsle"),
    ("mips64", "mips"),
];

impl Machine {
    pub fn of(architecture: &str) -> Option<Self> {
        KNOWN
            .iter()
            .find(|known| known.architecture == architecture)
            .map(|known| known.machine)
    }

    /// The first, where two architectures share a machine.
    fn known(self) -> Option<&'static Known> {
        KNOWN.iter().find(|known| known.machine == self)
    }

    /// `None` for what Linux does not run on, such as eBPF, a GPU or a microcontroller.
    pub fn architecture(self) -> Option<&'static str> {
        self.known().map(|known| known.architecture)
    }

    pub fn triplet(self) -> &'static str {
        self.known().map_or("", |known| known.triplet)
    }

    pub fn often_runs(self, other: Self) -> bool {
        match (self.architecture(), other.architecture()) {
            (Some(host), Some(guest)) => COMPATIBLE.contains(&(host, guest)),
            _ => false,
        }
    }

    /// An unsigned number of `width` bytes, in this machine's byte order.
    pub fn number_at(self, bytes: &[u8], offset: usize, width: usize) -> Option<u64> {
        let field = bytes.get(offset..offset.checked_add(width)?)?;
        let append = |number: u64, byte: &u8| number << 8 | u64::from(*byte);
        Some(if self.is_little_endian {
            field.iter().rev().fold(0, append)
        } else {
            field.iter().fold(0, append)
        })
    }

    pub fn u32_at(self, bytes: &[u8], offset: usize) -> Option<u64> {
        self.number_at(bytes, offset, size_of::<u32>())
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(known) = self.known() {
            return f.write_str(known.name);
        }
        let bits = if self.is_64_bit { 64 } else { 32 };
        let order = if self.is_little_endian {
            "little"
        } else {
            "big"
        };
        let number = self.number;
        let name = machine_to_str(number);
        write!(f, "{bits}-bit {order}-endian {name} (ELF machine {number})")
    }
}

const fn known(
    architecture: &'static str,
    machine: Machine,
    name: &'static str,
    triplet: &'static str,
) -> Known {
    Known {
        architecture,
        machine,
        name,
        triplet,
    }
}

const fn little_64(number: u16) -> Machine {
    Machine {
        number,
        is_64_bit: true,
        is_little_endian: true,
    }
}

const fn little_32(number: u16) -> Machine {
    Machine {
        is_64_bit: false,
        ..little_64(number)
    }
}

const fn big_64(number: u16) -> Machine {
    Machine {
        is_little_endian: false,
        ..little_64(number)
    }
}

const fn big_32(number: u16) -> Machine {
    Machine {
        is_64_bit: false,
        ..big_64(number)
    }
}
