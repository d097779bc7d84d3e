//! What a file is, told from one pass over its bytes.

mod capture;
mod dynamic;
mod elf;
mod go;
mod machine;
mod notes;
pub mod shell;

use std::io::{BufRead, Read};

pub use dynamic::Dynamic;
pub use elf::{Elf, ElfKind};
pub use go::GoBuild;
pub use machine::Machine;

use crate::archive;
use crate::fault::Result;
use crate::text::from_name_bytes;

/// The kernel reads this much of a `#!` line.
const INTERPRETER_LINE: usize = 256;
const LONGEST_SCRIPT: u64 = 64 << 10;

#[derive(Debug)]
pub enum Content {
    Elf(Box<Elf>),
    Script(Box<Script>),
    /// A program for another operating system, such as "a Mach-O (macOS) arm64 program".
    Alien(String),
    /// A file that the runtime or the loader reads, whole.
    Kept(Vec<u8>),
    /// Text that a shell might run, though the kernel will not.
    Text,
    /// Nothing that can run, such as "an HTML page".
    Inert(&'static str),
}

#[derive(Debug)]
pub struct Script {
    pub interpreter: String,
    /// The kernel passes all that follows the interpreter as one argument.
    pub argument: Option<String>,
    /// What it goes on to run, if it is read by a shell.
    pub handoff: Option<shell::Handoff>,
}

impl Content {
    /// Reads as much of `file` as it needs. Files are kept whole while `keep_budget` lasts.
    pub fn read(
        file: &mut impl BufRead,
        name: &str,
        size: u64,
        keep_budget: &mut u64,
    ) -> Result<Self> {
        let mut head = Vec::with_capacity(512);
        extend(&mut head, file, 512)?;
        if head.starts_with(b"\x7fELF") {
            return Ok(Elf::read(head, file, size)?
                .map_or(Self::Inert("an ELF file with a damaged header"), Self::Elf));
        }
        if head.starts_with(b"#!") {
            return script(head, file, size);
        }
        if size <= *keep_budget && is_configuration(name, &head) {
            *keep_budget -= size;
            extend(&mut head, file, size)?;
            return Ok(Self::Kept(head));
        }
        Ok(alien(&head).map_or_else(|| sniff(&head), Self::Alien))
    }

    pub fn elf(&self) -> Option<&Elf> {
        match self {
            Self::Elf(elf) => Some(elf),
            _ => None,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Elf(elf) => elf.describe(),
            Self::Script(_) => "a script".into(),
            Self::Alien(what) => what.clone(),
            Self::Kept(_) | Self::Text => "text with no #! line".into(),
            Self::Inert(what) => (*what).into(),
        }
    }
}

/// Reads on until `bytes` is `length` long, or the file ends.
fn extend(bytes: &mut Vec<u8>, file: &mut impl Read, length: u64) -> Result<()> {
    file.take(length.saturating_sub(bytes.len() as u64))
        .read_to_end(bytes)
        .map(drop)
        .map_err(archive::fault)
}

fn script(mut text: Vec<u8>, file: &mut impl Read, size: u64) -> Result<Content> {
    let line = text[2..text.len().min(INTERPRETER_LINE)]
        .split(|byte| matches!(byte, b'\n' | 0))
        .next();
    let line = from_name_bytes(line.unwrap_or_default());
    let line = line.trim_matches([' ', '\t']);
    let (interpreter, argument) = line.split_once([' ', '\t']).unwrap_or((line, ""));
    if interpreter.is_empty() {
        return Ok(Content::Text);
    }
    let mut handoff = None;
    if size <= LONGEST_SCRIPT && line.split([' ', '/']).any(shell::is_shell) {
        extend(&mut text, file, size)?;
        handoff = shell::handoff(&String::from_utf8_lossy(&text));
    }
    let argument = Some(argument.trim_start_matches([' ', '\t']).to_owned())
        .filter(|argument| !argument.is_empty());
    Ok(Content::Script(Box::new(Script {
        interpreter: interpreter.to_owned(),
        argument,
        handoff,
    })))
}

/// By content as well as by name, since `/etc/passwd` may be a link to a file of any name.
fn is_configuration(name: &str, head: &[u8]) -> bool {
    matches!(name, "passwd" | "group" | "ld.so.cache" | "ld.so.preload")
        || (name.starts_with("ld-musl-") && name.ends_with(".path"))
        || [&b"root:"[..], b"glibc-ld.so.cache", b"ld.so-1.7.0"]
            .iter()
            .any(|magic| head.starts_with(magic))
}

fn alien(head: &[u8]) -> Option<String> {
    let word = |at: usize| Some(u32::from_le_bytes(head.get(at..at + 4)?.try_into().ok()?));
    let (format, cpu) = match head {
        [0xce | 0xcf, 0xfa, 0xed, 0xfe, ..] => ("a Mach-O (macOS)", word(4)?),
        // Java classes share this magic, and have a version of 45 or more where this has a count.
        [0xca, 0xfe, 0xba, 0xbe, 0, 0, 0, 1..20, ..] => ("a Mach-O (macOS) universal", 0),
        [b'M', b'Z', ..] => {
            let header = word(0x3c)? as usize;
            (
                "a PE (Windows)",
                word(header)
                    .filter(|magic| *magic == 0x4550)
                    .and(word(header + 4))?
                    & 0xffff,
            )
        }
        [0, b'a', b's', b'm', ..] => ("a WebAssembly", 0),
        _ => return None,
    };
    let cpu = match cpu {
        0x0100_0007 | 0x8664 => " x86-64",
        0x0100_000c | 0xaa64 => " arm64",
        7 | 0x14c => " i386",
        _ => "",
    };
    Some(format!("{format}{cpu} program"))
}

fn sniff(head: &[u8]) -> Content {
    const MAGIC: [(&[u8], &str); 13] = [
        (b"\x1f\x8b", "a gzip archive"),
        (b"PK\x03\x04", "a zip archive"),
        (b"\xfd7zXZ", "an xz archive"),
        (b"BZh", "a bzip2 archive"),
        (b"\x28\xb5\x2f\xfd", "a zstd archive"),
        (b"!<arch>\n", "an ar archive"),
        (
            b"\xef\xbb\xbf#!",
            "a script with a byte order mark before its #!",
        ),
        (b"version https://git-lfs", "a Git LFS pointer"),
        (b"<", "an HTML or XML page"),
        (b"{\"", "a JSON document"),
        (b"Not Found", "an error page"),
        (b"404", "an error page"),
        (b"403", "an error page"),
    ];
    match MAGIC
        .iter()
        .find(|(magic, _)| head.trim_ascii_start().starts_with(magic))
    {
        Some((_, what)) => Content::Inert(what),
        None if head.is_empty() => Content::Inert("empty"),
        None if head.get(257..262) == Some(b"ustar") => Content::Inert("a tar archive"),
        None if head
            .split(|byte| *byte == b'\n')
            .next()
            .is_some_and(|line| line.contains(&0)) =>
        {
            Content::Inert("data")
        }
        None => Content::Text,
    }
}
