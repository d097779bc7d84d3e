//! Tiny static programs for any architecture. Those for amd64 and arm64 really run, and print
//! "started".

#[derive(Clone, Default)]
pub struct Program {
    pub architecture: &'static str,
    pub alignment: u64,
    pub os_abi: u8,
    pub data: Vec<u8>,
    pub note: Vec<u8>,
    pub trailer: Vec<u8>,
}

/// Architecture, ELF machine, whether it is 64-bit, and whether it is little-endian.
pub const MACHINES: [(&str, u16, bool, bool); 14] = [
    ("amd64", 62, true, true),
    ("arm64", 183, true, true),
    ("386", 3, false, true),
    ("arm", 40, false, true),
    ("ppc64le", 21, true, true),
    ("ppc64", 21, true, false),
    ("s390x", 22, true, false),
    ("riscv64", 243, true, true),
    ("loong64", 258, true, true),
    ("mips64le", 8, true, true),
    ("mips64", 8, true, false),
    ("mipsle", 8, false, true),
    ("mips", 8, false, false),
    ("bpf", 247, true, true),
];

// write(1, message, 8); exit(0); then the message.
const AMD64: &[u8] =
    b"\xb8\x01\0\0\0\x89\xc7\x48\x8d\x35\x10\0\0\0\xba\x08\0\0\0\x0f\x05\xb8\x3c\0\0\0\x31\xff\x0f\x05started\n";
const ARM64: [u32; 8] = [
    0xd280_0020,
    0x1000_00e1,
    0xd280_0102,
    0xd280_0808,
    0xd400_0001,
    0xd280_0000,
    0xd280_0ba8,
    0xd400_0001,
];

pub fn program(architecture: &'static str) -> Program {
    Program {
        architecture,
        alignment: 0x10000,
        ..Program::default()
    }
}

pub fn elf(architecture: &'static str) -> Vec<u8> {
    program(architecture).bytes()
}

impl Program {
    /// Go's build stamp, with these settings.
    pub fn go(self, module: &str, settings: &[&str]) -> Self {
        let lines: String = settings
            .iter()
            .map(|setting| format!("build\t{setting}\n"))
            .collect();
        let text = format!(
            "{0}mod\t{module}\t(devel)\t\n{lines}{0}",
            "-".repeat(15) + "\n"
        );
        let length = [text.len() as u8 | 0x80, (text.len() >> 7) as u8];
        Self {
            data: [
                &b"\xff Go buildinf:\x08\x02"[..],
                &[0; 16],
                b"\x08go1.26.2",
                &length,
                text.as_bytes(),
            ]
            .concat(),
            ..self
        }
    }

    pub fn x86_level(self, level: u32) -> Self {
        let words = [
            4,
            16,
            5,
            u32::from_le_bytes(*b"GNU\0"),
            0xc000_8002,
            4,
            (1 << level) - 1,
            0,
        ];
        Self {
            note: words.iter().flat_map(|word| word.to_le_bytes()).collect(),
            ..self
        }
    }

    pub fn arm_cpu(self, tag: u8) -> Self {
        Self {
            trailer: [
                &b"A\x15\0\0\0aeabi\0\x01\x0b\0\0\0\x05cpu\0\x06"[..],
                &[tag],
            ]
            .concat(),
            ..self
        }
    }

    pub fn bytes(&self) -> Vec<u8> {
        let (_, machine, is_64, is_little) = *MACHINES
            .iter()
            .find(|known| known.0 == self.architecture)
            .unwrap();
        let pack = |fields: &[(u64, usize)]| -> Vec<u8> {
            let field = |&(value, width): &(u64, usize)| {
                if is_little {
                    value.to_le_bytes()[..width].to_vec()
                } else {
                    value.to_be_bytes()[8 - width..].to_vec()
                }
            };
            fields.iter().flat_map(field).collect()
        };
        let (word, header_size, entry_size) = if is_64 { (8, 64, 56) } else { (4, 52, 32) };
        let code = if self.architecture == "arm64" {
            [&ARM64.map(u32::to_le_bytes).concat()[..], b"started\n"].concat()
        } else {
            AMD64.to_vec()
        };
        let (base, note_at, code_at, data_at) = (0x40_0000, 240, 272, 320);
        let segment = |kind, flags, offset, address, size: usize, alignment| {
            let middle = [
                (offset, word),
                (address, word),
                (address, word),
                (size as u64, word),
                (size as u64, word),
            ];
            let (early, late) = if is_64 {
                (vec![(flags, 4)], vec![])
            } else {
                (vec![], vec![(flags, 4)])
            };
            pack(
                &[
                    &[(kind, 4)][..],
                    &early,
                    &middle,
                    &late,
                    &[(alignment, word)],
                ]
                .concat(),
            )
        };
        let mut file = vec![
            0x7f,
            b'E',
            b'L',
            b'F',
            1 + u8::from(is_64),
            2 - u8::from(is_little),
            1,
            self.os_abi,
        ];
        file.resize(16, 0);
        file.extend(pack(&[
            (2, 2),
            (machine.into(), 2),
            (1, 4),
            (base + code_at, word),
            (header_size, word),
            (0, word),
            (0, 4),
        ]));
        file.extend(pack(&[
            (header_size, 2),
            (entry_size, 2),
            (3, 2),
            (0, 2),
            (0, 2),
            (0, 2),
        ]));
        file.extend(segment(1, 5, 0, base, data_at as usize, self.alignment));
        file.extend(segment(
            1,
            6,
            data_at,
            2 * base + data_at,
            self.data.len().max(1),
            self.alignment,
        ));
        file.extend(segment(4, 4, note_at, base + note_at, self.note.len(), 8));
        for (offset, part) in [
            (note_at, &self.note),
            (code_at, &code),
            (data_at, &self.data),
        ] {
            file.resize(offset as usize, 0);
            file.extend(part);
        }
        file.resize(file.len().max(data_at as usize + 1), 0);
        [file, self.trailer.clone()].concat()
    }
}
