//! What the release's floating tags and mirrors hold.

use crate::fault::Result;
use crate::oci::Digest;
use crate::spec::{FloatQuery, MirrorQuery};
use crate::version::Version;

#[derive(Debug, Clone, Default)]
pub struct OtherNames {
    /// The inner `None` is a tag that has no release to follow, or none like this one.
    pub floats: Vec<(FloatQuery, Result<Option<Float>>)>,
    /// The inner `None` is the registry's own word that the tag is absent.
    pub mirrors: Vec<(MirrorQuery, Result<Option<Digest>>)>,
}

#[derive(Debug, Clone)]
pub struct Float {
    /// The release that it should follow.
    pub newest: Version,
    /// Whether that is this release.
    pub is_led: bool,
    pub held: Held,
}

#[derive(Debug, Clone)]
pub enum Held {
    Nothing,
    /// The very digest of the release that it should follow.
    Newest,
    /// Another, with its version if it has one.
    Other(Option<Version>),
}

impl Float {
    /// What it holds, if that is newer than any stable release that it follows.
    pub fn ahead(&self) -> Option<&Version> {
        match &self.held {
            Held::Other(Some(held)) if self.newest.is_older_than(held) => Some(held),
            _ => None,
        }
    }
}
