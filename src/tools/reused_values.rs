//! A copy of a chart that has another chart's defaults, as `helm upgrade --reuse-values` sees it.

use std::os::unix::fs::symlink;
use std::path::Path;

use super::scratch::write_within;
use crate::archive;
use crate::fault::{Fault, Result};
use crate::limits::Limits;
use crate::release::Package;

const DEFAULTS: &str = "values.yaml";

/// `folder` is empty.
pub fn copy_with_defaults(
    chart: &Package,
    defaults: &[u8],
    folder: &Path,
    limits: &Limits,
) -> Result<()> {
    match chart {
        Package::Archive(bytes) => {
            for (path, content) in archive::files(bytes, limits, |_| true)? {
                if let Some((_, inside)) = path.split_once('/') {
                    write_within(folder, inside, &content)?;
                }
            }
        }
        Package::Folder(original) => {
            link_all_but_defaults(original, folder).map_err(Fault::scratch)?
        }
    }
    write_within(folder, DEFAULTS, defaults)
}

/// The folder may be a whole repository, which helm reads only as far as `.helmignore` lets it.
fn link_all_but_defaults(original: &Path, folder: &Path) -> std::io::Result<()> {
    for entry in original.canonicalize()?.read_dir()? {
        let entry = entry?;
        // On some systems, a name in another case is the same file.
        if !entry.file_name().eq_ignore_ascii_case(DEFAULTS) {
            symlink(entry.path(), folder.join(entry.file_name()))?;
        }
    }
    Ok(())
}
