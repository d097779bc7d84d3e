//! The file system that a runtime would build from an image's layers.

mod inode;
mod layer;
mod lookup;
mod overlay;
mod tree;
mod unpack;
mod viewer;

pub use inode::Inode;
pub use layer::Layer;
pub use lookup::{Found, Miss};
pub use overlay::Rootfs;
pub use viewer::{Permission, Viewer, is_within};
