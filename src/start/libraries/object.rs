//! The ELF files that a process has loaded: its program, its loader and its libraries.

use std::sync::{Arc, LazyLock};

use super::loader::Libc;
use crate::binary::{Content, Dynamic};
use crate::paths::parent;
use crate::rootfs::Found;

/// A place in the order of loading.
pub type ObjectId = usize;

/// Made only of a file whose dynamic section was read.
pub struct Object {
    /// What it was asked for as.
    name: String,
    /// Where it was found, with its links not resolved.
    pub path: String,
    /// What `$ORIGIN` means inside it.
    pub origin: String,
    content: Arc<Content>,
    needed_by: Option<ObjectId>,
}

impl Object {
    /// A program or its loader. The kernel resolves their links, so `$ORIGIN` is the real folder.
    pub fn started_by_kernel(path: &str, file: &Found) -> Option<Self> {
        Some(Self {
            name: path.to_owned(),
            path: path.to_owned(),
            origin: parent(&file.path).to_owned(),
            content: content_with_dynamic(file)?,
            needed_by: None,
        })
    }

    /// A library keeps the folder that it was found in.
    pub fn library(name: &str, path: &str, file: &Found, needed_by: ObjectId) -> Option<Self> {
        Some(Self {
            name: name.to_owned(),
            path: path.to_owned(),
            origin: parent(path).to_owned(),
            content: content_with_dynamic(file)?,
            needed_by: Some(needed_by),
        })
    }

    pub fn dynamic(&self) -> &Dynamic {
        static EMPTY: LazyLock<Dynamic> = LazyLock::new(Dynamic::default);
        dynamic_of(&self.content).unwrap_or(&EMPTY)
    }

    /// Or the loader, which has no list of folders.
    pub fn is_program(&self) -> bool {
        self.needed_by.is_none()
    }

    /// Whether a need for `name` counts as met by it. musl never reads a library's own name.
    fn answers_to(&self, name: &str, libc: Libc) -> bool {
        let is_own_name = self.dynamic().soname.as_deref() == Some(name);
        self.name == name || (libc == Libc::Glibc && is_own_name)
    }
}

fn dynamic_of(content: &Content) -> Option<&Dynamic> {
    content.elf()?.dynamic.as_ref()
}

fn content_with_dynamic(file: &Found) -> Option<Arc<Content>> {
    let content = file.inode.content()?;
    dynamic_of(content).map(|_| content.clone())
}

pub struct Objects {
    /// The program, its loader, then libraries in the order of loading.
    pub list: Vec<Object>,
}

impl Objects {
    pub const PROGRAM: ObjectId = 0;

    pub fn new(program: Object, loader: Object) -> Self {
        Self {
            list: vec![program, loader],
        }
    }

    pub fn program_path(&self) -> &str {
        &self.list[Self::PROGRAM].path
    }

    pub fn named(&self, name: &str, libc: Libc) -> Option<&Object> {
        self.list
            .iter()
            .find(|object| object.answers_to(name, libc))
    }

    /// `object`, then the one that needed it, and so on up to the program.
    pub fn lineage<'a>(&'a self, object: &'a Object) -> impl Iterator<Item = &'a Object> {
        std::iter::successors(Some(object), |object| Some(&self.list[object.needed_by?]))
    }
}
