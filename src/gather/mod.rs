//! Reads the facts about a release, and judges none of them.
//!
//! Each read starts as soon as what it depends on is known, and what is shared is read once.

mod chart_files;
mod chart_search;
mod history;
mod image;
mod named;
mod names;
mod package_reader;
mod packages;
mod platform;
mod previous;
mod reader;
mod readers;
mod render;
mod shared;
mod signature;
mod slips;
mod target;
mod tree;
mod trust;
mod versions;

pub use self::chart_files::crds;
pub use self::image::{OpenImage, image};
pub use self::package_reader::PackageReader;
pub use self::packages::chart;
pub use self::platform::platform;
pub use self::reader::Reader;
pub use self::readers::Readers;
pub use self::shared::Shared;
pub use self::target::Gatherer;
pub use self::tree::Tree;
pub use self::trust::pull_anonymously;
pub use self::versions::{list_tags, newest_tag_of, version_of, with_digests};
