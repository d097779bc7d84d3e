//! Layers seen through one another as overlay file systems show them, which is how Docker,
//! containerd and CRI-O all run by default.
//!
//! Nothing is copied: a name is looked for in each layer from the top. So a layer is held once,
//! however many images it is part of.

use std::cmp::Reverse;
use std::sync::Arc;

use itertools::Itertools;

use super::inode::Inode;
use super::layer::Layer;
use super::tree::{Folder, FolderId, Name, Node, OddWhiteouts, Tree};
use crate::fault::Result;
use crate::limits::{Limit, Limits};

#[derive(Debug)]
pub struct Rootfs {
    /// The lowest first.
    layers: Vec<Arc<Layer>>,
}

/// A reason why a runtime would refuse to unpack a layer.
#[derive(Debug)]
pub struct Defect<'a> {
    pub layer: usize,
    pub message: &'a str,
}

impl Rootfs {
    /// Stacks `layers`, the lowest first.
    pub fn new(layers: &[Arc<Layer>], limits: &Limits) -> Result<Self> {
        let names = layers.iter().map(|layer| layer.tree.names_written()).sum();
        limits.enforce(Limit::Entries, names, "the image's list of files")?;
        let layers = layers.to_vec();
        Ok(Self { layers })
    }

    /// The first that a runtime would meet.
    pub fn defect(&self) -> Option<Defect<'_>> {
        self.layers.iter().enumerate().find_map(|(place, layer)| {
            Some(Defect {
                layer: place,
                message: layer.defect.as_deref()?,
            })
        })
    }

    /// Of each layer, the lowest first.
    pub fn odd_whiteouts(&self) -> impl Iterator<Item = &OddWhiteouts> {
        self.layers.iter().map(|layer| &layer.tree.odd_whiteouts)
    }

    pub(super) fn root(&self) -> Visible<'_> {
        let top_first = self.layers.iter().enumerate().rev();
        let roots = top_first.map(|(place, layer)| Part {
            layer: place,
            tree: &layer.tree,
            folder: layer.tree.folder(FolderId::ROOT),
        });
        Visible {
            // The container's own top layer decides the mode of the root.
            inode: Inode::unlisted_folder(0),
            parts: down_to_opaque(roots),
        }
    }

    /// Calls `visit` with every regular file and its real path, in order of name.
    pub fn each_file(&self, mut visit: impl FnMut(&str, &Inode)) {
        let mut path = String::new();
        // Each with the length of its path.
        let mut open_folders = vec![(0, self.root().children())];
        while let Some((path_length, unvisited)) = open_folders.last_mut() {
            let Some((name, child)) = unvisited.next() else {
                open_folders.pop();
                continue;
            };
            path.truncate(*path_length);
            path.push('/');
            path.push_str(name);
            if child.inode.is_folder() {
                open_folders.push((path.len(), child.children()));
            } else if child.inode.is_file() {
                visit(&path, &child.inode);
            }
        }
    }
}

/// What a container sees at one path.
pub(super) struct Visible<'a> {
    pub inode: Inode,
    /// Of a folder, those whose names show in it, from the top.
    parts: Vec<Part<'a>>,
}

/// One layer's share of a folder.
#[derive(Clone, Copy)]
struct Part<'a> {
    /// Its place in the manifest.
    layer: usize,
    tree: &'a Tree,
    folder: &'a Folder,
}

impl<'a> Visible<'a> {
    pub fn child(&self, name: &str) -> Option<Self> {
        let said_by = |part: &Part<'a>| Some((*part, part.folder.names.get(name)?));
        Self::of(self.parts.iter().filter_map(said_by))
    }

    /// In order of name.
    pub fn children(self) -> impl Iterator<Item = (&'a str, Self)> {
        let names_of = |part: Part<'a>| {
            let names = part.folder.names.iter();
            names.map(move |(name, said)| (&**name, part, said))
        };
        let order = |(name, part, _): &(&'a str, Part<'a>, &'a Name)| (*name, Reverse(part.layer));
        let all = self.parts.into_iter().map(names_of);
        let mut all = all.kmerge_by(move |a, b| order(a) < order(b)).peekable();
        std::iter::from_fn(move || {
            loop {
                let (name, ..) = *all.peek()?;
                let mut alike = all.peeking_take_while(|(other, ..)| *other == name);
                let child = Self::of(alike.by_ref().map(|(_, part, said)| (part, said)));
                alike.for_each(drop);
                if let Some(child) = child {
                    return Some((name, child));
                }
            }
        })
    }

    /// From what each layer says about one name, top first. Folders merge, down to a whiteout or to
    /// anything that is no folder.
    fn of(sayings: impl Iterator<Item = (Part<'a>, &'a Name)>) -> Option<Self> {
        let mut folders = Vec::new();
        for (parent, name) in sayings {
            match name.node {
                Some(Node::Folder(id)) => folders.push(Part {
                    folder: parent.tree.folder(id),
                    ..parent
                }),
                Some(Node::Leaf(id)) if folders.is_empty() => {
                    return Some(Self {
                        inode: parent.tree.leaf(id).in_layer(parent.layer),
                        parts: Vec::new(),
                    });
                }
                Some(Node::Leaf(_)) | None => break,
            }
            if name.is_whited_out {
                break;
            }
        }
        Some(Self {
            inode: inode_of_folder(&folders)?,
            parts: down_to_opaque(folders.into_iter()),
        })
    }
}

/// A folder keeps the owner and mode that it was last listed with. `None` if there are no parts.
fn inode_of_folder(parts: &[Part]) -> Option<Inode> {
    let top = parts.first()?;
    let Some(listed) = parts.iter().find_map(|part| part.folder.listed.as_ref()) else {
        return Some(Inode::unlisted_folder(top.layer));
    };
    Some(Inode {
        is_implied: top.folder.listed.is_none(),
        ..listed.in_layer(top.layer)
    })
}

fn down_to_opaque<'a>(top_first: impl Iterator<Item = Part<'a>>) -> Vec<Part<'a>> {
    let shown = top_first.take_while_inclusive(|part| !part.folder.is_opaque);
    shown.collect()
}
