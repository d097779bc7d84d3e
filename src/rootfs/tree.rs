//! The tree of names, each of which leads to an inode.

use std::collections::{BTreeMap, btree_map};

use super::inode::{Inode, Kind};

/// The kernel follows this many symbolic links in one path.
pub const MOST_SYMLINKS: usize = 40;

/// One name in the tree.
#[derive(Debug, Clone, Copy)]
pub struct NodeId(usize);

impl NodeId {
    pub const ROOT: Self = Self(0);
}

#[derive(Debug, Clone, Copy)]
struct InodeId(usize);

type Children = BTreeMap<Box<str>, NodeId>;

#[derive(Debug)]
struct Node {
    inode: InodeId,
    children: Children,
}

/// A reason why a runtime would refuse to unpack a layer.
#[derive(Debug)]
pub struct Defect {
    pub layer: usize,
    pub message: String,
}

#[derive(Debug)]
pub struct Rootfs {
    /// The root comes first. A node that is replaced or hidden stays here, out of reach.
    nodes: Vec<Node>,
    inodes: Vec<Inode>,
    /// The first that was met.
    pub defect: Option<Defect>,
}

/// A folder that `each_file` is part of the way through.
struct OpenFolder<'a> {
    path_length: usize,
    unvisited: btree_map::Iter<'a, Box<str>, NodeId>,
}

impl Rootfs {
    pub(super) fn empty() -> Self {
        let root = Node {
            inode: InodeId(0),
            children: Children::new(),
        };
        Self {
            nodes: vec![root],
            inodes: vec![Inode::unlisted_folder(0)],
            defect: None,
        }
    }

    /// Counts those too that were later replaced or hidden, since they still take up memory.
    pub(super) fn names_added(&self) -> usize {
        self.nodes.len() - 1
    }

    pub(super) fn inode(&self, node: NodeId) -> &Inode {
        &self.inodes[self.nodes[node.0].inode.0]
    }

    pub(super) fn inode_mut(&mut self, node: NodeId) -> &mut Inode {
        &mut self.inodes[self.nodes[node.0].inode.0]
    }

    pub(super) fn children(&self, folder: NodeId) -> &Children {
        &self.nodes[folder.0].children
    }

    pub(super) fn children_mut(&mut self, folder: NodeId) -> &mut Children {
        &mut self.nodes[folder.0].children
    }

    pub(super) fn child(&self, folder: NodeId, name: &str) -> Option<NodeId> {
        self.children(folder).get(name).copied()
    }

    /// Gives `name` to a new inode, in place of whatever had that name.
    pub(super) fn add(&mut self, folder: NodeId, name: &str, inode: Inode) -> NodeId {
        let id = InodeId(self.inodes.len());
        self.inodes.push(inode);
        self.add_name(folder, name, id)
    }

    /// Gives `name` to the inode of `target` too, in place of whatever had that name.
    pub(super) fn add_hard_link(&mut self, folder: NodeId, name: &str, target: NodeId) {
        self.add_name(folder, name, self.nodes[target.0].inode);
    }

    fn add_name(&mut self, folder: NodeId, name: &str, inode: InodeId) -> NodeId {
        let node = NodeId(self.nodes.len());
        self.nodes.push(Node {
            inode,
            children: Children::new(),
        });
        self.children_mut(folder).insert(name.into(), node);
        node
    }

    /// Calls `visit` with every regular file and its real path, in order of name.
    pub fn each_file(&self, mut visit: impl FnMut(&str, &Inode)) {
        let mut path = String::new();
        let mut open_folders = vec![OpenFolder {
            path_length: 0,
            unvisited: self.children(NodeId::ROOT).iter(),
        }];
        while let Some(folder) = open_folders.last_mut() {
            let Some((name, &node)) = folder.unvisited.next() else {
                open_folders.pop();
                continue;
            };
            path.truncate(folder.path_length);
            path.push('/');
            path.push_str(name);
            let inode = self.inode(node);
            match inode.kind {
                Kind::Folder => open_folders.push(OpenFolder {
                    path_length: path.len(),
                    unvisited: self.children(node).iter(),
                }),
                Kind::File(_) => visit(&path, inode),
                Kind::Symlink(_) | Kind::Special => {}
            }
        }
    }
}
