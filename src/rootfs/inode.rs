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

/// What hard links share.
#[derive(Debug, Clone)]
pub struct Inode {
    pub kind: Kind,
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    /// The file capabilities that the kernel insists on granting when it is executed, a bit for
    /// each.
    pub capabilities: u64,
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
            capabilities: 0,
            layer,
            is_implied: false,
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
