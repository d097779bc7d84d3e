//! One layer's tree of names, as it stands once unpacked into an empty folder.

use std::collections::BTreeMap;

use super::inode::Inode;

/// The kernel follows this many symbolic links in one path.
pub const MOST_SYMLINKS: usize = 40;

#[derive(Debug, Clone, Copy)]
pub struct FolderId(usize);

impl FolderId {
    pub const ROOT: Self = Self(0);
}

/// Hard links have the same.
#[derive(Debug, Clone, Copy)]
pub struct LeafId(usize);

#[derive(Debug, Clone, Copy)]
pub enum Node {
    Folder(FolderId),
    /// Anything else.
    Leaf(LeafId),
}

/// What a layer says about one name in a folder.
#[derive(Debug, Default)]
pub struct Name {
    pub node: Option<Node>,
    /// What lower layers have of this name is hidden.
    pub is_whited_out: bool,
}

#[derive(Debug, Default)]
pub struct Folder {
    /// `None` where the layer writes inside it without listing it.
    pub listed: Option<Inode>,
    /// All that lower layers have in it is hidden.
    pub is_opaque: bool,
    pub names: BTreeMap<Box<str>, Name>,
}

/// The path of the first whiteout of each kind that a runtime may refuse.
#[derive(Debug, Default)]
pub struct OddWhiteouts {
    /// It follows a file of its own layer that has the name which it hides.
    pub late: Option<String>,
    /// It hides no name, as `.wh.` does.
    pub nameless: Option<String>,
}

#[derive(Debug)]
pub struct Tree {
    pub odd_whiteouts: OddWhiteouts,
    /// The root comes first. What was replaced stays in these, out of reach.
    folders: Vec<Folder>,
    leaves: Vec<Inode>,
    names_written: u64,
}

impl Tree {
    pub fn empty() -> Self {
        Self {
            odd_whiteouts: OddWhiteouts::default(),
            folders: vec![Folder::default()],
            leaves: Vec::new(),
            names_written: 0,
        }
    }

    /// Counts those too that were later replaced, since they still take up memory.
    pub fn names_written(&self) -> u64 {
        self.names_written
    }

    pub fn folder(&self, id: FolderId) -> &Folder {
        &self.folders[id.0]
    }

    pub fn folder_mut(&mut self, id: FolderId) -> &mut Folder {
        &mut self.folders[id.0]
    }

    pub fn leaf(&self, id: LeafId) -> &Inode {
        &self.leaves[id.0]
    }

    pub fn leaf_mut(&mut self, id: LeafId) -> &mut Inode {
        &mut self.leaves[id.0]
    }

    pub fn child(&self, folder: FolderId, name: &str) -> Option<Node> {
        self.folder(folder).names.get(name)?.node
    }

    /// In place of whatever had that name.
    pub fn add_folder(&mut self, parent: FolderId, name: &str) -> FolderId {
        let id = FolderId(self.folders.len());
        self.folders.push(Folder::default());
        self.name_mut(parent, name).node = Some(Node::Folder(id));
        id
    }

    /// In place of whatever had that name.
    pub fn add_leaf(&mut self, parent: FolderId, name: &str, inode: Inode) {
        let id = LeafId(self.leaves.len());
        self.leaves.push(inode);
        self.add_hard_link(parent, name, id);
    }

    /// In place of whatever had that name.
    pub fn add_hard_link(&mut self, parent: FolderId, name: &str, target: LeafId) {
        self.name_mut(parent, name).node = Some(Node::Leaf(target));
    }

    /// Whether the layer had anything of that name.
    pub fn remove(&mut self, parent: FolderId, name: &str) -> bool {
        let said = self.folder_mut(parent).names.get_mut(name);
        said.and_then(|said| said.node.take()).is_some()
    }

    pub fn white_out(&mut self, parent: FolderId, name: &str) {
        self.name_mut(parent, name).is_whited_out = true;
    }

    fn name_mut(&mut self, parent: FolderId, name: &str) -> &mut Name {
        self.names_written += 1;
        let names = &mut self.folder_mut(parent).names;
        names.entry(name.into()).or_default()
    }

    pub fn shrink_to_fit(&mut self) {
        self.folders.shrink_to_fit();
        self.leaves.shrink_to_fit();
    }
}
