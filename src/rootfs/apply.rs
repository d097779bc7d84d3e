//! Stacking layers as overlay file systems do, which is how Docker, containerd and CRI-O all run
//! by default.
//!
//! Each layer is unpacked into an empty folder of its own. So it can link to and write through only
//! what it holds itself, and a folder that it merely implies hides a lower file or symlink of that
//! name.

use std::sync::Arc;

use super::inode::{Inode, Kind};
use super::layer::{Item, Layer};
use super::tree::{Defect, MOST_SYMLINKS, NodeId, Rootfs};
use crate::fault::Result;
use crate::limits::{Limit, Limits};
use crate::text::{clip, name_length};

/// An entry whose name starts with this hides the file that the rest of the name names.
const WHITEOUT_PREFIX: &str = ".wh.";
/// An entry of this name hides all that lower layers put in its folder.
const OPAQUE_WHITEOUT: &str = ".wh..wh..opq";
/// In bytes.
const LONGEST_NAME: usize = 255;
const LONGEST_QUOTED_PATH: usize = 300;

/// Why a runtime would refuse an entry. Reads as the rest of a sentence that starts with its path.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("has a name too long for any Linux file system")]
    NameTooLong,
    #[error("is a hard link to /{0}, which is not a file of that layer")]
    NoLinkTarget(String),
    #[error("lies under a file")]
    UnderFile,
    #[error("lies under a loop of symbolic links")]
    UnderSymlinkLoop,
}

impl Rootfs {
    /// Stacks `layers`, the lowest first.
    pub fn new(layers: &[Arc<Layer>], limits: &Limits) -> Result<Self> {
        let mut rootfs = Self::empty();
        for (place, layer) in layers.iter().enumerate() {
            let mut unpacker = Unpacker {
                rootfs: &mut rootfs,
                layer: place,
            };
            unpacker.unpack_all(&layer.items, limits)?;
        }
        Ok(rootfs)
    }
}

/// Puts one layer on top of those below it.
struct Unpacker<'a> {
    rootfs: &'a mut Rootfs,
    /// The layer's place in the manifest.
    layer: usize,
}

