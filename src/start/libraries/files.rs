//! What the loader sees when it opens a file.

use std::sync::Arc;

use crate::binary::{Content, ElfKind, Machine};
use crate::rootfs::{Inode, Permission};
use crate::start::process::Process;

/// What the file is, if it is not something that this machine can load.
pub fn unloadable(inode: &Inode, machine: Machine) -> Option<String> {
    let Some(content) = inode.content() else {
        return Some("not a regular file".into());
    };
    match content.as_ref() {
        Content::Elf(elf) if elf.machine == machine && elf.kind != ElfKind::Other => {
            elf.damage.map(str::to_owned)
        }
        Content::Source(_) | Content::Text => Some("text".into()),
        other => Some(other.describe()),
    }
}

/// `None` unless it is a regular file that the process may read.
pub fn readable_content(process: &Process, path: &str) -> Option<Arc<Content>> {
    let file = process.find(path).ok()?;
    if !process.viewer.may(Permission::Read, &file.inode) {
        return None;
    }
    file.inode.content().cloned()
}

/// Likewise, and `None` too if the file was not kept.
pub fn readable_text(process: &Process, path: &str) -> Option<String> {
    match readable_content(process, path)?.as_ref() {
        Content::Kept(bytes) => Some(String::from_utf8_lossy(bytes).into_owned()),
        _ => None,
    }
}
