//! The kinds of file that matter to starting a container.

use std::io::BufRead;

use super::alien::Alien;
use super::allowance::Allowance;
use super::elf::Elf;
use super::head::extend_head;
use super::inert;
use super::script::Script;
use crate::fault::Result;
use crate::paths::file_name;

/// Enough to tell every kind from the others. Of most files, no more is looked at.
const HEAD_LENGTH: usize = 512;

#[derive(Debug)]
pub enum Content {
    Elf(Box<Elf>),
    Script(Box<Script>),
    /// A program for another operating system.
    Alien(Alien),
    /// A file that the runtime or the loader reads, whole.
    Kept(Vec<u8>),
    /// Text with no `#!`, kept whole because its name says that a shell or node may read it.
    Source(String),
    /// Any other text that a shell might run, though the kernel will not.
    Text,
    /// Nothing that can run, such as "an HTML page".
    Inert(&'static str),
}

impl Content {
    /// Reads as much of `file` as it needs. Files are kept whole while the allowance lasts.
    pub fn read(
        file: &mut impl BufRead,
        path: &str,
        size: u64,
        allowance: &mut Allowance,
    ) -> Result<Self> {
        let mut head = Vec::with_capacity(HEAD_LENGTH);
        extend_head(&mut head, file, HEAD_LENGTH as u64)?;
        if head.starts_with(b"\x7fELF") {
            return Ok(match Elf::read(head, file, size)? {
                Some(elf) => Self::Elf(Box::new(elf)),
                None => Self::Inert("an ELF file with a damaged header"),
            });
        }
        if head.starts_with(b"#!") {
            return Ok(match Script::read(head, file, size, allowance)? {
                Some(script) => Self::Script(Box::new(script)),
                None => Self::Text,
            });
        }
        let name = file_name(path);
        if is_configuration(name, &head) && allowance.admit_configuration(size) {
            extend_head(&mut head, file, size)?;
            return Ok(Self::Kept(head));
        }
        if let Some(alien) = Alien::recognise(&head) {
            return Ok(Self::Alien(alien));
        }
        let inert = inert::recognise(&head);
        let is_own_package = name == "package.json" && !path.contains("node_modules/");
        let is_source = is_own_package || (inert.is_none() && is_named_for_a_shell(name));
        if is_source && allowance.admit_script(size) {
            extend_head(&mut head, file, size)?;
            return Ok(Self::Source(String::from_utf8_lossy(&head).into_owned()));
        }
        Ok(inert.map_or(Self::Text, Self::Inert))
    }

    /// All of a script or a source, if it was kept.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Script(script) => script.text.as_deref(),
            Self::Source(text) => Some(text),
            Self::Inert(inert::EMPTY) => Some(""),
            _ => None,
        }
    }

    /// Whether a shell reads it, when another shell runs it as a command.
    pub fn is_for_a_shell(&self) -> bool {
        match self {
            Self::Script(script) => script.is_for_a_shell(),
            Self::Source(_) | Self::Text => true,
            _ => false,
        }
    }

    pub fn elf(&self) -> Option<&Elf> {
        match self {
            Self::Elf(elf) => Some(elf),
            _ => None,
        }
    }

    /// Reads as the end of a sentence: "the file is {description}".
    pub fn describe(&self) -> String {
        match self {
            Self::Elf(elf) => elf.describe(),
            Self::Script(_) => "a script".into(),
            Self::Alien(alien) => format!("a {alien} program"),
            Self::Kept(_) | Self::Source(_) | Self::Text => "text with no #! line".into(),
            Self::Inert(what) => (*what).into(),
        }
    }
}

/// Whether the runtime or the loader may read the file. It goes by content as well as by name,
/// since `/etc/passwd` may be a link to a file of any name.
fn is_configuration(name: &str, head: &[u8]) -> bool {
    const KNOWN_STARTS: [&[u8]; 3] = [b"root:", b"glibc-ld.so.cache", b"ld.so-1.7.0"];

    let has_known_name = matches!(name, "passwd" | "group" | "ld.so.cache" | "ld.so.preload");
    let is_musl_path_file = name.starts_with("ld-musl-") && name.ends_with(".path");
    has_known_name || is_musl_path_file || KNOWN_STARTS.iter().any(|start| head.starts_with(start))
}

fn is_named_for_a_shell(name: &str) -> bool {
    let last_part = name.rsplit('.').next().unwrap_or_default();
    matches!(
        last_part,
        "sh" | "bash" | "env" | "envsh" | "envvars" | "activate" | "profile" | "bashrc"
    )
}
