//! The file system that a runtime would build from an image's layers.

mod apply;
mod inode;
mod layer;
mod lookup;
mod tree;
mod viewer;

pub use inode::Inode;
pub use layer::Layer;
pub use lookup::{Found, Miss};
pub use tree::Rootfs;
pub use viewer::{Permission, Viewer, is_within};