impl Unpacker<'_> {
    fn unpack_all(&mut self, items: &[Item], limits: &Limits) -> Result<()> {
        for item in items {
            if let Err(refusal) = self.unpack(item) {
                self.rootfs.defect.get_or_insert(Defect {
                    layer: self.layer,
                    message: format!("/{} {refusal}", clip(&item.path, LONGEST_QUOTED_PATH)),
                });
            }
            limits.enforce(
                Limit::Entries,
                self.rootfs.names_added() as u64,
                "the image's list of files",
            )?;
        }
        Ok(())
    }

    fn unpack(&mut self, item: &Item) -> Result<(), Refusal> {
        let (folder, name) = folder_and_name(&item.path);
        if name.is_empty() {
            // The container's own top layer decides the mode of the root.
            return Ok(());
        }
        let folder = self.make_folder(folder)?;
        if name == OPAQUE_WHITEOUT {
            self.hide_lower_inside(folder);
        } else if let Some(hidden) = name.strip_prefix(WHITEOUT_PREFIX) {
            self.hide_lower(folder, hidden);
        } else if name_length(name) > LONGEST_NAME {
            return Err(Refusal::NameTooLong);
        } else if let Some(target) = &item.hard_link {
            self.write_hard_link(folder, name, target, &item.inode)?;
        } else {
            self.write(folder, name, &item.inode);
        }
        Ok(())
    }

    /// A folder written over a folder keeps its children. Anything else replaces what was there.
    fn write(&mut self, folder: NodeId, name: &str, inode: &Inode) {
        let inode = Inode {
            layer: self.layer,
            ..inode.clone()
        };
        match self.rootfs.child(folder, name) {
            Some(existing) if inode.is_folder() && self.rootfs.inode(existing).is_folder() => {
                *self.rootfs.inode_mut(existing) = inode;
            }
            _ => {
                self.rootfs.add(folder, name, inode);
            }
        }
    }

    fn write_hard_link(
        &mut self,
        folder: NodeId,
        name: &str,
        target: &str,
        header: &Inode,
    ) -> Result<(), Refusal> {
        let Some(file) = self.find_own_file(target) else {
            return Err(Refusal::NoLinkTarget(clip(target, LONGEST_QUOTED_PATH)));
        };
        // The runtime applies each link's header to the file that they share.
        let shared = self.rootfs.inode_mut(file);
        shared.mode = header.mode;
        shared.uid = header.uid;
        shared.gid = header.gid;
        shared.capabilities = header.capabilities;
        self.rootfs.add_hard_link(folder, name, file);
        Ok(())
    }

    /// What this very layer put at `path`, unless that is a folder.
    fn find_own_file(&mut self, path: &str) -> Option<NodeId> {
        let (folder, name) = folder_and_name(path);
        let folder = self.make_folder(folder).ok()?;
        let node = self.rootfs.child(folder, name)?;
        let is_own_file = self.is_own(node) && !self.rootfs.inode(node).is_folder();
        is_own_file.then_some(node)
    }

    fn is_own(&self, node: NodeId) -> bool {
        self.rootfs.inode(node).layer == self.layer
    }

    /// A whiteout hides only what came from below, wherever in its own layer it stands.
    fn hide_lower(&mut self, folder: NodeId, name: &str) {
        match self.rootfs.child(folder, name) {
            Some(node) if self.is_own(node) => self.hide_lower_inside(node),
            _ => {
                self.rootfs.children_mut(folder).remove(name);
            }
        }
    }

    fn hide_lower_inside(&mut self, folder: NodeId) {
        let mut pending = vec![folder];
        while let Some(node) = pending.pop() {
            let mut children = std::mem::take(self.rootfs.children_mut(node));
            children.retain(|_, child| self.is_own(*child));
            pending.extend(children.values());
            *self.rootfs.children_mut(node) = children;
        }
    }

    /// Walks to a folder as this layer's unpacking would, making what is not there.
    fn make_folder(&mut self, path: &str) -> Result<NodeId, Refusal> {
        let mut trail = Trail::default();
        self.make_path(&mut trail, path)?;
        Ok(trail.here())
    }

    fn make_path(&mut self, trail: &mut Trail, path: &str) -> Result<(), Refusal> {
        if path.starts_with('/') {
            trail.folders.clear();
        }
        for name in path.split('/') {
            match name {
                "" | "." => {}
                ".." => {
                    trail.folders.pop();
                }
                name if name_length(name) > LONGEST_NAME => return Err(Refusal::NameTooLong),
                name => self.make_step(trail, name)?,
            }
        }
        Ok(())
    }

    fn make_step(&mut self, trail: &mut Trail, name: &str) -> Result<(), Refusal> {
        match self.rootfs.child(trail.here(), name) {
            Some(node) if self.rootfs.inode(node).is_folder() => {
                self.claim_folder(node);
                trail.folders.push(node);
            }
            Some(node) if self.is_own(node) => self.follow_symlink(trail, node)?,
            _ => {
                let folder = Inode::unlisted_folder(self.layer);
                let node = self.rootfs.add(trail.here(), name, folder);
                trail.folders.push(node);
            }
        }
        Ok(())
    }

    /// Notes that this layer writes inside the folder.
    fn claim_folder(&mut self, folder: NodeId) {
        let inode = self.rootfs.inode_mut(folder);
        if inode.layer != self.layer {
            inode.layer = self.layer;
            inode.is_implied = true;
        }
    }

    fn follow_symlink(&mut self, trail: &mut Trail, node: NodeId) -> Result<(), Refusal> {
        let Kind::Symlink(target) = self.rootfs.inode(node).kind.clone() else {
            return Err(Refusal::UnderFile);
        };
        trail.symlinks_followed += 1;
        if trail.symlinks_followed > MOST_SYMLINKS {
            return Err(Refusal::UnderSymlinkLoop);
        }
        self.make_path(trail, &target)
    }
}

/// How far a walk has come.
#[derive(Default)]
struct Trail {
    /// From below the root down to where the walk stands.
    folders: Vec<NodeId>,
    symlinks_followed: usize,
}

impl Trail {
    fn here(&self) -> NodeId {
        self.folders.last().copied().unwrap_or(NodeId::ROOT)
    }
}

fn folder_and_name(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}
