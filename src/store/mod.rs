//! Verified, bounded bytes from a registry, a layout, an archive or the Docker daemon, and writes
//! to a registry.

mod blob;
mod local;
mod pipe;
mod read;
mod write;

pub use self::read::Store;
pub use crate::registry::{Access, BlobOutcome};
