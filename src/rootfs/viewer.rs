//! The process that looks at the file system, and what modes allow it.

use super::inode::Inode;

/// How far up a mode the three bits of each class of user lie.
const OWNER_SHIFT: u32 = 6;
const GROUP_SHIFT: u32 = 3;
const OTHERS_SHIFT: u32 = 0;

#[derive(Debug, Clone, Default)]
pub struct Viewer {
    pub uid: u32,
    pub groups: Vec<u32>,
    /// It holds `CAP_DAC_OVERRIDE`.
    pub overrides_modes: bool,
    /// The working folder: a real path, or empty for the root. The runtime makes it if the image
    /// lacks it.
    pub folder: String,
    /// Real paths at which something is mounted over the image.
    pub mounts: Vec<String>,
}

/// Each is its bit among the three of a class of user.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Permission {
    Read = 0b100,
    Execute = 0b001,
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
            let executes_file = permission == Permission::Execute && inode.is_file();
            return !executes_file || inode.has_execute_bit();
        }
        let shift = if inode.uid == self.uid {
            OWNER_SHIFT
        } else if self.groups.contains(&inode.gid) {
            GROUP_SHIFT
        } else {
            OTHERS_SHIFT
        };
        (inode.mode >> shift) & permission as u32 != 0
    }

    pub(super) fn is_in_mount(&self, real_path: &str) -> bool {
        self.mounts.iter().any(|mount| is_within(real_path, mount))
    }

    /// The runtime makes the folders on the way to each mount, and to the working folder.
    pub(super) fn is_made_by_runtime(&self, real_path: &str) -> bool {
        let leads_to_mount = self.mounts.iter().any(|mount| is_within(mount, real_path));
        leads_to_mount || is_within(&self.folder, real_path)
    }
}

/// Whether `path` is `folder`, or lies below it. Both are real paths.
pub fn is_within(path: &str, folder: &str) -> bool {
    path.strip_prefix(folder)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}
