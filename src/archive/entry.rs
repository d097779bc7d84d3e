//! One member of an archive, without its content.

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Kind {
    File,
    Folder,
    Symlink(String),
    HardLink(String),
    /// A device or a pipe.
    Special,
}

#[derive(Debug, Clone)]
pub struct Entry {
    /// Cleaned, so it never leads out of the root.
    pub path: String,
    /// It was spelt with a slash in front.
    pub is_absolute: bool,
    pub kind: Kind,
    pub size: u64,
    pub mode: u32,
    pub uid: u32,
    pub gid: u32,
    /// The `security.capability` attribute.
    pub capability: Option<Vec<u8>>,
}

/// A path relative to the root, with `.` and `..` taken out by their spelling alone.
pub fn clean(path: &str) -> String {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop();
            }
            name => parts.push(name),
        }
    }
    parts.join("/")
}
