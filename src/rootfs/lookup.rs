//! Path lookup as the kernel does it, for one user, inside the root.

use super::{Inode, Kind, Rootfs};

pub(super) const MOST_LINKS: usize = 40;

/// The process that looks.
#[derive(Debug, Clone, Default)]
pub struct Viewer {
    pub uid: u32,
    pub groups: Vec<u32>,
    /// It holds `CAP_DAC_OVERRIDE`.
    pub overrides_modes: bool,
    /// A real path, or empty for the root. The runtime makes it if the image lacks it.
    pub folder: String,
    /// Real paths at which something is mounted over the image.
    pub mounts: Vec<String>,
}

#[derive(Debug, Clone, Copy)]
pub enum Permission {
    Read = 4,
    Execute = 1,
}

impl Viewer {
    pub fn root() -> Self {
        Self {
            overrides_modes: true,
            ..Self::default()
        }
    }

    pub fn may(&self, permission: Permission, inode: &Inode) -> bool {
        if self.overrides_modes {
            // Even root executes a file only if someone may.
            return !matches!(
                (permission, &inode.kind),
                (Permission::Execute, Kind::File(_))
            ) || inode.mode & 0o111 != 0;
        }
        let class = match () {
            () if inode.uid == self.uid => 6,
            () if self.groups.contains(&inode.gid) => 3,
            () => 0,
        };
        inode.mode >> class & permission as u32 != 0
    }
}

#[derive(Debug, Clone)]
pub struct Found {
    /// With every link resolved.
    pub path: String,
    pub inode: Inode,
}

#[derive(Debug, Clone)]
pub enum Miss {
    /// Nothing is at `path`, which is the real path as far as the walk got. The last link followed led there.
    Absent {
        path: String,
        link: Option<String>,
    },
    NotAFolder(String),
    Loop,
    Denied(Box<Found>),
    /// The path leads into a mount, so the image cannot tell.
    Supplied,
}

struct Walk<'a> {
    rootfs: &'a Rootfs,
    viewer: &'a Viewer,
    /// Each step's node and the length of `path` before it. A folder that only the runtime makes has no node.
    trail: Vec<(Option<usize>, usize)>,
    path: String,
    links: usize,
    last_link: Option<String>,
}

fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

impl Rootfs {
    pub fn find(&self, path: &str, viewer: &Viewer) -> Result<Found, Miss> {
        self.walk(path, viewer)?
            .found()
            .ok_or_else(|| Miss::Absent {
                path: path.to_owned(),
                link: None,
            })
    }

    /// Where a path leads once the runtime has made what is missing of it. Empty for the root.
    pub fn real_path(&self, path: &str) -> Result<String, Miss> {
        let mut viewer = Viewer::root();
        let path = format!("/{path}");
        for _ in 0..256 {
            match self.walk(&path, &viewer) {
                Ok(walk) => return Ok(walk.path),
                Err(Miss::Absent { path, .. }) => viewer.folder = path,
                Err(miss) => return Err(miss),
            }
        }
        Err(Miss::Loop)
    }

    pub fn names_in(&self, folder: &str) -> Vec<&str> {
        let node = self
            .walk(folder, &Viewer::root())
            .ok()
            .and_then(|walk| walk.node());
        node.iter()
            .flat_map(|node| self.nodes[*node].children.keys().map(AsRef::as_ref))
            .collect()
    }

    fn walk<'a>(&'a self, path: &str, viewer: &'a Viewer) -> Result<Walk<'a>, Miss> {
        let mut walk = Walk {
            rootfs: self,
            viewer,
            trail: Vec::new(),
            path: String::new(),
            links: 0,
            last_link: None,
        };
        if !path.starts_with('/') {
            // The process is already in its folder, and needs no leave to pass through those above it.
            viewer
                .folder
                .split('/')
                .skip(1)
                .for_each(|name| walk.descend(name));
        }
        walk.follow(path).map(|()| walk)
    }
}

impl Walk<'_> {
    fn node(&self) -> Option<usize> {
        self.trail.last().map_or(Some(0), |(node, _)| *node)
    }

    fn found(&self) -> Option<Found> {
        let path = if self.path.is_empty() {
            "/".into()
        } else {
            self.path.clone()
        };
        self.node().map(|node| Found {
            path,
            inode: self.rootfs.inode(node).clone(),
        })
    }

    fn descend(&mut self, name: &str) {
        let child = self
            .node()
            .and_then(|node| self.rootfs.nodes[node].children.get(name).copied());
        self.trail.push((child, self.path.len()));
        self.path.push('/');
        self.path.push_str(name);
    }

    fn ascend(&mut self) {
        self.path
            .truncate(self.trail.pop().map_or(0, |(_, length)| length));
    }

    fn follow(&mut self, path: &str) -> Result<(), Miss> {
        if path.starts_with('/') {
            (self.trail, self.path) = Default::default();
        }
        for name in path.split('/') {
            let here = self.node().map(|node| self.rootfs.inode(node));
            match here {
                Some(inode) if !matches!(inode.kind, Kind::Folder) => {
                    return Err(Miss::NotAFolder(self.path.clone()));
                }
                Some(inode) if !name.is_empty() && !self.viewer.may(Permission::Execute, inode) => {
                    return Err(Miss::Denied(Box::new(Found {
                        path: self.path.clone(),
                        inode: inode.clone(),
                    })));
                }
                _ => {}
            }
            match name {
                "" | "." => {}
                ".." => self.ascend(),
                name => self.enter(name)?,
            }
        }
        Ok(())
    }

    fn enter(&mut self, name: &str) -> Result<(), Miss> {
        self.descend(name);
        if self
            .viewer
            .mounts
            .iter()
            .any(|mount| is_within(&self.path, mount))
        {
            return Err(Miss::Supplied);
        }
        match self.node().map(|node| &self.rootfs.inode(node).kind) {
            Some(Kind::Symlink(target)) => {
                self.links += 1;
                if self.links > MOST_LINKS {
                    return Err(Miss::Loop);
                }
                self.last_link = Some(self.path.clone());
                self.ascend();
                self.follow(target)
            }
            Some(_) => Ok(()),
            None if self
                .viewer
                .mounts
                .iter()
                .chain([&self.viewer.folder])
                .any(|made| is_within(made, &self.path)) =>
            {
                Ok(())
            }
            None => Err(Miss::Absent {
                path: self.path.clone(),
                link: self.last_link.take(),
            }),
        }
    }
}
