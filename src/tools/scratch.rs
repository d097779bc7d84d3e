//! Temporary folders.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;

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
