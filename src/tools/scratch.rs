//! Temporary folders.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use tempfile::TempDir;

use crate::fault::{Fault, Result};

/// A folder that only this user can enter, removed when dropped.
pub fn scratch_folder() -> Result<TempDir> {
    tempfile::Builder::new()
        .prefix("relproof-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
        .map_err(Fault::scratch)
}

/// `name` is a cleaned one from an archive, and so cannot lead out of the folder.
pub(super) fn write_within(folder: &Path, name: &str, content: &[u8]) -> Result<()> {
    let path = folder.join(name);
    std::fs::create_dir_all(path.parent().unwrap_or(folder)).map_err(Fault::scratch)?;
    std::fs::write(&path, content).map_err(Fault::scratch)
}
