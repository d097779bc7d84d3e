//! Unpacking a layer as a runtime does for an overlay file system: into an empty folder of its own.
//!
//! So it can link to and write through only what it holds itself, and a folder that it merely
//! implies hides a lower file or symlink of that name.

use super::inode::{Inode, Kind};
use super::tree::{FolderId, LeafId, MOST_SYMLINKS, Node, Tree};
use crate::paths::{clip_path, file_name, parent};
use crate::text::name_length;

/// An entry whose name starts with this hides the file that the rest of the name names.
const WHITEOUT_PREFIX: &str = ".wh.";
/// An entry of this name hides all that lower layers put in its folder.
const OPAQUE_WHITEOUT: &str = ".wh..wh..opq";
/// In bytes.
const LONGEST_NAME: usize = 255;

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

/// What is kept of one entry.
pub struct Item {
    pub path: String,
    /// Its `layer` is set when it is looked up, since images may share a layer at different places.
    pub inode: Inode,
    /// The path that it is a hard link to.
    pub hard_link: Option<String>,
}

impl Tree {
    /// The error says why a runtime would refuse the layer.
    pub fn unpack(&mut self, item: Item) -> Result<(), String> {
        let unpacked = self.write(&item.path, item.inode, item.hard_link.as_deref());
        unpacked.map_err(|refusal| format!("/{} {refusal}", clip_path(&item.path)))
    }

    fn write(&mut self, path: &str, inode: Inode, hard_link: Option<&str>) -> Result<(), Refusal> {
        let name = file_name(path);
        if name.is_empty() {
            return Ok(());
        }
        let folder = self.make_folder(parent(path))?;
        if name == OPAQUE_WHITEOUT {
            self.folder_mut(folder).is_opaque = true;
        } else if let Some(hidden) = name.strip_prefix(WHITEOUT_PREFIX) {
            self.write_whiteout(folder, hidden, path);
        } else if name_length(name) > LONGEST_NAME {
            return Err(Refusal::NameTooLong);
        } else if let Some(target) = hard_link {
            self.write_hard_link(folder, name, target, &inode)?;
        } else if inode.is_folder() {
            self.write_folder(folder, name, inode);
        } else {
            self.add_leaf(folder, name, inode);
        }
        Ok(())
    }

    /// The specification spares the files of the whiteout's own layer, but no runtime does.
    fn write_whiteout(&mut self, folder: FolderId, hidden: &str, path: &str) {
        let shown = || clip_path(path);
        if matches!(hidden, "" | "." | "..") {
            self.odd_whiteouts.nameless.get_or_insert_with(shown);
            return;
        }
        if self.remove(folder, hidden) {
            self.odd_whiteouts.late.get_or_insert_with(shown);
        }
        self.white_out(folder, hidden);
    }

    /// A folder written over a folder keeps its children.
    fn write_folder(&mut self, parent: FolderId, name: &str, inode: Inode) {
        let folder = match self.child(parent, name) {
            Some(Node::Folder(existing)) => existing,
            _ => self.add_folder(parent, name),
        };
        self.folder_mut(folder).listed = Some(inode);
    }

    fn write_hard_link(
        &mut self,
        folder: FolderId,
        name: &str,
        target: &str,
        header: &Inode,
    ) -> Result<(), Refusal> {
        // The runtime clears the way first, so a link to itself finds nothing.
        self.remove(folder, name);
        let Some(file) = self.find_leaf(target) else {
            return Err(Refusal::NoLinkTarget(clip_path(target)));
        };
        // The runtime applies each link's header to the file that they share.
        let shared = self.leaf_mut(file);
        shared.mode = header.mode;
        shared.uid = header.uid;
        shared.gid = header.gid;
        shared.capabilities = header.capabilities;
        self.add_hard_link(folder, name, file);
        Ok(())
    }

    fn find_leaf(&mut self, path: &str) -> Option<LeafId> {
        let folder = self.make_folder(parent(path)).ok()?;
        match self.child(folder, file_name(path))? {
            Node::Leaf(leaf) => Some(leaf),
            Node::Folder(_) => None,
        }
    }

    /// Walks to a folder as the unpacking would, making what is not there.
    fn make_folder(&mut self, path: &str) -> Result<FolderId, Refusal> {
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
        match self.child(trail.here(), name) {
            Some(Node::Folder(folder)) => trail.folders.push(folder),
            Some(Node::Leaf(leaf)) => self.follow_symlink(trail, leaf)?,
            None => trail.folders.push(self.add_folder(trail.here(), name)),
        }
        Ok(())
    }

    fn follow_symlink(&mut self, trail: &mut Trail, leaf: LeafId) -> Result<(), Refusal> {
        let Kind::Symlink(target) = self.leaf(leaf).kind.clone() else {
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
    folders: Vec<FolderId>,
    symlinks_followed: usize,
}

impl Trail {
    fn here(&self) -> FolderId {
        self.folders.last().copied().unwrap_or(FolderId::ROOT)
    }
}
