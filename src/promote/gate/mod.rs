//! Whether each tag may be written: a pure function of what was verified and how the tags stand.

mod decide;
mod guards;
mod image_versions;
mod rollback;
#[cfg(test)]
mod tests;

pub use self::decide::{PlannedTag, decide};
