//! Reading compressed tar streams within limits, as Go's `archive/tar` reads them.
//!
//! The tar crate decodes each header. The walk from header to header is done here, because the
//! crate's own reads long names and PAX records without a bound, splits those records at newlines,
//! and copies every byte.

mod buffered;
mod compression;
mod entry;
mod errors;
mod extensions;
mod hashing;
mod header;
#[cfg(feature = "isal")]
mod isal;
mod listing;
mod numbers;
mod sparse;
mod unpacked;
mod walk;

pub use buffered::read_buffered;
pub use compression::{Compression, decompress};
pub use entry::{Entry, Kind, clean};
pub use errors::fault;
pub use listing::{files, list};
pub use unpacked::Unpacked;
pub use walk::Tar;
