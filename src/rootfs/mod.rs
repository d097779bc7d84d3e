//! The file system that a runtime would build from an image's layers.

mod apply;
mod layer;
mod lookup;

use std::collections::BTreeMap;
use std::sync::Arc;

pub use layer::Layer;
pub use lookup::{Found, Miss, Permission, Viewer};

use crate::binary::Content;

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
    /// The file capabilities that the kernel insists on granting when it is executed, a bit for each.
    pub capabilities: u64,
    /// The place in the manifest of the last layer that wrote it, or wrote inside it.
    pub layer: usize,
    /// A later layer wrote inside this folder without listing it. containerd keeps its mode; Docker resets it to 0755.
    pub is_implied: bool,
}

impl Inode {
    pub fn content(&self) -> Option<&Arc<Content>> {
        match &self.kind {
            Kind::File(content) => Some(content),
            _ => None,
        }
    }
}

#[derive(Debug)]
struct Node {
    inode: usize,
    children: BTreeMap<Box<str>, usize>,
}

/// A reason why a runtime would refuse to unpack a layer.
#[derive(Debug)]
pub struct Defect {
    pub layer: usize,
    pub message: String,
}

#[derive(Debug)]
pub struct Rootfs {
    /// The root comes first.
    nodes: Vec<Node>,
    inodes: Vec<Inode>,
    pub defect: Option<Defect>,
}

impl Rootfs {
    fn inode(&self, node: usize) -> &Inode {
        &self.inodes[self.nodes[node].inode]
    }

    /// Calls `visit` with every regular file and its real path, in order of name.
    pub fn each_file(&self, mut visit: impl FnMut(&str, &Inode)) {
        let mut path = String::new();
        let mut open = vec![(0, self.nodes[0].children.iter())];
        while let Some((length, children)) = open.last_mut() {
            let Some((name, &node)) = children.next() else {
                open.pop();
                continue;
            };
            path.truncate(*length);
            path.push('/');
            path.push_str(name);
            match self.inode(node).kind {
                Kind::Folder => open.push((path.len(), self.nodes[node].children.iter())),
                Kind::File(_) => visit(&path, self.inode(node)),
                _ => {}
            }
        }
    }
}
