//! A chart's own files, a classic repository's index, and which of many charts is meant. No I/O.

mod choice;
mod description;
mod index;
mod metadata;
mod source;

pub use self::choice::Choice;
pub use self::index::{Index, Listing};
pub use self::metadata::{Metadata, is_metadata_path};
pub use self::source::Source;
pub use description::Description;
