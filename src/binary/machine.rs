//! ELF machines, and the Linux architectures that they belong to.

use std::fmt;

use goblin::elf::header as em;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Machine {
    pub number: u16,
    pub is_64_bit: bool,
    pub is_little_endian: bool,
}

struct Known {
    /// As Go and OCI spell it.
    architecture: &'static str,
    machine: Machine,
    name: &'static str,
    /// Debian's multiarch folder.
    triplet: &'static str,
}

const fn known(
    architecture: &'static str,
    (number, bits, order): (u16, u8, char),
    name: &'static str,
    triplet: &'static str,
) -> Known {
    Known {
        architecture,
        machine: Machine {
            number,
            is_64_bit: bits == 64,
            is_little_endian: order == 'l',
        },
        name,
        triplet,
    }
}

const KNOWN: [Known; 26] = [
    known(
        "amd64",
        (em::EM_X86_64, 64, 'l'),
        "x86-64",
        "x86_64-linux-gnu",
    ),
    known(
        "amd64p32",
        (em::EM_X86_64, 32, 'l'),
        "x32",
        "x86_64-linux-gnux32",
    ),
    known("386", (em::EM_386, 32, 'l'), "i386", "i386-linux-gnu"),
    known(
        "arm64",
        (em::EM_AARCH64, 64, 'l'),
        "AArch64",
        "aarch64-linux-gnu",
    ),
    known(
        "arm64be",
        (em::EM_AARCH64, 64, 'b'),
        "big-endian AArch64",
        "aarch64_be-linux-gnu",
    ),
    known(
        "arm",
        (em::EM_ARM, 32, 'l'),
        "32-bit ARM",
        "arm-linux-gnueabihf",
    ),
    known(
        "armbe",
        (em::EM_ARM, 32, 'b'),
        "big-endian 32-bit ARM",
        "armeb-linux-gnueabihf",
    ),
    known(
        "ppc64le",
        (em::EM_PPC64, 64, 'l'),
        "little-endian PowerPC64",
        "powerpc64le-linux-gnu",
    ),
    known(
        "ppc64",
        (em::EM_PPC64, 64, 'b'),
        "big-endian PowerPC64",
        "powerpc64-linux-gnu",
    ),
    known(
        "ppc",
        (em::EM_PPC, 32, 'b'),
        "32-bit PowerPC",
        "powerpc-linux-gnu",
    ),
    known("s390x", (em::EM_S390, 64, 'b'), "s390x", "s390x-linux-gnu"),
    known(
        "s390",
        (em::EM_S390, 32, 'b'),
        "31-bit s390",
        "s390-linux-gnu",
    ),
    known(
        "riscv64",
        (em::EM_RISCV, 64, 'l'),
        "64-bit RISC-V",
        "riscv64-linux-gnu",
    ),
    known(
        "riscv",
        (em::EM_RISCV, 32, 'l'),
        "32-bit RISC-V",
        "riscv32-linux-gnu",
    ),
    known(
        "loong64",
        (em::EM_LOONGARCH, 64, 'l'),
        "LoongArch64",
        "loongarch64-linux-gnu",
    ),
    known(
        "mips64le",
        (em::EM_MIPS, 64, 'l'),
        "little-endian MIPS64",
        "mips64el-linux-gnuabi64",
    ),
    known(
        "mips64",
        (em::EM_MIPS, 64, 'b'),
        "big-endian MIPS64",
        "mips64-linux-gnuabi64",
    ),
    known(
        "mipsle",
        (em::EM_MIPS, 32, 'l'),
        "little-endian MIPS",
        "mipsel-linux-gnu",
    ),
    known(
        "mips",
        (em::EM_MIPS, 32, 'b'),
        "big-endian MIPS",
        "mips-linux-gnu",
    ),
    known(
        "mips64p32le",
        (em::EM_MIPS, 32, 'l'),
        "little-endian MIPS",
        "mips64el-linux-gnuabin32",
    ),
    known(
        "mips64p32",
        (em::EM_MIPS, 32, 'b'),
        "big-endian MIPS",
        "mips64-linux-gnuabin32",
    ),
    known(
        "sparc64",
        (em::EM_SPARCV9, 64, 'b'),
        "SPARC64",
        "sparc64-linux-gnu",
    ),
    known(
        "sparc",
        (em::EM_SPARC, 32, 'b'),
        "32-bit SPARC",
        "sparc-linux-gnu",
    ),
    known("m68k", (em::EM_68K, 32, 'b'), "m68k", "m68k-linux-gnu"),
    known("sh4", (em::EM_SH, 32, 'l'), "SuperH", "sh4-linux-gnu"),
    known(
        "hppa",
        (em::EM_PARISC, 32, 'b'),
        "PA-RISC",
        "hppa-linux-gnu",
    ),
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
        self.architecture()
            .zip(other.architecture())
            .is_some_and(|pair| COMPATIBLE.contains(&pair))
    }
}

impl fmt::Display for Machine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(known) = self.known() {
            return f.write_str(known.name);
        }
        let (bits, order) = (
            if self.is_64_bit { 64 } else { 32 },
            if self.is_little_endian {
                "little"
            } else {
                "big"
            },
        );
        write!(
            f,
            "{bits}-bit {order}-endian {} (ELF machine {})",
            em::machine_to_str(self.number),
            self.number
        )
    }
}
