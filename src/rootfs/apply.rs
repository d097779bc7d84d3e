//! Stacking layers as overlay file systems do, which is how Docker, containerd and CRI-O all run by default.
//!
//! Each layer is unpacked into an empty folder of its own. So it can link to and write through only what it holds
//! itself, and a folder that it merely implies hides a lower file or symlink of that name.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::layer::Item;
use super::lookup::MOST_LINKS;
use super::{Defect, Inode, Kind, Layer, Node, Rootfs};
use crate::fault::{Fault, Result};
use crate::limits::{Limit, Limits};
use crate::text::clip;

const WHITEOUT: &str = ".wh.";
const OPAQUE: &str = ".wh..wh..opq";
const LONGEST_NAME: usize = 255;

fn implied_folder(layer: usize) -> Inode {
    Inode {
        kind: Kind::Folder,
        mode: 0o755,
        uid: 0,
        gid: 0,
        capabilities: 0,
        layer,
        is_implied: false,
    }
}

impl Rootfs {
    pub fn new(layers: &[Arc<Layer>], limits: &Limits) -> Result<Self> {
        let nodes = vec![Node {
            inode: 0,
            children: BTreeMap::new(),
        }];
        let mut rootfs = Self {
            nodes,
            inodes: vec![implied_folder(0)],
            defect: None,
        };
        for (layer, items) in layers.iter().map(|layer| &layer.items).enumerate() {
            for item in items {
                if let Err(why) = rootfs.apply(item, layer) {
                    rootfs.defect.get_or_insert(Defect {
                        layer,
                        message: format!("/{} {why}", clip(&item.path, 300)),
                    });
                }
                let within = limits.check(Limit::Entries, rootfs.nodes.len() as u64 - 1);
                within.map_err(|exceeded| Fault::limit("the image's list of files", exceeded))?;
            }
        }
        Ok(rootfs)
    }

    fn apply(&mut self, item: &Item, layer: usize) -> Result<(), String> {
        let (folder, name) = item.path.rsplit_once('/').unwrap_or(("", &item.path));
        if name.is_empty() {
            // The container's own top layer decides the mode of the root.
            return Ok(());
        }
        let parent = self.make_folder(folder, layer)?;
        if name == OPAQUE {
            self.hide_lower_inside(parent, layer);
        } else if let Some(hidden) = name.strip_prefix(WHITEOUT) {
            match self.nodes[parent].children.get(hidden) {
                Some(&node) if self.inode(node).layer == layer => {
                    self.hide_lower_inside(node, layer)
                }
                _ => drop(self.nodes[parent].children.remove(hidden)),
            }
        } else if name.chars().count() > LONGEST_NAME {
            return Err("has a name too long for any Linux file system".into());
        } else if let Some(target) = &item.hard_link {
            let inode = self.own_file(target, layer).ok_or_else(|| {
                format!(
                    "is a hard link to /{}, which is not a file of that layer",
                    clip(target, 300)
                )
            })?;
            // The runtime applies each link's header to the file that they share.
            let shared = &mut self.inodes[inode];
            (shared.mode, shared.uid, shared.gid) =
                (item.inode.mode, item.inode.uid, item.inode.gid);
            shared.capabilities = item.inode.capabilities;
            self.link(parent, name, inode);
        } else {
            let inode = Inode {
                layer,
                ..item.inode.clone()
            };
            match (self.nodes[parent].children.get(name), &inode.kind) {
                (Some(&node), Kind::Folder) if matches!(self.inode(node).kind, Kind::Folder) => {
                    self.inodes[self.nodes[node].inode] = inode;
                }
                _ => drop(self.add(parent, name, inode)),
            }
        }
        Ok(())
    }

    fn add(&mut self, parent: usize, name: &str, inode: Inode) -> usize {
        self.inodes.push(inode);
        self.link(parent, name, self.inodes.len() - 1)
    }

    fn link(&mut self, parent: usize, name: &str, inode: usize) -> usize {
        let node = self.nodes.len();
        self.nodes.push(Node {
            inode,
            children: BTreeMap::new(),
        });
        self.nodes[parent].children.insert(name.into(), node);
        node
    }

    fn own_file(&mut self, path: &str, layer: usize) -> Option<usize> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let parent = self.make_folder(folder, layer).ok()?;
        let node = *self.nodes[parent].children.get(name)?;
        (self.inode(node).layer == layer && !matches!(self.inode(node).kind, Kind::Folder))
            .then_some(self.nodes[node].inode)
    }

    /// Walks to a folder as this layer's unpacking would, making what is not there.
    fn make_folder(&mut self, path: &str, layer: usize) -> Result<usize, String> {
        let mut trail = vec![0];
        self.walk_making(&mut trail, path, layer, &mut 0)?;
        Ok(trail[trail.len() - 1])
    }

    fn walk_making(
        &mut self,
        trail: &mut Vec<usize>,
        path: &str,
        layer: usize,
        links: &mut usize,
    ) -> Result<(), String> {
        if path.starts_with('/') {
            trail.truncate(1);
        }
        for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
            if name == ".." {
                trail.truncate(trail.len().max(2) - 1);
                continue;
            }
            let parent = trail[trail.len() - 1];
            let found = self.nodes[parent]
                .children
                .get(name)
                .map(|&node| (node, &mut self.inodes[self.nodes[node].inode]));
            match found {
                Some((
                    node,
                    inode @ Inode {
                        kind: Kind::Folder, ..
                    },
                )) => {
                    inode.is_implied |= inode.layer != layer;
                    inode.layer = layer;
                    trail.push(node);
                }
                Some((_, inode)) if inode.layer == layer => {
                    *links += 1;
                    let Kind::Symlink(target) = inode.kind.clone() else {
                        return Err("lies under a file".into());
                    };
                    if *links > MOST_LINKS {
                        return Err("lies under a loop of symbolic links".into());
                    }
                    self.walk_making(trail, &target, layer, links)?;
                }
                _ => trail.push(self.add(parent, name, implied_folder(layer))),
            }
        }
        Ok(())
    }

    /// A whiteout hides only what came from below, wherever in its own layer it stands.
    fn hide_lower_inside(&mut self, folder: usize, layer: usize) {
        let mut pending = vec![folder];
        while let Some(node) = pending.pop() {
            let mut children = std::mem::take(&mut self.nodes[node].children);
            children.retain(|_, child| self.inode(*child).layer == layer);
            pending.extend(children.values());
            self.nodes[node].children = children;
        }
    }
}
