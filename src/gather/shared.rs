//! What many releases can share, as those of an audit do.

use super::history::Repositories;
use super::names::NameReader;
use super::package_reader::PackageReader;
use super::readers::Readers;

#[derive(Default)]
pub struct Shared {
    pub readers: Readers,
    pub names: NameReader,
    pub packages: PackageReader,
    pub(super) repositories: Repositories,
}
