//! What is known about one file, apart from its name.

use std::sync::Arc;

use crate::binary::{Content, Elf};

/// The execute bits of the owner, the group and all others.
const ANY_EXECUTE: u32 = 0o111;

#[derive(Debug, Clone)]
pub enum Kind {
    File(Arc<Content>),
    Folder,
    Symlink(Arc<str>),
    Special,
}

/// What a file's `security.capability` attribute grants.
#[derive(Debug, Clone, Copy, Default)]
pub struct FileCapabilities {
    /// A bit for each.
    pub permitted: u64,
    /// The kernel refuses to execute it unless it can grant them all.
    pub are_required: bool,
}

impl FileCapabilities {
    pub(super) fn parse(attribute: &[u8]) -> Option<Self> {
        // The places of the 32-bit words of the kernel's `vfs_cap_data`.
        const FLAGS: usize = 0;
        const PERMITTED_LOW: usize = 1;
        const PERMITTED_HIGH: usize = 3;
        const EFFECTIVE_FLAG: u64 = 1;

        let (words, _) = attribute.as_chunks();
        let word = |place: usize| Some(u64::from(u32::from_le_bytes(*words.get(place)?)));
        let low = word(PERMITTED_LOW)?;
        // The first version of the attribute has no high word.
        let high = word(PERMITTED_HIGH).unwrap_or(0);
        Some(Self {
            permitted: high << 32 | low,
            are_required: word(FLAGS)? & EFFECTIVE_FLAG != 0,
        })
    }
}

/// What hard links share.
#[derive(Debug, Clone)]
pub struct Inode {
    pub kind: Kind,
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    pub capabilities: FileCapabilities,
    /// The place in the manifest of the last layer that wrote it, or wrote inside it.
    pub layer: usize,
    /// A later layer wrote inside this folder without listing it. containerd keeps its mode;
    /// Docker resets it to 0755.
    pub is_implied: bool,
}

impl Inode {
    /// A folder that no entry describes, as the runtime makes it.
    pub(super) fn unlisted_folder(layer: usize) -> Self {
        Self {
            kind: Kind::Folder,
            mode: 0o755,
            uid: 0,
            gid: 0,
            capabilities: FileCapabilities::default(),
            layer,
            is_implied: false,
        }
    }

    pub(super) fn in_layer(&self, layer: usize) -> Self {
        Self {
            layer,
            ..self.clone()
        }
    }

    /// `None` for anything but a regular file.
    pub fn content(&self) -> Option<&Arc<Content>> {
        match &self.kind {
            Kind::File(content) => Some(content),
            _ => None,
        }
    }

    pub fn elf(&self) -> Option<&Elf> {
        self.content()?.elf()
    }

    pub fn is_file(&self) -> bool {
        matches!(self.kind, Kind::File(_))
    }

    pub fn is_folder(&self) -> bool {
        matches!(self.kind, Kind::Folder)
    }

    pub fn has_execute_bit(&self) -> bool {
        self.mode & ANY_EXECUTE != 0
    }
}
