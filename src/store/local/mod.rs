//! Images on this machine: an OCI layout in a folder or an archive, and what `docker save` writes.

mod contents;
mod docker;
mod files;
mod layout;
mod open;
mod saved_index;
mod slice;

pub use self::contents::Local;
pub use self::open::open;
pub use self::slice::Slice;
