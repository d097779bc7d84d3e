//! Path lookup as the kernel does it, for one user, inside the root.

use super::inode::{Inode, Kind};
use super::overlay::{Rootfs, Visible};
use super::tree::MOST_SYMLINKS;
use super::viewer::{Permission, Viewer};

/// `real_path` takes a path that lacks this many folders for a loop.
const MOST_MISSING_FOLDERS: usize = 256;

#[derive(Debug, Clone)]
pub struct Found {
    /// With every link resolved.
    pub path: String,
    pub inode: Inode,
}

/// Why a path leads to nothing.
#[derive(Debug, Clone)]
pub enum Miss {
    Absent {
        /// The real path, as far as the walk got.
        path: String,
        /// The last symbolic link that was followed on the way there.
        link: Option<String>,
    },
    NotAFolder(String),
    Loop,
    /// The viewer may not enter this folder.
    Denied(Box<Found>),
    /// The path leads into a mount, so the image cannot tell.
    Supplied,
}

impl Rootfs {
    pub fn find(&self, path: &str, viewer: &Viewer) -> Result<Found, Miss> {
        let walk = self.walk(path, viewer)?;
        walk.found().ok_or_else(|| Miss::Absent {
            path: path.to_owned(),
            link: None,
        })
    }

    /// Where a path leads once the runtime has made what is missing of it. Empty for the root.
    pub fn real_path(&self, path: &str) -> Result<String, Miss> {
        let mut viewer = Viewer::root();
        let path = format!("/{path}");
        for _ in 0..MOST_MISSING_FOLDERS {
            match self.walk(&path, &viewer) {
                Ok(walk) => return Ok(walk.path),
                // A working folder counts as made, so the next walk gets one step further.
                Err(Miss::Absent { path: missing, .. }) => viewer.folder = missing,
                Err(miss) => return Err(miss),
            }
        }
        Err(Miss::Loop)
    }

    /// Empty where there is no such folder.
    pub fn names_in(&self, folder: &str) -> Vec<&str> {
        let root = Viewer::root();
        let Some(folder) = self.walk(folder, &root).ok().and_then(Walk::into_here) else {
            return Vec::new();
        };
        folder.children().map(|(name, _)| name).collect()
    }

    fn walk<'v>(&self, path: &str, viewer: &'v Viewer) -> Result<Walk<'_, 'v>, Miss> {
        let mut walk = Walk {
            root: self.root(),
            viewer,
            steps: Vec::new(),
            path: String::new(),
            symlinks_followed: 0,
            last_symlink: None,
        };
        if !path.starts_with('/') {
            // The process is already in its folder, and needs no leave to pass through those above.
            for name in viewer.folder.split('/').skip(1) {
                walk.descend(name);
            }
        }
        walk.follow(path)?;
        Ok(walk)
    }
}

struct Walk<'a, 'v> {
    root: Visible<'a>,
    viewer: &'v Viewer,
    /// From below the root down to where the walk stands.
    steps: Vec<Step<'a>>,
    /// The real path of where the walk stands. Empty for the root.
    path: String,
    symlinks_followed: usize,
    last_symlink: Option<String>,
}

struct Step<'a> {
    /// `None` for a folder that only the runtime makes.
    visible: Option<Visible<'a>>,
    path_length_before: usize,
}

impl<'a> Walk<'a, '_> {
    fn here(&self) -> Option<&Visible<'a>> {
        match self.steps.last() {
            Some(step) => step.visible.as_ref(),
            None => Some(&self.root),
        }
    }

    fn into_here(mut self) -> Option<Visible<'a>> {
        match self.steps.pop() {
            Some(step) => step.visible,
            None => Some(self.root),
        }
    }

    fn inode(&self) -> Option<&Inode> {
        Some(&self.here()?.inode)
    }

    fn found(self) -> Option<Found> {
        let inode = self.inode()?.clone();
        let path = if self.path.is_empty() {
            "/".into()
        } else {
            self.path
        };
        Some(Found { path, inode })
    }

    fn descend(&mut self, name: &str) {
        let child = self.here().and_then(|folder| folder.child(name));
        self.steps.push(Step {
            visible: child,
            path_length_before: self.path.len(),
        });
        self.path.push('/');
        self.path.push_str(name);
    }

    /// The root is its own parent.
    fn ascend(&mut self) {
        if let Some(step) = self.steps.pop() {
            self.path.truncate(step.path_length_before);
        }
    }

    fn follow(&mut self, path: &str) -> Result<(), Miss> {
        if path.starts_with('/') {
            self.steps.clear();
            self.path.clear();
        }
        for name in path.split('/') {
            self.check_may_look_up(name)?;
            match name {
                "" | "." => {}
                ".." => self.ascend(),
                name => self.enter(name)?,
            }
        }
        Ok(())
    }

    /// A bare slash needs only a folder before it. Any name needs leave to search that folder too.
    fn check_may_look_up(&self, name: &str) -> Result<(), Miss> {
        let Some(inode) = self.inode() else {
            return Ok(());
        };
        if !inode.is_folder() {
            return Err(Miss::NotAFolder(self.path.clone()));
        }
        if !name.is_empty() && !self.viewer.may(Permission::Execute, inode) {
            return Err(Miss::Denied(Box::new(Found {
                path: self.path.clone(),
                inode: inode.clone(),
            })));
        }
        Ok(())
    }

    fn enter(&mut self, name: &str) -> Result<(), Miss> {
        self.descend(name);
        if self.viewer.is_in_mount(&self.path) {
            return Err(Miss::Supplied);
        }
        match self.inode().map(|inode| &inode.kind) {
            Some(Kind::Symlink(target)) => self.follow_symlink(&target.clone()),
            Some(_) => Ok(()),
            None if self.viewer.is_made_by_runtime(&self.path) => Ok(()),
            None => Err(Miss::Absent {
                path: self.path.clone(),
                link: self.last_symlink.take(),
            }),
        }
    }

    /// Goes from the link that the walk stands on to where it leads.
    fn follow_symlink(&mut self, target: &str) -> Result<(), Miss> {
        self.symlinks_followed += 1;
        if self.symlinks_followed > MOST_SYMLINKS {
            return Err(Miss::Loop);
        }
        self.last_symlink = Some(self.path.clone());
        self.ascend();
        self.follow(target)
    }
}
