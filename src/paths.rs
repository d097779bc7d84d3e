//! The parts of a path, by its spelling alone.

use crate::text::clip;

const LONGEST_QUOTED_PATH: usize = 300;

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or_default()
}

/// Empty for a file in the root, and for a bare name.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// Short enough for a message.
pub fn clip_path(path: &str) -> String {
    clip(path, LONGEST_QUOTED_PATH)
}
