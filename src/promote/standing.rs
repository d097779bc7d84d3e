//! The tags as they stand before a promotion, as plain data.

use std::collections::BTreeMap;

use crate::fault::{Fault, Result};
use crate::oci::{Digest, Reference};
use crate::spec::ImageSpec;
use crate::version::Version;

#[derive(Debug, Clone)]
pub struct Standing {
    /// What each requested tag holds. `None` is the registry's own word that it is absent.
    pub tags: BTreeMap<Reference, Result<Option<Holder>>>,
    /// For each image that states no version, by its title: the newest version tag that holds it already.
    pub tagged_versions: BTreeMap<String, Result<Option<Version>>>,
}

impl Standing {
    pub fn tagged_version(&self, image: &ImageSpec) -> &Result<Option<Version>> {
        self.tagged_versions
            .get(&image.title())
            .unwrap_or(&Ok(None))
    }

    pub fn holder(&self, tag: &Reference) -> Result<Option<&Holder>> {
        match self.tags.get(tag) {
            Some(found) => found.as_ref().map(Option::as_ref).map_err(Fault::clone),
            None => Err(Fault::unknown(format!("{tag} was not looked up"))),
        }
    }
}

/// What a tag holds now.
#[derive(Debug, Clone)]
pub struct Holder {
    pub digest: Digest,
    pub is_chart: bool,
    /// Read only where the tag may move forward and not back.
    pub version: Result<Option<Version>>,
    /// Read only where it states the same release as the image does.
    pub rebuilds: Result<Rebuilds>,
}

/// A label often says `8.2.1` where only a tag says `8.2.1-debian-12-r1`. These are all such
/// tags in the repository, newest first.
#[derive(Debug, Clone, Default)]
pub struct Rebuilds {
    pub of_holder: Vec<Version>,
    pub of_image: Vec<Version>,
}
